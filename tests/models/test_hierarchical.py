from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import load_dataset
from lsld_lightning.data.demo import AGE_EFFECT, PLANTED
from lsld_lightning.data.splits import SplitOptions
from lsld_lightning.training.cross_validation import CrossValidation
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


def test_it_finds_none_where_none_is_planted():
    found = pd.concat(effects(group_effect=0, n_items=100, seed=seed) for seed in range(8))
    assert (found["low"] * found["high"] > 0).mean() < 0.13  # one in twenty is expected


def test_intervals_narrow_with_raters_and_hardly_with_ratings():
    def width(**demo):
        return effects(**demo).eval("high - low")["North"]

    few = width(n_raters=30, n_items=100)
    assert width(n_raters=30, n_items=400) > 0.75 * few
    assert width(n_raters=270, n_items=300) < 0.5 * few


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
