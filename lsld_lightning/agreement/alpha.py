"""Krippendorff's alpha as sums over items, which is the form that its intervals and tests need."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.data.annotations import Annotations


@dataclass(frozen=True)
class Alpha:
    """Nominal, or ``ordinal``: the distance between two points is then the square of how many answers lie between
    their middles. That depends on all items, so an item's terms keep each pair of points apart.
    """

    answers: int = 3
    ordinal: bool = False

    @property
    def width(self) -> int:
        """The number of terms."""
        return self.answers + (self.answers * (self.answers - 1) // 2 if self.ordinal else 1)

    def terms(self, counts: Floats) -> Floats:
        """From [answers, ...]: each item's pairs of unequal answers, and its counts if it has two ratings or more."""
        n = counts.sum(0)
        if not self.ordinal:
            return np.concatenate([[(n**2 - (counts**2).sum(0)) / np.maximum(n - 1, 1)], counts * (n > 1)])
        weighted = counts * (2 / np.maximum(n - 1, 1))
        return np.concatenate(
            [*(weighted[code] * counts[code + 1 :] for code in range(self.answers)), counts * (n > 1)]
        )

    def from_sums(self, sums: Floats) -> Floats:
        pairs, counts, (a, b) = sums[: -self.answers], sums[-self.answers :], np.triu_indices(self.answers, 1)
        total = counts.sum(0)
        if self.ordinal:
            ranks = middle_ranks(counts)
            distance = (ranks[a] - ranks[b]) ** 2
            discord, expected = (pairs * distance).sum(0), (2 * counts[a] * counts[b] * distance).sum(0)
        else:
            discord, expected = pairs[0], total**2 - (counts**2).sum(0)
        return 1 - np.divide(discord * (total - 1), expected, out=np.full_like(total, np.nan), where=expected > 0.4)


def middle_ranks(counts: Floats) -> Floats:
    """From [answers, ...]: how many answers come before the middle of each."""
    return counts.cumsum(0) - counts / 2


def comparable_answers(data: Annotations) -> tuple[pd.DataFrame, Alpha]:
    """The answers that agreement is measured on, and the alpha that suits them."""
    answers, size = data.answered, data.space.size
    return (answers[answers["answer"] < size], Alpha(size, True)) if data.space.ordinal else (answers, Alpha(size + 1))
