"""The logistic link under Gaussian uncertainty."""

import numpy as np
from scipy.special import ndtr

from lsld_lightning.arrays import Floats

PROBABILITY_FLOOR = 1e-6
SAME = 1e-6  # above float32's rounding of a probability
PROBIT = (16 * 3**0.5 / (15 * np.pi)) ** 2
"""E sigmoid(z + e) is nearly sigmoid(z / sqrt(1 + this x Var e)) for a Gaussian e (Zeger, Liang and Albert 1988)."""

# The logistic distribution as a mixture of three normal ones, to within 5e-5 (Monahan and Stefanski 1992).
_SHARES = (0.252201578098282, 0.585225059235736, 0.162573362665982)
_VARIANCES = (0.907930837449693**-2, 0.577787276140136**-2, 0.364037729479770**-2)


def edges_of(cuts: Floats) -> Floats:
    """The answer of rank k lies between the edges k and k + 1. No score passes the outer two."""
    return np.concatenate([[-1e3], cuts, [1e3]])


def below(margin: Floats, variance: Floats | float) -> Floats:
    """E sigmoid(margin + e) for a Gaussian e of that variance.

    ``PROBIT``'s formula keeps the logistic's shape however large the variance is, so it overstates the tails and the
    chance of a scale's middle points. An estimate of a variance that rests on it can run away.

    >>> float(below(np.array(-6.0), 4.0).round(3))
    0.014
    """
    parts = (share * ndtr(margin / np.sqrt(own + variance)) for share, own in zip(_SHARES, _VARIANCES, strict=True))
    return sum(parts, np.zeros(()))


def density(margin: Floats, variance: Floats | float) -> tuple[Floats, Floats]:
    """The first and second derivatives of ``below`` in the margin."""
    first = second = np.zeros(())
    for share, own in zip(_SHARES, _VARIANCES, strict=True):
        total = own + variance
        part = share * np.exp(-(margin**2) / (2 * total)) / np.sqrt(2 * np.pi * total)
        first, second = first + part, second - part * margin / total
    return first, second
