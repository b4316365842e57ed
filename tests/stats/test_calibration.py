import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import proportion_confint

from lsld_lightning.errors import Undefined
from lsld_lightning.reporting.runs.calibration import reading
from lsld_lightning.stats.calibration import probability_slope, reliability


def ratings(seed, items=150, each=8, level=-1.0, stretch=1.0):
    """Simulated. An item's true rate is Beta around the calibrated probability, whose log-odds are then stretched."""
    rng = np.random.default_rng(seed)
    mean, item = expit(rng.normal(level, 1, items)), np.repeat(np.arange(items), each)
    label = 1.0 * (rng.random(len(item)) < rng.beta(3 * mean, 3 * (1 - mean))[item])
    return expit(stretch * logit(mean))[item], label, item


@pytest.mark.parametrize("folds", [1, 3])
def test_the_slope_and_its_clustered_error_against_statsmodels(folds):
    probability, label, item = ratings(0, stretch=1.5)
    design = np.column_stack([logit(probability), pd.get_dummies(item % folds, dtype=float)])
    reference = sm.GEE(label, design, item, family=sm.families.Binomial()).fit(cov_type="bias_reduced")
    found = probability_slope(probability, label, item, item % folds)
    assert (found.value, found.error) == pytest.approx((reference.params[0], reference.bse[0]), rel=1e-5)


@pytest.mark.parametrize(
    ("probability", "label", "reason"),
    [
        ([0.1, 0.2, 0.3], [0, 0, 0], "one class"),
        ([0.2, 0.2, 0.2], [0, 1, 0], "same probability"),
        ([0.1, 0.2, 0.2, 0.3], [0, 0, 1, 1], "separate"),
        ([0.1, 0.2, 0.3], [1, 0, 0], "separate"),
    ],
)
def test_an_undefined_slope_says_why(probability, label, reason):
    with pytest.raises(Undefined, match=reason):
        probability_slope(np.array(probability), np.array(label, float), np.arange(len(label)))


@pytest.mark.parametrize("level", [-1, -3.5])
def test_the_report_seldom_faults_a_calibrated_model(level):
    words = pd.Series([reading(probability_slope(*ratings(seed, level=level))) for seed in range(100)])
    assert words.str.startswith("Too").mean() <= 0.08
    assert not words.str.startswith("Within").any()  # 150 items can't show that either


def test_the_report_finds_a_fault_given_enough_items():
    found = [reading(probability_slope(*ratings(0, items=4000, stretch=one))) for one in (1.4, 1, 0.7)]
    assert found == ["Too extreme", "Within 0.9 to 1.1", "Too timid"]


def test_the_diagram_against_scikit_learn_and_wilsons_interval():
    probability, label, item = ratings(0, items=1000, each=1)
    found = reliability(probability, label, item)
    expected = calibration_curve(label, probability, n_bins=10, strategy="quantile")
    np.testing.assert_allclose(found[["observed", "predicted"]].T, expected)
    np.testing.assert_allclose(found[["low", "high"]].T, proportion_confint(100 * expected[0], 100, method="wilson"))
    copies = reliability(*(np.repeat(one, 5) for one in (probability, label, item)))
    np.testing.assert_allclose(copies[["low", "high"]], found[["low", "high"]])  # copies of a rating add nothing
