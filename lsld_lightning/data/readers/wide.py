"""A table with a row for each item, and a column for each rater."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers import asking, repeats
from lsld_lightning.data.readers.answers import codes_of
from lsld_lightning.data.readers.asking import PART, UNNAMED, Asked
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import parsing
from lsld_lightning.files.row_limit import too_many_rows


def check(spec: TableSpec, asked: Mapping[str, Asked]) -> None:
    specs = [one.spec for one in asked.values()]
    if any(one.lists or len(one.label_columns) > 1 for one in specs):
        raise InputError("A wide table has one cell a rating. Leave out dataset.lists and one-hot columns.")
    if spec.rater_fields and spec.slots:
        raise InputError("With dataset.slots=true nothing is known of the raters. Leave out the descriptors.")
    if spec.rater_fields and not spec.raters_file:
        raise InputError("A wide table has no place for descriptors. Give them in dataset.raters_file=FILE.")
    if any(one.vicarious or one.removal or one.rating_columns for one in specs):
        raise InputError("A wide table has one cell a rating: vicarious, removal and rating_columns need a long one.")
    own = [one.wide for one in specs if isinstance(one.wide, tuple) and one.wide != spec.wide]
    if not all(one.wide for one in specs) or (len(specs) > 1 and not spec.question and len(own) < len(specs)):
        raise InputError(
            "In a wide table each question lists its raters' columns, as in "
            "'dataset.questions={a:{wide:[a_1,a_2]},b:{wide:[b_1,b_2]}}'. If each row is about one question, name the "
            "column that says which with dataset.question=."
        )


def lengthened(
    wide: pd.DataFrame,
    item_ids: pd.Series,
    asked: Mapping[str, Asked],
    fields: Sequence[str],
    raters: pd.DataFrame | None,
    path: str,
) -> tuple[pd.DataFrame, dict[str, Asked], list[str]]:
    """The filled cells, each as a rating by the rater whom its column names; the questions; and any doubts."""
    spec = next(iter(asked.values())).spec
    label, fields = (spec.label_columns or ["label"])[0], [name for name in fields if name in wide]
    others = [name for name in wide if name not in (spec.item, spec.question, PART, repeats.FILE, *fields)]
    known = {} if raters is None else {parsing.header_key(name): name for name in raters["rater_id"]}
    exact = set() if raters is None else set(raters["rater_id"])
    cells, settled, panels = [], {}, []
    for question, one in asked.items():
        if not (columns := list(one.spec.wide) if isinstance(one.spec.wide, tuple) else others):
            raise InputError(f"{path} has no raters' columns. Leave out dataset.wide for a long table.")
        own = (wide[PART] == question).to_numpy() if PART in wide else np.ones(len(wide), bool)
        names = columns if exact.issuperset(columns) else _without(question, columns)
        panels.append(frozenset(names))
        with asking.naming(question):  # most cells may be blank
            filled = [np.flatnonzero(own)[_is_filled(wide[column][own], one.spec, path)] for column in columns]
        for column, name, some in zip(columns, names, filled, strict=True):
            rater = "0" if spec.slots else name if name in exact else known.get(parsing.header_key(name), name)
            cells.append((question, rater, some, wide[column].iloc[some]))
        read = listing(columns) if spec.slots or (question != UNNAMED and PART not in wide) else ""
        settled[question] = one.reading(read, label=label)._replace(
            blanks=int(own.sum()) * len(columns) - sum(map(len, filled))
        )
    questions, ids, places, labels = zip(*cells, strict=True)
    row, column = np.concatenate(places), np.repeat(np.arange(len(cells)), list(map(len, places)))
    if len(row) > limits.RATINGS:
        raise too_many_rows(f"{path}, as a row for each rating,", limits.RATINGS)
    order = np.argsort(row, kind="stable")
    found = {"rater_id": pd.array(ids, "str").take(column[order]), label: pd.concat(labels).array[order]}
    found |= {} if UNNAMED in asked else {PART: pd.array(questions, "str").take(column[order])}
    items = wide.filter([*fields, repeats.FILE]).assign(item_id=item_ids)
    long = pd.concat([items.iloc[row[order]].assign(**found), items[~np.isin(np.arange(len(wide)), row)]])
    return long.fillna(""), settled, [] if spec.slots or UNNAMED in asked else _doubts(panels)


def _is_filled(cells: pd.Series, spec: TableSpec, path: str) -> np.ndarray:
    if spec.multi_label:
        return (cells.str.strip() != "").to_numpy() | ("" in spec.negative)
    return codes_of(cells, spec, spec.space(), path).notna().to_numpy()


def _without(question: str, columns: list[str]) -> list[str]:
    """The raters of columns that are also named for their question, so that each is one person in all questions.

    >>> _without("hate speech", ["Hate_speech.ann", "bo hate speech"]), _without("a", ["a_1", "ann"])
    (['ann', 'bo'], ['a_1', 'ann'])
    """
    words = r"[\W_]*".join(map(re.escape, re.split(r"[\s_-]+", question)))
    names = [re.sub(rf"(?i)^{words}([\W_]+|(?=\d))|[\W_]+{words}$", "", column, count=1) for column in columns]
    is_named = question and all(name and name != column for name, column in zip(names, columns, strict=True))
    return names if is_named and len(set(names)) == len(names) else columns


def _doubts(panels: Sequence[frozenset[str]]) -> list[str]:
    if all(name.isdecimal() for panel in panels for name in panel):
        return ["each column's number is read as one rater: if it is a slot that many filled, set dataset.slots=true"]
    if len(panels) > 1 and sum(map(len, panels)) == len(frozenset[str]().union(*panels)):
        return ["no rater has a column in two questions: if some do, name the columns QUESTION_RATER"]
    return []
