from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from sklearn.linear_model import Ridge

from lsld_lightning import load_dataset
from lsld_lightning.data.demo import AGE_EFFECT, PLANTED
from lsld_lightning.data.splits import SplitOptions
from lsld_lightning.models.item_regression import Kernel, ridge
from lsld_lightning.models.leanings import Effects, LeaningModel, crossed_effects
from lsld_lightning.runs.cross_validation import CrossValidation
from tests.support import recipe


def run(data, *overrides, split="items", fold=0, model="hierarchical"):
    return CrossValidation(data, recipe(model, *overrides), split=SplitOptions(name=split)).run_fold(fold)


def effects(**demo):
    record = run(load_dataset("demo", **demo), fold=None).record
    return pd.DataFrame(record["group_effects"]).set_index("group")


def test_it_recovers_the_planted_effects():
    found = effects(n_raters=400, group_effect=0.7)
    planted = [0.7 * shift for shifts in PLANTED.values() for _, shift in sorted(shifts.items())] + [0.7 * AGE_EFFECT]
    np.testing.assert_allclose(found["effect"], planted, atol=0.13)
    assert (found["low"] * found["high"] > 0).tolist() == [shift != 0 for shift in planted]


def test_effects_are_not_understated_at_ten_ratings_for_each_rater():
    data = load_dataset("demo", n_items=4000, n_raters=4000, ratings_per_item=10, abstention_rate=0)
    _, _, leanings = crossed_effects(*(data.ratings[name].to_numpy() for name in ("item", "rater", "label")))
    weighted = pd.DataFrame({"pull": leanings.unshrunk * leanings.precision, "weight": leanings.precision})
    by_region = weighted.groupby(data.raters["region"]).sum().eval("pull / weight")
    assert by_region["South"] - by_region["North"] == pytest.approx(1.4, rel=0.1)


def test_it_finds_none_where_none_is_planted():
    found = pd.concat(effects(group_effect=0, n_items=100, seed=seed) for seed in range(8))
    assert (found["low"] * found["high"] > 0).mean() < 0.13  # one in twenty is expected


def test_intervals_narrow_with_raters_and_hardly_with_ratings():
    def width(**demo):
        return effects(**demo).eval("high - low")["North"]

    few = width(n_raters=30, n_items=100)
    assert width(n_raters=30, n_items=400) > 0.75 * few
    assert width(n_raters=270, n_items=300) < 0.5 * few


def test_the_mixed_model_is_generalised_least_squares():
    rng = np.random.default_rng(0)
    design, profile, precision = rng.normal(size=(90, 2)), np.arange(90) % 15, rng.uniform(2, 20, 90)
    leanings = Effects(
        design @ [0.5, -0.2] + rng.normal(size=15)[profile] / 2 + rng.normal(size=90) / 2, precision, 1e9
    )
    model = LeaningModel(leanings, torch.tensor(design), torch.arange(2), torch.tensor(profile), 2)
    rater, shared = model.scales[:2].numpy() ** 2
    covariance = np.diag(rater + 1 / precision) + shared * (profile[:, None] == profile)
    reference = sm.GLS(leanings.mean, sm.add_constant(design, prepend=False), covariance).fit()
    estimate, error = model.contrasts(torch.eye(2))
    np.testing.assert_allclose(estimate, reference.params[:2], atol=2e-3)
    np.testing.assert_allclose(error, np.sqrt(np.diag(reference.normalized_cov_params))[:2], rtol=0.01)


def test_ridge_and_its_held_out_predictions_match_scikit_learn():
    rng = np.random.default_rng(0)
    x, y, weight, block = rng.normal(size=(30, 5)), rng.normal(size=30), rng.uniform(1, 3, 30), np.arange(30) // 10
    coefficients, held_out = ridge(torch.tensor(x), y, weight, block, scale=0.25)
    reference = Ridge(alpha=4, fit_intercept=False)
    np.testing.assert_allclose(coefficients, reference.fit(x, y, weight).coef_)
    np.testing.assert_allclose(held_out[:10], reference.fit(x[10:], y[10:], weight[10:]).predict(x[:10]))


def test_the_kernel_weighs_the_view_that_explains_the_target():
    rng = np.random.default_rng(0)
    views = list(rng.normal(size=(2, 200, 6)).astype(np.float32))
    kernel, _ = Kernel.fit(views, views[1][:, 0] + rng.normal(size=200) / 5, np.full(200, 0.01))
    assert kernel.weights[1] > 10 * kernel.weights[0]


@pytest.mark.parametrize("split", ["items", "ratings"])
def test_its_intervals_cover(split):
    scores = run(load_dataset("demo", n_items=1000), "model.landmarks=150", split=split).record
    assert scores["coverage_90"] == pytest.approx(0.9, abs=0.06)
    assert scores["calibration_slope"] == pytest.approx(1, abs=0.1)


def test_only_rater_effects_tell_raters_of_one_profile_apart():
    data = load_dataset("demo", n_items=100)

    def spread(model):
        rows = run(data, model=model).test.predictions.join(data.raters, on="rater")
        return rows.groupby(["item", *data.descriptors])["probability"].agg(np.ptp).max()

    assert spread("hierarchical") < 1e-6 < 0.05 < spread("hierarchical_raters")


def test_it_learns_which_texts_a_group_minds():
    data = load_dataset("demo", n_items=250, group_effect=0)
    mine = data.items["text"].str.contains("garden|recipe|poem").to_numpy()[data.ratings["item"]]
    left = (data.raters["handedness"] == "Left").to_numpy()[data.ratings["rater"]]
    data = replace(data, ratings=data.ratings.assign(label=data.ratings["label"].mask(mine & left, 1)))
    with_term, without = (run(data, f"model.interactions={on}").record["log_loss"] for on in (True, False))
    assert with_term < without - 0.01
