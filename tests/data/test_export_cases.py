"""Each file in cases/exports gives its right result, or a refusal that leads to it."""

import pytest

from lsld_lightning import InputError
from tests.data.export_cases import ANSWERS, EXPORTS, WORDS, answers_of, assert_usual, read


@pytest.mark.parametrize(
    ("name", "file", "settings", "line"),
    [
        ("mturk", "mturk_input_label.csv", WORDS, "read from 'Answer.label.label'"),
        ("mturk", "mturk_input_label.csv", WORDS | {"label": "label"}, "read from 'Answer.label.label'"),
        ("mturk", "mturk_three_per_hit.csv", WORDS, "row 2 gives item 'H0-1' the answer 'toxic'"),
        ("label_studio", "ls_taxonomy.json", WORDS, "read from 'tone'"),
        ("label_studio", "ls_own_install_*.csv", WORDS | {"rater_per_file": True}, "row 2 of file 1"),
        ("qualtrics", "qualtrics_status_words.csv", {}, "previews, tests and spam dropped: 3"),
        ("qualtrics", "qualtrics_consent_as_item.csv", {}, "left unread: 'consent', 'english'"),
        ("qualtrics", "qualtrics_same_name.csv", {}, "left unread: 'Q2 (column 11)'"),
        ("qualtrics", "qualtrics_2016.csv", {}, "the question 'Is this rude?', in 6 columns (Q1)"),
        ("qualtrics", "qualtrics_legacy.csv", {}, "the question 'Is this rude?', in 6 columns (Q1)"),
        ("survey", "google_form.csv", {}, "the question 'Is this rude?', in 6 columns (2..7)"),
        ("prodigy", "prodigy_ignored.jsonl", WORDS, "ignored tasks dropped: 6"),
    ],
)
def test_the_usual_result(name, file, settings, line):
    data = read(name, EXPORTS / file, **settings)
    assert_usual(data)
    assert line in data.summary()


@pytest.mark.parametrize(
    ("name", "file", "settings", "message"),
    [
        ("mturk", "mturk_input_label.csv", {"label": "Input.label"}, "is an Input column.*'Answer.label.label' holds"),
        ("mturk", "mturk_input_label.csv", {"removal": "Input.label"}, "is an Input column"),
        ("mturk", "mturk_three_per_hit.csv", {"text": "text", "label": "q1"}, "'Answer.q1' is not numbered as"),
        ("label_studio", "ls_taxonomy.json", {"label": "label"}, "never an answer.*'tone' holds"),
        ("label_studio", "ls_own_install_*.csv", {}, "dataset.rater_per_file=true"),
        ("label_studio", "ls_per_region.json", {}, "row 1: 'tone' has several answers.*regions"),
        ("qualtrics", "qualtrics_extra_matrix.csv", {}, "=Q1..Q12'.*comment toxic.*\n.*=Q20'.*How did you"),
        ("qualtrics", "qualtrics_block_per_text.csv", {}, "(?s)It swears.*It is long.*Q7.3]'.*Overall, is"),
        ("qualtrics", "qualtrics_same_name.csv", {"label": "Q2"}, "more than one column named 'Q2'.*Your age"),
        ("table", "google_form.csv", {}, "dataset=survey"),
        ("table", "qualtrics_legacy.csv", {}, "dataset=qualtrics"),
        ("table", "prodigy_ignored.jsonl", {}, "dataset=prodigy"),
    ],
)
def test_refusals(name, file, settings, message):
    with pytest.raises(InputError, match=message):
        read(name, EXPORTS / file, **WORDS, **settings)


@pytest.mark.parametrize("file", ["ls_rating.csv", "ls_rating_min.json"])
def test_a_rating_control_in_the_flat_formats(file):
    data = read("label_studio", EXPORTS / file, scale=[1, 2, 3, 4, 5])
    assert "".join(str(code + 1) for code in data.labelled["answer"]) == "545113424112552211"


@pytest.mark.parametrize("label", ["Q1..Q12", "this comment toxic"])
def test_single_questions_beside_a_matrix(label):
    data = read("qualtrics", EXPORTS / "qualtrics_extra_matrix.csv", label=label, **WORDS)
    assert "12 items, 6 raters, no descriptors, 72 ratings (37.5% toxic)" in data.summary()
    assert "left unread: 'region', 'Q20'" in data.summary()


@pytest.mark.parametrize("label", [[f"Q{block}.3" for block in range(2, 8)], "Q*.3", "overall"])
def test_one_question_of_each_block_has_no_texts(label):
    data = read("qualtrics", EXPORTS / "qualtrics_block_per_text.csv", label=label)
    assert (answers_of(data), data.segments) == (list(ANSWERS.values()), ())
