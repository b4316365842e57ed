"""What the adapters share."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.archives import File
from lsld_lightning.files.tables import Frame, Source, read_table

Table = Frame | File


class Export(NamedTuple):
    """Long tables, the settings that read them, and what was left out on the way.

    Attributes:
        read: The column or question that the answers came from, in the tool's own terms.
        unread: The names of the other answers in the files. Like ``read``, they go into the load summary.
        blanks: How many empty answers were left out of the tables.
    """

    spec: TableSpec
    sources: Sequence[Table]
    notes: Sequence[str] = ()
    read: str = ""
    unread: Sequence[str] = ()
    blanks: int = 0


def read(
    source: Source, spec: TableSpec, columns: Sequence[str], optional: Sequence[str] = (), omitted: Sequence[str] = ()
) -> pd.DataFrame:
    """Unused columns may share a name, unless each of them is a rater's."""
    return read_table(
        source,
        columns,
        optional=optional,
        omitted=omitted,
        encoding=spec.encoding,
        most_rows=limits.RATINGS,
        namesakes=spec.wide is not True or spec.format != "table",
    )


def exported(
    spec: TableSpec, sources: Sequence[Table], tables: Sequence[pd.DataFrame], counts: dict[str, int], **settled: object
) -> Export:
    """``counts`` are those of the notes, and ``settled`` the settings that the adapter has filled in."""
    frames = [Frame(str(source), table, numbered=True) for source, table in zip(sources, tables, strict=True)]
    notes = [f"{what}: {count:,}" for what, count in counts.items() if count]
    return Export(spec.model_copy(update=settled), frames, notes)


def the_only(candidates: Sequence[str], setting: str, what: str, source: Table, details: str = "") -> str:
    """The one candidate for a setting that the user left out. Between several, nothing is guessed."""
    if len(candidates) == 1:
        return candidates[0]
    found = f"could be any of {listing(candidates, 20)}" if candidates else "is not where this tool usually puts it"
    raise InputError(f"{source}: {what} {found}. Name it with dataset.{setting}=. {details}".strip())


def usual_answers(cells: pd.Series) -> str:
    """The commonest few, by which a user can recognise a question."""
    return listing(cells[cells.str.strip() != ""].value_counts().index, 3) or "nothing"


def holdings(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """What each candidate holds, for a refusal."""
    return " ".join(f"{name!r} holds {usual_answers(table[name])}." for name in columns[:20])
