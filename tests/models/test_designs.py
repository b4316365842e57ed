"""`hierarchical` where positives are rare, and where items are not dealt at random. All of the data is simulated."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch

from benchmarks.designs import model_claims
from benchmarks.designs.claims import measured
from benchmarks.designs.simulator import Design, simulate
from lsld_lightning import Annotations, cross_validate
from lsld_lightning.models.hierarchical.calibration import Calibration, maximise
from tests.support import CASES

QUICK = {"prior": None, "landmarks": 100, "steps": 20}


@pytest.fixture(scope="module")
def rare():
    rows = pd.read_csv(CASES / "designs/rare_positives.csv")
    data = Annotations.from_frame(rows, descriptors=["g"])
    return rows, cross_validate(data, "hierarchical_fast", split={"folds": 3}, **QUICK)


def test_rare_positives_are_predicted_at_their_rate(rare):
    _, result = rare
    assert 0.0125 < result.predictions["probability"].mean() < 0.0225
    assert result.metrics["mean"]["log_loss"] < result.metrics["mean"]["base_rate_log_loss"]


def test_so_they_are_for_training_texts_groups_and_newcomers(rare):
    rows, result = rare
    predictor, texts = result.predictors[0], rows["text"].unique()
    found = predictor.predict(texts, by="g")
    assert found.query("group == 'all' and seen == 1")["rate"].mean() == pytest.approx(0.0165, rel=0.35)
    assert found.groupby(["seen", "group"])["rate"].mean().between(0.008, 0.03).all()
    adapted = predictor.adapt(rows[rows["item_id"] < 130].assign(rater_id=lambda some: "new " + some["g"]))
    assert adapted.predict(texts).query("group == 'all'")["rate"].mean() == pytest.approx(0.0165, rel=0.35)


def test_the_calibration_is_a_logistic_regression():
    rng, calibration = np.random.default_rng(0), Calibration()
    part = torch.tensor(rng.normal(0, 2, 20_000)).float()
    label = torch.tensor(rng.logistic(size=len(part)) < 0.6 * part.numpy() - 2).float()

    def log_posterior():
        scores = calibration(part, torch.tensor(False))
        return torch.distributions.Bernoulli(logits=scores).log_prob(label).sum() - calibration.penalty()

    maximise([calibration.shift, calibration.stretch], log_posterior, torch.tensor(len(part)))
    reference = sm.Logit(label.numpy(), sm.add_constant(part.numpy())).fit(disp=False).params
    assert [calibration.shift.item(), calibration.stretch.exp().item()] == pytest.approx(reference, abs=0.005)


@pytest.mark.parametrize(
    "design", [Design("queues"), Design("shared", answers="scale"), Design(answers="classes")], ids=str
)
def test_the_benchs_claims(design):
    figures = measured(model_claims.score, design, range(2))
    rates = [figures[name] for name in model_claims.RATES[:3]]
    assert rates == pytest.approx([1] * 3, abs=0.25)
    assert figures[model_claims.LOSS] < 1
    assert min(figures[name] for name in model_claims.COVERAGES) >= 0.85


def test_a_groups_effect_comes_from_shared_texts_alone():
    def effect(design):
        result = cross_validate(simulate(design, 0).data, "hierarchical_fast", fold=0, **QUICK)
        return result.metrics["folds"][0]["group_effects"][1]

    apart, shared, stricter = map(effect, [Design("queues"), Design("shared"), Design("shared", gap=2.5)])
    assert apart["effect"] is None and not apart["finding"]
    assert shared["low"] < 0 < shared["high"] and not shared["finding"]
    assert stricter["low"] < 2.5 * 2 / 3 < stricter["high"] and stricter["finding"]
