"""Which of a survey's columns are the items, in Qualtrics and in forms with one row of headers."""

import json
import re

import pandas as pd
import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from lsld_lightning import InputError
from tests.data.export_cases import ANSWERS, EXPORTS, WORDS, answers_of, assert_usual, case, read, saved

YES_NO, TONES = ("No", "Yes"), ("ok", "toxic")
STUDENT = {"Are you a student?": ["Yes", "No", "No"], "Do you drive?": ["No", "No", "Yes"]}


def asked(wording, words=YES_NO, reverse=False):
    return {
        wording.format(text=text, n=n): [words[label != reverse] for label in labels]
        for n, (text, labels) in enumerate(ANSWERS.items(), 1)
    }


def form(folder, *parts, name="form.csv"):
    columns = [pd.DataFrame(part) for part in ({"Timestamp": ["1/2/2025 10:00"] * 3}, *parts)]
    return saved(pd.concat(columns, axis=1), folder, name)


def qualtrics(folder, columns, name="q.csv"):
    """``columns`` has each one's name, import id, wording and answers. An Excel export has no import ids."""
    rows = [("ResponseId", "_recordId", "Response ID", ["R_1", "R_2", "R_3"]), *columns]
    cells = [[wording, json.dumps({"ImportId": tag}), *answers] for _, tag, wording, answers in rows]
    table = pd.DataFrame(cells, [row[0] for row in rows]).T
    return saved(table.drop(index=[1] * name.endswith("xlsx")), folder, name)


def numbered(name, tag, questions):
    return [(name.format(n), tag.format(n), *pair) for n, pair in enumerate(questions.items(), 1)]


@pytest.mark.parametrize(
    "wording",
    [
        "Is this rude? [{text}]",
        "Rate [1-2] how rude it is [{text}]",
        "{n}. Is this rude? {text}",
        "Post {n}: {text}\nIs it rude?",
        "{text} - Is it rude?",
    ],
)
def test_a_forms_question_is_cut_off_its_texts(tmp_path, wording):
    others = {"Do you consent?": ["Yes"] * 3, "Are you 18?": ["Yes"] * 3, "Where do you live?": list("NNS")}
    data = read("survey", form(tmp_path, others, asked(wording)), descriptors=["where do you live?"])
    assert_usual(data)
    assert data.raters["where do you live?"].tolist() == list("NNS")
    assert "left unread: 'column 2', 'column 3'" in data.summary()


@pytest.mark.parametrize(
    ("parts", "message", "label"),
    [
        ([asked("Rude? [{text}]"), asked("Kind? [{text}]", reverse=True)], "'Rude.'.*'Kind.'", "rude"),
        ([asked("Read it. Rude? [{text}]"), asked("Read it. Kind? [{text}]", reverse=True)], "Rude.*Kind", "rude"),
        ([asked("{text} [Rude]"), asked("{text} [Kind]", reverse=True)], "asking 'Rude'.*asking 'Kind'", "Rude"),
        ([asked("{text}"), STUDENT], "share no wording.*drive.' .column 9", "2..7"),
        ([asked("{text}"), {f"Was it easy? [{part}]": ["Yes"] * 3 for part in "ab"}], "8,9]'.*=2..7'", "2..7"),
        ([asked("Rude? [{text}]"), STUDENT], "8,9]'.*'Are you a student", "Rude*"),
    ],
)
def test_a_form_with_several_readings_is_refused_until_one_is_named(tmp_path, parts, message, label):
    with pytest.raises(InputError, match=f"(?s){message}"):
        read("survey", form(tmp_path, *parts))
    assert_usual(read("survey", form(tmp_path, *parts), label=label))


def test_answers_that_only_ratings_have_settle_which_columns_are_items(tmp_path):
    assert_usual(read("survey", form(tmp_path, STUDENT, asked("{text}", TONES), name="f.xlsx"), **WORDS))


def test_an_item_whose_question_was_mistyped_is_not_passed_over(tmp_path):
    for words, place in ((YES_NO, 2), (TONES, 5)):
        columns = list(asked("Rude? {text}", words).items())
        columns[place] = ("Rood? Hello.", columns[place][1])
        with pytest.raises(InputError, match=f"={place + 2}' reads 1 column, asking 'Rood"):
            read("survey", form(tmp_path, dict(columns)))


