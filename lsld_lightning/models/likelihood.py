"""How a model's scores become the probabilities of answers, and a loss.

A model gives scores and leaves the rest to its likelihood, so it never asks what kind of answers the data has.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from lsld_lightning.models.batches import Cells

PROBIT = (16 * 3**0.5 / (15 * np.pi)) ** 2
"""E sigmoid(z + e) is nearly sigmoid(z / sqrt(1 + this x Var e)) for a Gaussian e (Zeger, Liang and Albert 1988)."""


class Likelihood(ABC):
    outputs: int
    """How many scores a model gives for each cell."""

    @abstractmethod
    def loss(self, scores: Tensor, cells: Cells) -> Tensor:
        """The mean negative log-likelihood over ratings, from each cell's counts of answers."""

    @abstractmethod
    def probability(self, scores: Tensor, variance: Tensor | None = None) -> Tensor:
        """The probability of a toxic answer; with ``variance``, averaged over Gaussian uncertainty about the score."""

    @abstractmethod
    def scores(self, probability: Tensor) -> Tensor:
        """The inverse of ``probability``, for a model that works out its probabilities in some other way."""


class Bernoulli(Likelihood):
    """Two answers. The one score is the log-odds of "toxic"."""

    outputs = 1

    def loss(self, scores: Tensor, cells: Cells) -> Tensor:
        return (cells.count * functional.softplus(scores) - cells.positive * scores).sum() / cells.total

    def probability(self, scores: Tensor, variance: Tensor | None = None) -> Tensor:
        return torch.sigmoid(scores if variance is None else scores / (1 + PROBIT * variance).sqrt())

    def scores(self, probability: Tensor) -> Tensor:
        return torch.logit(probability, eps=1e-6)
