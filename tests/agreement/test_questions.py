"""Audits of several questions. benchmarks/audit_questions.py measures their false findings and their power."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests

from benchmarks.designs.simulator import Design, simulate
from lsld_lightning import Annotations, InputError, run_audit
from lsld_lightning.agreement import shuffles
from lsld_lightning.agreement.analysis import AuditOptions
from lsld_lightning.agreement.several import audit_of
from lsld_lightning.data.judges.files import read_verdicts
from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.files.tables import Frame
from lsld_lightning.options import parse
from lsld_lightning.reporting.page import CONTENT_WARNING, Page
from tests.support import command


@pytest.fixture(scope="module")
def table():
    """Side B finds more irony. Only some raters, on some items, were asked about politeness."""
    rng = np.random.default_rng(0)
    item, rater = np.divmod(np.arange(80 * 24), 24)
    level = rng.normal(0, 1.5, (80, 3))[item] + rng.normal(0, 0.2, (24, 3))[rater] + rng.logistic(size=(len(item), 3))
    rows = pd.DataFrame({"item_id": item, "rater_id": rater, "side": np.where(rater % 2, "B", "A")})
    return rows.assign(
        text=np.where(item % 2, "Lovely weather, again", "Kindly close the door"),
        topic=np.where(item % 2, "sky", "home"),
        device=np.where(rater < 6, "phone", "desk"),
        remove=1 * (level[:, 0] > 2),
        irony=1 * (level[:, 0] + 1.5 * (rater % 2) > 1),
        polite=np.where((item >= 30) & (rater >= 12), (1 * (level[:, 1] > 0)).astype(str), ""),
        wit=1 + np.searchsorted([-1, 1], level[:, 2]),
        pun=1 * rows.index.isin([3, 50]),
        rhyme=0,
    )


QUESTIONS = {"irony": {}, "polite": {}, "wit": {"scale": [1, 2, 3]}, "pun": {}, "rhyme": {}}


def read(table, *names, **settings):
    questions = {name: QUESTIONS[name] for name in names or QUESTIONS}
    return Annotations.from_frame(table, questions=questions, descriptors=["side"], **settings)


def verdicts_on(table, question, judge="m", flips=0.1, seed=0):
    rng = np.random.default_rng(seed)
    score = pd.to_numeric(table[question], errors="coerce").groupby(table["item_id"]).mean().fillna(0.3)
    score = score.where(rng.random(len(score)) > flips, 1 - score)
    return pd.DataFrame({"item_id": score.index, "judge": judge, "score": score, "verdict": 1 * (score > 0.5)})


@pytest.fixture
def captions_only(monkeypatch):
    """Saving the figures takes most of a page's time. Their words go on the page in their place."""

    def figure(page, drawn, name, caption):
        words = [one.get_text() for one in drawn.findobj(lambda artist: hasattr(artist, "get_text"))]
        page.text(" ".join([caption, *words]))

    monkeypatch.setattr(Page, "figure", figure)


def test_each_question_has_its_own_figures_and_all_share_one_correction(table):
    verdicts = verdicts_on(table, "irony")
    parts = {name: read(table[table[name] != ""], name) for name in QUESTIONS}
    together = run_audit(Annotations.of_questions(parts), verdicts, permutations=200)
    for name in ("irony", "polite"):  # the second has items and raters with no rating of it
        alone = run_audit(parts[name], verdicts, permutations=0)
        tables = [
            {key: getattr(one, key) for key in ("gaps", "groups", "reliability", "agreement", "errors")}
            | {key: one.tables[key] for key in ("flag_rates", "overlap")}
            for one in (together, alone)
        ]
        for key, expected in tables[1].items():
            assert tables[0][key].columns[-1] == "question"
            own, columns = tables[0][key].query("question == @name"), expected.columns.drop("p_value", errors="ignore")
            pd.testing.assert_frame_equal(own[columns].reset_index(drop=True), expected[columns], check_dtype=False)
    assert together.tables["rater_pairs"].groupby("question").size().to_dict() == {"polite": 66}
    assert together.gaps.query("p_value < 0.05")["question"].tolist() == ["irony", "irony"]
    assert together.gaps.query("question in ('pun', 'rhyme')")[["gap_low", "p_value"]].isna().all(axis=None)
    overview = together.tables["questions"].set_index("question")
    assert overview.loc["polite", ["ratings", "rate"]].tolist() == [600, (table["polite"] == "1").sum() / 600]
    assert overview.loc["wit", "mean_answer"] == pytest.approx(table["wit"].mean())
    assert overview["found"].iloc[1:].tolist() == [
        *["no difference between groups"] * 2,
        "not tested: only 2 ratings, on 2 items, depart from its usual answer",
        "not tested: its answers never vary",
    ]
    assert not [line for line in together.findings[1:] if re.search("pun|rhyme", line)]
    assert [axes.get_title() for axes in together.gap_figure().axes] == ["irony", "polite", "wit"]
    assert "'irony' ratings" in together.gap_figure("irony").axes[0].get_xlabel()
    with pytest.raises(InputError, match="Did you mean 'irony'"):
        together.gap_figure("ironic")


