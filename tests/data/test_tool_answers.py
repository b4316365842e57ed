"""In Mechanical Turk, Label Studio and Prodigy, an answer comes only from where the tool puts answers."""

import json

import pandas as pd
import pytest

from lsld_lightning import InputError
from tests.data.export_cases import ANSWERS, EXPORTS, WORDS, answers_of, assert_usual, case, read, saved

FLAT = pd.DataFrame(
    [
        (n, text, rater, ("ok", "toxic")[label])
        for n, (text, labels) in enumerate(ANSWERS.items())
        for rater, label in enumerate(labels, 1)
    ],
    columns=["id", "text", "annotator", "tone"],
).assign(annotation_id=range(18))
TASKS = pd.DataFrame({"text": FLAT["text"], "_session_id": "posts-w" + FLAT["annotator"].astype(str)})
TOXIC = FLAT["tone"] == "toxic"


def test_a_hits_texts_meet_the_answers_of_their_own_number(tmp_path):
    batch = case("mturk_three_per_hit.csv").rename(columns=lambda name: name.replace("3", "10"))
    batch = batch.assign(**{f"Input.id{n}": batch["HITId"] + f"/{n}" for n in (1, 2, 10)}, **{"Answer.age": "30"})
    batch = batch.assign(**dict.fromkeys(["Input.text11", "Input.id11", "Answer.q11"], "")).sort_index(axis=1)
    data = read("mturk", saved(batch, tmp_path), item="id", descriptors=["age"], **WORDS)
    assert_usual(data)
    assert data.items["item_id"][2] == "H0/10"
    batch = batch.join(batch.filter(like="Answer.q").rename(columns=lambda name: name.replace(".q", ".kind")))
    with pytest.raises(InputError, match=r"'Answer.age', 'Answer.q\*', 'Answer.kind\*'"):
        read("mturk", saved(batch, tmp_path), **WORDS)
    assert (
        "unread: 'Answer.age', 'Answer.kind*'" in read("mturk", tmp_path / "export.csv", label="q", **WORDS).summary()
    )


def test_a_hits_texts_may_be_listed_and_its_answers_be_radio_buttons(tmp_path):
    listed = {"text": ["text1", "text2", "text3"], "label": ["q1", "q2", "q3"]}
    assert_usual(read("mturk", EXPORTS / "mturk_three_per_hit.csv", **listed, **WORDS))
    batch = case("mturk_three_per_hit.csv")
    answers = [batch.pop(f"Answer.q{n}") for n in (1, 2, 3)]
    forms = [
        [{f"q{n}": {"toxic": one == "toxic", "ok": one == "ok"} for n, one in enumerate(row, 1)}]
        for row in zip(*answers, strict=True)
    ]
    path = saved(batch.assign(**{"Answer.taskAnswers": list(map(json.dumps, forms))}), tmp_path)
    with pytest.raises(InputError, match="options of one question"):
        read("mturk", path, label="q")
    assert_usual(read("mturk", path, label=["q.toxic", "q.ok"], **WORDS))


def test_two_numbered_texts_with_one_answer_stay_a_pair(tmp_path):
    batch = case("mturk_three_per_hit.csv").drop(columns=["Input.text3", "Answer.q2", "Answer.q3"])
    with pytest.raises(InputError, match=r"any of 'Input.text1', 'Input.text2'"):
        read("mturk", saved(batch, tmp_path), **WORDS)
    data = read("mturk", tmp_path / "export.csv", text=["text1", "text2"], **WORDS)
    assert (data.segments, answers_of(data)) == (("text1", "text2"), [[1, 1, 1], [0, 0, 0]])


def test_a_flat_exports_field_that_raters_were_shown_is_refused(tmp_path):
    shown = FLAT.groupby("id")["tone"].transform("first")
    with pytest.raises(InputError, match="'tone' is the same for all raters of a task"):
        read("label_studio", saved(FLAT.assign(tone=shown), tmp_path), **WORDS)
    with pytest.raises(InputError, match="any of 'tone', 'label'"):
        read("label_studio", saved(FLAT.assign(label=shown), tmp_path), **WORDS)
    assert "unread: 'label'" in read("label_studio", tmp_path / "export.csv", label="tone", **WORDS).summary()
    assert_usual(read("label_studio", saved(FLAT.assign(_data_tone=shown), tmp_path), **WORDS))
    untouched = pd.DataFrame([{"id": 9, "text": "Hello.", "tone": "ok"}])
    with pytest.raises(InputError, match="tasks that nobody annotated"):
        read("label_studio", saved(pd.concat([FLAT[::3], untouched]), tmp_path), **WORDS)


