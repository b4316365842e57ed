"""Who rated what, as far as it decides which groups can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from lsld_lightning.agreement.looks import Looks
from lsld_lightning.agreement.overlap import OVERLAP_COLUMNS, overlap_table
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.conditions import Condition
from lsld_lightning.stats.follow_up import follow_up

_ANOTHER_MIX = 0.1  # between the tiers, in a group's share of the ratings


@dataclass(frozen=True, eq=False)
class Design:
    """
    Attributes:
        overlap: The ``overlap_table``.
        followed_up: How many items got a second look for their first answers.
        tiered: The descriptors whose groups differ in giving first looks or second ones. No test can compare those.
        condition: Who was asked, if the question is a follow-up to another.
    """

    overlap: pd.DataFrame
    followed_up: int = 0
    tiered: frozenset[str] = frozenset()
    condition: Condition | None = None

    @classmethod
    def of(cls, data: Annotations | None, groups: Mapping[str, pd.Series]) -> Self:
        if data is None or data.answered.empty:
            return cls(pd.DataFrame(columns=OVERLAP_COLUMNS))
        return cls(overlap_table(data, groups), *_second_looks(data.answered, groups))

    def of_follow_up(self, looks: Looks, groups: Mapping[str, pd.Series]) -> "Design":
        """With the second looks read off who looked at each item, and not off who came to answer."""
        return Design(self.overlap, *_second_looks(looks.ratings, groups), looks.condition)

    @property
    def uneven(self) -> list[str]:
        """The descriptors whose groups rated different items, so that only tests on shared items compare them."""
        return list(self.overlap.loc[self.overlap["own_items"].astype(bool), "descriptor"].unique())

    def beside(self, other: "Design") -> Self:
        """For a question that was answered in the same ratings as another. Second looks that the other's answers
        called for bias this one too, through their correlation, even where its own answers don't betray them.
        """
        return replace(self, followed_up=self.followed_up or other.followed_up, tiered=self.tiered | other.tiered)


def _second_looks(ratings: pd.DataFrame, groups: Mapping[str, pd.Series]) -> tuple[int, frozenset[str]]:
    found = follow_up(*ratings.to_numpy().T)
    if found is None or not found.tiered:
        return found.items if found else 0, frozenset()
    rater = ratings["rater"].to_numpy()
    second = found.second_tier[rater]
    mixes = {name: pd.crosstab(one.to_numpy()[rater], second, normalize="columns") for name, one in groups.items()}
    tiered = (name for name, mix in mixes.items() if (mix[True] - mix[False]).abs().max() > _ANOTHER_MIX)
    return found.items, frozenset(tiered)
