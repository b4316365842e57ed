"""The logistic link under Gaussian uncertainty."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PROBIT = (16 * 3**0.5 / (15 * np.pi)) ** 2
"""E sigmoid(z + e) is nearly sigmoid(z / sqrt(1 + this x Var e)) for a Gaussian e (Zeger, Liang and Albert 1988)."""
