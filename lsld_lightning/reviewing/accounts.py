"""Accounts of how a study's ratings came about. Where several fit, a consensus must hold under each of them.

An account widens the model of ``levels`` in three ways, each of which real ratings need:

    P(answer above cut k) = (1 - l) sigmoid((level + strictness - c_k) / s) + l x (the share of all answers above k)
    level ~ N(m + g f + h q, V)

- The noise s is free. V / s^2 is how much raters agree, and only items that were rated more than once can show it. So
  there is an account for each of several degrees of agreement, from faint to nearly perfect.
- l is the share of *lapses*: answers that ignore the item. Without it, one stray answer drags an item along a scale.
- On a scale, a share of the items is *split*: nearly all of their answers are at one end or the other. One level can't
  tell those from items that everyone puts in the middle, so they have a model of their own.

Each item's level is integrated out by quadrature, and the rest maximises the marginal likelihood under weak priors.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.levels import Levels, summed_log_likelihood
from lsld_lightning.stats.links import PROBIT, edges_of

_AGREEMENTS = np.log([0.5, 1.2, 3, 7, 17, 40])  # V / s^2
_USUAL_AGREEMENT, _SPREAD_OF_AGREEMENTS = np.log(3), 1.1  # it is about 2 on DICES-350, and 4 on CREHate
_PLAUSIBLE, _NEGLIGIBLE = 2.5, 5.0  # nats behind the best account
_STEPS = np.linspace(-3, 3, 31)
_OFFSETS, _CELLS = 2 * np.sinh(_STEPS), 0.4 * np.cosh(_STEPS)  # in an item's standard deviations: finest at its centre
_SPLIT_NODES, _SPLIT_CELL, _SPLIT_CUTS = np.linspace(-6, 6, 31), 0.4, 0.15
_ENOUGH = {"gtol": 0.1, "ftol": 1e-6}
_RATINGS_AT_ONCE = 20_000  # and the most that an account is fitted to

# A point has the log of V / s^2, the log of the total variance, the log-odds of l, and m, g, h. On a scale it goes on
# with the split items' log-odds, m, g, h and log of the standard deviation, and with the logs of the gaps between cuts.
_PRIOR_SPREADS = [0.4, 0.3, 2, 2, 0.3, 0.3, 2, 1.5, 0.5, 0.5, 0.3]
_SPLIT, _GAPS = slice(6, 11), slice(11, None)


class Kind(NamedTuple):
    """The ordinary items, or the split ones.

    Attributes:
        nodes, cells: [items, nodes]: the levels that stand for all others, and the widths that they stand for.
        weights: The chance that each item is of this kind and at each level.
    """

    nodes: Floats
    cells: Floats
    weights: Floats
    cuts: Floats
    noise: float
    lapses: float


class Account(NamedTuple):
    """``weight`` is its posterior chance. ``plausible`` says that the ratings alone don't speak against it."""

    point: Floats
    weight: float
    plausible: bool


def fit_accounts(levels: Levels, items: np.ndarray) -> list[Account]:
    """To the ratings of these ``items``."""
    sample, fits = Batch(levels, _sample(levels, items)), dict[int, tuple[float, Floats]]()
    first = int(np.abs(_AGREEMENTS - np.log(levels.effects.variance)).argmin())
    for run in (range(first, len(_AGREEMENTS)), range(first - 1, -1, -1)):
        for index in run:
            fits[index] = sample.fit(_AGREEMENTS[index])
            if fits[index][0] > min(cost for cost, _ in fits.values()) + _NEGLIGIBLE:
                break
    behind = np.array([cost for cost, _ in fits.values()])
    behind -= behind.min()
    weights = np.exp(-behind - ((_AGREEMENTS[list(fits)] - _USUAL_AGREEMENT) / _SPREAD_OF_AGREEMENTS) ** 2 / 2)
    weights *= behind < _NEGLIGIBLE
    found = zip(fits.values(), weights / weights.sum(), behind < _PLAUSIBLE, strict=True)
    return [Account(point, weight, plausible) for (_, point), weight, plausible in found if weight]


