"""One rater's several answers on one item: which of them count, and when they show that a file was misread."""

from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.readers.entities import Note
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.tables import SKIPPED
from lsld_lightning.errors import InputError, listing

FILE = "(file)"
"""The column that holds the number of each row's file, from 0, where several are read as one."""

_MOST_REPEATS = 0.2
_MOST_QUESTIONS = 50


def kept(ratings: pd.DataFrame, rows: pd.DataFrame, spec: TableSpec, path: str, note: Note) -> NDArray[np.bool_]:
    """Which rows to keep where a rater met an item more than once. A skipped rating never beats a real one."""
    policy, pairs, skipped = spec.repeated_ratings, ratings[["item", "rater"]], ratings[SKIPPED].to_numpy()
    again, replaced = np.zeros((2, len(ratings)), bool)
    if not spec.anonymous:
        again[~skipped] = pairs[~skipped].duplicated(keep="last" if policy == "last" else "first")
        if skipped.any():
            replaced[skipped] = pd.concat([pairs[~skipped], pairs[skipped]]).duplicated().iloc[-skipped.sum() :]
    if again.any() and (policy == "error" or (policy == "auto" and again[~skipped].mean() > _MOST_REPEATS)):
        row = rows.iloc[again.argmax()]
        fault = f"{path}, row {row.name}: rater {row['rater_id']!r} rates item {row['item_id']!r} again."
        if policy == "error":
            raise InputError(f"{fault} Remove the repeat, or set dataset.repeated_ratings=first, last or keep.")
        raise InputError(
            f"{fault} So do {again.sum():,} of the {(~skipped).sum():,} ratings, which is too many to drop. "
            f"{_likely_cause(rows[~skipped], spec)} If they really are repeats, set dataset.repeated_ratings=first, "
            "last or keep."
        )
    fate, named = "kept" if policy == "keep" else "dropped", "first" if policy == "auto" else policy
    note(replaced.sum(), "rows with no answer dropped for another row by the same rater on the same item")
    note(again.sum(), f"repeated ratings {fate} (dataset.repeated_ratings={named})")
    return ~replaced & (~again | (policy == "keep"))


def _likely_cause(rows: pd.DataFrame, spec: TableSpec) -> str:
    def is_explained_by(column: str) -> bool:
        return bool(rows.duplicated(["item_id", "rater_id", column]).mean() <= _MOST_REPEATS / 4)

    if FILE in rows and is_explained_by(FILE):
        return (
            "The repeats lie in different files. If each file is one rater's, set dataset.rater_per_file=true. If the "
            "files hold several questions, give each a column that names its own, and set dataset.question= to that. "
            "If they are copies of one export, read one of them."
        )
    labels = {*spec.label_columns, " + ".join(spec.label_columns), FILE}
    few = [name for name in rows if name not in labels and 1 < rows[name].nunique() <= _MOST_QUESTIONS]
    telling = sorted(filter(is_explained_by, few), key=lambda name: rows[name].nunique())
    found = f" The column {telling[0]!r} tells them apart ({listing(rows[telling[0]].unique(), 6)})." if telling else ""
    if spec.question:
        return f"The file probably holds several raters under one id.{found} Name their column with dataset.rater=."
    return (
        f"The file probably holds several questions, or several raters under one id.{found} Name the column that "
        f"tells questions apart with dataset.question={telling[0] if telling else ''}, or the one that tells raters "
        "apart with dataset.rater=. If each row is one of the tags that a rater ticked, set dataset.multi_label=true."
    )


def raters_by_file(sources: Sequence[object]) -> list[str]:
    """Each file's name, as its rater's id; with its folders where names alone are alike.

    >>> raters_by_file(["a/ann.csv", "a/bo.csv.gz"]), raters_by_file(["a/ann/export.csv", "a/bo/export.csv"])
    (['ann', 'bo'], ['ann/export.csv', 'bo/export.csv'])
    """
    paths = [Path(str(source)).absolute() for source in sources]
    names = [Path(path.name.removesuffix(".gz")).stem for path in paths]
    return (
        names if len(set(names)) == len(names) else [path.relative_to(commonpath(paths)).as_posix() for path in paths]
    )


def as_one_raters(
    table: pd.DataFrame, rater: str, spec: TableSpec, labels: Sequence[str], source: object
) -> pd.DataFrame:
    """A file's rows, all under the id ``rater``. Those that name no rater and give no answer only name an item."""
    column = spec.rater or "rater_id"
    if column not in table:
        return table.assign(**{column: rater})
    given = table[column].str.strip()
    if spec.rater and len(ids := given[given != ""].unique()) > 1:
        raise InputError(
            f"{source} has several raters in {column!r} ({listing(ids, 4)}). Leave out dataset.rater_per_file, or "
            "set dataset.rater=null if they are all one person."
        )
    answered = table.filter(labels).ne("").any(axis=1)
    return table.assign(**{column: given.where((given == "") & ~answered & given.ne("").any(), rater)})


def check_items_are_shared(rows: pd.DataFrame, texts: pd.Series, path: str) -> None:
    """Raters who each loaded the texts themselves may have got different ids for them. ``texts`` is by item id."""
    text = rows["item_id"].map(texts)
    raters = rows[text != ""].assign(text=text[text != ""].array)
    by_id, by_text = ((raters.groupby(key)["rater_id"].transform("nunique") > 1).mean() for key in ("item_id", "text"))
    if by_text - by_id > _MOST_REPEATS:
        raise InputError(
            f"{path}: the raters' files give the same texts different ids, so their ratings would not meet. Tell "
            "items apart by their texts with dataset.item=null, or name a shared id with dataset.item=."
        )
