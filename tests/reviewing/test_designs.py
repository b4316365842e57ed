"""`review` on studies that are not random samples: the small cases, and a seeded part of the bench."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime

from benchmarks.designs import review_claims
from benchmarks.designs.claims import broken, measured, settled
from benchmarks.designs.simulator import Design, simulate
from lsld_lightning import Annotations, fit, run_audit, run_review
from lsld_lightning.reviewing.accounts import Batch
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.stats.follow_up import follow_up
from tests.support import CASES

NO_TEXT = {"text_prior": {"use": False}}


def case(name, **settings):
    return Annotations.from_frame(pd.read_csv(CASES / f"designs/{name}.csv"), **settings)


@pytest.mark.parametrize(
    "design",
    [
        Design("queues"),
        Design("queues", 1),
        Design("shared", answers="scale"),
        Design("batches", 2),
        Design("escalation"),
        Design("tie-break", answers="classes", items=400),
        Design("check items"),
        Design("borderline", answers="classes", items=400),
        Design("few do most", 1.1),
        Design("everyone", answers="partly split scale", items=200, pool=15),
        Design(each=2, answers="scale"),
        Design(each=9, positives=0.02),
        Design(raters="constant"),
        Design(each=9, raters="random"),
        Design(each=1, world="clusters"),
        Design(answers="scale", world="confusion"),
        Design("shared", world="heavy tails"),
    ],
    ids=str,
)
def test_the_claims_hold(design):
    assert broken(settled(review_claims.score, design, 2)) == []


@pytest.mark.parametrize("design", [Design("queues", source="dices350"), Design("shared", source="crehate")], ids=str)
def test_the_claims_hold_on_real_ratings_cut_into_queues(design, real_data):
    assert broken(settled(review_claims.score, design, 2)) == []


@pytest.mark.parametrize("design", [Design("queues", items=300), Design(each=1, world="clusters", items=300)], ids=str)
def test_texts_do_not_talk_it_out_of_the_raters_answers(design):
    figures = measured(lambda study: review_claims.score(study, texts=True), design, [0])
    assert not {"majority less the vote", "clear items that are right"} & set(broken(figures))


def test_a_team_with_the_worst_queue_keeps_its_labels_and_the_page_opens_with_what_is_unsettled(tmp_path):
    found = run_review(case("two_queues"))
    unanimous = found.consensus.query("observed == 1")
    assert len(unanimous) == 89 and (unanimous["majority"] == 1).all() and (unanimous["status"] == "clear").sum() > 80
    assert "2 teams that share no items" in found.findings[0] and "Give every team the same" in found.findings[0]
    page = html.unescape(found.save(tmp_path).read_text())
    assert page.index(found.findings[0]) < re.search("<h2[^>]*>What to do", page).start()


@pytest.mark.parametrize("one_rater", [False, True])
def test_with_one_rating_an_item_each_keeps_its_answer_and_none_is_clear(one_rater):
    frame = pd.read_csv(CASES / "designs/one_rating.csv")
    found = run_review(Annotations.from_frame(frame.assign(rater_id=0) if one_rater else frame))
    table = found.consensus
    assert (table["majority"] == table["observed"]).all() and table["majority"].sum() == 25
    assert (table["status"] == "uncertain").all() and "Keep all" not in repr(found)
    assert ("one rater" if one_rater else "No item was rated by more than one person") in found.findings[0]


@pytest.mark.parametrize(("assignment", "answers"), [("escalation", "binary"), ("tie-break", "classes")])
def test_a_second_tier_is_not_taken_for_a_group_that_differs(assignment, answers):
    data = simulate(Design(assignment, answers=answers, raters="alike"), 0).data
    found, audit = run_review(data, **NO_TEXT), run_audit(data)
    assert "second tier" in found.findings[0] and found.raters["strictness"].isna().all()
    assert (found.consensus.query("n == 1")["status"] == "uncertain").all()
    assert "second look" in audit.findings[0] and "not tested" in audit.findings[1]
    assert audit.gaps[["p_value", "gap_low"]].isna().all(axis=None) and audit.groups["p_value"].isna().all()
    model = fit(data, "hierarchical_fast", prior=None, ngrams=False, steps=1, landmarks=100)._checkpoint.lead.model
    assert model.group_effects()["effect"].isna().all()


def test_a_crowd_that_gives_both_looks_has_no_second_tier():
    given = simulate(Design(pool=600), 0).data.decided
    first = given.groupby("item")["label"].transform("first")
    given = given[(first == 1) | ~given["item"].duplicated()].astype(int)
    found = follow_up(*given.to_numpy().T)
    assert found.items == given["item"].duplicated().sum() / 2 and not found.second_tier.any()


def test_a_random_second_look_is_no_cause_for_a_warning():
    data = simulate(Design(each=1.5), 0).data
    assert not re.search(
        "second (tier|look)", repr(run_review(data, **NO_TEXT)) + repr(run_audit(data, permutations=0))
    )


def test_clickers_who_slip_now_and_then_are_found_and_a_lenient_rater_is_not():
    study = simulate(Design(positives=0.4, pool=15), 0)
    rows = study.data.decided.set_axis(["item_id", "rater_id", "label"], axis=1)
    worst = study.truth[rows["item_id"], 1] > np.quantile(study.truth[:, 1], 0.96)
    label = np.select(
        [rows["rater_id"] < 5, rows["rater_id"] == 5], [rows.groupby("rater_id").cumcount() == 30, worst], rows["label"]
    )
    raters = run_review(Annotations.from_frame(rows.assign(label=label))).raters
    assert set(raters.loc[raters["flag"] == "constant", "rater_id"]) == set("01234")


def test_where_one_of_two_raters_is_constant_the_page_says_so():
    label = np.c_[np.arange(200) % 3 == 0, np.zeros(200)].ravel()
    frame = pd.DataFrame({"item_id": np.arange(400) // 2, "rater_id": np.arange(400) % 2, "label": label})
    findings = run_review(Annotations.from_frame(frame)).findings
    assert "answers that count come from one rater" in findings[0] and "1 flagged rater (1 constant)" in findings[1]


def test_two_ratings_on_a_scale_flag_no_honest_rater():
    assert (run_review(case("scale_two_ratings", scale=[0, 1, 2, 3, 4])).raters["flag"] == "").all()


def test_constant_raters_do_not_hide_one_another_and_are_set_aside_unless_the_user_counts_them():
    data = case("third_constant")
    found, counting = run_review(data), run_review(data, count_flagged=True)
    flagged = found.raters[found.raters["flag"] == "constant"]
    assert sorted(flagged["rater_id"].astype(int)) == list(range(10)) and (flagged["strictness_high"] < 0).all()
    assert found.raters["counted"].tolist() == (found.raters["flag"] == "").tolist()
    assert counting.raters["counted"].all() and counting.raters["flag"].equals(found.raters["flag"])
    honest = data.labelled[found.raters["counted"].to_numpy()[data.labelled["rater"]]]
    assert found.consensus["counted"].sum() == len(honest) and found.consensus["n"].sum() == len(data.labelled)
    assert found.consensus["rate"].mean() == pytest.approx(honest["label"].mean(), abs=0.02)
    assert counting.consensus["rate"].mean() == pytest.approx(data.labelled["label"].mean(), abs=0.02)


def test_a_team_with_a_harmless_queue_is_not_flagged_and_not_vouched_for():
    rows = simulate(Design(items=300), 0).data.decided.set_axis(["item_id", "rater_id", "label"], axis=1)
    team = pd.DataFrame({"item_id": 300 + np.arange(180) // 3, "rater_id": 30 + np.arange(180) % 3, "label": 0.0})
    found = run_review(Annotations.from_frame(pd.concat([rows, team])))
    assert (found.raters["flag"] == "").all() and "can't judge 3 raters" in repr(found)
    assert found.consensus[300:].groupby(["majority", "status"]).size().to_dict() == {(0, "uncertain"): 60}


def test_many_random_raters_do_not_pull_a_scale_to_its_middle():
    figures = measured(review_claims.score, Design(answers="scale", raters="random"), [0, 1, 2])
    assert figures["majority less the vote"] > 0 and figures["random raters found"] < 0.5


def test_raters_who_cannot_be_checked_are_not_cleared():
    found = run_review(simulate(Design(raters="random"), 0).data, **NO_TEXT)
    assert "Keep all" not in repr(found) and "neither show nor rule out random answers" in repr(found)
    assert "Keep all" in repr(run_review(simulate(Design(each=9), 0).data, **NO_TEXT))


@pytest.mark.parametrize(
    ("each", "answers"), [(4, [0, 4]), (10, [0, 4]), (12, [0, 1, 3, 4]), (40, [0, 4] * 9 + [2, 2])]
)
def test_an_item_that_splits_raters_between_the_ends_is_contested_and_one_in_the_middle_is_not(each, answers):
    rng, item = np.random.default_rng(0), np.repeat(np.arange(150), each)
    agreed = (item % 5 + rng.choice([-1, 0, 1], len(item), p=[0.05, 0.9, 0.05])).clip(0, 4)
    label = np.where(item < 40, np.resize(answers, len(item)), agreed)
    rater = np.concatenate([rng.permutation(50)[:each] for _ in range(150)])
    frame = pd.DataFrame({"item_id": item, "rater_id": rater, "label": label})
    table = run_review(Annotations.from_frame(frame, scale=[0, 1, 2, 3, 4])).consensus
    assert (table["status"][:40] == "contested").all() and (table["majority"][:40] != "2").all()
    middle = table[42::5]
    assert (middle["majority"] == "2").mean() > 0.9 and (middle["status"] == "contested").mean() < 0.1


@pytest.mark.parametrize("answers", ["binary", "partly split scale"])
def test_an_accounts_gradient_against_finite_differences(answers):
    data = simulate(Design("queues", answers=answers, items=120), 0).data
    ratings = data.answered.rename(columns={"answer": "rank"})
    batch = Batch(Levels.fit(ratings, 120, np.ones(30), np.linspace(-1, 1, 120)), np.arange(120))
    point = batch.fit(1.0)[1] + 0.2
    slow = sum(approx_fprime(point, lambda some: batch.evaluate(some)[0], step) for step in (0.01, -0.01)) / 2
    np.testing.assert_allclose(batch.evaluate(point, with_gradient=True)[1], slow, atol=0.02)
