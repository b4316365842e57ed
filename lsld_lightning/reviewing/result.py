"""What a review found. Pages read this, and know nothing of how it was estimated."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from lsld_lightning.data.annotations import Annotations

Goal = Literal["majority", "share"]

FEWEST_RATINGS = 20
"""A rater with fewer is never flagged."""

CLEAR, CONTESTED, UNCERTAIN = "clear", "contested", "uncertain"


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

    @property
    def flagged(self) -> pd.DataFrame:
        return self.raters[self.raters["flag"] != ""]

    @property
    def by_median(self) -> bool:
        """On a scale with no binary question, an item's ``majority`` is its median answer."""
        return self.data.space.ordinal and not self.data.space.has_label

    @property
    def mistakes(self) -> str:
        """What the ``outlook`` counts, if the goal is the majority."""
        return "wrong medians" if self.by_median else "wrong majorities"

    def files(self) -> dict[str, pd.DataFrame]:
        """The tables to save, by name. None holds an item's text."""
        always = {"consensus": self.consensus, "raters": self.raters, "next": self.next}
        return always | ({"tables/differences": self.differences} if len(self.differences) else {})
