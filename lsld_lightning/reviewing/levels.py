"""Each item's level and each rater's strictness, given the ratings.

The model is stage 1 of ``hierarchical``, with the text's out-of-fold prediction f as a part of an item's prior:

    P(answer of rater j on item i is above cut k) = sigmoid(level_i + strictness_j - c_k)
    level_i ~ N(m + f_i + q_i, V)

q is what the item's raters' other items are like, and is 0 unless the items were dealt out in queues. These estimates
judge the raters. ``belief`` starts from them, and doubts the model's form before it says anything of an item.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.crossed_effects import Effects, Gaussian, fit_crossed
from lsld_lightning.stats.links import PROBIT, edges_of

_RATINGS_AT_ONCE = 20_000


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
        intercept: m.
        predictors: [items, 2]: f and q.
        effects: The levels of the rated items, less m and f.
        queued: Whether the raters' items differ by more than a random deal would give.
    """

    ratings: pd.DataFrame
    items: Gaussian
    raters: Gaussian
    others: Gaussian
    givers: Gaussian
    cuts: Floats
    pool: Floats
    intercept: float
    predictors: Floats
    effects: Effects
    queued: bool

    @classmethod
    def fit(
        cls,
        ratings: pd.DataFrame,
        items: int,
        pool: Floats,
        text: Floats | None = None,
        iterations: int | None = None,
        alike: bool = False,
    ) -> Self:
        """With ``alike``, all raters are taken to be equally strict."""
        (rated, item), (active, rater) = (np.unique(ratings[name], return_inverse=True) for name in ("item", "rater"))
        predictors = np.column_stack([np.zeros(items) if text is None else text, np.zeros(items)])
        known = predictors[rated[item], 0]
        fit = fit_crossed(item, rater * (not alike), ratings["rank"].to_numpy(), known, iterations, "max_iterations")
        residual, predictors[rated, 1] = _for_all(fit.items, rated, items), fit.items.centre
        return cls(
            ratings,
            residual._replace(mean=fit.intercept + predictors[:, 0] + residual.mean),
            Gaussian(*np.zeros((2, len(pool)))) if alike else _for_all(fit.raters, active, len(pool)),
            fit.others._replace(mean=fit.intercept + known + fit.others.mean),
            Gaussian(*np.multiply(fit.givers, not alike)),
            fit.cuts,
            pool * np.isin(np.arange(len(pool)), active),
            fit.intercept,
            predictors,
            fit.items,
            fit.queued,
        )

    @property
    def spread(self) -> float:
        """The standard deviation of strictness in the pool."""
        return float(np.sqrt(np.average(self.raters.mean**2 + self.raters.variance, weights=self.pool)))


def counts_of(ratings: pd.DataFrame, items: int, ranks: int) -> NDArray[np.int64]:
    """[items, ranks]"""
    item, rank = (ratings[name].to_numpy() for name in ("item", "rank"))
    return np.bincount(item * ranks + rank, minlength=items * ranks).reshape(items, ranks)


def summed_log_likelihood(
    nodes: Floats, unit: NDArray[np.int64], rest: Gaussian, rank: NDArray[np.int64], cuts: Floats
) -> Floats:
    """[units, nodes]: of each unit's ratings, if the unit's effect had each of the values in ``nodes``.

    A unit is an item, a rater or a part of an item's raters. ``rest`` is the other part of each rating's score.
    """
    edges, total = edges_of(cuts), np.zeros(nodes.shape)
    order = np.argsort(unit, kind="stable")
    for start in range(0, len(unit), _RATINGS_AT_ONCE):
        rows = order[start : start + _RATINGS_AT_ONCE]
        score, scale = nodes[unit[rows]] + rest.mean[rows, None], np.sqrt(1 + PROBIT * rest.variance[rows, None])
        upper, lower = (expit((edges[rank[rows] + step, None] - score) / scale) for step in (1, 0))
        units, place = np.unique(unit[rows], return_inverse=True)
        summing = sparse.csr_array((np.ones(len(rows)), (place, np.arange(len(rows)))))
        total[units] += summing @ np.log(np.maximum(upper - lower, 1e-15))
    return total


def _for_all(effects: Effects, rows: NDArray[np.int64], size: int) -> Gaussian:
    """With the prior for those that are not among ``rows``."""
    mean, precision = np.zeros(size), np.full(size, 1 / effects.variance)
    mean[rows], precision[rows] = effects.mean, precision[rows] + effects.precision
    return Gaussian(mean, 1 / precision)
