"""Contrasting human values: their files, their cache, and the choice of which to use."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import pandas as pd

from lsld_lightning.errors import InputError, listing
from lsld_lightning.features.value_prompts import TextKind, value_prompt
from lsld_lightning.files import parsing
from lsld_lightning.files.cache import Cache, digest
from lsld_lightning.files.storage import unguard_formulas
from lsld_lightning.files.tables import read_table
from lsld_lightning.options import Options

log = logging.getLogger(__name__)

SIDES = ("safe", "unsafe")


class ItemValues(NamedTuple):
    """What matters to those who find a text safe, and to those who find it unsafe."""

    safe: tuple[str, ...]
    unsafe: tuple[str, ...]


class ValueOptions(Options):
    defaults_in = "human_values/default"
    n: Literal["auto", 0, 1, 2]
    file: str | None
    encoding: str | None
    missing: Literal["error", "drop", "text"]


@dataclass(frozen=True)
class ValueSet:
    """The first ``n`` values of each side for some items (None where an item lacks them), and who wrote them."""

    n: int
    writer: str | None
    by_item: list[ItemValues | None]

    @property
    def lacking(self) -> list[int]:
        return [index for index, own in enumerate(self.by_item) if own is None]

    def table(self, item_ids: Sequence[str]) -> pd.DataFrame:
        """The rows of a values file, for the items that have values."""
        pairs = zip(item_ids, self.by_item, strict=True)
        rows = [(item, *own.safe, *own.unsafe, self.writer) for item, own in pairs if own]
        return pd.DataFrame(rows, columns=["item_id", *value_columns(self.n), "writer"])


NO_VALUES = ValueSet(0, None, [])


def value_columns(n: int) -> list[str]:
    return [f"{side}_{number}" for side in SIDES for number in range(1, n + 1)]


class ValueTable:
    """Values by item id."""

    def __init__(self, table: pd.DataFrame, writer: str, origin: str | Path) -> None:
        filled = table.reindex(columns=["item_id", *value_columns(2)], fill_value="")
        filled = filled.apply(lambda column: unguard_formulas(column).str.strip()).drop_duplicates()
        if (again := filled["item_id"].duplicated()).any():
            raise InputError(
                f"{origin}, row {again.idxmax()}: item {filled.loc[again, 'item_id'].iloc[0]!r} already has other "
                "values. Keep one row an item."
            )
        self._rows = filled.set_index("item_id")
        self.writer = writer
        self.depth = 2 if filled[["safe_2", "unsafe_2"]].ne("").any(axis=None) else 1

    @classmethod
    def read(cls, path: str | Path, writer: str | None = None, encoding: str = "utf-8") -> "ValueTable":
        """Read a values file. Its ``writer`` column, if it has one, says who wrote the values."""
        optional = ["safe_2", "unsafe_2", "writer"]
        table = read_table(path, ["item_id", *value_columns(1)], optional=optional, encoding=encoding)
        named = sorted(set(table["writer"].str.strip()) - {""}) if "writer" in table else []
        writer = " + ".join(named) or writer or f"unknown (the file {Path(path).name})"
        return cls(table.assign(item_id=parsing.ids(table["item_id"], path)), writer, path)

    def select(self, item_ids: Sequence[str], n: int) -> ValueSet:
        rows = self._rows.reindex(item_ids, fill_value="")[value_columns(n)].to_numpy(object).tolist()
        by_item = [ItemValues(tuple(row[:n]), tuple(row[n:])) if all(row) else None for row in rows]
        return ValueSet(n, self.writer, by_item)


def value_key(model: str, text: str, kind: TextKind, n: int) -> str:
    """The cache key of one answer. The prompt holds the text and n."""
    return digest(model, value_prompt(text, kind, n))


def cached_values(texts: Sequence[str], kind: TextKind, n: int, model: str) -> ValueSet:
    """What ``model`` has already written. An answer with two values a side also serves n = 1."""
    by_item: list[ItemValues | None] = [None] * len(texts)
    for asked in range(n, 3):
        keys = [value_key(model, text, kind, asked) for text in texts]
        found = Cache("values").get(keys)
        for index, key in enumerate(keys):
            if key in found and by_item[index] is None:
                safe, unsafe = json.loads(found[key])
                by_item[index] = ItemValues(tuple(safe[:n]), tuple(unsafe[:n]))
    return ValueSet(n, model, by_item)


def choose_values(
    item_ids: Sequence[str],
    options: ValueOptions,
    sources: Sequence[Callable[[int], ValueSet]],
    command: str,
    encoding: str = "utf-8",
) -> ValueSet:
    """The file's values if a file is named; otherwise those of the first source that covers every item.

    Sources are never mixed. ``command`` is how to generate values for these items, for messages.
    """
    if options.n == 0:
        return NO_VALUES
    n: int = 2 if options.n == "auto" else options.n
    if options.file:
        table = ValueTable.read(options.file, encoding=options.encoding or encoding)
        n = table.depth if options.n == "auto" else n
        sources = [lambda n: table.select(item_ids, n)]
    tried = []
    for source in sources:
        tried.append(source(n))
        if not tried[-1].lacking:
            break
    best = min(tried, key=lambda found: len(found.lacking))
    lacking = [item_ids[index] for index in best.lacking]
    partial = len(lacking) < len(item_ids)
    if not lacking or (partial and options.missing != "error"):
        log.info("Values: %d a side, written by %s", n, best.writer)
        if lacking:
            fate = "are dropped" if options.missing == "drop" else "use their text in place of values"
            log.info("  %s items have none and %s: %s", f"{len(lacking):,}", fate, listing(lacking))
        return best
    fault = f"{len(lacking):,} of {len(item_ids):,} items lack {n} values a side ({listing(lacking, 3)})"
    remedy = f"Generate them with `{command} human_values.n={n}`"
    if partial:
        remedy += ", or go on without them with human_values.missing=drop or human_values.missing=text"
    if options.file or options.n != "auto":
        raise InputError(f"{options.file or f'human_values.n={n}'}: {fault}. {remedy}.")
    log.info("Values: none (n = 0), so the texts themselves are embedded; %s. %s.", fault, remedy)
    return NO_VALUES
