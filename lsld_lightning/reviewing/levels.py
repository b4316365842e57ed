"""Each item's level and each rater's strictness, given all of the ratings.

The model is stage 1 of ``hierarchical``, with the text's out-of-fold prediction f as the centre of an item's prior:

    P(answer of rater j on item i is above cut k) = sigmoid(level_i + strictness_j - c_k),    level_i ~ N(m + g f_i, V)

Expectation propagation finds the raters' strictness. At three ratings an item it leaves V up to a quarter too small,
which would narrow every interval. So m, g, V and the levels are then found again by quadrature.

Every rater counts the same. Only their strictness is corrected for, so a dissenting view is never weighted down.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.reviewing.text_prior import TextPrior
from lsld_lightning.stats.convergence import minimise
from lsld_lightning.stats.crossed_effects import Effects, Sites
from lsld_lightning.stats.links import PROBIT

_GRID = np.linspace(-30, 30, 1201)
_NODES = np.linspace(-7, 7, 29)  # in standard deviations of an item's level
_RATINGS_AT_ONCE = 20_000
_STAND_INS = 200  # quantiles of the pool's strictness, which stand for all of its raters


class Gaussian(NamedTuple):
    mean: Floats
    variance: Floats

    def at(self, rows: NDArray[np.int64] | slice) -> "Gaussian":
        return Gaussian(self.mean[rows], self.variance[rows])


@dataclass(frozen=True, eq=False)
class Levels:
    """
    Attributes:
        ratings: ``item``, ``rater`` and ``rank``, which is a binary label or an answer's place on a scale.
        items: The level of each item of the data set. One without ratings has its prior.
        raters: The strictness of each rater of the data set, about a mean of 0.
        others: For each rating, its item's level as all other ratings and the text show it.
        givers: For each rating, its rater's strictness as their other ratings show it.
        pool: How many people each rater stands for.
    """

    ratings: pd.DataFrame
    items: Gaussian
    raters: Gaussian
    others: Gaussian
    givers: Gaussian
    cuts: Floats
    pool: Floats

    @classmethod
    def fit(
        cls,
        ratings: pd.DataFrame,
        items: int,
        pool: Floats,
        prior: TextPrior | None = None,
        iterations: int | None = None,
    ) -> Self:
        (rated, item), (active, rater) = (np.unique(ratings[name], return_inverse=True) for name in ("item", "rater"))
        rank = ratings["rank"].to_numpy()
        sites, predicted = Sites(item, rater, rank).settle(iterations, "max_iterations"), np.zeros(items)
        if prior:
            predicted = prior.predict(rated, sites.effects[0])
            sites = Sites(item, rater, rank, predicted[rated][item]).settle(iterations, "max_iterations")
        residual, strictness = _for_all(sites.effects[0], rated, items), _for_all(sites.effects[1], active, len(pool))
        centre, (cavity, unknown) = sites.intercept + predicted, sites.cavities()
        nodes = (centre + residual.mean)[:, None] + np.sqrt(residual.variance)[:, None] * _NODES
        of_item, givers = rated[item], Gaussian(cavity[1], unknown[1])
        likelihood = summed_log_likelihood(nodes, of_item, givers, rank, sites.cuts)
        return cls(
            ratings,
            _posteriors(nodes, likelihood, predicted, sites.intercept, sites.effects[0].variance),
            strictness,
            Gaussian(centre[of_item] + cavity[0], unknown[0]),
            givers,
            sites.cuts,
            pool * np.isin(np.arange(len(pool)), active),
        )

    def above(self, level: Floats) -> Floats:
        """[..., cuts]: the share of the whole pool whose answer to an item of this level lies above each cut."""
        return np.stack([np.interp(level - cut, _GRID, self._curve) for cut in self.cuts], axis=-1)

    @cached_property
    def turning_points(self) -> Floats:
        """For each cut, the level at which half of the pool is above it."""
        return self.cuts + np.interp(0.5, self._curve, _GRID)

    def information(self, level: Floats) -> Floats:
        """How much precision a further rating adds to the level of such an item, on average over the pool."""
        above = np.pad(self.above(level), [(0, 0), (1, 1)], constant_values=[(0, 0), (1, 0)])
        spread = above * (1 - above)
        return (-np.diff(above) * (spread[:, :-1] + spread[:, 1:])).sum(1) / (1 + PROBIT * self._unknown)

    @cached_property
    def _unknown(self) -> float:
        return float(np.average(self.raters.variance, weights=self.pool))

    @cached_property
    def _curve(self) -> Floats:
        places = (np.arange(_STAND_INS) + 0.5) / _STAND_INS
        strictness = np.quantile(self.raters.mean, places, weights=self.pool, method="inverted_cdf")
        return expit((_GRID[:, None] + strictness) / np.sqrt(1 + PROBIT * self._unknown)).mean(1)


def summed_log_likelihood(
    nodes: Floats, unit: NDArray[np.int64], rest: Gaussian, rank: NDArray[np.int64], cuts: Floats
) -> Floats:
    """[units, nodes]: of each unit's ratings, if the unit's effect had each of the values in ``nodes``.

    A unit is an item, a rater or a part of an item's raters. ``rest`` is the other part of each rating's score.
    """
    edges, total = np.concatenate([[-np.inf], cuts, [np.inf]]), np.zeros(nodes.shape)
    order = np.argsort(unit, kind="stable")
    for start in range(0, len(unit), _RATINGS_AT_ONCE):
        rows = order[start : start + _RATINGS_AT_ONCE]
        score, scale = nodes[unit[rows]] + rest.mean[rows, None], np.sqrt(1 + PROBIT * rest.variance[rows, None])
        upper, lower = (expit((edges[rank[rows] + step, None] - score) / scale) for step in (1, 0))
        units, place = np.unique(unit[rows], return_inverse=True)
        summing = sparse.csr_array((np.ones(len(rows)), (place, np.arange(len(rows)))))
        total[units] += summing @ np.log(np.maximum(upper - lower, 1e-15))
    return total


def _posteriors(nodes: Floats, likelihood: Floats, predicted: Floats, intercept: float, variance: float) -> Gaussian:
    """Under the m, g and V that maximise the marginal likelihood. Weak priors hold them near their first estimates,
    which matters where items have one rating each.
    """
    start, spread = np.array([intercept, 1, np.log(variance) / 2]), np.array([1, 0.3, 0.25])

    def joint(point: Floats) -> tuple[Floats, Floats]:
        z = (nodes - point[0] - point[1] * predicted[:, None]) / np.exp(point[2])
        return z, likelihood - z**2 / 2 - point[2]

    def cost(point: Floats) -> tuple[float, Floats]:
        z, logs = joint(point)
        weights, drift = softmax(logs, axis=1), (point - start) / spread
        pull = (weights * z).sum(1) / np.exp(point[2])
        gradient = np.array([pull.sum(), pull @ predicted, (weights * (z**2 - 1)).sum()])
        return drift @ drift / 2 - (logs.max(1) - np.log(weights.max(1))).sum(), drift / spread - gradient

    bounds = list(zip(start - [2, 1, 0.5], start + np.array([2, 1, 0.5]), strict=True))
    weights = softmax(joint(minimise(cost, start, bounds, 1e-7, "the items' levels"))[1], axis=1)
    mean = (weights * nodes).sum(1)
    return Gaussian(mean, (weights * (nodes - mean[:, None]) ** 2).sum(1))


def _for_all(effects: Effects, rows: NDArray[np.int64], size: int) -> Gaussian:
    """With the prior for those that are not among ``rows``."""
    mean, precision = np.zeros(size), np.full(size, 1 / effects.variance)
    mean[rows], precision[rows] = effects.mean, precision[rows] + effects.precision
    return Gaussian(mean, 1 / precision)
