"""Random-effects estimates for the hierarchical model: how toxic each item is, and how strict each rater."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from lsld_lightning.evaluation.distributions import Floats

PROBIT = (16 * 3**0.5 / (15 * np.pi)) ** 2
"""E sigmoid(z + e) is nearly sigmoid(z / sqrt(1 + this x Var e)) for a Gaussian e."""

_SWEEPS = 40
_STEP = 0.6
_VARIANCES = (0.01, 25.0)
_FLAT_PRIOR = 3.0  # in log-odds: wide enough to leave a reported effect unshrunk


class Effects(NamedTuple):
    """Posterior means under a Gaussian prior of ``variance``, and the precision that the ratings give each."""

    mean: Floats
    precision: Floats
    variance: float

    @property
    def unshrunk(self) -> Floats:
        """What the ratings alone say of each effect, to second order: an observation with that precision."""
        return self.mean * (1 + 1 / (self.variance * self.precision))


def crossed_effects(item: NDArray[np.int64], rater: NDArray[np.int64], label: Floats) -> tuple[float, Effects, Effects]:
    """Fit logit p = intercept + item effect + rater effect by expectation propagation, and both variances by EM.

    Each rating sends its item and its rater a Gaussian message (``pull`` and ``weight``), worked out from what the
    other ratings say of the two. Posterior modes would be simpler, but understate effects by a fifth at ten ratings
    for each rater.
    """
    indices, intercept, variances = (item, rater), 0.0, np.ones(2)
    pull, weight = np.zeros((2, len(label))), np.zeros((2, len(label)))

    def sums(messages: Floats) -> list[Floats]:
        return [np.bincount(index, own).astype(float) for index, own in zip(indices, messages, strict=True)]

    def by_others(messages: Floats) -> Floats:
        return np.array([total[index] for total, index in zip(sums(messages), indices, strict=True)]) - messages

    for _ in range(_SWEEPS):
        spread = 1 / (1 / variances[:, None] + by_others(weight))
        mean = by_others(pull) * spread
        damping = 1 / np.sqrt(1 + PROBIT * spread.sum(0))
        p = expit(damping * (intercept + mean.sum(0)))
        slope, curvature = damping * (label - p), damping**2 * p * (1 - p)
        pull += _STEP * ((slope + curvature * mean) / (1 - spread * curvature) - pull)
        weight += _STEP * (curvature / (1 - spread * curvature) - weight)
        sides = []
        for side, (pulled, precision) in enumerate(zip(sums(pull), sums(weight), strict=True)):
            left = 1 / (precision + 1 / variances[side])
            shift = pulled @ left / (precision @ left)  # the common part belongs to the intercept
            intercept, pull[side] = intercept + shift, pull[side] - shift * weight[side]
            sides.append(Effects((pulled - shift * precision) * left, precision + 1e-6, float(variances[side])))
            variances[side] = np.clip(np.mean(sides[-1].mean ** 2 + left), *_VARIANCES)
    return float(intercept), sides[0], sides[1]


class LeaningModel:
    """A linear mixed model with one observation for each rater: leaning = descriptor effects + profile + rater.

    A group's effect is thus as certain as its number of raters allows, however many ratings they gave.

    Args:
        design: [raters, columns], a column for each category or continuous descriptor.
        owner: Each column's descriptor. The columns of one descriptor share a prior scale.
        profile: Each rater's profile.
    """

    def __init__(self, leanings: Effects, design: Tensor, owner: Tensor, profile: Tensor, descriptors: int) -> None:
        self._observed, self._noise = torch.tensor(leanings.unshrunk), torch.tensor(1 / leanings.precision)
        self._design = torch.nn.functional.pad(design.double(), (0, 1), value=1.0)  # with an intercept
        self._owner, self._profile = owner, profile
        start = np.full(2 + descriptors, np.log(0.3))

        def cost(point: Floats) -> tuple[float, Floats]:
            log_scales = torch.tensor(point, requires_grad=True)
            weak_prior = (log_scales - torch.tensor(start)).square().sum() / (2 * 1.5**2)
            value = self._solve(log_scales.exp())[2] + weak_prior
            return value.item(), torch.autograd.grad(value, log_scales)[0].numpy()

        found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(-5, 2)] * len(start), tol=1e-6)
        self.scales = torch.tensor(found.x).exp()
        """Standard deviations by marginal likelihood: of raters, of profiles, then of each descriptor's effects."""

    def shrunk(self) -> tuple[Tensor, Tensor, Tensor]:
        """Posterior means: of each column's effect and then the intercept, of each profile's, and of each rater's."""
        effects = self._solve(self.scales)[0]
        weight, rest = 1 / (self.scales[0] ** 2 + self._noise), self._observed - self._design @ effects
        profiles = self._by_profile(weight * rest) / (self._by_profile(weight) + self.scales[1] ** -2)
        return effects, profiles, self.scales[0] ** 2 * weight * (rest - profiles[self._profile])

    def contrasts(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Unshrunk estimates and standard errors of linear combinations of the columns' effects.

        Raters are the sample, and profiles are not: with one descriptor, a profile is the very group asked about. So
        the spread among profiles counts here as spread among raters.
        """
        spreads = torch.stack([self.scales[:2].norm(), self.scales[1] * 1e-3])
        flat = torch.cat([spreads, torch.full_like(self.scales[2:], _FLAT_PRIOR)])
        effects, precision, _ = self._solve(flat)
        rows = torch.nn.functional.pad(rows.double(), (0, 1))
        return rows @ effects, (rows * torch.linalg.solve(precision, rows.T).T).sum(1).sqrt()

    def _by_profile(self, values: Tensor) -> Tensor:
        return values.new_zeros(int(self._profile.max()) + 1, *values.shape[1:]).index_add(0, self._profile, values)

    def _solve(self, scales: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The effects' posterior mean and precision, and the negative log marginal likelihood.

        The raters' covariance is a block for each profile, each diagonal plus a constant, so it inverts in linear time.
        """
        weight = 1 / (scales[0] ** 2 + self._noise)
        both = torch.column_stack([self._design, self._observed])
        sums, pooled = self._by_profile(weight[:, None] * both), self._by_profile(weight) + scales[1] ** -2
        gram = both.T @ (weight[:, None] * both) - sums.T @ (sums / pooled[:, None])
        prior = torch.cat([scales[2:][self._owner], torch.tensor([_FLAT_PRIOR])]) ** 2
        precision = gram[:-1, :-1] + torch.diag(1 / prior)
        effects = torch.linalg.solve(precision, gram[:-1, -1])
        volume = precision.logdet() + prior.log().sum() - weight.log().sum() + (pooled * scales[1] ** 2).log().sum()
        return effects, precision, (gram[-1, -1] - gram[:-1, -1] @ effects + volume) / 2
