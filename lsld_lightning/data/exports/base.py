"""What the adapters share."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.archives import File
from lsld_lightning.files.tables import Frame, read_table

Table = Frame | File


class Export(NamedTuple):
    """Long tables, the settings that read them, and what was left out on the way."""

    spec: TableSpec
    sources: Sequence[Table]
    notes: Sequence[str] = ()


def read(
    source: Table, spec: TableSpec, columns: Sequence[str], optional: Sequence[str] = (), omitted: Sequence[str] = ()
) -> pd.DataFrame:
    return read_table(
        source, columns, optional=optional, omitted=omitted, encoding=spec.encoding, most_rows=limits.RATINGS
    )


def exported(
    spec: TableSpec, sources: Sequence[Table], tables: Sequence[pd.DataFrame], counts: dict[str, int], **settled: object
) -> Export:
    """``counts`` are those of the notes, and ``settled`` the settings that the adapter has filled in."""
    frames = [Frame(str(source), table, numbered=True) for source, table in zip(sources, tables, strict=True)]
    notes = [f"{what}: {count:,}" for what, count in counts.items() if count]
    return Export(spec.model_copy(update=settled), frames, notes)


def the_only(candidates: Sequence[str], setting: str, what: str, source: Table) -> str:
    """The one candidate for a setting that the user left out. Between several, nothing is guessed."""
    if len(candidates) == 1:
        return candidates[0]
    found = f"could be any of {listing(candidates, 20)}" if candidates else "is not where this tool usually puts it"
    raise InputError(f"{source}: {what} {found}. Name it with dataset.{setting}=.")
