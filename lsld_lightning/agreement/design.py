"""Who rated what, as far as it decides which groups can be compared."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from lsld_lightning.agreement.overlap import OVERLAP_COLUMNS, overlap_table
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.stats.follow_up import follow_up

_ANOTHER_MIX = 0.1  # between the tiers, in a group's share of the ratings


@dataclass(frozen=True, eq=False)
class Design:
    """
    Attributes:
        overlap: The ``overlap_table``.
        followed_up: How many items got a second look for their first answers.
        tiered: The descriptors whose groups differ in giving first looks or second ones. No test can compare those.
    """

    overlap: pd.DataFrame
    followed_up: int = 0
    tiered: frozenset[str] = frozenset()

    @classmethod
    def of(cls, data: Annotations | None, groups: Mapping[str, pd.Series]) -> Self:
        if data is None or data.answered.empty:
            return cls(pd.DataFrame(columns=OVERLAP_COLUMNS))
        overlap, found = overlap_table(data, groups), follow_up(*data.answered.to_numpy().T)
        if found is None or not found.tiered:
            return cls(overlap, found.items if found else 0)
        rater = data.answered["rater"].to_numpy()
        second = found.second_tier[rater]
        mixes = {name: pd.crosstab(one.to_numpy()[rater], second, normalize="columns") for name, one in groups.items()}
        tiered = (name for name, mix in mixes.items() if (mix[True] - mix[False]).abs().max() > _ANOTHER_MIX)
        return cls(overlap, found.items, frozenset(tiered))

    @property
    def uneven(self) -> list[str]:
        """The descriptors whose groups rated different items, so that only tests on shared items compare them."""
        return list(self.overlap.loc[self.overlap["own_items"].astype(bool), "descriptor"].unique())

    def beside(self, other: "Design") -> Self:
        """For a question that was answered in the same ratings as another. Second looks that the other's answers
        called for bias this one too, through their correlation, even where its own answers don't betray them.
        """
        return replace(self, followed_up=self.followed_up or other.followed_up, tiered=self.tiered | other.tiered)
