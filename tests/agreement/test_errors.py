"""Whom a classifier fails. benchmarks/audit_null.py checks the intervals and the findings on real ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate

from lsld_lightning import Annotations, InputError, run_audit
from tests.agreement.test_gaps import simulated
from tests.support import command, scale_table


def judged(data, seed=0):
    """A classifier whose score follows the ratings of all but group B, and that gives no verdict on ten items."""
    others = data.ratings[data.raters["side"].to_numpy()[data.ratings["rater"]] != "B"]
    share = others.groupby("item")["label"].mean().reindex(data.items.index).fillna(0.3)
    score = (0.8 * share + 0.2 * np.random.default_rng(seed).random(len(share))).round(3)
    return data.items[["item_id"]].assign(judge="m", score=score, verdict=1 * (score >= 0.4))[10:]


def with_text_verdicts(data):
    """Verdicts that follow nobody's ratings."""
    score = np.random.default_rng(1).random(len(data.items)).round(3)
    return data.items[["item_id"]].assign(judge="m", score=score, verdict=1 * (score >= 0.5))


@pytest.fixture(scope="module")
def case():
    data = simulated(0, sizes=(60, 30, 9))
    hand = np.where(np.arange(99) % 3, "right", "left")
    data = replace(data, raters=data.raters.assign(hand=hand), descriptors=("side", "hand"))
    verdicts = judged(data)
    rows = data.ratings.join(data.items, on="item").join(data.raters, on="rater").merge(verdicts)
    return rows, run_audit(data, verdicts, by=["side", "Side+hand"], permutations=0, max_miss=0.15)


def by_fairlearn(rows, flag, columns):
    metrics = {"miss_rate": false_negative_rate, "false_alarm_rate": false_positive_rate}
    frame = MetricFrame(metrics=metrics, y_true=rows["label"], y_pred=flag, sensitive_features=rows[columns])
    return frame.by_group.set_axis([" + ".join(np.ravel(key)) for key in frame.by_group.index]), frame.overall


@pytest.mark.parametrize("columns", [["side"], ["side", "hand"]])
def test_error_rates_are_fairlearns(case, columns):
    rows, audit = case
    expected, overall = by_fairlearn(rows, rows["verdict"], columns)
    ours = audit.errors[audit.errors["descriptor"] == "+".join(columns)].set_index("group")
    np.testing.assert_allclose(ours.loc[expected.index, expected.columns], expected)
    np.testing.assert_allclose(audit.errors.loc[0, overall.index].astype(float), overall)
    assert ours["ratings"].sum() == len(rows)
    assert ((ours["miss_low"] <= ours["miss_rate"]) & (ours["miss_rate"] <= ours["miss_high"])).all()
    at = audit.thresholds.query("threshold == 0.25").set_index("group").loc[expected.index, expected.columns]
    np.testing.assert_allclose(at, by_fairlearn(rows, 1 * (rows["score"] >= 0.25), columns)[0])


def test_another_raters_rates_are_those_over_all_pairs(case):
    rows, audit = case
    pairs = rows.merge(rows[["item", "rater", "label"]], on="item", suffixes=("", "_other"))
    pairs = pairs[(pairs["rater"] != pairs["rater_other"]) & (pairs["side"] == "B")]
    row = audit.errors.set_index("group").loc["B"]
    assert row["rater_miss_rate"] == pytest.approx(1 - pairs.query("label == 1")["label_other"].mean())
    assert row["rater_false_alarm_rate"] == pytest.approx(pairs.query("label == 0")["label_other"].mean())


def test_the_named_threshold_is_the_highest_that_serves_every_group_that_is_not_small(case):
    _, audit = case
    assert audit.errors.loc[audit.errors["small"], "group"].tolist() == ["C + left"]
    worst = audit.thresholds[~audit.thresholds["small"]].groupby("threshold")["miss_rate"].max()
    (point,) = audit.tables["operating_points"].to_dict("records")
    assert worst[point["threshold"]] == pytest.approx(point["miss_rate"]) and point["miss_rate"] <= 0.15
    assert (worst[worst.index > point["threshold"]] > 0.15).all()
    assert f"flag from a score of {point['threshold']:g}" in repr(audit) and "C + left" not in repr(audit)


def test_a_failed_group_is_found_and_shuffled_groups_are_not():
    data = simulated(3, items=500)
    verdicts, found = with_text_verdicts(data), []
    for seed in range(6):
        gaps = run_audit(data.shuffle_descriptors(seed), verdicts, permutations=100).tables["error_gaps"]
        found.append(gaps["finding"].any())
    assert sum(found) <= 1
    passed = (verdicts["verdict"] == 0).to_numpy()[data.ratings["item"]]
    objects = passed & (data.raters["side"] == "B").to_numpy()[data.ratings["rater"]] & (data.ratings.index % 2 == 0)
    planted = replace(data, ratings=data.ratings.assign(label=data.ratings["label"].mask(objects, 1)))
    (line,) = [one for one in run_audit(planted, verdicts).findings if one.startswith("The miss rate of 'm' differs")]
    assert "B (side) +" in line


def test_the_command_on_a_scale_with_scores_that_are_no_probabilities(tmp_path):
    table = scale_table().assign(region=lambda rows: rows["region"].replace("South", "<b>=South"))
    table.to_csv(tmp_path / "ratings.csv", index=False)
    score = table.groupby("item_id", as_index=False).agg(score=("label", "mean"))
    score.assign(judge="m", verdict=1 * (score["score"] > 3)).to_csv(tmp_path / "verdicts.csv", index=False)
    data = f"dataset.ratings_file={tmp_path}/ratings.csv", "dataset.scale=[1,2,3,4,5]", "dataset.descriptors=[region]"
    given = f"verdicts={tmp_path}/verdicts.csv", "permutations=20", f"output_dir={tmp_path}/out"
    command("audit", "dataset=table", *data, "dataset.threshold=4", "max_miss=0", *given)
    errors, curves = (pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("errors", "thresholds"))
    toxic = table[table["label"] >= 4].merge(score)
    assert errors.loc[0, "miss_rate"] == pytest.approx((toxic["score"] <= 3).mean())
    assert curves.groupby("group")["miss_rate"].first().eq(0).all() and curves["threshold"].max() > 4
    page = (tmp_path / "out/report.html").read_text()
    assert "misses within 0%" in page and "<b>=South" not in page
    assert page.index("<details><summary>m. Content warning") < min(page.find(t) % len(page) for t in table["text"])


def test_an_intersection_names_the_part_that_is_unknown():
    frame = pd.DataFrame({"item_id": 1, "rater_id": ["a", "b"], "label": [0, 1], "gender": ["f", "m"]})
    with pytest.raises(InputError, match="by=race is not a descriptor"):
        run_audit(Annotations.from_frame(frame, descriptors=["gender"]), by="gender+race")
