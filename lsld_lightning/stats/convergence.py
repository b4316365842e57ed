"""When an iterative fit stops, and when the user is told that it stopped too soon."""

import logging
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from lsld_lightning.arrays import Floats

log = logging.getLogger(__name__)

TOLERANCE = 1e-9
"""An iteration stops once no estimate moves by more than this, in log-odds."""

_NOTICEABLE = 1e-3  # a last step below this leaves no error that shows in a probability's second decimal
_MOST_FURTHER = 500


class Convergence(NamedTuple):
    """A part of every iterative fit's result."""

    converged: bool
    iterations: int


def iterate(
    step: Callable[[bool], Floats], most: int | None, what: str, usual: int = 40, key: str = "model.max_iterations"
) -> Convergence:
    """Repeat ``step``, which returns its estimates, until they meet ``TOLERANCE`` or it has run ``most`` times.

    Without ``most``, it runs the ``usual`` number of times, which settles well-rated data. If that leaves a noticeable
    change it goes on, and tells ``step`` to hurry: to take ``next_variance``'s faster update. ``key`` is the user's
    name for ``most``.
    """
    change, done = _repeat(partial(step, False), most or usual, TOLERANCE)
    if most is None and not change < _NOTICEABLE:
        change, done = _repeat(partial(step, True), _MOST_FURTHER, _NOTICEABLE / 100, done)
    if not change < _NOTICEABLE:
        log.warning(
            "Warning: %s did not converge in %d iterations, as is common with few ratings an item or a rater. %s",
            what,
            done,
            f"Raise {key}, or leave it out." if most else f"Set {key} to thousands.",
        )
    return Convergence(change < _NOTICEABLE, done)


def next_variance(
    mean: Floats, posterior_variance: Floats, variance: float, hurry: bool, usual: float | None = None
) -> float:
    """The variance of random effects, from their posteriors: by an EM step, or halfway to MacKay's (1992) update. Both
    have one fixed point, but EM crawls to it where most of each posterior is still the prior.

    With ``usual``, one imagined effect of that variance joins them, and holds an estimate that the data leave open.
    """
    count, square = (0, 0.0) if usual is None else (1, usual)
    if hurry:
        learnt = max(np.sum(1 - posterior_variance / variance) + count, 1e-12)
        return float(np.sqrt(variance * (mean @ mean + square) / learnt))
    return float((np.sum(mean**2 + posterior_variance) + square) / (len(mean) + count))


def _repeat(step: Callable[[], Floats], most: int, tolerance: float, done: int = 0) -> tuple[float, int]:
    """The last change, and the number of iterations with those that were ``done`` before."""
    before, change, count = step(), np.inf, 1
    while count < most and not change < tolerance:
        after = step()
        before, change, count = after, float(np.abs(after - before).max()), count + 1
    return change, done + count


def minimise(
    cost: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: list[tuple[float, float]],
    tolerance: float,
    what: str,
) -> tuple[Floats, Convergence]:
    """By L-BFGS-B, for a ``cost`` that returns its value and its gradient."""
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=tolerance)
    if not found.success:
        log.warning("Warning: the marginal likelihood of %s did not converge (%s).", what, found.message)
    return found.x, Convergence(bool(found.success), found.nit)
