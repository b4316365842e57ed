"""What a review found. Pages read this, and know nothing of how it was estimated."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from lsld_lightning.data.annotations import Annotations

Goal = Literal["majority", "share"]

FEWEST_RATINGS = 20
"""A rater with fewer is never flagged."""

_ENOUGH_REPEATS, _MANY_REPEATS = 30, 300

CLEAR, CONTESTED, UNCERTAIN = "clear", "contested", "uncertain"


class StudyDesign(NamedTuple):
    """Who rated what, and so what the ratings can and can't settle.

    Attributes:
        raters, items: How many have a rating that counts.
        rated_twice: The items with two or more.
        repeats: The ratings beyond an item's first.
        teams: ``raters`` and ``items`` of each set of raters who share no item with any other, the largest first.
        queued: Whether some raters got markedly other items than the rest.
        second_looks: The items that were rated again, if the first answers seem to have decided which.
        tiered: Whether other raters gave those second looks.
        check_items: If most items have one rating and the rest have many, how many the rest are.
    """

    raters: int
    items: int
    rated_twice: int
    repeats: int
    teams: pd.DataFrame
    queued: bool
    second_looks: int
    tiered: bool
    check_items: int

    @property
    def shows_agreement(self) -> bool:
        return self.repeats >= _ENOUGH_REPEATS

    @property
    def measures_agreement(self) -> bool:
        """Well enough to vouch for an item with one rating."""
        enough = 2 * self.rated_twice >= self.items or self.repeats >= _MANY_REPEATS
        return self.shows_agreement and enough and not (self.tiered or self.check_items)


@dataclass(frozen=True)
class Review:
    """docs/review.md describes the tables.

    Attributes:
        overturned: Marks the items whose estimated majority is not that of their own ratings.
        descriptor: The one whose groups ``next`` names, if any.
        outlook: The ``error`` that is expected once each number of the ``ratings`` in ``next`` is in. It is the number
            of wrong majorities, or the root mean squared error of the shares.
        compared: How many pairs of an item and a group were tested for ``differences``.
        dissenters: The ids of raters who would be flagged, if they didn't agree with one another.
        unvarying: How many raters always gave one answer and are not flagged, as an honest rater might have done so.
        unchecked: How many others have enough ratings to be judged, and are neither flagged nor shown to be careful.
    """

    data: Annotations
    consensus: pd.DataFrame
    raters: pd.DataFrame
    next: pd.DataFrame
    differences: pd.DataFrame
    overturned: pd.Series
    goal: Goal
    seats: int
    descriptor: str | None
    outlook: pd.DataFrame
    compared: int
    dissenters: list[str]
    notes: list[str]
    design: StudyDesign
    unvarying: int
    unchecked: int
    read_texts: bool

    @property
    def flagged(self) -> pd.DataFrame:
        return self.raters[self.raters["flag"] != ""]

    @property
    def set_aside(self) -> pd.DataFrame:
        """The raters whose ratings have no part in the consensus."""
        return self.raters[~self.raters["counted"]]

    @property
    def by_median(self) -> bool:
        """On a scale with no binary question, an item's ``majority`` is its median answer."""
        return self.data.space.main.ordinal

    @property
    def mistakes(self) -> str:
        """What the ``outlook`` counts, if the goal is the majority."""
        return "wrong medians" if self.by_median else "wrong majorities"

    def files(self) -> dict[str, pd.DataFrame]:
        """The tables to save, by name. None holds an item's text."""
        always = {"consensus": self.consensus, "raters": self.raters, "next": self.next}
        return always | ({"tables/differences": self.differences} if len(self.differences) else {})
