"""Rows that tick nothing because the rater was never asked, or skipped the item, and so are not a no.

A file seldom records which boxes a rater was shown. What gives a missing question away is that nothing is ticked in
far more rows together than chance allows. A sorted file can look the same, so such rows are pointed out, and are left
out only where ``dataset.not_asked`` says so.
"""

from collections.abc import Iterator, Sequence
from math import lgamma, log

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.readers.answers import ITEM, RATER
from lsld_lightning.data.readers.repeats import FILE
from lsld_lightning.data.readers.spec import TableSpec

Marks = NDArray[np.bool_]
Found = dict[str, tuple[Marks, str]]
"""By their kind in ``dataset.not_asked``: some rows, and words that say where they are."""

_CHANCE = log(1e-4)
_FEWEST_RATERS = 3
"""A shorter run of rows may only show that the file is sorted by rater, and that one or two seldom tick."""
_FEWEST_BLANKS, _MOST_UNANSWERED = 10, 0.1


def silences(rows: pd.DataFrame, empty: Marks, answered: Marks, by_rater: bool) -> Found:
    """Those of the ``answered`` rows that are ``empty`` in a whole file, in a run, or in all of a rater's work."""
    found: Found = {}
    left = answered.copy()
    for kind, find in [("files", _files), ("runs", _runs), ("raters", _raters)][: 2 + by_rater]:
        if empty[left].all() or not empty[left].any():
            break
        own = rows.filter([ITEM, RATER, FILE])[left].assign(ticked=~empty[left])
        some, where = find(own)
        if some.any():
            marks = np.zeros(len(rows), bool)
            marks[left] = some
            found[kind], left = (marks, where), left & ~marks
    return found


def settled(found: Found, spec: TableSpec, what: str, size: int) -> tuple[Marks, list[str]]:
    """The rows that the settings leave out, and a line on each finding. ``what`` says what was not ticked."""
    dropped, lines = np.zeros(size, bool), []
    setting = f"'dataset.not_asked=[{','.join(dict.fromkeys([*spec.not_asked, *found]))}]'"
    for kind, (marks, where) in found.items():
        if kind in spec.not_asked:
            dropped |= marks
            lines.append(f"read as not asked, since {what} {where}: {marks.sum():,} ratings")
        else:
            lines.append(
                f"WARNING: {what} {where}, which is far beyond chance. Those {marks.sum():,} ratings count as no. If "
                f"the question was not asked there, its rates are too low: set {setting}"
            )
    return dropped, lines


def skipped(blank: Marks, ticked: Marks, others: Marks) -> tuple[Marks, list[str]]:
    """The ``blank`` rows that answer none of the ``others``. That shows nothing where those questions are optional, or
    are put only to raters who ticked something.
    """
    bare, what = blank & ~others, "rows with no tag and no other answer, which count as"
    if not bare.any():
        return bare, []
    follows = bare.sum() >= _FEWEST_BLANKS and not (blank & others).any()
    if follows or (ticked & ~others).sum() > max(1, _MOST_UNANSWERED * ticked.sum()):
        reason = "are answered only beside a tag" if follows else "are often unanswered beside a tag too"
        return np.zeros_like(bare), [f"{what} nothing ticked, as the other questions {reason}: {bare.sum():,}"]
    remedy = """if nothing was ticked, set negative:[""] beside multi_label:true"""
    return bare, [f"{what} skipped for the tags too ({remedy}): {bare.sum():,}"]


def _all_missed(size: int, ticked: int, total: int) -> float:
    """The log of the chance that ``size`` units, drawn from ``total``, include none of the ``ticked``."""
    rest = total - ticked
    return lgamma(rest + 1) - lgamma(rest - size + 1) - lgamma(total + 1) + lgamma(total - size + 1)


def _files(rows: pd.DataFrame) -> tuple[Marks, str]:
    if FILE not in rows:
        return np.zeros(len(rows), bool), ""
    units = rows.groupby([FILE, ITEM])["ticked"].any()
    files = units.groupby(level=0).agg(["sum", "size"])
    silent = [
        number
        for number, size in zip(files.index[files["sum"] == 0], files["size"][files["sum"] == 0], strict=True)
        if _all_missed(size, int(units.sum()), len(units)) + log(len(files)) < _CHANCE
    ]
    return rows[FILE].isin(silent).to_numpy(), "in all of " + _some([f"file {number + 1}" for number in silent])


def _runs(rows: pd.DataFrame) -> tuple[Marks, str]:
    """Of items in the file's order, or else of rows, as in a file that is sorted by time. The ratings of one item go
    together, so neighbours that share it count once.
    """
    items, ticked = rows[ITEM].to_numpy(), rows["ticked"].to_numpy()
    runs = list(_long_runs(pd.factorize(items)[0], ticked))
    if not runs:
        blocks = np.cumsum(np.r_[False, items[1:] != items[:-1]])
        runs = [run for run in _long_runs(blocks, ticked) if rows[RATER][run].nunique() >= _FEWEST_RATERS]
    marks = np.any(runs, axis=0) if runs else np.zeros(len(rows), bool)
    places = [f"from {_place(rows[run], 0)} to {_place(rows[run], -1)}" for run in runs]
    return marks, f"on {len(np.unique(items[marks])):,} items, in a run {_some(places)}"


def _long_runs(units: NDArray[np.intp], ticked: Marks) -> Iterator[Marks]:
    total, hits = int(units.max()) + 1, np.unique(units[ticked])
    edges = np.r_[-1, hits, total]
    sizes = np.diff(edges) - 1
    for gap in np.sort(np.argsort(-sizes)[:1000]):
        if _all_missed(sizes[gap], len(hits), total) + log(len(sizes)) < _CHANCE:
            yield (units > edges[gap]) & (units < edges[gap + 1])


def _raters(rows: pd.DataFrame) -> tuple[Marks, str]:
    """Each is set against those who rated the same items. Summaries name no rater, so a row stands for them."""
    by_item, raters = rows.groupby(ITEM)["ticked"], rows[RATER].to_numpy()
    rate = (by_item.transform("sum") + rows["ticked"].mean()) / (by_item.transform("size") + 1)
    chance = pd.Series(np.log1p(-rate.to_numpy())).groupby(raters).transform("sum") + log(len(np.unique(raters)))
    marks = (chance < _CHANCE).to_numpy() & ~rows.groupby(RATER)["ticked"].transform("any").to_numpy()
    first = rows[marks].drop_duplicates(RATER)
    return marks, "in all the work of " + _some([f"the rater of {_place(first, n)}" for n in range(len(first))])


def _place(rows: pd.DataFrame, number: int) -> str:
    file = f" of file {rows[FILE].iloc[number] + 1}" if FILE in rows else ""
    return f"row {str(rows.index[number]).partition(' of ')[0]}{file}"


def _some(places: Sequence[str]) -> str:
    return ", ".join(places[:3]) + f" and {len(places) - 3:,} more" * (len(places) > 3)
