from dataclasses import replace
from itertools import product

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats import inter_rater
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from lsld_lightning import load_dataset
from lsld_lightning.agreement import judges, kappa
from lsld_lightning.agreement.grasp import group_table
from lsld_lightning.agreement.raters import match_scores
from lsld_lightning.agreement.reliability import agreement_among
from lsld_lightning.agreement.texts import sharpest_disagreements
from lsld_lightning.data.judges.verdicts import Judge, Verdicts


def noisy_judges(count, items=500):
    rng = np.random.default_rng(0)
    return ((rng.random(items) < 0.3) ^ (rng.random((count, items)) < 0.2)).astype(np.int8)


def test_cohens_kappa_and_its_interval():
    a, b = noisy_judges(2)
    a[:40], b[-30:] = -1, -1
    found, reference = (
        kappa.cohen_kappa(kappa.confusion(a, b)),
        inter_rater.cohens_kappa(pd.crosstab(a[40:-30], b[40:-30])),
    )
    assert (found.n, found.value) == (430, pytest.approx(cohen_kappa_score(a[40:-30], b[40:-30])))
    assert (found.low, found.high) == pytest.approx((reference.kappa_low, reference.kappa_upp), abs=0.01)
    assert np.isnan(kappa.cohen_kappa(np.array([0, 0, 0, 9])).value)
    assert np.isnan(kappa.cohen_kappa(np.zeros(4, int)).value)


def test_fleiss_kappa_with_and_without_missing_verdicts():
    table = noisy_judges(5)
    expected = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(table.T)[0])
    assert kappa.fleiss_kappa(list(table)).value == pytest.approx(expected)
    table[np.random.default_rng(1).random(table.shape) < 0.3] = -1
    items = [own for own in (column[column >= 0] for column in table.T) if len(own) > 1]
    agree = np.mean(
        [np.mean([x == y for (i, x), (j, y) in product(enumerate(own), repeat=2) if i != j]) for own in items]
    )
    rate = np.mean([own.mean() for own in items])
    chance = rate**2 + (1 - rate) ** 2
    assert kappa.fleiss_kappa(list(table)).value == pytest.approx((agree - chance) / (1 - chance))


def test_wilsons_interval():
    assert kappa.share_of(np.arange(40) < 3)[1:3] == pytest.approx(proportion_confint(3, 40, method="wilson"))


def test_ties_are_missing_and_thresholds_recut_scores():
    judge = Judge.majority("m", "machine", np.array([1, 2, 0, 0]), np.array([2, 3, 1, 0]))
    assert (judge.verdict.tolist(), judge.cut(0.5).tolist()) == ([-1, 1, 0, -1], [1, 1, 0, -1])
    score = np.linspace(0, 1, 101, dtype=np.float32)
    people = Judge("people", "everyone", (score >= np.float32(0.3)).astype(np.int8))
    table = judges.threshold_table({"machines": [Judge("m", "machine", people.verdict, score)]}, people)
    assert table.loc[table["kappa"].idxmax(), ["threshold", "kappa"]].tolist() == [0.3, 1]


def test_the_sharpest_disagreements_come_first():
    votes = np.full(4, 10)
    group, machine = (
        Judge.majority(name, "group", np.array(flags), votes)
        for name, flags in (("G", [6, 10, 0, 9]), ("M", [4, 1, 8, 9]))
    )
    table = sharpest_disagreements(Verdicts(pd.DataFrame({"item_id": list("abcd")}), []), machine, [group])
    assert table[["item_id", "flagged_by"]].to_numpy().tolist() == [["b", "G"], ["a", "G"], ["c", "M"]]


@pytest.fixture(scope="module")
def data():
    return load_dataset("demo", n_items=60, n_raters=30, ratings_per_item=8, abstention_rate=0.1)


def test_alpha_and_xrr_count_an_abstention_as_a_third_answer(data):
    grid = data.ratings.fillna(2).pivot(index="rater", columns="item", values="label").to_numpy()
    assert agreement_among(data.answered, count_raters=False)["alpha"] == pytest.approx(
        krippendorff.alpha(grid, level_of_measurement="nominal")
    )
    table = group_table(data, {name: data.groups(name) for name in data.descriptors}, 200)
    north = (data.raters["region"] == "North").to_numpy()
    row = table.set_index("group").loc["North"]
    assert row["alpha"] == pytest.approx(krippendorff.alpha(grid[north], level_of_measurement="nominal"))
    sides = [[column[side & ~np.isnan(column)] for side in (north, ~north)] for column in grid.T]
    sides = [(ours, theirs) for ours, theirs in sides if len(ours) and len(theirs)]
    within = np.mean([np.mean(ours[:, None] != theirs) for ours, theirs in sides])
    across = np.mean([np.mean(ours[:, None] != theirs) for (ours, _), (_, theirs) in product(sides, repeat=2)])
    assert row["xrr"] == pytest.approx(1 - within / across)
    assert row["alpha_low"] < row["alpha"] < row["alpha_high"]
    np.testing.assert_allclose(table["p_value"], multipletests(table["p_uncorrected"], method="fdr_bh")[1])


def test_only_a_group_with_its_own_view_is_significant():
    data = load_dataset("demo", n_items=150, n_raters=40, group_effect=0)
    flip = (data.raters["handedness"] == "Left").to_numpy()[data.ratings["rater"]] & (data.ratings["item"] % 4 == 0)
    data = replace(data, ratings=data.ratings.assign(label=data.ratings["label"].mask(flip, 1 - data.ratings["label"])))
    table = group_table(data, {name: data.groups(name) for name in ("region", "handedness")}, 300)
    assert table.loc[table["p_value"] < 0.05, "group"].tolist() == ["Left", "Right"]


def test_match_scores_against_a_loop(data):
    ratings = data.labelled.join(data.raters["region"], on="rater")
    own = ratings[ratings["rater"] == 3]
    same = ratings["region"] == own["region"].iloc[0]
    found = match_scores(data, data.groups("region")).loc[3]
    for name, among in {"own_group": same, "other_groups": ~same, "everyone": same | ~same}.items():
        shares = own["item"].map(ratings[among & (ratings["rater"] != 3)].groupby("item")["label"].mean())
        decided = shares.notna() & (shares != 0.5)
        assert found[name] == pytest.approx(((shares > 0.5) == (own["label"] == 1))[decided].mean())
