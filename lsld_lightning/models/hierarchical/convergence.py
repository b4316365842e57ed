"""When the hierarchical model's iterations stop, and when the user is told that they stopped too soon."""

import logging
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from lsld_lightning.evaluation.distributions import Floats

log = logging.getLogger(__name__)

TOLERANCE = 1e-9
"""An iteration stops once no estimate moves by more than this, in log-odds."""

_NOTICEABLE = 1e-3  # a last step below this leaves no error that shows in a probability's second decimal


def iterate(step: Callable[[], Floats], most: int, what: str) -> None:
    """Repeat ``step``, which returns its estimates, until they meet ``TOLERANCE`` or it has run ``most`` times."""
    before, change = step(), np.inf
    for _ in range(most - 1):
        after = step()
        before, change = after, float(np.abs(after - before).max())
        if change < TOLERANCE:
            return
    if not change < _NOTICEABLE:
        log.warning(
            "Warning: %s did not converge in %d iterations, as is common with few ratings an item or a rater. "
            "Raise model.max_iterations.",
            what,
            most,
        )


def minimise(
    cost: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: list[tuple[float, float]],
    tolerance: float,
    what: str,
) -> Floats:
    """By L-BFGS-B, for a ``cost`` that returns its value and its gradient."""
    found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=tolerance)
    if not found.success:
        log.warning("Warning: the marginal likelihood of %s did not converge (%s).", what, found.message)
    return found.x