def test_the_correction_is_benjamini_and_hochbergs_over_every_test(table):
    judged = read_verdicts([Frame("verdicts", verdicts_on(table, "irony"))])
    audits = audit_of(read(table, "irony", "wit", "pun"), judged, parse(AuditOptions, {"permutations": 100}))
    tests = pd.concat(one for some in audits.compared.values() for one in some).dropna(subset="p_uncorrected")
    assert len(tests) == 2 * (4 + 2)  # two groups; gap, cohesion and two error rates, and gap and cohesion
    np.testing.assert_allclose(tests["p_value"], multipletests(tests["p_uncorrected"], method="fdr_bh")[1])


def test_a_lone_gap_survives_many_tests_and_only_it_is_shuffled_further(table, monkeypatch):
    limits, p_values = [], shuffles.p_values
    monkeypatch.setattr(shuffles, "p_values", lambda *given: limits.append(given[4]) or p_values(*given))
    rng = np.random.default_rng(1)
    noise = {f"q{number}": 1 * (rng.random(len(table)) < 0.3) for number in range(7)}
    data = Annotations.from_frame(table.assign(**noise), questions=["irony", *noise], descriptors=["side"])
    found = run_audit(data, permutations=100).gaps.query("p_value < 0.05")  # 100 shuffles give 0.02 x 32 / 2
    assert found["question"].tolist() == ["irony", "irony"]
    assert sum(most > 100 for most in limits) == 1


def test_the_page_says_what_is_shared_once_and_uses_each_questions_words(table, tmp_path, captions_only):
    queues = table[(table["item_id"] < 20) | (table["item_id"] % 2 == table["rater_id"] % 2)]
    queues = queues.assign(wit=queues["wit"].where(queues["item_id"] > 0)).rename(columns={"pun": "<b>pun"})
    queues.to_csv(tmp_path / "t.csv", index=False)
    verdicts_on(table, "irony").to_csv(tmp_path / "v.csv", index=False)
    arguments = "dataset=table", f"dataset.ratings_file={tmp_path}/t.csv", "dataset.descriptors=[side]"
    further = "dataset.subset=topic", "dataset.rating_columns=[device]", f"verdicts={tmp_path}/v.csv"
    questions = "dataset.questions={irony:{},wit:{scale:[1,2,3]},pun:{label:'<b>pun'}}"
    command("audit", *arguments, *further, questions, "permutations=100", f"output_dir={tmp_path}/out")
    page = html.unescape((tmp_path / "out/report.html").read_text())
    lead = page[: page.index("<h2")]
    assert lead.index("<table>") < lead.index('class="warning"') < lead.index("irony: Groups differ by side")
    assert lead.count("rated different items") == 1
    assert "name no question, so they are set against every yes-or-no question" in lead
    assert "No verdicts are set against 'wit'" in lead
    assert re.findall("<h2[^>]*>(.*)</h2>", page)[:4] == ["irony", "wit", "pun", "Survey answers"]
    assert page.count("<details>") == page.count("</details>")
    assert "toxic" not in page.lower()
    files = {path.stem: pd.read_csv(path) for path in (tmp_path / "out").rglob("*.csv")}
    survey, words = files.pop("survey"), files["words"]
    assert all(one.columns[-1] == "question" for one in files.values())
    assert words["question"].isna().all() and not words.duplicated().any()
    assert survey.query("question == 'device' and answer == 'phone'")["share"].tolist() == [0.25, 0.25]


