"""A file of texts to judge, read in batches so that its size doesn't matter."""

import logging
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from lsld_lightning.errors import InputError
from lsld_lightning.files import parsing
from lsld_lightning.files.archives import files_in
from lsld_lightning.files.cache import digest
from lsld_lightning.files.formats import is_delimited
from lsld_lightning.files.tables import iter_table, missing_column
from lsld_lightning.options import Names, Options

log = logging.getLogger(__name__)

LAST_SEGMENT = "last_segment"
"""In the texts that `moderate` keeps of a data set of conversations, the part of ``text`` that is judged."""


class TextOptions(Options):
    """The config keys of a command that reads ``texts=FILE``."""

    texts: str
    item: str | None = "item_id"
    text: Names = ()
    encoding: str = "utf-8"


class TextFile:
    """Opening it reads the file once to check it, keeping eight bytes a row.

    Texts are in the columns that ``options.text`` names; otherwise in ``segments`` if the file has them all, or else
    in ``text``. ``extra`` names further columns that it must have, and ``optional`` ones that it may.
    """

    def __init__(self, options: TextOptions, segments: Names = (), extra: Names = (), optional: Names = ()) -> None:
        self._optional = optional
        self.path, self._options, self._extra = Path(options.texts).expanduser(), options, extra
        self._delimited = all(map(is_delimited, files_in(self.path)))
        self._choices = [options.text] if options.text else [*filter(None, [segments]), ("text",)]
        hashes, empty = bytearray(), 0
        for batch in self._read(10_000):
            hashes += _hashes(batch["item_id"]).tobytes()
            empty += (batch["text"] == "").sum()
        ordered = np.frombuffer(hashes, np.uint64)
        ordered.sort()
        self._repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
        self.size = sum(map(len, self.batches(10_000))) if len(self._repeated) else len(ordered)
        if self.size < len(ordered):
            log.info("%s: %s rows repeat an item, and are read once.", self.path, f"{len(ordered) - self.size:,}")
        if empty:
            log.info("%s: %s texts are empty, and are judged as they are.", self.path, f"{empty:,}")

    def batches(self, rows: int) -> Iterator[pd.DataFrame]:
        """``item_id``, the ``text_columns`` and the extra columns, with each item once."""
        seen: dict[str, str] = {}
        for batch in self._read(rows):
            again = []
            for row, item, text in batch.loc[
                np.isin(_hashes(batch["item_id"]), self._repeated), ["item_id", "text"]
            ].itertuples():
                if item in seen:
                    again.append(row)
                key = digest(parsing.single_spaced(text))
                if seen.setdefault(item, key) != key:
                    raise InputError(
                        f"{self.path}, row {row}: item {item!r} has two different texts. Give each its own id."
                    )
            if len(again) < len(batch):
                yield batch.drop(again)

    def _read(self, rows: int) -> Iterator[pd.DataFrame]:
        item, path = self._options.item, self.path
        required, optional = [*filter(None, [item]), *self._extra], [*chain(*self._choices), *self._optional]
        for part in iter_table(
            path, required, optional=optional, encoding=self._options.encoding, rows=rows, exact=True
        ):
            segments = next((names for names in self._choices if set(names) <= set(part)), None)
            if segments is None:
                absent = next(name for name in self._choices[-1] if name not in part)
                raise missing_column(path, absent, [name for name in part if name not in required], list(part))
            item_ids = parsing.ids(part[item], path) if item else part.index.astype("str")
            yield part.filter([*self._extra, *self._optional]).assign(
                item_id=item_ids, **text_columns(part, segments, path, self._delimited)
            )


def text_columns(
    table: pd.DataFrame, segments: Names, origin: str | Path, delimited: bool = False
) -> dict[str, pd.Series]:
    """``text`` and, of several segments, ``first`` and ``last``. A table that lacks a segment has ``text`` instead.

    All are stripped, and a ``delimited`` file's line endings become line feeds, as they do in training. ``written`` is
    the last segment as it came, which is what a passage's place is counted in.
    """
    if not set(segments) <= set(table) and (segments := ("text",))[0] not in table:
        raise missing_column(origin, "text", list(table), list(table))
    for name in segments:
        parsing.texts(table[name], origin)
    written = table[segments[-1]]
    if delimited:
        table = table.assign(**{name: table[name].str.replace(r"\r\n?", "\n", regex=True) for name in segments})
    text = pd.Series(parsing.join_segments(table, segments), table.index, "str")
    ends = {"first": segments[0], "last": segments[-1]} if len(segments) > 1 else {}
    return {"text": text, "written": written} | {end: table[name].str.strip() for end, name in ends.items()}


def _hashes(item_ids: pd.Series) -> np.ndarray:
    return pd.util.hash_array(item_ids.to_numpy(object), categorize=False)
