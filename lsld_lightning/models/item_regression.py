"""The hierarchical model's f: kernel ridge regression over several views of an item.

Kernels are only ever taken between items and a bounded set of landmark items (Nystrom's method), so time and memory
grow linearly with the number of items. With no more items than landmarks, the regression is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor

from lsld_lightning.evaluation.distributions import Floats

View = Any
"""[items, dimensions]: a dense array of embeddings, or a sparse one of n-gram counts."""

BLOCKS = 10
_NGRAM_BUCKETS = 2**18
_LOCALITY = 1.5  # embeddings are compared by exp(this x (cosine - 1)), which beat the cosine on training items
_ROWS_AT_ONCE = 4096


def ngram_counts(texts: Sequence[str]) -> View:
    """Damped counts of character 2- to 5-grams, hashed so that they need no vocabulary."""
    hasher = HashingVectorizer(
        analyzer="char_wb",
        ngram_range=(2, 5),
        n_features=_NGRAM_BUCKETS,
        alternate_sign=False,
        norm=None,
        dtype=np.float32,
    )
    counts = sparse.csr_array(hasher.transform(texts))
    counts.data = 1 + np.log(counts.data)
    return counts


@dataclass(frozen=True)
class Kernel:
    """A weighted sum of the views' similarities to the landmarks."""

    landmarks: list[View]
    weights: Tensor

    def __call__(self, views: Sequence[View], coefficients: Tensor) -> Tensor:
        """K(items, landmarks) @ coefficients, a bounded number of items at a time."""
        compare, parts = [_Similarity(landmarks) for landmarks in self.landmarks], []
        for start in range(0, views[0].shape[0], _ROWS_AT_ONCE):
            terms = zip(self.weights.tolist(), compare, views, strict=True)
            kernel = sum(
                (weight * one(view[start : start + _ROWS_AT_ONCE]) for weight, one, view in terms), torch.zeros(())
            )
            parts.append(kernel.double() @ coefficients)
        return torch.cat(parts)

    @classmethod
    def fit(cls, landmarks: list[View], target: Floats, noise: Floats) -> tuple[Self, float]:
        """Weigh the views by marginal likelihood. Also returns the variance that no view explains."""
        grams = torch.stack([_Similarity(view)(view) for view in landmarks]).double()
        spread = (grams.diagonal(dim1=1, dim2=2).mean(1) - grams.mean((1, 2))).clamp(min=1e-3)
        centred, known_noise = torch.tensor(target - np.average(target, weights=1 / (1 + noise))), torch.tensor(noise)
        variance = max(float(target.var()), 0.01)
        start = np.log([*(0.6 * variance / len(grams) / spread).tolist(), 0.4 * variance])

        def cost(point: Floats) -> tuple[float, Floats]:
            weights = torch.tensor(point).exp()
            factor = torch.linalg.cholesky(
                torch.tensordot(weights[:-1], grams, 1) + torch.diag(weights[-1] + known_noise)
            )
            inverse = torch.cholesky_inverse(factor)
            solved = inverse @ centred
            slope = inverse - torch.outer(solved, solved)
            gradient = weights * torch.cat([torch.tensordot(grams, slope), slope.trace()[None]]) / 2
            # A prior that holds the views' weights near one another, and leaves their common scale nearly free.
            drift = point - start
            pull = np.append(drift[:-1] - 0.95 * drift[:-1].mean(), 0.1 * drift[-1])
            value = float(centred @ solved / 2 + factor.diagonal().log().sum()) + drift @ pull / 2
            return value, gradient.numpy() + pull

        bounds = [(middle - 8, middle + 4) for middle in start]
        weights = np.exp(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-4).x)
        return cls(landmarks, torch.tensor(weights[:-1])), float(weights[-1])

    def basis(self) -> Tensor:
        """Coefficients that turn the kernel into features with a unit ridge penalty, the weightiest first."""
        values, vectors = torch.linalg.eigh(self(self.landmarks, torch.eye(self.landmarks[0].shape[0]).double()))
        keep = values > 1e-6 * values[-1]
        return (vectors[:, keep] / values[keep].sqrt()).flip(1)

    def state(self) -> dict[str, Any]:
        def tensors(view: View) -> list[Tensor]:
            return [
                torch.tensor(part)
                for part in ((view.data, view.indices, view.indptr) if sparse.issparse(view) else (view,))
            ]

        return {"landmarks": [tensors(view) for view in self.landmarks], "weights": self.weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        def view(parts: list[Tensor]) -> View:
            arrays = tuple(part.numpy() for part in parts)
            return arrays[0] if len(arrays) == 1 else sparse.csr_array(arrays, (len(arrays[2]) - 1, _NGRAM_BUCKETS))

        return cls([view(parts) for parts in state["landmarks"]], state["weights"])


def ridge(
    features: Tensor, target: Floats, precision: Floats, block: NDArray[np.int64], scale: float = 1.0
) -> tuple[Tensor, Tensor]:
    """Weighted ridge regression with a prior variance of ``scale``: its coefficients, and each row's prediction from
    the rows outside its own block.
    """
    root = torch.tensor(precision).sqrt()
    weighted = torch.tensor(target) * root
    blocks = [torch.from_numpy(np.flatnonzero(block == number)) for number in np.unique(block)]

    def moments(rows: Tensor) -> tuple[Tensor, Tensor]:
        some = features[rows] * root[rows, None]
        return some.T @ some, some.T @ weighted[rows]

    parts = [moments(rows) for rows in blocks]
    gram = sum((part[0] for part in parts), torch.eye(features.shape[1]).double() / scale)
    moment = sum((part[1] for part in parts), torch.zeros(features.shape[1]).double())
    held_out = torch.zeros(len(features)).double()
    for rows, (own_gram, own_moment) in zip(blocks, parts, strict=True):
        held_out[rows] = features[rows] @ _solve(gram - own_gram, moment - own_moment)
    return _solve(gram, moment), held_out


def _solve(gram: Tensor, moment: Tensor) -> Tensor:
    return torch.cholesky_solve(moment[:, None], torch.linalg.cholesky(gram))[:, 0]


class _Similarity:
    """Items to the landmarks in one view: by TF-IDF cosine for n-grams, and by a radial kernel for embeddings."""

    def __init__(self, landmarks: View) -> None:
        self._rarity = None
        if sparse.issparse(landmarks):
            frequency = np.bincount(landmarks.indices, minlength=_NGRAM_BUCKETS)
            self._rarity = (1 + np.log((1 + landmarks.shape[0]) / (1 + frequency))).astype(np.float32)
        self._landmarks = self._unit(landmarks).T

    def __call__(self, view: View) -> Tensor:
        if self._rarity is not None:
            return torch.from_numpy((self._unit(view) @ self._landmarks).toarray())
        return torch.exp(_LOCALITY * (torch.from_numpy(self._unit(view)) @ torch.from_numpy(self._landmarks) - 1))

    def _unit(self, view: View) -> View:
        if self._rarity is not None:
            view = sparse.csr_array((view.data * self._rarity[view.indices], view.indices, view.indptr), view.shape)
        return normalize(view)