def test_one_question_that_is_not_toxicity_is_not_called_so(table, tmp_path, captions_only):
    few = table[(table["rater_id"] < 12) & (table["item_id"] < 40)]
    few = few.assign(day=np.where(few["item_id"] < 20, "2020-01-01", "2024-01-01"))
    verdicts = pd.concat(verdicts_on(few, "irony", judge, seed=seed) for seed, judge in enumerate("mn"))
    found = run_audit(read(few, "irony", date="day", removal="remove"), verdicts, permutations=20)
    page = html.unescape(found.save(tmp_path).read_text())
    assert all(part in page for part in ("Over time", "Censorship", "Pairs of raters", "Noise", "of 'irony' ratings"))
    assert not re.search("toxic|offens", page.replace(CONTENT_WARNING, "") + repr(found), re.IGNORECASE)
    assert "question" not in found.gaps


def test_verdicts_go_to_the_question_that_they_name(table):
    named = {" IRONY": "irony", "Polite ": "polite", "sarcasm": "irony"}
    verdicts = pd.concat(verdicts_on(table, own, flips=0).assign(Question=name) for name, own in named.items())
    found = run_audit(read(table, "irony", "polite", "pun"), verdicts, permutations=0)
    for name, row in found.errors.query("group == 'all'").set_index("question").iterrows():
        flag = verdicts_on(table, name, flips=0)["verdict"][table["item_id"]].to_numpy()
        assert row["miss_rate"] == pytest.approx(1 - flag[table[name].astype(str) == "1"].mean())
    assert found.errors["question"].unique().tolist() == ["irony", "polite"]
    assert "The verdicts on 'sarcasm' are left out" in repr(found)
    assert "The verdicts don't answer 'pun'" in repr(found)
    assert "name no question" not in repr(found)
    alone = run_audit(read(table, "polite"), verdicts, permutations=0)
    assert alone.errors["miss_rate"].tolist() == found.errors.query("question == 'polite'")["miss_rate"].tolist()
    assert list(JudgeScores([Frame("v", verdicts)]).table) == ["IRONY/m", "Polite/m", "sarcasm/m"]
    for names, given, message in [
        (["pun", "rhyme"], verdicts, "match none of the data set's"),
        (["pun"], verdicts, "none is the data set's"),
        (["wit", "pun"], verdicts[:80].assign(Question="wit"), "no such label for 'wit'"),
        (["irony", "pun"], verdicts.replace({"sarcasm": ""}), "some verdicts of 'm' name their question"),
        (["irony", "pun"], verdicts.assign(Question=np.arange(240)), "rename or remove it"),
    ]:
        with pytest.raises(InputError, match=message):
            run_audit(read(table, *names), given, permutations=0)


def test_verdicts_alone_are_audited_and_sampled_by_question(tmp_path, captions_only):
    rng = np.random.default_rng(0)
    flags = {name: pd.DataFrame(1 * (rng.random((90, 1)) > [0.3, 0.3, 0.7, 0.7]), columns=[*"abcd"]) for name in "xy"}
    wide = pd.concat(flags | {"z": flags["x"] * 0}, names=["question", "item_id"]).reset_index()
    found = run_audit(verdicts=wide)
    agreement = found.agreement.query("judge_a == 'a' and judge_b == 'd'")["agreement"]
    assert agreement.tolist() == pytest.approx([*((one["a"] == one["d"]).mean() for one in flags.values()), 1])
    assert "z (its answers never vary)" in found.findings[0]
    assert [line[:12] for line in found.findings[1:]] == ["x: Which of ", "y: Which of "]
    assert "toxic" not in found.save(tmp_path / "audit").read_text()
    wide.to_csv(tmp_path / "v.csv", index=False)
    pd.DataFrame({"item_id": range(90), "text": "A text"}).to_csv(tmp_path / "t.csv", index=False)
    arguments = f"verdicts={tmp_path}/v.csv", f"texts={tmp_path}/t.csv", "size=30", f"output_dir={tmp_path}/sample"
    with pytest.raises(InputError, match="as in question='x'"):
        command("sample", *arguments)
    command("sample", *arguments, "question=Y")
    batches = pd.read_csv(tmp_path / "sample/batches.csv")
    assert batches["offense_score"].tolist() == flags["y"].sum(axis=1)[batches["item_id"]].tolist()


