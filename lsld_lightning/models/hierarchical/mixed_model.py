"""Stage 2: how much of a rater's strictness goes with their groups or their profile, and how much is their own.

Stage 1 gives one observation r_j of each rater's effect, with a known precision t_j. This linear mixed model splits it:

    r_j = x_j . b + c_q(j) + u_j + noise_j,    noise_j ~ N(0, 1 / t_j)
    u_j ~ N(0, s_0^2),    c_q ~ N(0, s_1^2),    b_g ~ N(0, s_d^2) for each column g of the descriptor d

The scales s maximise the marginal likelihood under a weak log-normal prior, with gradients from autograd.
The effects are then best linear unbiased predictions (Henderson 1975; Robinson 1991).
"""

import numpy as np
import torch
from torch import Tensor

from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.stats.convergence import minimise
from lsld_lightning.stats.crossed_effects import Effects

_FLAT_PRIOR = 3.0  # of the intercept, in log-odds
_USUAL_SCALE, _SPREAD_OF_LOG_SCALES = 0.3, 1.5


class MixedModel:
    """Fitted on construction.

    Args:
        raters: Their effects from stage 1.
        design: x, [raters, columns], with a column for each category or continuous descriptor.
        descriptor: [columns], the descriptor that each belongs to.
        profile: q, [raters].
        descriptors: How many there are.

    Attributes:
        scales: s, [2 + descriptors].
    """

    def __init__(self, raters: Effects, design: Tensor, descriptor: Tensor, profile: Tensor, descriptors: int) -> None:
        self._observed, self._noise = torch.tensor(raters.unshrunk), torch.tensor(1 / raters.precision)
        self._design = torch.nn.functional.pad(design.double(), (0, 1), value=1.0)  # with an intercept
        self._descriptor, self._profile = descriptor, profile
        start = np.full(2 + descriptors, np.log(_USUAL_SCALE))

        def cost(point: Floats) -> tuple[float, Floats]:
            log_scales = torch.tensor(point, requires_grad=True)
            prior = (log_scales - torch.tensor(start)).square().sum() / (2 * _SPREAD_OF_LOG_SCALES**2)
            value = self.solve(log_scales.exp())[2] + prior
            return value.item(), torch.autograd.grad(value, log_scales)[0].numpy()

        self.scales = torch.tensor(minimise(cost, start, [(-5, 2)] * len(start), 1e-6, "the raters' effects")).exp()

    def posterior_means(self) -> tuple[Tensor, Tensor, Tensor]:
        """b and then the intercept [columns + 1], c [profiles], and u [raters]."""
        effects = self.solve(self.scales)[0]
        weight, residual = 1 / (self.scales[0] ** 2 + self._noise), self._observed - self._design @ effects
        profiles = self._by_profile(weight * residual) / (self._by_profile(weight) + self.scales[1] ** -2)
        return effects, profiles, self.scales[0] ** 2 * weight * (residual - profiles[self._profile])

    def solve(self, scales: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The posterior mean and precision of b, and the negative log marginal likelihood less its constant.

        Given b, the raters' covariance has a block for each profile, which is diagonal plus a constant. The
        Sherman-Morrison formula inverts that in time linear in the raters.
        """
        weight = 1 / (scales[0] ** 2 + self._noise)
        both = torch.column_stack([self._design, self._observed])
        sums, pooled = self._by_profile(weight[:, None] * both), self._by_profile(weight) + scales[1] ** -2
        gram = both.T @ (weight[:, None] * both) - sums.T @ (sums / pooled[:, None])
        prior = torch.cat([scales[2:][self._descriptor], torch.tensor([_FLAT_PRIOR])]) ** 2
        precision = gram[:-1, :-1] + torch.diag(1 / prior)
        effects = torch.linalg.solve(precision, gram[:-1, -1])
        log_det = precision.logdet() + prior.log().sum() - weight.log().sum() + (pooled * scales[1] ** 2).log().sum()
        return effects, precision, (gram[-1, -1] - gram[:-1, -1] @ effects + log_det) / 2

    def _by_profile(self, values: Tensor) -> Tensor:
        return values.new_zeros(int(self._profile.max()) + 1, *values.shape[1:]).index_add(0, self._profile, values)
