"""Several questions in the tools' exports. Each refusal's setting is pasted, as by a user. Ratings are made up."""

import json
import re
import shlex

import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from lsld_lightning import InputError, load_dataset
from tests.data.export_cases import ANSWERS, EXPORTS, case, read, said, saved

RUDE = "".join(str(label) for labels in ANSWERS.values() for label in labels)
LONG = "110" * 3 + "001" * 3
BOTH = {"long": LONG, "rude": RUDE}
ROWS = pd.DataFrame([(n, text, f"w{rater}") for n, text in enumerate(ANSWERS) for rater in range(3)], columns=[*"ntw"])
ROWS = ROWS.assign(**{name: [("No", "Yes")[int(one)] for one in own] for name, own in BOTH.items()})
TICKS = [[name for name in BOTH if BOTH[name][row] == "1"] for row in range(18)]


def as_advised(name, path, **settings):
    with pytest.raises(InputError) as refusal:
        read(name, path, **settings)
    argument = re.search(r"dataset.multi_label=true(?=\.$| or,)|'dataset.questions=\S+[]}]'", str(refusal.value))[0]
    (override,) = OverridesParser.create().parse_overrides(shlex.split(argument))
    return read(name, path, **{override.key_or_group.removeprefix("dataset."): override.value()})


def batch(**answers):
    rows = ROWS[[*"ntw"]].set_axis(["HITId", "Input.text", "WorkerId"], axis=1)
    return rows.assign(**{f"Answer.{name}": own for name, own in answers.items()})


def test_mturks_answers_and_checkboxes(tmp_path):
    path = saved(batch(**{"long.on": ROWS["long"] == "Yes", "rude": ROWS["rude"]}), tmp_path)
    assert said(as_advised("mturk", path)) == BOTH
    path = saved(batch(kinds=list(map("|".join, TICKS)), again=ROWS["rude"]), tmp_path)
    assert said(as_advised("mturk", path)) == BOTH | {"again": RUDE}
    boxes = {f"kinds.{name}": ROWS[name] == "Yes" for name in BOTH} | {"kinds.gore": False}
    assert said(read("mturk", saved(batch(**boxes), tmp_path), multi_label=True)) == BOTH | {"gore": "0" * 18}
    long = pd.concat(batch(label=ROWS[name]).assign(**{"Input.asks": name}) for name in BOTH)
    assert said(read("mturk", saved(long, tmp_path), question="asks")) == BOTH


def test_mturks_numbered_texts_with_two_answers_each(tmp_path):
    hits = case("mturk_three_per_hit.csv")
    hits = hits.assign(**{f"Answer.first{n}": "toxic" if n == 1 else "ok" for n in (1, 2, 3)})
    data = read("mturk", saved(hits, tmp_path), questions=["q", "first"], positive=["toxic"], negative=["ok"])
    assert said(data, by_item=True) == {"q": RUDE, "first": "111000000" * 2}


def test_label_studios_controls_and_multiple_choice(tmp_path):
    def annotation(row):
        chosen = {"kinds": TICKS[row], "again": [ROWS["rude"][row]]}
        result = [{"from_name": name, "type": "choices", "value": {"choices": some}} for name, some in chosen.items()]
        return {"completed_by": row % 3, "result": [one for one in result if one["value"]["choices"]]}

    tasks = [
        {"id": n, "data": {"text": text}, "annotations": [annotation(3 * n + rater) for rater in range(3)]}
        for n, text in enumerate(ANSWERS)
    ]
    (tmp_path / "s.json").write_text(json.dumps([*tasks, {"id": 9, "data": {"text": "Unseen."}, "annotations": []}]))
    cells = [json.dumps({"choices": some}) if len(some) > 1 else "".join(some) for some in TICKS]
    flat = ROWS[[*"ntw"]].set_axis(["id", "text", "annotator"], axis=1).assign(kinds=cells, again=ROWS["rude"])
    flat.to_json(tmp_path / "min.json", orient="records")
    for path in (tmp_path / "s.json", tmp_path / "min.json", saved(flat, tmp_path)):
        assert said(as_advised("label_studio", path)) == BOTH | {"again": RUDE}
        assert said(read("label_studio", path, label="kinds", multi_label=True)) == BOTH
        assert said(read("label_studio", path, questions=["long", "again"])) == {"long": LONG, "again": RUDE}


