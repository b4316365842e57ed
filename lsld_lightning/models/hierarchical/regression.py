"""Stage 3, the result: f, which predicts an item's effect from its text, and h, by which each group departs from it.

The kernel's eigenvectors turn the Gaussian process into a ridge regression on features x_i. f regresses the items'
effects on them. h_g is one Newton step of a logistic regression on group g's ratings, from the fit of stage 1: for each
item, with the gradient G_i = sum of (y - p) and the precision H_i = sum of p (1 - p) over those ratings, it regresses
G_i / H_i on x_i with the weights H_i (McCullagh and Nelder 1989, section 2.5).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.arrays import Floats
from lsld_lightning.models.hierarchical.anchors import Anchors
from lsld_lightning.models.hierarchical.kernel import Kernel, View, stacked
from lsld_lightning.models.hierarchical.ridge import ridge
from lsld_lightning.stats.crossed_effects import Effects

_BLOCKS = 10
_GROUP_RANK = 128  # a group's departure is a small signal, which only the leading directions can carry
_GROUP_SCALES = (0.003, 0.02, 0.1)  # of the prior variance of f


@dataclass(frozen=True)
class Regression:
    """An item's terms are f and then one for each group, in the order of ``Schema.memberships``.

    Attributes:
        keys: A hash of each distinct training text.
        held_out: Their terms, predicted out of fold, so that nothing else is fitted against an overfitted f.
        coefficients: [landmarks, terms], for any other text.
    """

    kernel: Kernel
    coefficients: Tensor
    keys: Tensor
    held_out: Tensor

    @classmethod
    def fit(
        cls,
        keys: NDArray[np.int64],
        views: list[View],
        items: Effects,
        residuals: list[list[pd.DataFrame]],
        landmarks: int,
        anchors: Anchors | None = None,
    ) -> Self:
        """``residuals`` has, for each descriptor and each of its groups, a table by item of the sum of that group's
        residuals (``gradient``) and of their variances (``precision``).
        """
        target, noise = items.unshrunk, 1 / items.precision
        chosen = np.sort(torch.randperm(len(keys))[:landmarks].numpy())
        kernel, unexplained = Kernel.fit([view[chosen] for view in views], target[chosen], noise[chosen])
        # Blocks are runs of items in the data set's order, so their errors include any drift along it.
        block, real = np.arange(len(keys)) * _BLOCKS // len(keys), slice(len(keys))
        if anchors:  # as a block of their own, they are in every fit that predicts a real item
            extra = anchors.views[: len(views)]
            kernel = Kernel(list(map(stacked, kernel.landmarks, extra)), kernel.weights)
            views, count = list(map(stacked, views, extra)), extra[0].shape[0]
            target, noise = np.append(target, anchors.bound), np.append(noise, [np.median(noise)] * count)
            block = np.append(block, [-1] * count)
        basis = kernel.basis()
        features = kernel(views, basis)
        precision = 1 / (unexplained + noise)
        if anchors:
            precision[len(keys) :] *= anchors.needed(features, target, precision)
        # With every item a landmark, the fit gives no weight to those that it leaves out in any case.
        constraints = _without_own_landmarks(basis, block[chosen]) if len(chosen) < len(keys) else None
        weights, held_out = ridge(features, target, precision, block, constraints=constraints)
        fits, features, block = [(weights, held_out[real])], features[real], block[real]
        for groups in residuals:
            fits += _group_terms(features[:, :_GROUP_RANK], groups, block)
        coefficients = torch.column_stack([basis[:, : len(weights)] @ weights for weights, _ in fits])
        return cls(
            kernel, coefficients, torch.tensor(keys), torch.column_stack([held_out for _, held_out in fits]).float()
        )

    def indices(self, keys: NDArray[np.int64]) -> NDArray[np.int64]:
        """Each text's index among the training texts, or -1."""
        return pd.Index(self.keys.numpy()).get_indexer(keys)

    def of(self, indices: NDArray[np.int64], views: Sequence[View]) -> Tensor:
        """Any ``views`` after those that it was fitted on are not read."""
        views = views[: len(self.kernel.landmarks)]
        terms, new = self.held_out[torch.from_numpy(indices)], np.flatnonzero(indices < 0)
        if len(new):
            terms[torch.from_numpy(new)] = self.kernel([view[new] for view in views], self.coefficients).float()
        return terms

    def state(self) -> dict[str, Any]:
        return {**vars(self), "kernel": self.kernel.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{**state, "kernel": Kernel.from_state(state["kernel"])})


def _without_own_landmarks(basis: Tensor, block: NDArray[np.int64]) -> dict[int, Tensor]:
    """For each block, the constraints that leave f only what the other blocks' landmarks can express.

    A new text is never a landmark. One that is sits on the peak of a function whose weight was fitted to the slopes, so
    its prediction would be far noisier than a new text's, and everything that is fitted out of fold would be misled.
    """
    vectors, constraints = (basis / basis.norm(dim=0))[: len(block)], {}
    for number in np.unique(block).tolist():
        own = torch.from_numpy(np.flatnonzero(block == number))
        shares, mixes = torch.linalg.eigh(vectors[own] @ vectors[own].T)
        constraints[number] = mixes[:, shares > 1 - 1e-6].T @ basis[own]  # the directions that no other landmark has
    return constraints


def _group_terms(features: Tensor, groups: list[pd.DataFrame], block: NDArray[np.int64]) -> list[tuple[Tensor, Tensor]]:
    """One descriptor's terms, at the scale that most raises the out-of-fold likelihood; zeros if none raises it."""
    nothing = torch.zeros(features.shape[1]).double(), torch.zeros(len(features)).double()
    best, best_gain = [nothing] * len(groups), 1.0  # less than a nat is no evidence
    for scale in _GROUP_SCALES:
        fits, gain = [], 0.0
        for sums in groups:
            rows, held_out = sums.index.to_numpy(copy=True), nothing[1].clone()
            gradient: Floats = sums["gradient"].to_numpy()
            precision: Floats = sums["precision"].to_numpy() + 1e-6
            weights, held_out[rows] = ridge(features[rows], gradient / precision, precision, block[rows], scale)
            step = held_out[rows].numpy()
            gain += float(gradient @ step - precision @ step**2 / 2)
            fits.append((weights, held_out))
        if gain > best_gain:
            best, best_gain = fits, gain
    return best