def test_a_flat_exports_wrapped_answers(tmp_path):
    paths = [json.dumps([{"taxonomy": [["tone", tone]]}]) for tone in FLAT["tone"]]
    path = saved(FLAT.assign(tone=paths), tmp_path)
    assert_usual(read("label_studio", path, positive=["tone > toxic"], negative=["tone > ok"]))
    for several in ('["toxic", "ok"]', '{"choices": ["toxic", "ok"]}', '[{"rating": 1}, {"rating": 2}]'):
        with pytest.raises(InputError, match="row 3: 'tone' has several"):
            read("label_studio", saved(FLAT.assign(tone=FLAT["tone"].mask(FLAT.index == 1, several)), tmp_path))


def test_spans_are_no_answer_though_a_field_has_their_name(tmp_path):
    tasks = json.loads((EXPORTS / "ls_taxonomy.json").read_text())
    for annotation in (one for task in tasks for one in task["annotations"]):
        annotation["result"].append({"from_name": "label", "type": "labels", "value": {"start": 0, "labels": ["x"]}})
    (tmp_path / "s.json").write_text(json.dumps(tasks).replace('"annotations"', '"completions"'))
    assert "unread: 'label'" in read("label_studio", tmp_path / "s.json", **WORDS).summary()
    (tmp_path / "s.json").write_text(json.dumps(tasks).replace('"type": "taxonomy"', '"type": "textarea"'))
    with pytest.raises(InputError, match="only spans or words, in 'tone', 'label'"):
        read("label_studio", tmp_path / "s.json", **WORDS)


def test_prodigys_buttons_answer_the_label_that_was_shown(tmp_path):
    rude = TASKS.assign(label="RUDE", answer=TOXIC.map({True: "accept", False: "reject"}))
    path = saved(rude.assign(meta=[{"id": f"t{n}"} for n in FLAT["id"]]), tmp_path, "p.jsonl")
    assert_usual(read("prodigy", path, positive=["accept"], negative=["reject"]))
    assert read("prodigy", path, item="meta.id").items["item_id"][5] == "t5"
    with pytest.raises(InputError, match="no question or option 'label'"):
        read("prodigy", path, label="label")
    saved(pd.concat([rude.assign(label="KIND", answer="accept"), rude]), tmp_path, "p.jsonl")
    with pytest.raises(InputError, match="any of 'KIND', 'RUDE'"):
        read("prodigy", path)
    data = read("prodigy", path, label="rude")
    assert_usual(data)
    assert "unread: 'KIND'" in data.summary()


def test_prodigys_ticks_count_only_in_accepted_tasks_and_one_option_at_a_time(tmp_path):
    ticks = TASKS.assign(accept=[["RUDE", "LONG"] if toxic else [] for toxic in TOXIC], answer="accept")
    path = saved(pd.concat([ticks.assign(answer="reject", accept=[["RUDE"]] * 18), ticks]), tmp_path, "p.jsonl")
    with pytest.raises(InputError, match=r"row 19: .* Name one of 'LONG', 'RUDE'"):
        read("prodigy", path)
    data = read("prodigy", path, label="RUDE")
    assert_usual(data)
    assert "rejected tasks dropped, whatever option was ticked: 18" in data.summary()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"_view_id": "ner_manual"}, "no ratings"),
        ({"answer": "ignore"}, "every task was ignored"),
        ({"answer": "toxic"}, "row 1: 'answer' is 'toxic'"),
        ({"_session_id": None}, "dataset.rater_per_file=true"),
    ],
)
def test_prodigy_files_without_ratings_or_raters(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read("prodigy", saved(TASKS.assign(answer="accept").assign(**change), tmp_path, "p.jsonl"))
