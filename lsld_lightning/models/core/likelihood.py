"""How a model's scores become the probabilities of answers, and a loss.

A model gives scores and leaves the rest to its likelihood, so it never asks what kind of answers the data has. A
cell's *probability* is one number where there are two answers, that of the second, and otherwise one for each answer.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.data.answer_space import AnswerSpace, Binary
from lsld_lightning.errors import InputError
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.stats.links import PROBIT

_FLOOR = 1e-6


def likelihood_for(space: AnswerSpace, raters: int = 0) -> "Likelihood":
    """With ``raters``, each of that many training raters may use a scale in their own way."""
    if space.size == 2:
        return Bernoulli()
    return CumulativeLogit(space, raters) if space.ordered else Softmax(space)


class Likelihood(nn.Module, ABC):
    """Any parameters that it has, such as a scale's cuts, are trained and saved with the model's."""

    shape: tuple[int, ...] = ()
    """The axes that a cell's scores add to the cells' own: none for one score."""

    cut_masks: Tensor

    def __init__(self, space: AnswerSpace) -> None:
        super().__init__()
        self.answers = space.size
        self.register_buffer("cut_masks", torch.tensor(np.array([*space.cuts.values()])).float().T, persistent=False)

    @property
    def outputs(self) -> int:
        """How many scores a model gives for each cell."""
        return int(np.prod(self.shape))

    @property
    def traits(self) -> NDArray[np.int64]:
        """[outputs, answers]. Each score is a latent trait, and this is each answer's rank on it."""
        return np.arange(self.answers)[None]

    def shaped(self, scores: Tensor) -> Tensor:
        """From [..., outputs], as a layer gives them, to scores."""
        return scores if self.shape else scores[..., 0]

    def of_traits(self, traits: Tensor, variance: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Scores and their variance, from ``traits`` that were each fitted by itself, as [..., outputs]."""
        return self.shaped(traits), None if variance is None else self.shaped(variance)

    def prepare(self, counts: NDArray[np.int64]) -> None:
        """Start from the training ratings' count of each answer."""

    def penalty(self) -> Tensor | float:
        """The negative log prior of its own parameters."""
        return 0.0

    @abstractmethod
    def log_probabilities(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        """[..., answers]. With ``variance``, they are averaged over Gaussian uncertainty about the score. ``rater`` is
        each cell's index among the training raters, or -1.
        """

    def probability(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        return self.log_probabilities(scores, variance, rater).exp()

    def distribution(self, probability: Tensor) -> Tensor:
        """[..., answers]"""
        return probability

    def of_distribution(self, distribution: Tensor) -> Tensor:
        """The inverse of ``distribution``."""
        return distribution

    def at_cuts(self, probability: Tensor) -> Tensor:
        """The probability of each of ``AnswerSpace.cuts``: [..., cuts], or as it is for two answers."""
        return probability @ self.cut_masks

    def loss(self, scores: Tensor, cells: Cells) -> Tensor:
        """The mean negative log-likelihood over ratings, from each cell's counts of answers."""
        if scores.ndim != cells.count.ndim + len(self.shape):
            raise InputError(
                f"These answers need {self.outputs} scores for each cell, and the model gave another number. Give its "
                "last layer self.likelihood.outputs units, and return self.likelihood.shaped(scores)."
            )
        rater = cells.of_member(cells.raters.rater)
        return -(cells.counts * self.log_probabilities(scores, rater=rater)).sum() / cells.total

    def loss_of(self, probability: Tensor, cells: Cells) -> Tensor:
        """The same, for a model that works out its probabilities in some other way."""
        return -(cells.counts * probability.clamp(min=_FLOOR).log()).sum() / cells.total


class Bernoulli(Likelihood):
    """Two answers. The one score is the log-odds of the second, which for a plain label is "toxic"."""

    def __init__(self) -> None:
        super().__init__(Binary())

    def log_probabilities(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        scores = attenuated(scores, variance)
        return functional.logsigmoid(torch.stack([-scores, scores], dim=-1))

    def probability(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        return torch.sigmoid(attenuated(scores, variance))

    def distribution(self, probability: Tensor) -> Tensor:
        return torch.stack([1 - probability, probability], dim=-1)

    def of_distribution(self, distribution: Tensor) -> Tensor:
        return distribution[..., 1]

    def at_cuts(self, probability: Tensor) -> Tensor:
        return probability

    def scores(self, probability: Tensor) -> Tensor:
        """The inverse of ``probability``."""
        return torch.logit(probability, eps=_FLOOR)

    def loss(self, scores: Tensor, cells: Cells) -> Tensor:
        return (cells.count * functional.softplus(scores) - cells.positive * scores).sum() / cells.total

    def loss_of(self, probability: Tensor, cells: Cells) -> Tensor:
        return self.loss(self.scores(probability), cells)


class CumulativeLogit(Likelihood):
    """An ordered scale: P(answer <= k) = sigmoid(c_k - score), with increasing cuts c (McCullagh 1980).

    Some raters keep to a scale's ends, and some never use a point. So a rater may have their own departures from the
    common cuts, each under a Gaussian prior: a shift, a stretch of all gaps between cuts, and one of each gap.
    """

    centring: Tensor
    spreads: Tensor

    def __init__(self, space: AnswerSpace, raters: int = 0) -> None:
        super().__init__(space)
        gaps = space.size - 2
        self.centre, self.log_gaps = nn.Parameter(torch.zeros(())), nn.Parameter(torch.zeros(gaps))
        self.departures = nn.Parameter(torch.zeros(raters, 2 + gaps)) if raters else None
        self.register_buffer("centring", torch.full((gaps + 1,), 1 / (gaps + 1)))
        self.register_buffer("spreads", torch.tensor([0.2, 0.3, *[0.5] * gaps]))

    def prepare(self, counts: NDArray[np.int64]) -> None:
        below = torch.tensor((counts + 0.5).cumsum()[:-1] / (counts + 0.5).sum())
        self.centring.copy_(functional.normalize(below * (1 - below), p=1, dim=0))  # where most answers are decided
        self.centre.data.copy_(below.logit().float() @ self.centring)
        self.log_gaps.data.copy_(below.logit().diff().log())

    def cuts(self, rater: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """[..., cuts], and the gaps between them."""
        centre: Tensor = self.centre
        log_gaps: Tensor = self.log_gaps
        if self.departures is not None and rater is not None:
            own = functional.pad(self.departures, (0, 0, 0, 1))[rater]
            centre, log_gaps = centre + own[..., :1], log_gaps + own[..., 1:2] + own[..., 2:]
        places = functional.pad(log_gaps.exp().cumsum(-1), (1, 0))
        return centre + places - (places * self.centring).sum(-1, keepdim=True), log_gaps.exp()

    def log_probabilities(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        # sigmoid(b) - sigmoid(a) = sigmoid(b) sigmoid(-a) (1 - exp(a - b)), which keeps its precision in the tails.
        (cuts, gaps), unknown = self.cuts(rater), None if variance is None else variance.unsqueeze(-1)
        margin = attenuated(cuts - scores.unsqueeze(-1), unknown)
        at_most = functional.logsigmoid(margin)
        between = torch.log(-torch.expm1(-attenuated(gaps, unknown)))
        return (
            functional.pad(at_most, (0, 1)) + functional.pad(at_most - margin, (1, 0)) + functional.pad(between, (1, 1))
        )

    def penalty(self) -> Tensor | float:
        return 0.0 if self.departures is None else (self.departures / self.spreads).square().sum() / 2


class Softmax(Likelihood):
    """Unordered classes: a score for each, and the softmax of the scores plus the classes' own offsets."""

    def __init__(self, space: AnswerSpace) -> None:
        super().__init__(space)
        self.shape = (space.size,)
        self.offsets = nn.Parameter(torch.zeros(space.size))

    @property
    def traits(self) -> NDArray[np.int64]:
        return np.eye(self.answers, dtype=np.int64)

    def of_traits(self, traits: Tensor, variance: Tensor | None = None) -> tuple[Tensor, Tensor | None]:
        """Each trait is the log-odds of one class against the rest, so its probability only needs normalising."""
        return functional.logsigmoid(attenuated(traits, variance)), None

    def prepare(self, counts: NDArray[np.int64]) -> None:
        self.offsets.data.copy_(torch.tensor((counts + 0.5) / (counts + 0.5).mean()).log())

    def log_probabilities(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        return functional.log_softmax(attenuated(scores + self.offsets, variance), dim=-1)


def attenuated(scores: Tensor, variance: Tensor | None) -> Tensor:
    """The log-odds of a probability that is averaged over Gaussian uncertainty about them."""
    return scores if variance is None else scores / (1 + PROBIT * variance).sqrt()
