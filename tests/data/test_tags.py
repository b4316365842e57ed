"""Ticked tags, each of which is a question. All of the ratings here are made up."""

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Annotations, InputError, load_dataset
from tests.data.export_cases import said

TICKS = [["insult", "hate speech"], [], ["insult"], ["hate speech"]]
RIGHT = {"hate speech": "1001", "insult": "1010"}


def table(cells):
    return pd.DataFrame({"item_id": range(len(cells)), "rater_id": "al", "label": cells})


def read(cells, **settings):
    return Annotations.from_frame(table(cells), multi_label=True, **settings)


@pytest.mark.parametrize(
    "cells",
    [
        TICKS,
        [np.array(some, str) for some in TICKS],
        list(map(set, TICKS)),
        ['{"choices": ["insult", "hate speech"]}', "[]", "insult", '["hate speech"]'],
        *([separator.join(some) for some in TICKS] for separator in (";", " | ", ", ")),
        ["insult; hate speech", "None of the above", "insult;", "hate_speech"],
    ],
)
def test_each_way_to_write_a_list(cells):
    assert said(read(cells)) == RIGHT


def test_parquets_own_lists(tmp_path):
    table(TICKS).to_parquet(tmp_path / "t.parquet")
    assert said(load_dataset(ratings_file=tmp_path / "t.parquet", multi_label=True)) == RIGHT


@pytest.mark.parametrize(
    ("cells", "settings", "answers", "line"),
    [
        (["a;b", "", "b"], {}, "100", "count as nothing ticked"),
        (["a;b", "", "b"], {"no_answer": [""]}, "10", "count as skipped"),
        (["['a', 'b']", "", "[]"], {}, "10", "count as skipped"),
        (["['a', 'b']", "", "[]"], {"negative": [""]}, "100", "count as nothing ticked"),
        (["a;b", "", "fine"], {"negative": ["fine"]}, "10", "and as no question: 'fine'"),
        (["a;b", "none;a", "NA"], {}, "11", "tick a tag beside that, of which the tag counts: 1"),
        (["a;unsure", "b;unsure", "b"], {"abstain": ["unsure"]}, "10", "abstentions"),
    ],
)
def test_blanks_and_tags_that_are_no_question(cells, settings, answers, line):
    data = read(cells, **settings)
    assert (data.questions, said(data)["a"]) == (("a", "b"), answers)
    assert line in data.summary()


def test_a_test_items_withheld_tags_are_no_answer():
    rows = table(["a;b", "", "", ""]).assign(part=["train", "train", "test", "test"])
    assert said(Annotations.from_frame(rows, multi_label=True, split="part")) == {"a": "10", "b": "10"}


def test_a_tags_own_comma():
    assert read(["rude, but fine; hate", "rude, but fine", "hate"]).questions == ("hate", "rude, but fine")
    assert read(["hate (race, creed), spam", "spam"]).questions == ("hate (race, creed)", "spam")
    cells = ["rude, but fine, hate", "hate"]
    assert "'but fine' and 'rude' are only ever ticked together" in read(cells).summary()
    assert said(read(cells, questions=["rude, but fine", "hate"])) == {"rude, but fine": "10", "hate": "11"}


def test_a_row_for_each_tag_and_a_list_for_each_rater():
    assert said(Annotations.from_frame(table(TICKS).explode("label"), multi_label=True)) == RIGHT
    nested = pd.DataFrame({"item_id": [1, 2], "rater_id": "al,bo", "label": [TICKS[:2], TICKS[2:]]})
    assert said(Annotations.from_frame(nested, multi_label=True, lists=True)) == RIGHT


def test_tags_beside_another_question():
    rows = table(TICKS).assign(insult=[0, 0, 0, 1])
    data = Annotations.from_frame(rows, questions={"insult": {}, "kinds": {"label": "label", "multi_label": True}})
    assert said(data) == {"insult": "0001", "hate speech": "1001", "kinds: insult": "1010"}


@pytest.mark.parametrize(
    ("cells", "settings", "message"),
    [
        (TICKS, {"questions": ["insults"]}, "no tag 'insults'. Did you mean 'insult'"),
        (TICKS, {"positive": ["insult"]}, "'positive' has no use"),
        (["a", "['a', 'b"], {}, "row 1: 'label' holds no whole list"),
        (["a;\x1b[32mb"], {}, "a control character"),
        ([0, 1], {}, "and no tags"),
        ([f"words {number}" for number in range(101)], {}, "past the limit of 100"),
    ],
)
def test_refusals(cells, settings, message):
    with pytest.raises(InputError, match=message):
        read(cells, **settings)
