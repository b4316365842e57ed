"""The verdict table: item x judge, each 1, 0 or missing."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.answer_space import AnswerSpace, Binary
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.parsing import header_key

MISSING = -1
ROLES = ("subset", "source", "date")
MACHINES, ALL_RATERS = "machines", "everyone"
Kind = Literal["machine", "panel", "group", "everyone", "guess", "rater"]
Period = Literal["auto", "year", "quarter", "month", "day"]


@dataclass(frozen=True, eq=False)
class Judge:
    """A classifier (``machine``), their majority (``panel``), the majority of a ``group`` or of ``everyone``, or a
    ``guess`` at the verdict of the group ``target``, or a single ``rater``.

    Attributes:
        verdict: For each item 1, 0 or ``MISSING``.
        score: What the verdict was cut from, if known: a classifier's score, or a majority's share of the votes.
        descriptor: What the raters were grouped by, where the verdicts come from ratings.
        votes: How many votes a majority rests on, as a mean over the items that have any. The fewer they are, the
            more of a rare verdict it gives, and the less it agrees with anyone.
        answer: With a scale or classes, the people's answer to each item: the code of their most common class, or of
            their median point, which may lie between two. NaN where there is none.
        space: That of those answers.
        question: What its verdicts answer, if their file says so.
    """

    name: str
    kind: Kind
    verdict: NDArray[np.int8]
    score: NDArray[np.float32] | None = None
    descriptor: str | None = None
    target: str | None = None
    votes: float = np.nan
    answer: NDArray[np.float32] | None = None
    space: AnswerSpace = field(default_factory=Binary)
    question: str = ""

    @classmethod
    def majority(cls, name: str, kind: Kind, flags: np.ndarray, votes: np.ndarray, **more: str | None) -> Self:
        """From each item's counts. A tie is missing."""
        verdict = np.where(2 * flags == votes, MISSING, 2 * flags > votes).astype(np.int8)
        share = np.divide(flags, votes, out=np.full(len(votes), np.nan, np.float32), where=votes > 0)
        return cls(name, kind, verdict, share, more.get("descriptor"), more.get("target"), _typical(votes))

    @classmethod
    def of_people(
        cls, name: str, kind: Kind, data: Annotations, item: np.ndarray, code: np.ndarray, **more: str | None
    ) -> Self:
        """From some ratings' items and the codes of their answers."""
        space = data.space
        counts = np.bincount(item * space.size + code, minlength=len(data.items) * space.size).reshape(-1, space.size)
        judge = cls.majority(name, kind, counts @ (space.sides == 1), counts @ ~np.isnan(space.sides), **more)
        answer = space.typical(counts).astype(np.float32) if space.answers else None
        return replace(judge, answer=answer, space=space, votes=_typical(counts.sum(1)))

    def at(self, indices: NDArray[np.int64]) -> Self:
        """The same judge on other rows; the index -1 gives a missing verdict."""
        score = None if self.score is None else np.append(self.score, np.float32("nan"))[indices]
        return replace(self, verdict=np.append(self.verdict, np.int8(MISSING))[indices], score=score)

    def cut(self, threshold: float) -> NDArray[np.int8]:
        """The verdicts that another threshold would give."""
        assert self.score is not None
        return np.where(np.isnan(self.score), np.int8(MISSING), self.score >= np.float32(threshold))


