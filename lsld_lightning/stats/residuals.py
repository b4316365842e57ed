"""e, the part of an item's effect that its text doesn't predict, and how large that part tends to be.

f's out-of-fold error d_i holds e_i, and the noise of having few ratings, whose precision t_i is known:

    d_i = e_i + noise_i,    e_i ~ N(0, V),    noise_i ~ N(0, 1 / t_i)

This is the model of a random-effects meta-analysis. V is found by maximum likelihood, through EM (Dempster, Laird and
Rubin 1977): e_i has the posterior variance v_i = 1 / (t_i + 1/V) and mean d_i t_i v_i, and V = mean(mean^2 + v).
"""

from typing import NamedTuple

import numpy as np

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.convergence import Convergence, iterate, next_variance

_LEAST_VARIANCE = 1e-3


class Residuals(NamedTuple):
    """The posterior mean and variance of e for each training text [texts], and V, its variance for a new one."""

    mean: Floats
    posterior_variance: Floats
    variance: float
    convergence: Convergence


def fit_residuals(errors: Floats, precision: Floats, start: float, max_iterations: int | None) -> Residuals:
    """From d and t, each [texts], and a first guess at V."""
    found = Residuals(errors, errors, start, Convergence(False, 0))

    def step(hurry: bool) -> Floats:
        nonlocal found
        posterior_variance = 1 / (precision + 1 / found.variance)
        mean = errors * precision * posterior_variance
        variance = next_variance(mean, posterior_variance, found.variance, hurry)
        found = Residuals(mean, posterior_variance, max(variance, _LEAST_VARIANCE), found.convergence)
        return np.sqrt([found.variance])

    convergence = iterate(step, max_iterations, "the variance of what the text doesn't predict", usual=50)
    return found._replace(convergence=convergence)