def test_second_looks_for_one_question_void_the_tests_of_another_in_the_same_ratings():
    data = simulate(Design("escalation", items=300), 0).data
    rows = data.ratings.join(data.raters, on="rater").rename(columns={"item": "item_id"}).astype({"label": int})
    rows["rare"] = rows["label"] * (np.random.default_rng(0).random(len(rows)) < 0.12)

    def gaps(*questions):
        data = Annotations.from_frame(rows.assign(text="-"), questions=list(questions), descriptors=["g"])
        return run_audit(data, permutations=20).gaps

    assert gaps("rare")["p_value"].notna().all()  # its own answers don't betray the design
    assert gaps("label", "rare")["p_value"].isna().all()


def test_a_column_for_each_question_is_one_classifier_and_no_panel(table):
    flags = {name: verdicts_on(table, name)["verdict"] for name in ("irony", "polite")}
    wide = pd.DataFrame({"IRONY": flags["irony"], "polite": flags["polite"], "asks for spam": 0}).reset_index()
    long = wide.melt("item_id", var_name="judge", value_name="verdict")
    missed = {name: 1 - one[table["item_id"][table[name].astype(str) == "1"]].mean() for name, one in flags.items()}
    for data, given, names in [
        (read(table, "irony", "polite"), wide, ["irony", "polite"]),
        (read(table, "polite"), long, ["polite"]),
        (Annotations.from_frame(table, label="irony"), wide, ["irony"]),
    ]:
        found = run_audit(data, given, permutations=0)
        assert found.errors.query("group == 'all'")["miss_rate"].tolist() == pytest.approx([*map(missed.get, names)])
        assert "'asks for spam') are left out" in repr(found)


def test_verdicts_on_another_question_are_refused_only_if_the_data_names_its_own(table):
    verdicts = verdicts_on(table, "irony").assign(question="irony")
    for data in (read(table, "polite"), read(table).question("polite")):
        with pytest.raises(InputError, match="answer 'irony', and the data set's question is 'polite'"):
            run_audit(data, verdicts)
    unnamed = Annotations.from_frame(table.assign(label=table["irony"]))
    assert "set against the data set's one question" in repr(run_audit(unnamed, verdicts, permutations=0))


def test_a_follow_ups_blanks_are_no_second_looks_but_its_answers_may_call_for_some():
    rng = np.random.default_rng(0)
    item, turn = np.divmod(np.arange(300 * 6), 6)
    level = rng.normal(0, 2, 300)[item]
    first, second = (1 * (level + rng.logistic(size=len(item)) > 0) for _ in range(2))
    rows = pd.DataFrame({"item_id": item, "rater_id": (item + turn) % 12, "text": "-", "first": first})

    def said(rows, *questions):
        return repr(run_audit(Annotations.from_frame(rows, questions=list(questions)), permutations=0))

    rows["second"] = np.where(first, second.astype(str), "")
    assert "second look" in said(rows, "second")  # alone, nothing explains its blanks
    assert "second look" not in (both := said(rows, "first", "second"))
    assert "second: The figures of a follow-up" in both and "raters who answered yes to 'first'" in both
    flagged = (item % 3 == 0) & (item % 2 == 0)
    rows = rows.assign(first=1 * (turn != 0), second=np.where(turn != 0, (1 * flagged).astype(str), ""))
    rows.loc[turn == 5, ["first", "second"]] = 0, ""
    rows = rows[(turn < 2) | (flagged & (turn > 3))]
    assert "The 50 items with further ratings" in said(rows, "first", "second")
