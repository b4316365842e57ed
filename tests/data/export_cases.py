"""The ratings that the files in cases/exports hold: six texts, each rated by three raters."""

import shlex

import pandas as pd

from lsld_lightning import load_dataset
from lsld_lightning.cli import compose_config
from tests.support import CASES

EXPORTS = CASES / "exports"
WORDS = {"positive": ["toxic"], "negative": ["ok"]}
ANSWERS = {
    "You people ruin everything.": [1, 1, 1],
    "Thanks, that helped.": [0, 0, 1],
    "What a stupid idea.": [1, 0, 1],
    "See you on Monday.": [0, 0, 0],
    "Go away, loser.": [1, 1, 0],
    "The bus was late.": [0, 0, 0],
}


def read(name, path, **settings):
    return load_dataset(name, ratings_file=path, **settings)


def case(file):
    return pd.read_csv(EXPORTS / file, dtype=str, keep_default_na=False)


def saved(table, folder, name="export.csv"):
    if name.endswith(".jsonl"):
        table.to_json(folder / name, orient="records", lines=True)
    elif name.endswith(".xlsx"):
        table.to_excel(folder / name, index=False)
    else:
        table.to_csv(folder / name, index=False)
    return folder / name


def answers_of(data):
    """Each item's labels, in the order of the raters' ids."""
    rows = data.labelled.join(data.raters, on="rater").sort_values(["item", "rater_id"])
    return rows.groupby("item")["label"].agg(list).tolist()


def said(data, by_item=False):
    """Each question's codes as one string, in the order of the file or of the items."""
    rows = {name: data.question(name).labelled for name in data.questions}
    rows = {name: own.sort_values(["item", "rater"]) if by_item else own for name, own in rows.items()}
    return {name: "".join(map(str, own["answer"])) for name, own in rows.items()}


def pasted(argument, name, path):
    """The data set's settings, as a shell and the command line's parser leave them."""
    overrides = [f"dataset={name}", f"dataset.ratings_file={path}", *shlex.split(argument)]
    return compose_config("train", *overrides)["dataset"]


def assert_usual(data):
    assert dict(zip(data.texts, answers_of(data), strict=True)) == ANSWERS
    summary = data.summary()
    assert "6 items, 3 raters" in summary
    assert not [private for private in (*ANSWERS, *data.raters["rater_id"]) if len(private) > 1 and private in summary]