def batches(levels: Levels) -> Iterator["Batch"]:
    """Of all items, in their order."""
    upto = np.bincount(levels.ratings["item"], minlength=len(levels.predictors)).clip(1).cumsum()
    for items in np.split(np.arange(len(upto)), np.flatnonzero(np.diff(upto // _RATINGS_AT_ONCE)) + 1):
        yield Batch(levels, items)


def answer_shares(levels: Levels) -> Floats:
    """Of all ratings, which is what a lapse draws from."""
    counts = np.bincount(levels.ratings["rank"], minlength=len(levels.cuts) + 1) + 0.5
    return counts / counts.sum()


def _sample(levels: Levels, items: np.ndarray) -> np.ndarray:
    counts = np.bincount(levels.ratings["item"])
    items = np.random.default_rng(0).permutation(items)
    return np.sort(items[counts[items].cumsum() - counts[items] < _RATINGS_AT_ONCE])


class Batch:
    """Some items, in order, with their ratings."""

    def __init__(self, levels: Levels, items: np.ndarray) -> None:
        item, rank = (levels.ratings[name].to_numpy() for name in ("item", "rank"))
        rows, (mean, variance) = np.flatnonzero(np.isin(item, items)), levels.items.at(items)
        # Where few items are rated twice, the first estimate of V may be near 0. Other accounts need room.
        variance = np.maximum(variance, 1 / (1 + (1 / variance - 1 / levels.effects.variance).clip(0)))
        self.items = items
        self._levels, self._predictors = levels, np.column_stack([np.ones(len(items)), levels.predictors[items]])
        self._item, self._rank, self._givers = np.searchsorted(items, item[rows]), rank[rows], levels.givers.at(rows)
        self._nodes = mean[:, None] + np.sqrt(variance)[:, None] * _OFFSETS
        self._cells = np.sqrt(variance)[:, None] * _CELLS
        # What has a row for each rating is in single precision, which halves the time.
        self._scores = (self._nodes[self._item] + self._givers.mean[:, None]).astype(np.float32)
        self._usual = answer_shares(levels).astype(np.float32)[self._rank, None]
        self._summing = sparse.csr_array((np.ones(len(rows)), (self._item, range(len(rows)))), (len(items), len(rows)))
        self._ordinal = len(levels.cuts) > 1

    def fit(self, agreement: float) -> tuple[float, Floats]:
        """The negative log posterior at its least, and the point there."""
        levels = self._levels
        start = np.array([agreement, np.log(levels.effects.variance + 1 / PROBIT), -4.5, levels.intercept, 1, 1])
        if self._ordinal:
            start = np.concatenate([start, [-4, 0, 0.5, 0.5, 0.3], np.log(np.diff(levels.cuts))])
        spread = np.append(_PRIOR_SPREADS, np.full(len(start), 0.5))[: len(start)]
        # Steps are taken in units that the data would leave of each prior, in which the cost is nearly round.
        unit = 1 / np.sqrt(spread**-2 + len(self._nodes) * np.where(spread == 2, 0.01, 0.05))

        def cost(step: Floats) -> tuple[float, Floats]:
            value, gradient, _ = self.evaluate(start + unit * step, with_gradient=True)
            drift = unit * step / spread
            return drift @ drift / 2 - value, unit * (drift / spread - gradient)

        bounds = list(zip(-5 * spread / unit, 5 * spread / unit, strict=True))
        found = minimize(cost, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=_ENOUGH)
        return float(found.fun), start + unit * found.x

    def kinds(self, account: Account) -> list[Kind]:
        return self.evaluate(account.point)[2]

    def evaluate(self, point: Floats, with_gradient: bool = False) -> tuple[float, Floats, list[Kind]]:
        """The log-likelihood, its gradient, and the posterior."""
        explained = expit(point[0] + np.log(PROBIT))  # V's share of the total variance
        deviation = np.sqrt(np.exp(point[1]) * explained)
        noise, cuts = np.sqrt(np.exp(point[1]) * (1 - explained) * PROBIT), self._cuts(point)
        lapses = float(expit(point[2]))
        width = np.sqrt(noise**2 + PROBIT * self._givers.variance).astype(np.float32)[:, None]
        attentive, edges = self._chances(cuts, width)
        chance = (1 - lapses) * attentive + lapses * self._usual
        z = [(self._nodes - (self._predictors @ point[3:6])[:, None]) / deviation]
        logs = [self._summing @ np.log(chance) - z[0] ** 2 / 2 + np.log(self._cells / deviation)]
        if self._ordinal:
            odds, *slopes, log_deviation = point[_SPLIT]
            z.append((_SPLIT_NODES - (self._predictors @ slopes)[:, None]) / np.exp(log_deviation))
            logs[0] += log_expit(-odds)
            logs.append(self._split_likelihood - z[1] ** 2 / 2 + np.log(_SPLIT_CELL) - log_deviation + log_expit(odds))
        top = np.max(logs, axis=(0, 2), keepdims=True)
        weights = np.exp(np.maximum(logs - top, -30))
        total = weights.sum((0, 2), keepdims=True)
        weights /= total
        kinds = [Kind(self._nodes, self._cells, weights[0], cuts, noise, lapses)]
        if self._ordinal:
            nodes, cells = (np.broadcast_to(one, self._nodes.shape) for one in (_SPLIT_NODES, _SPLIT_CELL))
            kinds.append(Kind(nodes, cells, weights[1], self._split_cuts, 1.0, 0.0))
        value, gradient = float((top + np.log(total)).sum()), np.zeros(len(point))
        if not with_gradient:
            return value, gradient, kinds

        pull = weights[0].astype(np.float32)[self._item] / chance
        by_log_deviation, by_log_noise, by_edge = (weights[0] * (z[0] ** 2 - 1)).sum(), 0.0, np.zeros(len(cuts) + 2)
        for place, margin, density in edges:
            moved, rate = pull * density, (1 - lapses) / width[:, 0]
            by_log_noise -= np.einsum("rn,rn->r", moved, margin) @ (rate * noise**2 / width[:, 0])
            by_edge += np.bincount(place, rate * np.einsum("rn->r", moved), len(by_edge))
        gradient[0] = (by_log_deviation * (1 - explained) - by_log_noise * explained) / 2
        gradient[1] = (by_log_deviation + by_log_noise) / 2
        gradient[2] = (pull * (self._usual - attentive)).sum() * lapses * (1 - lapses)
        gradient[3:6] = (weights[0] * z[0]).sum(1) @ self._predictors / deviation
        if self._ordinal:
            by_slopes = (weights[1] * z[1]).sum(1) @ self._predictors / np.exp(log_deviation)
            by_odds = weights[1].sum() - len(self._nodes) * expit(odds)
            gradient[_SPLIT] = [by_odds, *by_slopes, (weights[1] * (z[1] ** 2 - 1)).sum()]
            by_cut = by_edge[1:-1] - by_edge[1:-1].mean()
            gradient[_GAPS] = by_cut[::-1].cumsum()[::-1][1:] * np.exp(point[_GAPS])
        return value, gradient, kinds

    def _cuts(self, point: Floats) -> Floats:
        places = np.append(0, np.exp(point[_GAPS]).cumsum())
        return places - places.mean()

    def _chances(self, cuts: Floats, width: Floats) -> tuple[Floats, list[tuple[np.ndarray, Floats, Floats]]]:
        """[ratings, nodes]: each rating's chance, were it no lapse. Also, for each edge of its answer: that edge's
        index, the margin to it, and the chance's derivative in that margin.
        """
        if not self._ordinal:
            side = (1 - 2 * self._rank[:, None]).astype(np.float32)
            margin = -self._scores / width
            chance = _sigmoid(side * margin)
            return chance, [(np.ones(len(side), int), margin, side * chance * (1 - chance))]
        edges, chance, parts = edges_of(cuts).astype(np.float32), np.zeros_like(self._scores), []
        for place, side in ((self._rank + 1, 1), (self._rank, -1)):
            under = _sigmoid(margin := (edges[place, None] - self._scores) / width)
            chance += side * under
            parts.append((place, margin, side * under * (1 - under)))
        return chance, parts

    @cached_property
    def _split_cuts(self) -> Floats:
        return np.linspace(-_SPLIT_CUTS, _SPLIT_CUTS, len(self._levels.cuts))

    @cached_property
    def _split_likelihood(self) -> Floats:
        nodes = np.broadcast_to(_SPLIT_NODES, self._nodes.shape)
        return summed_log_likelihood(nodes, self._item, self._givers, self._rank, self._split_cuts)


def _sigmoid(margin: np.ndarray) -> np.ndarray:
    """Several times as fast as SciPy's."""
    return 1 / (1 + np.exp(-margin.clip(-25, 25)))