def test_versions_of_a_form_meet_on_their_texts_and_a_rater_may_be_named(tmp_path):
    table = case("google_form.csv")
    files = [saved(table[:1], tmp_path, "a.csv"), saved(table[1:].iloc[:, ::-1], tmp_path, "b.csv")]
    assert_usual(read("survey", files))
    table.loc[3] = ["1/2/2025 10:03:00", *[""] * 6]
    data = read("survey", saved(table.assign(Who=["ann", "bob", "cyd", "dee"]), tmp_path), rater="who")
    assert_usual(data)
    assert data.raters["rater_id"].tolist() == ["ann", "bob", "cyd"]
    assert "responses that rate no item: 1" in data.summary()


def test_texts_may_come_from_a_file_of_their_own(tmp_path):
    texts = pd.DataFrame({"item_id": [f"t{n}" for n in range(1, 7)], "body": list(ANSWERS)})
    settings = {"items_file": saved(texts, tmp_path, "texts.csv"), "text": "body"}
    assert_usual(read("survey", form(tmp_path, asked("Rude? [t{n}]")), **settings))
    saved(texts.assign(item_id=[f"Q{n}.3" for n in range(2, 8)]), tmp_path, "texts.csv")
    assert_usual(read("qualtrics", EXPORTS / "qualtrics_block_per_text.csv", label="Q*.3", **settings))


@pytest.mark.parametrize("name", ["q.csv", "q.xlsx"])
def test_what_qualtrics_records_by_itself_is_never_an_answer(tmp_path, name):
    columns = [
        *numbered("tone_{}", "QID1_{}", asked("Rude? - {text}")),
        *numbered("tone_DO_{}", "QID1_DO", asked("Rude? - Display Order - {text}")),
        *numbered("Q{}_Page Submit", "QID{}_PAGE_SUBMIT", asked("Timing - Page Submit {n}")),
        *numbered("gold_{}", "gold_{}", asked("gold_{n}", reverse=True)),
    ]
    data = read("qualtrics", qualtrics(tmp_path, columns, name))
    assert_usual(data)
    assert "unread" not in data.summary()
    with pytest.raises(InputError, match=r"has no question 'gold'.*\n.*=tone'.*'Rude"):
        read("qualtrics", tmp_path / name, label="gold")


def test_the_rows_of_a_matrix_in_a_loop_are_questions_and_not_items(tmp_path):
    rude = numbered("{}_Q1_1", "{}_QID1_1", asked("{text} - Is it - rude"))
    path = qualtrics(tmp_path, rude + numbered("{}_Q1_2", "{}_QID1_2", asked("{text} - Is it - kind", reverse=True)))
    for label in (None, "Q1"):
        with pytest.raises(InputError, match=r"=Q1_1'.*'Is it rude'.*\n.*=Q1_2'.*'Is it kind'"):
            read("qualtrics", path, label=label)
    assert_usual(read("qualtrics", path, label="Q1_1"))


def test_one_question_in_several_blocks_is_one_question(tmp_path):
    columns = numbered("Q1_{}", "QID1_{}", asked("Rate these comments-{text}"))
    assert_usual(read("qualtrics", qualtrics(tmp_path, columns)))
    columns = numbered("Q1_{}", "QID1_{}", asked("Rude? - {text}"))
    columns[3:] = [(name.replace("Q1", "Q2"), *rest) for name, *rest in columns[3:]]
    assert_usual(read("qualtrics", qualtrics(tmp_path, columns)))
    namesakes = numbered("Q1", "QID{}", asked("Rude? - {text}"))
    assert answers_of(read("qualtrics", qualtrics(tmp_path, namesakes))) == list(ANSWERS.values())


@pytest.mark.parametrize(
    "marks",
    [
        {"Status": ["0", "4", "16", "9", "40", "256"]},
        {"Status": ["IP-Adresse"] * 6, "DistributionChannel": ["anonymous"] * 3 + ["preview", "test", "preview"]},
    ],
)
def test_responses_that_are_not_real(tmp_path, marks):
    table = case("qualtrics_status_words.csv").assign(**{name: ["", "", *cells] for name, cells in marks.items()})
    assert_usual(read("qualtrics", saved(table, tmp_path)))
    with pytest.raises(InputError, match="no responses but previews"):
        read("qualtrics", saved(table.drop(index=[2, 3, 4]), tmp_path))


def offered(name, path):
    """The data that each setting in a refusal gives, as the command line parses it."""
    with pytest.raises(InputError) as refusal:
        read(name, path)
    found = re.findall(r"'(dataset.label=\S+)' reads (\d+)", str(refusal.value))
    data = [read(name, path, label=OverridesParser.create().parse_override(one).value()) for one, _ in found]
    assert [len(one.items) for one in data] == [int(size) for _, size in found]
    return data


