"""consensus.csv: what the whole pool of raters would say of each item, and how sure that is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.polynomial.hermite_e import hermegauss
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtr

from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.reviewing.result import CLEAR, CONTESTED, UNCERTAIN

_Z, _WEIGHTS = hermegauss(21)
_WEIGHTS /= _WEIGHTS.sum()
_SIZEABLE, _WIDE = 0.25, 0.4  # a side of a split, and an interval
_SURE = 0.95


class Share(NamedTuple):
    """Of the pool, for each item: its posterior mean and variance, and the variance of a single rating about it.

    On a scale it is the mean answer, from 0 at the scale's first point to 1 at its last.
    """

    mean: Floats
    variance: Floats
    noise: Floats

    def interval(self, seats: float = np.inf) -> tuple[Floats, Floats]:
        """90%, among ``seats`` raters: from the Beta distribution with that mean and variance. An end that is within
        half a vote of unanimity reaches it.
        """
        mean = self.mean.clip(1e-6, 1 - 1e-6)
        concentration = (mean * (1 - mean) / (self.variance + self.noise / seats + 1e-12) - 1).clip(1e-3)
        low, high = (betaincinv(mean * concentration, (1 - mean) * concentration, level) for level in (0.05, 0.95))
        low, high = np.where(low < 0.5 / seats, 0, low), np.where(high > 1 - 0.5 / seats, 1, high)
        return np.minimum(low, self.mean), np.maximum(high, self.mean)


def share_of(trait: Levels, values: Floats | None = None) -> Share:
    """``values`` is what each rank counts as, from 0 to 1. By default they are evenly spaced."""
    values = np.linspace(0, 1, len(trait.cuts) + 1) if values is None else values
    first, second, square = np.zeros((3, len(trait.items.mean)))
    for z, weight in zip(_Z, _WEIGHTS, strict=True):
        above = trait.above(trait.items.mean + z * np.sqrt(trait.items.variance))
        mean = values[0] + above @ np.diff(values)
        first, second = first + weight * mean, second + weight * mean**2
        square += weight * (values[0] ** 2 + above @ np.diff(values**2))
    return Share(first, (second - first**2).clip(0), (square - second).clip(0))


def counts_of(trait: Levels) -> NDArray[np.int64]:
    """[items, ranks]"""
    size, (item, rank) = len(trait.cuts) + 1, (trait.ratings[name].to_numpy() for name in ("item", "rank"))
    return np.bincount(item * size + rank, minlength=len(trait.items.mean) * size).reshape(-1, size)


def ordered_consensus(trait: Levels, seats: int, values: Floats | None = None) -> pd.DataFrame:
    """For a binary label or a scale. ``majority`` is a rank: the pool's median. ``overturned`` marks the items whose
    own ratings have another.
    """
    counts, share = counts_of(trait), share_of(trait, values)
    values = np.linspace(0, 1, counts.shape[1]) if values is None else values
    n, (low, high) = counts.sum(1), share.interval(seats)
    below = ndtr((trait.turning_points - trait.items.mean[:, None]) / np.sqrt(trait.items.variance)[:, None])
    chances = np.diff(below, prepend=0, append=1)
    majority, rows = (below < 0.5).sum(1), np.arange(len(n))
    least, most = share.interval()  # of the pool itself, so that a status doesn't depend on the seats
    decided = (least > 0.5) | (most < 0.5)
    narrow = (most - least <= _WIDE) & (~decided | (np.minimum(least, 1 - most) >= _SIZEABLE))
    # The middle of a scale may also be where everyone agrees, and a text alone never shows that people split.
    split = (np.minimum(counts @ (values < 0.5), counts @ (values > 0.5)) >= 0.2 * n) & (n > 0)
    clear = decided | (narrow & (len(values) > 2))
    at_most = counts.cumsum(1)[rows, majority]
    return pd.DataFrame(
        {
            "n": n,
            "observed": counts @ values / np.where(n > 0, n, np.nan),
            "rate": share.mean,
            "low": low,
            "high": high,
            "majority": majority,
            "confidence": chances[rows, majority],
            "status": np.select([narrow & split, clear], [CONTESTED, CLEAR], UNCERTAIN),
            "overturned": (2 * at_most < n) | (2 * (at_most - counts[rows, majority]) > n),
        }
    )


def class_consensus(traits: Sequence[Levels], seats: int) -> pd.DataFrame:
    """Each trait is one class against the rest. ``majority`` is the most common class, and the shares are its."""
    shares, counts = [share_of(one) for one in traits], np.column_stack([counts_of(one)[:, 1] for one in traits])
    mean, variance = (np.column_stack(part) for part in list(zip(*shares, strict=True))[:2])
    mean /= mean.sum(1, keepdims=True)
    rows, n, majority = np.arange(len(mean)), counts.sum(1), mean.argmax(1)
    rate, unsure = mean[rows, majority], variance[rows, majority]
    share = Share(rate, unsure, (rate * (1 - rate) - unsure).clip(0))
    (low, high), (least, most) = share.interval(seats), share.interval()
    margin, spread, _ = class_margins(traits, majority)
    confidence = ndtr(margin / spread).prod(1)
    narrow = (most <= 1 - _SIZEABLE) & (most - least <= _WIDE) & (counts[rows, majority] < 0.8 * n)
    return pd.DataFrame(
        {
            "n": n,
            "observed": counts[rows, majority] / np.where(n > 0, n, np.nan),
            "rate": rate,
            "low": low,
            "high": high,
            "majority": majority,
            "confidence": confidence,
            "status": np.select([narrow, confidence >= _SURE], [CONTESTED, CLEAR], UNCERTAIN),
            "overturned": counts[rows, majority] < counts.max(1),
        }
    )


def class_margins(traits: Sequence[Levels], majority: NDArray[np.int64]) -> tuple[Floats, Floats, Floats]:
    """Each [items, other classes]: how far the majority's level is ahead of that class's, the standard deviation of
    that lead, and the precision that a further rating adds, as a share of the present one.

    A rating for one of the two is a rating against the other, so their errors are taken to have a correlation of -1/2
    rather than none.
    """
    level = np.column_stack([one.items.mean - one.turning_points[0] for one in traits])
    deviation = np.sqrt(np.column_stack([one.items.variance for one in traits]))
    gain = np.column_stack([one.information(one.items.mean) for one in traits]) * deviation**2
    own, rest = np.arange(len(traits)) == majority[:, None], (len(majority), len(traits) - 1)
    (a, b), (sa, sb), (ga, gb) = ((one[own][:, None], one[~own].reshape(rest)) for one in (level, deviation, gain))
    return a - b, np.sqrt(sa**2 + sb**2 + sa * sb), (ga + gb) / 2
