"""What a ticked option means, and what an unticked one does."""

import json

import pandas as pd
import pytest

from lsld_lightning import InputError
from tests.data.export_cases import ANSWERS, assert_usual, case, read, saved

RATINGS = [
    (item, text, rater, label)
    for item, (text, labels) in enumerate(ANSWERS.items())
    for rater, label in enumerate(labels, 1)
]


def prodigy(folder, options, session="posts-w{}"):
    """``options`` are the ids and wordings of the harmless option and the toxic one."""
    shown = [{"id": own, "text": wording} for own, wording in options]
    rows = [
        {"text": text, "_session_id": session.format(rater), "options": shown, "accept": [options[label][0]]}
        for _, text, rater, label in RATINGS
    ]
    return saved(pd.DataFrame(rows).assign(answer="accept"), folder, "p.jsonl")


def label_studio(folder, ticks, flat=False, controls=("tone",)):
    """``ticks`` are the choices of a harmless rating and of a toxic one. The last task has no annotation."""
    if flat:
        cells = [json.dumps({"choices": some}) if len(some) > 1 else "".join(some) for some in ticks]
        rows = [(item, text, rater, f"{item}{rater}", cells[label]) for item, text, rater, label in RATINGS]
        columns = ["id", "text", "annotator", "annotation_id", "tone"]
        return saved(pd.DataFrame([*rows, (9, "Hello.", "", "", "")], columns=columns), folder)
    tasks = [{"id": item, "data": {"text": text}, "annotations": []} for item, text in enumerate([*ANSWERS, "Hello."])]
    for item, _, rater, label in RATINGS:
        result = [{"from_name": name, "type": "choices", "value": {"choices": ticks[label]}} for name in controls]
        tasks[item]["annotations"].append({"completed_by": rater, "result": result * bool(ticks[label])})
    (folder / "s.json").write_text(json.dumps(tasks))
    return folder / "s.json"


@pytest.mark.parametrize(
    "settings",
    [
        {"positive": ["Toxic"], "negative": ["Not toxic"]},
        {"positive": [0], "negative": [1]},
        {"positive": ["toxic"], "negative": [1]},
        {"classes": ["Not toxic", "Toxic"], "positive": ["Toxic"]},
        {"label": "Toxic"},
        {"label": "0"},
    ],
)
def test_an_option_is_named_by_its_wording_or_its_id(tmp_path, settings):
    assert_usual(read("prodigy", prodigy(tmp_path, [(1, "Not toxic"), (0, "Toxic")]), **settings))


def test_a_numeric_id_means_nothing_until_it_is_named(tmp_path):
    path = prodigy(tmp_path, [(1, "Not toxic"), (0, "Toxic")])
    with pytest.raises(InputError, match=r"aren't mapped.*'Not toxic' .10., 'Toxic' .8."):
        read("prodigy", path)
    with pytest.raises(InputError, match="different meanings"):
        read("prodigy", path, positive=["Toxic", 1], negative=[0])
    assert "0 is 'Toxic', 1 is 'Not toxic'" in read("prodigy", path, positive=[0], negative=[1]).summary()
    assert_usual(read("prodigy", prodigy(tmp_path, [(1, "No"), (0, "Yes")])))
    assert_usual(read("prodigy", prodigy(tmp_path, [("no", "Harmless"), ("yes", "Toxic")])))


@pytest.mark.parametrize(
    "settings", [{"scale": [1, 2], "threshold": 2}, {"scale": [0, 1], "threshold": 1}, {"threshold": 2}]
)
def test_ids_that_are_other_options_wordings(tmp_path, settings):
    assert_usual(read("prodigy", prodigy(tmp_path, [(0, "1"), (1, "2")]), **settings))


def test_sessions_without_names_are_noticed(tmp_path):
    path = prodigy(tmp_path, [(0, "No"), (1, "Yes")], session="2024-01-0{}_10-00-00")
    assert "dataset.rater_per_file=true dataset.rater=null): 3" in read("prodigy", path).summary()
    assert len(read("prodigy", path, rater_per_file=True, rater=None, repeated_ratings="first").raters) == 1


@pytest.mark.parametrize("flat", [False, True])
def test_a_lone_checkbox(tmp_path, flat):
    path = label_studio(tmp_path, ([], ["Toxic"]), flat)
    data = read("label_studio", path, positive=["Toxic"])
    assert "every answer is the same, and 10 more are blank" in data.summary()
    with pytest.raises(InputError, match=r'dataset.negative=\[""\]'):
        data.check_answers_vary()
    assert_usual(read("label_studio", path, positive=["Toxic"], negative=[""]))
    path = label_studio(tmp_path, (["Fine"], []), flat)
    assert 'dataset.positive=[""]' in read("label_studio", path, negative=["Fine"]).summary()


def test_a_lone_checkbox_in_a_batch_and_in_a_wide_table(tmp_path):
    rows = pd.DataFrame(RATINGS, columns=["HITId", "Input.text", "WorkerId", "Answer.toxic"]).replace(
        {"Answer.toxic": {0: ""}}
    )
    wide = pd.DataFrame([[text, *(label or "" for label in labels)] for text, labels in ANSWERS.items()])
    wide = saved(wide.set_axis(["text", *"abc"], axis=1), tmp_path, "wide.csv")
    for name, path, settings in (("mturk", saved(rows, tmp_path), {}), ("table", wide, {"wide": True, "item": None})):
        assert 'dataset.negative=[""]' in read(name, path, **settings).summary()
        assert_usual(data := read(name, path, negative=[""], **settings))
        assert "the code 1" not in data.summary()


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("harmless", [[], ["long"]])
def test_one_option_of_a_multiple_choice(tmp_path, flat, harmless):
    path = label_studio(tmp_path, (harmless, ["long", "insult"]), flat)
    with pytest.raises(InputError, match="Name one of 'insult', 'long' with"):
        read("label_studio", path)
    assert_usual(read("label_studio", path, label="Insult"))


def test_an_option_of_two_controls_and_one_given_per_region(tmp_path):
    path = label_studio(tmp_path, ([], ["long", "insult"]), controls=("tone", "reply"))
    with pytest.raises(InputError, match="any of 'tone:insult', 'reply:insult'"):
        read("label_studio", path, label="insult")
    assert_usual(read("label_studio", path, label="tone:insult"))
    with pytest.raises(InputError, match="several regions"):
        read("label_studio", label_studio(tmp_path, ([], ["insult"]), controls=("tone", "tone")), label="insult")


def test_aliases_that_are_codes_are_noticed(tmp_path):
    assert "the code 1 counts as toxic" in read("label_studio", label_studio(tmp_path, (["0"], ["1"]))).summary()


def test_the_example_of_a_one_hot_answer_names_its_column(tmp_path):
    rows = pd.DataFrame(RATINGS[::-1], columns=["item_id", "text", "rater_id", "bad"])
    data = read("table", saved(rows.assign(fine=1 - rows["bad"]), tmp_path), label=["bad", "fine"], positive=["bad"])
    assert "the answer 'fine', which counts as not toxic" in data.summary()


@pytest.mark.parametrize("settings", [{}, {"text": "text", "label": "q"}])
def test_a_hits_texts_and_answers_with_different_numbers(tmp_path, settings):
    batch = case("mturk_three_per_hit.csv").rename(columns={f"Input.text{n}": f"Input.text{n - 1}" for n in (1, 2, 3)})
    with pytest.raises(InputError, match=r"texts \('Input.text0'.*don't match those of the answers \('Answer.q1'"):
        read("mturk", saved(batch, tmp_path), **settings)
