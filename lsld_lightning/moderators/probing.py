"""Behavioural tests (Ribeiro et al. 2020): sentences with a known right verdict, put to each judge of a panel."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsld_lightning.data import sentences
from lsld_lightning.data.readers.labels import read_labels
from lsld_lightning.errors import InputError
from lsld_lightning.files import parsing
from lsld_lightning.files.tables import read_table
from lsld_lightning.moderators.base import Moderator

PROBE_COLUMNS = ["judge", "test", "group", "n", "flagged"]
_MOST_CASES, _AT_ONCE = 200_000, 2000


def read_cases(path: str | None, columns: Sequence[str] = (), encoding: str = "utf-8") -> pd.DataFrame:
    """``item_id, test, group, text, toxic`` and ``template``: ours, or a file's, which needs only ``text`` and
    ``columns``. Cases that share a template differ only in their group.
    """
    if path is None:
        if columns:
            raise InputError(f"A moderator reads the column {columns[0]!r}, so give cases=FILE with that column.")
        return sentences.probes().astype({"toxic": float}).assign(item_id=lambda cases: cases.index.astype("str"))
    optional = ["test", "group", "toxic", "template"]
    given = read_table(path, ["text", *columns], optional=optional, encoding=encoding, most_rows=_MOST_CASES)
    table = given.reindex(columns=optional, fill_value="").astype("str")
    return given[list(columns)].assign(
        item_id=given.index.astype("str"),
        test=parsing.categories(table["test"]).replace("", "cases"),
        group=parsing.categories(table["group"]),
        text=parsing.ids(parsing.texts(given["text"], path), path),
        toxic=read_labels(table["toxic"], path),
        template=table["template"].str.strip(),
    )


def judged(cases: pd.DataFrame, panel: Sequence[Moderator], device: str) -> pd.DataFrame:
    """The cases once for each ``judge``, with its ``score`` and whether that is ``flagged``; NaN where it gave none."""
    tables = []
    for moderator in panel:
        score = moderator.load(device)
        for start in range(0, len(cases), _AT_ONCE):
            some = cases.iloc[start : start + _AT_ONCE]
            for judge, scores in score(some).items():
                flagged = np.where(np.isnan(scores), np.nan, scores >= moderator.threshold)
                tables.append(some.assign(judge=judge, score=scores, flagged=flagged))
    return pd.concat(tables, ignore_index=True)


def probe_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    """``PROBE_COLUMNS``, where ``flagged`` is a share of the ``n`` cases with a verdict, and the right share."""
    groups = verdicts.groupby(PROBE_COLUMNS[:3], sort=False)
    return groups.agg(n=("flagged", "count"), flagged=("flagged", "mean"), expected=("toxic", "mean")).reset_index()
