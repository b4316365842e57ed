"""How much of a rater's strictness goes with their groups or their profile, and how much is their own.

A crossed fit gives one observation r_j of each rater's effect, with a known precision t_j. A linear mixed model splits
it:

    r_j = x_j . b + c_q(j) + u_j + noise_j,    noise_j ~ N(0, 1 / t_j)
    u_j ~ N(0, s_0^2),    c_q ~ N(0, s_1^2),    b_g ~ N(0, s_d^2) for each column g of the descriptor d

The scales s maximise the marginal likelihood under a weak log-normal prior. The effects are then best linear unbiased
predictions (Henderson 1975; Robinson 1991).
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.convergence import Convergence, minimise
from lsld_lightning.stats.crossed_effects import Effects

_FLAT_PRIOR = 3.0  # of the intercept, in log-odds
_USUAL_SCALE, _SPREAD_OF_LOG_SCALES = 0.3, 1.5


class Mixed(NamedTuple):
    """b and then the intercept; c; u; s; the log marginal likelihood less its constant; and its gradient in log s."""

    effects: Floats
    profiles: Floats
    raters: Floats
    scales: Floats
    log_likelihood: float
    gradient: Floats
    convergence: Convergence = Convergence(True, 0)


def fit_mixed(raters: Effects, design: Floats, descriptor: np.ndarray, profile: np.ndarray, descriptors: int) -> Mixed:
    """``design`` is x, as [raters, columns]. ``descriptor`` has each column's, and ``profile`` is q."""
    start = np.full(2 + descriptors, np.log(_USUAL_SCALE))

    def cost(point: Floats) -> tuple[float, Floats]:
        found = at_scales(np.exp(point), raters, design, descriptor, profile)
        pull = (point - start) / _SPREAD_OF_LOG_SCALES**2
        return pull @ (point - start) / 2 - found.log_likelihood, pull - found.gradient

    point, convergence = minimise(cost, start, [(-5, 2)] * len(start), 1e-6, "the raters' effects")
    return at_scales(np.exp(point), raters, design, descriptor, profile)._replace(convergence=convergence)


def at_scales(scales: Floats, raters: Effects, design: Floats, descriptor: np.ndarray, profile: np.ndarray) -> Mixed:
    """Given b, the raters' covariance has a block for each profile, which is diagonal plus a constant. The
    Sherman-Morrison formula inverts that in time linear in the raters. With V the whole covariance and a = V^-1 r, the
    gradient for a part s^2 K of it is s^2 (a' K a - trace(V^-1 K)).
    """
    members = sparse.csr_array((np.ones(len(profile)), (profile, np.arange(len(profile)))))
    weight, observed = 1 / (scales[0] ** 2 + 1 / raters.precision), raters.unshrunk
    both, pooled = np.column_stack([design, np.ones(len(profile)), observed]), members @ weight + scales[1] ** -2
    solved = weight[:, None] * (both - (members @ (weight[:, None] * both) / pooled[:, None])[profile])
    gram, prior = both.T @ solved, np.append(scales[2:][descriptor], _FLAT_PRIOR) ** 2
    covariance = np.linalg.inv(gram[:-1, :-1] + np.diag(1 / prior))
    effects, of_b = covariance @ gram[:-1, -1], solved[:, :-1]
    a, log_det = solved[:, -1] - of_b @ effects, np.log(prior).sum() - np.linalg.slogdet(covariance)[1]
    log_det += np.log(pooled * scales[1] ** 2).sum() - np.log(weight).sum()
    parts = (a, weight, pooled[profile], of_b), (members @ a, members @ weight, pooled, members @ of_b)
    of_people = [one @ one - (w - w**2 / t).sum() + (g @ covariance * g).sum() for one, w, t, g in parts]
    of_groups = np.bincount(descriptor, ((effects**2 + covariance.diagonal()) / prior - 1)[:-1], len(scales) - 2)
    profiles, own = scales[1] ** 2 * (members @ a), scales[0] ** 2 * a
    gradient = np.append(scales[:2] ** 2 * of_people, of_groups)
    return Mixed(effects, profiles, own, scales, -(observed @ a + log_det) / 2, gradient)
