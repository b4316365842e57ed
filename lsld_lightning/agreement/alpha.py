"""Krippendorff's alpha as sums over items, which is the form that its intervals and tests need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from lsld_lightning.arrays import Floats
from lsld_lightning.data.annotations import Annotations

Apart = Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Alpha:
    """Nominal: all answers that differ are equally far apart."""

    answers: int = 3

    @cached_property
    def width(self) -> int:
        """The number of terms."""
        return len(self.terms(np.zeros((self.answers, 1))))

    def terms(self, counts: Floats) -> Floats:
        """From [answers, ...]: each item's pairs of unequal answers, and its counts if it has two ratings or more."""
        n = counts.sum(0)
        return np.concatenate([*self._pairs(counts, np.maximum(n - 1, 1)), counts * (n > 1)])

    def from_sums(self, sums: Floats) -> Floats:
        total, (discord, expected) = sums[-self.answers :].sum(0), self._discord(*np.split(sums, [-self.answers]))
        return 1 - np.divide(discord * (total - 1), expected, out=np.full_like(total, np.nan), where=expected > 0.4)

    def apart(self, shares: Floats) -> Apart:
        """The summed distance between two sets of answers, from their counts, where everyone has these ``shares``."""
        return lambda ours, theirs: ours.sum(0) * theirs.sum(0) - np.einsum("a...,a...->...", ours, theirs)

    def _pairs(self, counts: Floats, others: Floats) -> list[Floats]:
        return [((counts.sum(0) ** 2 - (counts**2).sum(0)) / others)[None]]

    def _discord(self, pairs: Floats, counts: Floats) -> tuple[Floats, Floats]:
        return pairs[0], counts.sum(0) ** 2 - (counts**2).sum(0)


class OrdinalAlpha(Alpha):
    """The distance between two points is the square of how many answers lie between their middles. That depends on all
    items, so an item's terms keep each pair of points apart.
    """

    def apart(self, shares: Floats) -> Apart:
        ranks = _middle_ranks(shares)
        distance = (ranks[:, None] - ranks) ** 2
        return lambda ours, theirs: (ours * np.tensordot(distance.astype(theirs.dtype), theirs, 1)).sum(0)

    def _pairs(self, counts: Floats, others: Floats) -> list[Floats]:
        return [own * counts[code + 1 :] for code, own in enumerate(counts * (2 / others))]

    def _discord(self, pairs: Floats, counts: Floats) -> tuple[Floats, Floats]:
        ranks, (a, b) = _middle_ranks(counts), np.triu_indices(self.answers, 1)
        distance = (ranks[a] - ranks[b]) ** 2
        return (pairs * distance).sum(0), (2 * counts[a] * counts[b] * distance).sum(0)


def _middle_ranks(counts: Floats) -> Floats:
    """From [answers, ...]: how many answers come before the middle of each."""
    return counts.cumsum(0) - counts / 2


def comparable_answers(data: Annotations) -> tuple[pd.DataFrame, Alpha]:
    """The answers that agreement is measured on, and the alpha that suits them."""
    answers, size = data.answered, data.space.size
    return (answers[answers["answer"] < size], OrdinalAlpha(size)) if data.space.ordinal else (answers, Alpha(size + 1))