@dataclass(frozen=True, eq=False)
class Verdicts:
    """``items`` has ``item_id``, and perhaps ``text``, ``subset``, ``source`` and ``date``. A judge that answers
    several ``questions`` is among ``judges`` once for each, so statistics are taken of the verdicts ``about`` one.
    """

    items: pd.DataFrame
    judges: list[Judge]
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        uses = Counter((judge.name, judge.question) for judge in self.judges)
        if twice := sorted({name for (name, _), count in uses.items() if count > 1}):
            raise InputError(f"More than one judge is named {listing(twice)}. Rename it in the verdicts file.")

    @property
    def questions(self) -> list[str]:
        """Those that the files name, as they spell them."""
        return list(dict.fromkeys(judge.question for judge in self.judges if judge.question))

    def about(self, question: str) -> "Verdicts":
        """With the judges that answer ``question``, whatever its case and spacing, and those that name no question."""
        own = [one for one in self.judges if not one.question or header_key(one.question) == header_key(question)]
        return replace(self, judges=[replace(judge, question="") for judge in own])

    def at(self, rows: NDArray[np.int64]) -> "Verdicts":
        """Some of the items, with the judges that gave a verdict on any of those."""
        judges = [judge.at(rows) for judge in self.judges if (judge.verdict[rows] != MISSING).any()]
        return Verdicts(self.items.iloc[rows].reset_index(drop=True), judges)

    def of_kind(self, *kinds: Kind) -> list[Judge]:
        return [judge for judge in self.judges if judge.kind in kinds]

    def with_panel(self) -> "Verdicts":
        """With the majority of several machines as a further judge: ``machines``, or ``panel`` if that is taken."""
        if len(machines := self.of_kind("machine")) < 2:
            return self
        name = "panel" if any(judge.name == MACHINES for judge in self.judges) else MACHINES
        panel = Judge.majority(name, "panel", *tally(judge.verdict for judge in machines))
        return replace(self, judges=[*machines, panel, *(judge for judge in self.judges if judge not in machines)])

    def joined(self, other: "Verdicts") -> "Verdicts":
        """These items, with the judges of both tables. The other table's item details fill in what these lack."""
        indices = pd.Index(other.items["item_id"]).get_indexer(self.items["item_id"])
        if not (shared := int((indices >= 0).sum())):
            raise InputError(
                f"The verdicts' item ids ({listing(other.items['item_id'][:3])}) match none of the data set's "
                f"({listing(self.items['item_id'][:3])}). Run `moderate` on this data set's items, with dataset=."
            )
        unmatched = {
            "items without verdicts from the file": len(self.items) - shared,
            "items of the verdicts file left out, as the data set lacks them": len(other.items) - shared,
        }
        details = (
            other.items[other.items.columns.difference(self.items.columns)].reindex(indices).reset_index(drop=True)
        )
        notes = [*self.notes, *other.notes, *(f"{what}: {count:,}" for what, count in unmatched.items() if count)]
        return Verdicts(self.items.join(details), [*(judge.at(indices) for judge in other.judges), *self.judges], notes)

    def parts(self, column: str, period: Period = "auto") -> dict[str, NDArray[np.int64]]:
        """The rows of each subset, source or (for ``date``) period, in order; nothing if the items have none."""
        if column not in self.items:
            return {}
        values = periods(self.items[column], period) if column == "date" else self.items[column]
        groups = values.groupby(values).indices
        return {str(name): groups[name] for name in sorted(groups) if name != ""}


def _typical(votes: np.ndarray) -> float:
    return float(votes[votes > 0].mean()) if votes.any() else np.nan


def items_of(data: Annotations) -> pd.DataFrame:
    """The items as a verdict table has them."""
    items = data.items[["item_id", *(role for role in ROLES if role in data.items)]]
    return items.assign(text=data.texts) if data.segments else items


def tally(verdicts: Iterable[NDArray[np.int8]]) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """How many judges flag each item (its offense score), and how many gave a verdict on it."""
    columns = list(verdicts)
    none = np.zeros(len(columns[0]), np.int32)
    return sum((one == 1 for one in columns), none), sum((one != MISSING for one in columns), none)


def periods(dates: pd.Series, period: Period) -> pd.Series:
    if period == "auto":
        days = (dates.max() - dates.min()) / pd.Timedelta(days=1) if dates.notna().any() else 0
        period = "year" if days > 1000 else "quarter" if days > 400 else "month" if days > 40 else "day"
    return dates.dt.to_period(period[0].upper())


def judges_by_name(
    columns: Mapping[tuple[str, str], tuple[np.ndarray, np.ndarray | None]], humans: Sequence[str] = ()
) -> list[Judge]:
    """Judges from the verdicts and scores under each name and question. "A for B" is a guess, and its target is a
    group, as are ``humans``. "machines" is a majority. Any other judge is a machine.
    """
    names = list(dict.fromkeys(name for name, _ in columns))
    targets = {name: name.rpartition(" for ")[2] for name in names if " for " in name}
    if unknown := set(humans) - set(names):
        raise InputError(
            f"humans= names {listing(unknown)}, but the judges are {listing(names, 30)}. Choose among them."
        )
    kinds: dict[str, Kind] = {MACHINES: "panel", ALL_RATERS: "everyone"}
    kinds |= dict.fromkeys([*humans, *targets.values()], "group")
    kinds |= dict.fromkeys(targets, "guess")
    return [
        Judge(name, kinds.get(name, "machine"), *column, target=targets.get(name), question=question)
        for (name, question), column in columns.items()
    ]