def test_prodigys_options_and_labels(tmp_path):
    tasks = ROWS[[*"tw"]].set_axis(["text", "_annotator_id"], axis=1)
    options = [{"id": n, "text": name} for n, name in enumerate([*BOTH, "gore"])]
    ticked = tasks.assign(accept=[[list(BOTH).index(one) for one in some] for some in TICKS], options=[options] * 18)
    path = saved(ticked.assign(answer="accept"), tmp_path, "p.jsonl")
    assert said(as_advised("prodigy", path)) == BOTH | {"gore": "0" * 18}
    labels = [tasks.assign(label=name, answer=ROWS[name].map({"Yes": "accept", "No": "reject"})) for name in BOTH]
    path = saved(pd.concat(labels), tmp_path, "p.jsonl")
    assert said(as_advised("prodigy", path)) == said(read("prodigy", path, question="label")) == BOTH


def test_a_qualtrics_block_for_each_text():
    data = as_advised("qualtrics", EXPORTS / "qualtrics_block_per_text.csv")
    assert said(data) == {"it_swears": "0" * 18, "it_is_long": "1" * 18, "overall_is_the_text_rude": RUDE}
    assert len(data.items) == 6


def form(header):
    """With the second question's texts in another order."""
    columns = [(name, text) for name, texts in zip(BOTH, (ANSWERS, reversed(ANSWERS)), strict=True) for text in texts]
    return pd.DataFrame({header.format(*one): ROWS.loc[ROWS["t"] == one[1], one[0]].array for one in columns})


@pytest.mark.parametrize("header", ["Is this {}? [{}]", "{1} [{0}]"])
def test_a_forms_questions_meet_on_their_texts(tmp_path, header):
    path = saved(form(header), tmp_path)
    data = read("survey", path, questions=list(BOTH))
    assert (said(data), data.texts) == (BOTH, list(ANSWERS))
    assert list(said(as_advised("survey", path)).values()) == [LONG, RUDE]


def test_questions_about_other_items_are_never_paired_by_their_places():
    questions = {"a": {"label": "Q1..Q2"}, "b": {"label": "Q3..Q4"}}
    with pytest.raises(InputError, match="don't seem to be about the same items"):
        read("qualtrics", EXPORTS / "qualtrics_extra_matrix.csv", questions=questions)


def test_a_surveys_multiple_selection_where_a_blank_may_be_unseen(tmp_path):
    cells = ROWS.assign(ticks=list(map(", ".join, TICKS)), t="What is it? [" + ROWS["t"] + "]")
    path = saved(cells.pivot_table("ticks", "w", "t", "first", sort=False), tmp_path)
    assert said(read("survey", path, multi_label=True, negative=[""])) == BOTH
    data = read("survey", path, multi_label=True)
    assert len(said(data)["rude"]) == sum(map(bool, TICKS))
    assert f"""'dataset.negative=[""]'): {TICKS.count([])}""" in data.summary()


def test_hs_brexits_other_questions(tmp_path):
    others = {"aggressive language detection": "0,1,0", "offensive language detection": "1,1,0"}
    about = {"other annotations": others, "annotators group": "group1,group1,group2", "group1": "a", "group2": "b"}
    item = {"annotation task": "hate speech detection", "annotators": "Ann1,Ann2,Ann3", "annotations": "1,0,0"}
    (tmp_path / "lewidi").mkdir()
    for part in ("train", "dev", "test"):
        content = {"1": item | {"text": part, "other_info": about}}
        (tmp_path / f"lewidi/HS-Brexit_{part}.json").write_text(json.dumps(content))
    data = load_dataset("hs_brexit", data_dir=tmp_path, questions=["hate", "aggressiveness", "offensiveness"])
    assert said(data) == {"hate": "100" * 3, "aggressiveness": "010" * 3, "offensiveness": "110" * 3}
    with pytest.raises(InputError, match=r"no task 'irony'.*'hate speech detection'"):
        load_dataset("hs_brexit", data_dir=tmp_path, questions=["hate", "irony"])
