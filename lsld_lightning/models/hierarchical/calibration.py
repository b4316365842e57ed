"""Stage 5: the level and the spread of the predictions, fitted to the ratings themselves.

Stages 3 and 4 see a text's ratings as one Gaussian observation of its effect. That is far from true where raters are
few or an answer is rare: a text that nobody flagged only has an upper bound. f then ranks texts well, but can be off in
its level and its spread, either way. So a new text's part of the score is

    shift + exp(stretch) x (f + h)

and the two numbers maximise the likelihood of the training ratings as they are predicted out of fold (Platt 1999).
A scale's cuts and the classes' offsets are fitted with them. A training text, which has its own e, only gets a shift.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

_SPREAD_OF_STRETCH = 0.5
_FAINT = (
    10.0  # the deviation of a prior that only holds what the ratings leave open, such as an answer that nobody gave
)


class Calibration(nn.Module):
    """It changes nothing until it is fitted."""

    def __init__(self) -> None:
        super().__init__()
        self.shift, self.stretch, self.known_shift = (nn.Parameter(torch.zeros(())) for _ in range(3))

    def forward(self, part: Tensor, known: Tensor) -> Tensor:
        return torch.where(known, part + self.known_shift, self.stretch.exp() * part + self.shift)

    def penalty(self) -> Tensor:
        """The negative log prior, which holds the spread where the texts predict nothing."""
        return (self.stretch / _SPREAD_OF_STRETCH).square() / 2


def maximise(parameters: Sequence[Tensor], log_posterior: Callable[[], Tensor], ratings: Tensor) -> None:
    """Fit these parameters alone, each under a faint prior around where it starts, and then fix them."""
    start = [one.requires_grad_().detach().clone() for one in parameters]
    optimiser = torch.optim.LBFGS(parameters, max_iter=200, tolerance_grad=1e-5, line_search_fn="strong_wolfe")

    def cost() -> Tensor:
        held = sum(((one - first) / _FAINT).square().sum() / 2 for one, first in zip(parameters, start, strict=True))
        value = (held - log_posterior()) / ratings
        for one, gradient in zip(parameters, torch.autograd.grad(value, parameters), strict=True):
            one.grad = gradient.contiguous()
        return value.detach()

    optimiser.step(cost)
    optimiser.zero_grad()
    for one in parameters:
        one.requires_grad_(False)
