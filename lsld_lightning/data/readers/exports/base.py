"""What the adapters share."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.asking import UNNAMED, Asked, declared, setting
from lsld_lightning.data.readers.spec import QuestionSpec, TableSpec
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
        asked: Each question, with its own ``read`` and ``blanks``; empty if ``spec`` says all.
    """

    spec: TableSpec
    sources: Sequence[Table]
    notes: Sequence[str] = ()
    read: str = ""
    unread: Sequence[str] = ()
    blanks: int = 0
    asked: Mapping[str, Asked] = MappingProxyType({})

    def questions(self, given: TableSpec) -> dict[str, Asked]:
        """``given`` are the settings before the adapter filled any in."""
        if self.asked:
            return {name: one._replace(spec=self._shared(one.spec)) for name, one in self.asked.items()}
        if UNNAMED in (asked := declared(self.spec)):
            return {UNNAMED: Asked(given, self.spec, self.read, self.blanks)}
        return asked

    def _shared(self, spec: TableSpec) -> TableSpec:
        return self.spec.model_copy(update={key: getattr(spec, key) for key in QuestionSpec.model_fields})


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


def the_only(candidates: Sequence[str], key: str, what: str, source: Table, details: str = "") -> str:
    """The one candidate for a setting that the user left out. Between several, nothing is guessed."""
    if len(candidates) == 1:
        return candidates[0]
    found = f"could be any of {listing(candidates, 20)}" if candidates else "is not where this tool usually puts it"
    raise InputError(f"{source}: {what} {found}. Name it with dataset.{key}=. {details}".strip())


def all_of(names: Sequence[str], tags: Collection[str], answers: Mapping[str, Iterable[str]]) -> str:
    """A sentence for a refusal, with the setting that reads each candidate as a question."""
    whole = f" To read them all, set {setting(names, tags, answers=answers)}, less any that rate no item."
    return whole * (1 < len(names) <= limits.QUESTIONS)


def usual_answers(cells: pd.Series) -> str:
    """The commonest few, by which a user can recognise a question."""
    return listing(cells[cells.str.strip() != ""].value_counts().index, 3) or "nothing"


def holdings(table: pd.DataFrame, columns: Sequence[str]) -> str:
    """What each candidate holds, for a refusal."""
    return " ".join(f"{name!r} holds {usual_answers(table[name])}." for name in columns[:20])
