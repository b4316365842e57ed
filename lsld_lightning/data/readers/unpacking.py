"""Ratings that are not one to a cell: several in a list, or one spread over 0/1 columns."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.asking import setting
from lsld_lightning.data.readers.labels import answer_key, read_labels
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import json_tables
from lsld_lightning.files.row_limit import too_many_rows

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_NUMPY_SCALAR = re.compile(rf"np\.\w+\(({_QUOTED}|[^()]*)\)")


def list_entries(cell: str) -> list[str] | None:
    """The entries of a list as JSON, Python or NumPy writes it, or typed with separators; None if it is cut short.

    >>> list_entries("['a b' 'c']"), list_entries("[1, None, np.int64(0)]"), list_entries("not sure; ok")
    (['a b', 'c'], ['1', '', '0'], ['not sure', 'ok'])
    """
    cell = cell.strip()
    if not cell.startswith(("[", "(")):
        return [entry.strip() for entry in re.split(r"[;|]" if re.search(r"[;|]", cell) else ",", cell)] if cell else []
    with suppress(ValueError, RecursionError):
        return [json_tables.as_cell(entry) for entry in json_tables.loads(cell)]
    if re.search(r"[\[,]\s*\[", cell):  # each rater's entry may be a list of tags
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            return [json_tables.as_cell(entry) for entry in ast.literal_eval(cell)]
    inner = _NUMPY_SCALAR.sub(r"\1", cell[1:-1])
    bare = r"[^,\s][^,]*" if "," in re.sub(_QUOTED, "", inner) else r"\S+"
    entries = [entry.strip() for entry in re.findall(f"{_QUOTED}|{bare}", inner)]
    if not cell.endswith(("]", ")")) or "..." in entries:
        return None
    try:
        return [ast.literal_eval(one) if one[0] in "'\"" else "" if one in ("None", "nan") else one for one in entries]
    except (SyntaxError, ValueError):
        return None


def exploded(rows: pd.DataFrame, lists: Sequence[str], others: Sequence[str], path: str) -> pd.DataFrame:
    """A row for each entry of the columns ``lists``, and of those ``others`` whose cells are lists in brackets.

    A row whose lists are empty stays, with empty cells, since it still names an item.
    """
    bracketed = [name for name in others if name in rows and rows[name].str.match(r"\s*\[").any()]
    entries = {}
    for name in dict.fromkeys([*lists, *bracketed]):
        entries[name] = rows[name].map({cell: list_entries(cell) for cell in rows[name].unique()})
        if (bad := entries[name].isna()).any():
            raise InputError(
                f"{path}, row {bad.idxmax()}: the list in {name!r} is cut short. Write it whole, as in ['a', 'b']."
            )
    lengths = pd.DataFrame({name: column.map(len).to_numpy() for name, column in entries.items()})
    longest = lengths.max(axis=1).to_numpy()
    may_be_empty = lengths.eq(0) & (lengths.columns != lists[-1])  # raters may be named where labels are withheld
    if (uneven := (lengths.ne(longest, axis=0) & ~may_be_empty).any(axis=1)).any():
        sizes = ", ".join(f"{name!r} has {size}" for name, size in lengths.loc[uneven.idxmax()].items())
        raise InputError(
            f"{path}, row {rows.index[uneven.idxmax()]}: the lists differ in length ({sizes}). Give each rater one "
            "entry in each, with an empty one for no answer."
        )
    counts = longest.clip(min=1)
    if counts.sum() > limits.RATINGS:
        raise too_many_rows(f"{path}, as a row for each rating,", limits.RATINGS)
    columns = {
        name: pd.array([*chain(*(some or [""] * count for some, count in zip(column, counts, strict=True)))], "str")
        for name, column in entries.items()
    }
    return rows.iloc[np.repeat(np.arange(len(rows)), counts)].assign(**columns)


def one_hot_answers(rows: pd.DataFrame, spec: TableSpec, path: str) -> np.ndarray:
    """The answer of each row's marked column, or "" where none is marked."""
    columns, remedy = spec.label_columns, "A one-hot column holds 1 or true for the chosen answer, and else 0 or false."
    marked = np.column_stack([read_labels(rows[name], path, remedy=remedy) == 1 for name in columns])
    if (several := marked.sum(1) > 1).any():
        raise InputError(
            f"{path}, row {rows.index[several.argmax()]}: more than one of {listing(columns)} is marked. One-hot "
            f"columns hold one answer. If each is a question of its own, set {setting(columns)}."
        )
    return np.array([*_column_answers(spec), ""])[np.where(marked.any(1), marked.argmax(1), -1)]


def marked_column(row: pd.Series, spec: TableSpec) -> str:
    """The name of the one-hot column that a row marks; empty if it marks none."""
    marked = read_labels(row[list(spec.label_columns)].astype("str"), "") == 1
    return str(marked.idxmax()) if marked.any() else ""


def _column_answers(spec: TableSpec) -> list[str]:
    """A column's answer is its name, or the longest listed answer that is a word of it: is_toxic may be toxic."""
    listed = [*spec.scale, *spec.classes, *spec.positive, *spec.negative, *spec.abstain, *spec.no_answer]

    def answer(column: str) -> str | None:
        found = [one for one in listed if re.search(rf"(^|[\s_.:]){re.escape(answer_key(one))}($|[\s_.:])", column)]
        return max(found, key=len, default=None)

    answers = [answer(answer_key(column)) for column in spec.label_columns]
    if len(answers) == 2 and spec.positive and not (spec.negative or spec.scale or spec.classes):
        exact = [answer_key(column) in map(answer_key, listed) for column in spec.label_columns]
        answers = [one if one and (same or not any(exact)) else "0" for one, same in zip(answers, exact, strict=True)]
    named = [one or column for one, column in zip(answers, spec.label_columns, strict=True)]
    return named if len(set(named)) == len(named) else list(spec.label_columns)
