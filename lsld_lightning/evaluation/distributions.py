"""An item's predicted distribution: its quantiles, and its CRPS against the observed share."""

import numpy as np
from numpy.typing import NDArray

from lsld_lightning.arrays import Floats

WIDTHS = np.array([0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1])
LEVELS = np.unique(np.round(np.concatenate([0.5 - WIDTHS / 2, 0.5 + WIDTHS / 2]), 3))
FINE_LEVELS = np.round(np.linspace(0, 1, 201), 3)
"""The levels asked of a model that supplies quantiles: they include ``LEVELS``, and are fine enough for CRPS."""


def quantile_column(level: float) -> str:
    return f"q{level:.3f}"


QUANTILE_COLUMNS = [quantile_column(level) for level in LEVELS]


class Spreads:
    """Many weighted samples at once. ``row`` says which each value belongs to, and every row from 0 up has some.

    A weight counts repeats of its value.

    >>> spreads = Spreads(np.array([0, 0, 1]), np.array([0.2, 0.6, 0.5]), np.array([3.0, 1.0, 1.0]))
    >>> spreads.mean().round(3).tolist(), spreads.quantiles(np.array([0.5, 1.0])).tolist()
    ([0.3, 0.5], [[0.2, 0.6], [0.5, 0.5]])
    """

    def __init__(self, row: NDArray[np.int64], value: Floats, weight: Floats) -> None:
        order = np.lexsort((value, row))
        self.row, self.value, self.weight = row[order], value[order], weight[order]
        self.total = np.bincount(self.row, self.weight)
        self.reached = self.weight.cumsum()
        self.before = self.total.cumsum() - self.total

    def mean(self) -> Floats:
        return np.bincount(self.row, self.weight * self.value) / self.total

    def quantiles(self, levels: Floats) -> Floats:
        """[rows, levels], as ``numpy.quantile`` gives them for the repeated values. Weights are whole numbers."""
        position = (self.total[:, None] - 1) * levels
        low, high = (
            self.value[np.searchsorted(self.reached, self.before[:, None] + rank, side="right")]
            for rank in (np.floor(position), np.ceil(position))
        )
        return low + (high - low) * (position % 1)

    def crps(self, observed: Floats) -> Floats:
        """E|X - y| - E|X - X'| / 2 for each row."""
        error = np.bincount(self.row, self.weight * np.abs(self.value - observed[self.row])) / self.total
        below_less_above = 2 * (self.reached - self.before[self.row]) - self.weight - self.total[self.row]
        return error - np.bincount(self.row, self.weight * self.value * below_less_above) / self.total**2


def quantile_crps(quantiles: Floats, observed: Floats) -> Floats:
    """Twice the pinball loss, integrated over ``FINE_LEVELS``."""
    gap = observed[:, None] - quantiles
    return np.asarray(2 * np.trapezoid(gap * (FINE_LEVELS - (gap < 0)), FINE_LEVELS, axis=1))
