"""A scale that is also cut into a binary question.

One score has to serve every cut, so effort spent on how severe a text is can cost accuracy on whether it is toxic at
all. A second trait is therefore fitted to the binary labels alone, and an answer is predicted in two parts:

    P(answer) = P(its side) x P(answer | its side)

The second part is the cumulative logit's. The log-odds of the first are a weighted mean of what the two traits say,
with the weight that best predicts the training labels out of fold.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.models.core.likelihood import CumulativeLogit, attenuated


def has_two_parts(space: AnswerSpace) -> bool:
    return space.ordinal and bool(np.isfinite(space.sides).all())


class TwoPart(CumulativeLogit):
    shape = (2,)
    toxic: Tensor

    def __init__(self, space: AnswerSpace, raters: int = 0) -> None:
        super().__init__(space, raters)
        self.sides = np.array(space.labels, np.int64)
        self.weight = nn.Parameter(torch.zeros(()))  # of the binary trait, in log-odds
        self.register_buffer("toxic", torch.tensor(self.sides == 1), persistent=False)

    @property
    def traits(self) -> NDArray[np.int64]:
        return np.vstack([super().traits, self.sides])

    def log_probabilities(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        logs = super().log_probabilities(scores[..., 0], None if variance is None else variance[..., 0], rater)
        yes, no = (logs.where(side, -torch.inf).logsumexp(-1, keepdim=True) for side in (self.toxic, ~self.toxic))
        odds = torch.lerp(yes - no, attenuated(scores, variance)[..., 1:], self.weight.sigmoid())
        return logs + torch.where(self.toxic, functional.logsigmoid(odds) - yes, functional.logsigmoid(-odds) - no)

    def penalty(self) -> Tensor:
        return super().penalty() + self.weight.square() / 8