def test_what_a_refusal_offers_can_be_pasted(tmp_path):
    columns = list(asked("Rude? {text}").items())
    columns.insert(3, ("Rood? Hello.", ["Yes", "No", "No"]))
    path = form(tmp_path, dict(columns))
    assert_usual(offered("survey", path)[0])
    assert_usual(read("survey", path, label="[2..4,6..8]"))
    assert "left unread: 'column 4', 'column 5'" in read("survey", path, label=[2, 3, "6..8"]).summary()
    assert set(ANSWERS) < set(read("survey", path, label="2..8").texts)
    for rude, kind in (("Q{}", "K{}"), ("Q1", "Q2"), ("is it rude {}", "kind, {}"), ("{}_1", "{}_2")):
        pairs = zip(
            numbered(rude, "QID1{}", asked("Rude? - {text}")),
            numbered(kind, "QID2{}", asked("Kind? - {text}", reverse=True)),
            strict=True,
        )
        assert_usual(offered("qualtrics", qualtrics(tmp_path, [one for pair in pairs for one in pair]))[0])


@pytest.mark.parametrize("marks", [("{} [Score]", "{} [Feedback]"), ("Points - {}", "Feedback - {}")])
def test_a_quizs_marks_are_no_answers(tmp_path, marks):
    columns = {}
    for header, answers in asked("Rude? {text}").items():
        columns |= {header: answers, marks[0].format(header): list("101"), marks[1].format(header): [""] * 3}
    assert_usual(read("survey", form(tmp_path, columns)))


@pytest.mark.parametrize("first", ["Rude?", "Rude? - be honest"])
def test_a_question_over_two_grids_keeps_its_texts_and_shows_both_headings(tmp_path, first):
    columns = list(asked(first + " [{text}]").items())[:4] + list(asked(first + " (part 2) [{text}]").items())[4:]
    data = read("survey", form(tmp_path, dict(columns)), label="2..7")
    assert_usual(data)
    assert f"the questions '{first}', '{first} (part 2)'" in data.summary()


def test_one_texts_criteria_are_not_taken_for_texts_in_silence(tmp_path):
    def criteria(wording):
        return {wording.format(name): ["Yes", "No", "No"] for name in ("Rude", "Hate speech", "Spam")}

    quoted, bare = (
        form(tmp_path, criteria('"Go away, loser." [{}]')),
        form(tmp_path, criteria("Go away [{}]"), name="b.csv"),
    )
    with pytest.raises(InputError, match=r"look like criteria.*'dataset.label=2..4'"):
        read("survey", quoted)
    matrix = qualtrics(tmp_path, numbered("Q1_{}", "QID1_{}", criteria("Go away - {}")))
    for data in (read("survey", quoted, label="2..4"), read("survey", bare), read("qualtrics", matrix)):
        assert "criteria for one text: 3" in data.summary()
        assert "Go away" not in data.summary()


def test_someone_who_responds_twice_is_noticed(tmp_path):
    people = ["ann@example.org", "bob@example.org", "Ann@example.org"]
    path = form(tmp_path, {"Email Address": people}, asked("Rude? [{text}]"))
    summary = read("survey", path).summary()
    assert "unless you set 'dataset.rater=Email Address': 1" in summary
    assert "@" not in summary
    columns = [("RecipientEmail", "recipientEmail", "Recipient Email", people)]
    path = qualtrics(tmp_path, columns + numbered("Q1_{}", "QID1_{}", asked("Rude? - {text}")))
    assert "'dataset.rater=RecipientEmail': 1" in read("qualtrics", path).summary()
    path = form(tmp_path, {"Email": ["anonymous"] * 3}, asked("Rude? [{text}]"))
    assert "repeat" not in read("survey", path).summary()


def test_a_grid_of_checkboxes_and_one_of_codes(tmp_path):
    path = form(tmp_path, asked("Rude? [{text}]", ("", "Yes")))
    assert "10 more are blank" in read("survey", path).summary()
    assert_usual(read("survey", path, negative=[""]))
    path = qualtrics(tmp_path, numbered("Q1_{}", "QID1_{}", asked("Rude? - {text}", "01")))
    assert "the code 1 counts as toxic" in read("qualtrics", path).summary()
    assert "the code" not in read("qualtrics", path, positive=[1], negative=[0]).summary()
