"""Studies in which groups rate different items. benchmarks/designs runs many more, all simulated."""

import html
from dataclasses import replace

import krippendorff
import numpy as np
import pandas as pd
import pytest

from benchmarks.designs.audit_claims import audit_of, score
from benchmarks.designs.simulator import Design, simulate
from lsld_lightning import Annotations, load_dataset, run_audit
from lsld_lightning.agreement.evidence import groupings
from lsld_lightning.agreement.gaps import gap_table
from lsld_lightning.agreement.grasp import group_table
from lsld_lightning.agreement.overlap import overlap_table
from lsld_lightning.reporting.audit.findings import findings
from lsld_lightning.reporting.audit.page import write_audit
from tests.support import CASES


def test_harder_items_are_no_lack_of_cohesion():
    found = run_audit(load_dataset(ratings_file=CASES / "designs/hard_items_to_one_group.csv", descriptors="g"))
    groups = found.groups.set_index("group")
    assert groups["alpha"]["B"] < groups["alpha"]["A"] / 2  # which the items explain
    assert (groups["p_value"] > 0.05).all() and (found.gaps["p_value"] > 0.05).all()
    assert found.findings[0].startswith("The groups by g rated different items")


def test_both_parts_of_the_gai_against_krippendorff_and_all_pairs():
    data = simulate(Design("borderline", each=5, items=200), 0).data
    rows = data.ratings.assign(b=data.groups("g").to_numpy()[data.ratings["rater"]] == "B")
    ours, theirs = rows[rows["b"]], rows[~rows["b"]]
    ours = ours[ours["item"].duplicated(keep=False) & ours["item"].isin(theirs["item"])]
    others = ours["item"].map(theirs.groupby("item")["label"].mean())  # beside each of the group's ratings
    p, q = ours["label"].mean(), others.mean()
    xrr = 1 - (ours["label"] - others).abs().mean() / (p * (1 - q) + q * (1 - p))
    alpha = krippendorff.alpha(ours.pivot(index="rater", columns="item", values="label").to_numpy())
    row = group_table(data, groupings(data), 0).set_index("group").loc["B"]
    expected = [ours["item"].nunique(), alpha, xrr, alpha / xrr]
    assert row[["shared_items", "shared_alpha", "shared_xrr", "gai"]].tolist() == pytest.approx(expected)


def test_where_everyone_rates_everything_the_gai_is_grasps():
    data = simulate(Design("everyone", items=200, pool=15, blur=0.5), 0).data
    table = group_table(data, groupings(data), 0)
    np.testing.assert_allclose(table["gai"], table["alpha"] / table["xrr"])
    assert ((table["gai_low"] < table["gai"]) & (table["gai"] < table["gai_high"])).all()
    assert (table["gai_low"] > 1).tolist() == (table["lead_low"] > 0).tolist() == [True, False]


def test_groups_that_are_alike_seldom_get_a_finding():
    designs = Design("borderline", each=9, raters="alike"), Design("shared", answers="scale")
    pages = [score(simulate(design, seed))["page with a group finding"] for design in designs for seed in range(4)]
    assert sum(pages) <= 1


def test_planted_effects_are_found_on_the_shared_items():
    assert score(simulate(Design("borderline", each=9, gap=2), 0))["planted gap found"] == 1
    assert score(simulate(Design("borderline", each=9, blur=0.7), 0))["planted blur found"] == 1


@pytest.mark.parametrize(
    ("design", "reason"),
    [
        (Design("queues", items=150), "the groups share no items"),
        (Design("shared", items=50), "the groups share fewer than 10 items"),
        (Design(each=1, items=150), "the groups share no items"),
    ],
    ids=str,
)
def test_what_can_not_be_tested_is_said_first_and_is_never_no_difference(design, reason):
    audit = audit_of(simulate(design, 0), permutations=20)
    lines = list(findings(replace(audit, evidence=replace(audit.evidence, groups=groupings(audit.data, ["g"])))))
    (line,) = [one for one in lines[:2] if f"were not tested: {reason}" in one]
    assert "of each group rate the same" in line
    assert not any(one.startswith("No ") for one in lines)
    assert audit.gaps.query("descriptor == 'g'")[["gap_low", "p_value"]].isna().all(axis=None)


def test_with_two_ratings_an_item_cohesion_is_said_to_be_untested():
    text = repr(run_audit(simulate(Design(each=2, items=150), 0).data, permutations=20))
    assert "Cohesion was not tested for A (g), B (g)" in text and "No group was found to agree" not in text


def test_the_page_warns_above_each_figure_of_one_group_alone(tmp_path):
    audit = audit_of(simulate(Design("shared", items=200), 0), permutations=20)
    page = html.unescape(write_audit(audit, tmp_path, "simulated").read_text())
    for figures in ("error rates", "rates", "alphas and XRRs", "flag rates and kappas", "matrices", "match scores"):
        assert f"rated different items. Their {figures} can differ" in page
    assert page.index("deal a random sample") < page.index("alpha among all raters")
    assert "may be a matter of its items" in page


@pytest.mark.parametrize("assignment", ["random", "everyone", "few do most", "queues", "shared", "borderline"])
def test_which_designs_give_a_group_its_own_items(assignment):
    data = simulate(Design(assignment, items=200), 0).data
    table = overlap_table(data, groupings(data))
    assert table["own_items"].tolist() == [assignment in ("queues", "shared", "borderline")] * 2
    assert table["never_with"].tolist() == (["B", "A"] if assignment == "queues" else ["", ""])
    assert (table["busiest_share"].max() > 0.5) == (assignment == "few do most")


def test_machines_flag_rates_are_compared_on_the_same_items():
    verdicts = pd.DataFrame({"item_id": range(8), "a": [1, 1, 0, 0, 0, 0, 0, 0], "b": [1, 1, 0, 0, *[None] * 4]})
    assert "Of the 4 items that all of them judged, they flag 50% each" in repr(run_audit(verdicts=verdicts))


def test_each_class_is_tested_as_if_it_were_the_only_question():
    data = simulate(Design(answers="classes", items=150, gap=0.5), 0).data
    answers, together = data.answered, gap_table(data, groupings(data), 200)
    rows = pd.DataFrame({"item_id": answers["item"], "rater_id": data.raters["rater_id"].to_numpy()[answers["rater"]]})
    rows["g"] = data.groups("g").to_numpy()[answers["rater"]]
    for code, name in enumerate(data.space.names):
        one = Annotations.from_frame(rows.assign(label=1 * (answers["answer"] == code)), descriptors=["g"])
        columns = ["rate", "gap", "gap_low", "p_uncorrected"]
        alone = gap_table(one, groupings(one), 200)
        np.testing.assert_allclose(together.loc[together["answer"] == name, columns], alone[columns], atol=1e-9)
