"""Tells a rater's strictness from the severity of the items that they were given.

If items are not dealt at random, a team's rate mixes the two. So each rater j has a second effect q_j, on the side of
the items (Mundlak 1978). With z_n a Gaussian reading of the score of rating n, which has the precision t_n:

    z_n = m + a_i + (the mean of q over the raters of item i) + r_j + noise,    q_j ~ N(0, V_q)

Strictness r is learnt only from the differences between ratings of one item, which no queue can touch. What then
remains of the items' means is regressed on who rated them. Both are ridge regressions, solved by conjugate gradients.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, cg

from lsld_lightning.arrays import Floats

_EVIDENT = 2.5  # standard errors of V_q
_USUAL_STRICTNESS = 0.5  # V_r, and how far it may be from that, until raters who share items show it
_PROBES = 64


class Queues(NamedTuple):
    """
    Attributes:
        centre: For each item, the mean q of its raters, as their other items show it.
        variance: V_q.
    """

    centre: Floats
    variance: float


class QueueModel:
    """From ``item``, ``rater``, z and t, each [ratings], and the variance of a.

    Attributes:
        strictness: Each rater's r.
        precision: What the ratings say of it.
        variance: V_r.
    """

    def __init__(
        self, item: NDArray[np.int64], rater: NDArray[np.int64], reading: Floats, precision: Floats, variance: float
    ) -> None:
        self._item, self._rater, self._precision = item, rater, precision
        self._total, self._own = np.bincount(item, precision), np.bincount(rater, precision)
        self._weights = sparse.csr_array((precision / self._total[item], (item, rater)))  # of r in an item's mean
        self._members = sparse.csr_array((1 / np.bincount(item)[item], (item, rater)))  # of q
        mean, self._trust = np.bincount(item, precision * reading) / self._total, 1 / (variance + 1 / self._total)
        self._between, self._probes = self._members.power(2).T @ self._trust, _probes(len(self._own))
        self._departure = reading - mean[item]
        contrast = np.bincount(rater, precision * self._departure).astype(float)
        self.precision = (self._own - self._weights.power(2).T @ self._total).clip(1e-6)
        self.variance = self._strictness_variance(contrast)
        self.strictness = _ridge(self._within, self.precision, contrast, self.variance)
        self._level = mean - self._weights @ self.strictness

    def givers(self) -> tuple[Floats, Floats]:
        """The mean and the variance of each rating's r, as its rater's other ratings show it."""
        item, rater, precision = self._item, self._rater, self._precision
        left = self._departure - self.strictness[rater] + (self._weights @ self.strictness)[item]
        variance = 1 / (
            (self.precision[rater] - precision * (1 - precision / self._total[item])).clip(0) + 1 / self.variance
        )
        return self.strictness[rater] - variance * precision * left, variance

    def evident_variance(self) -> float:
        """A first estimate of V_q, by the method of moments, or 0 if a random deal could well have given it."""
        scale, unknown = 1 / (1 + self._between[:, None]), 1 / (self.precision + 1 / self.variance)[:, None]
        of_items = self._members @ (scale * self._probes)
        by_chance = of_items + self._weights @ (unknown * (self._weights.T @ self._centred(of_items)))
        covariance, size = scale * self._pull(by_chance), ((scale * self._among(self._probes)) ** 2).sum()
        excess = ((scale * self._pull(self._level[:, None])) ** 2).sum() - (self._probes * covariance).sum()
        # Where everyone rated everything, there are no queues to differ.
        return float(excess / size) if size > 1e-9 and excess > _EVIDENT * np.sqrt(2 * (covariance**2).sum()) else 0.0

    def queues(self, variance: float) -> Queues:
        """V_q starts from ``variance``, and takes MacKay's (1992) updates."""
        given, members = self._pull(self._level[:, None])[:, 0], self._members.tocoo()
        for _ in range(5):
            q = _ridge(self._among, self._between, given, variance)
            variance = float(np.clip(q @ q / (self._between / (self._between + 1 / variance)).sum(), 0.01, 100))
        fitted = self._members @ _ridge(self._among, self._between, given, variance)
        others = (self._between[members.col] - members.data**2 * self._trust[members.row]).clip(0)
        unknown = np.bincount(members.row, members.data**2 / (others + 1 / variance))
        return Queues(fitted - unknown * self._centred((self._level - fitted)[:, None])[:, 0], variance)

    def _strictness_variance(self, contrast: Floats) -> float:
        """By the method of moments."""
        scale = 1 / (1 + _USUAL_STRICTNESS * self.precision[:, None])
        size, once = ((scale * self._within(self._probes)) ** 2).sum(), self._within(scale * self._probes)
        excess = scale[:, 0] ** 2 @ (contrast**2 - self.precision)
        noise = 2 * ((scale * (once + _USUAL_STRICTNESS * self._within(once))) ** 2).sum() + 1e-9
        return max(0.01, (size * excess / noise + 1 / _USUAL_STRICTNESS) / (size**2 / noise + _USUAL_STRICTNESS**-2))

    def _within(self, r: Floats) -> Floats:
        """The precision matrix of r, times [raters, columns]."""
        return self._own[:, None] * r - self._weights.T @ (self._total[:, None] * (self._weights @ r))

    def _among(self, q: Floats) -> Floats:
        """The same for q."""
        return self._pull(self._members @ q)

    def _pull(self, of_items: Floats) -> Floats:
        return self._members.T @ self._centred(of_items)

    def _centred(self, of_items: Floats) -> Floats:
        """[items, columns], less their mean, which is m's part, and times each item's precision."""
        return self._trust[:, None] * (of_items - self._trust @ of_items / self._trust.sum())


def teams(item: NDArray[np.int64], rater: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each rating's team. Raters are in one if they share an item, or are linked through others who do.

    >>> teams(np.array([0, 0, 1, 1, 2]), np.array([0, 1, 1, 2, 3])).tolist()
    [0, 0, 0, 0, 1]
    """
    raters, size = rater.max() + 1, rater.max() + item.max() + 2
    links = sparse.coo_array((np.ones(len(item)), (rater, raters + item)), (size, size))
    return np.unique(connected_components(links, directed=False)[1][rater], return_inverse=True)[1]


def _ridge(times: Callable[[Floats], Floats], diagonal: Floats, given: Floats, variance: float) -> Floats:
    """Solves (H + I / variance) x = ``given``, from a product with H and about its diagonal."""
    system = LinearOperator((len(given),) * 2, lambda x: times(x[:, None])[:, 0] + x / variance, dtype=float)
    return cg(system, given, rtol=1e-6, maxiter=1000, M=sparse.diags_array(1 / (diagonal + 1 / variance)))[0]


def _probes(size: int) -> Floats:
    """Columns P with E P P' = I, through which a matrix's trace is summed (Hutchinson 1989). Exact for few raters."""
    if size <= _PROBES:
        return np.eye(size)
    return np.random.default_rng(0).choice([-1.0, 1.0], (size, _PROBES)) / np.sqrt(_PROBES)
