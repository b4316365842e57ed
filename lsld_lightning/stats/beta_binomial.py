"""The distribution of the share of n raters who find an item toxic, given a predicted mean.

The item's true rate is Beta(mean x c, (1 - mean) x c): the concentration c says how sure the prediction is. The n
raters then vote at that rate. Each count's probability is spread over half a vote to either side and clipped, so that
quantiles move smoothly and still reach 0 and 1.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import betaln, gammaln

from lsld_lightning.arrays import Floats

_MOST_VOTES = 1000  # past this, the noise of the vote is too small to matter
_EDGE = 1e-4


def fit_concentration(rate: Floats, positive: Floats, n: Floats) -> float:
    """By maximum likelihood on out-of-sample predictions.

    One rating an item says nothing of it. A faint prior then settles it, on the side of wide intervals.
    """

    def cost(log_concentration: float) -> float:
        a, b = _shapes(rate, np.exp(log_concentration))
        return float((log_concentration - 1) ** 2 / 8 - np.sum(betaln(positive + a, n - positive + b) - betaln(a, b)))

    return float(np.exp(minimize_scalar(cost, bounds=(-3, 8), method="bounded").x))


def share_quantiles(rate: Floats, n: NDArray[np.int64], concentration: Floats | float, levels: Floats) -> Floats:
    """[rows, levels]"""
    a, b = (shape[:, None] for shape in _shapes(rate, concentration))
    n, quantiles = np.minimum(n, _MOST_VOTES), np.empty((len(rate), len(levels)))
    for size in np.unique(n):
        rows, votes = np.flatnonzero(n == size), np.arange(size + 1)
        ways = -gammaln(votes + 1) - gammaln(size - votes + 1)
        log_mass = ways + betaln(votes + a[rows], size - votes + b[rows])
        below = np.pad(np.exp(log_mass - log_mass.max(1, keepdims=True)).cumsum(1), [(0, 0), (1, 0)])
        edges = (np.arange(size + 2) - 0.5) / size
        quantiles[rows] = [np.interp(levels, one / one[-1], edges) for one in below]
    return quantiles.clip(0, 1)


def _shapes(rate: Floats, concentration: Floats | float) -> tuple[Floats, Floats]:
    rate = rate.clip(_EDGE, 1 - _EDGE)
    return rate * concentration, (1 - rate) * concentration
