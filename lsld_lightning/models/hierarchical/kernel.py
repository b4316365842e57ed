"""Stage 3, the prior: a Gaussian process over items, whose kernel is a weighted sum over several views of an item.

Stage 1 gives one observation y_i of each item's effect, with a known noise variance n_i. With a kernel K_v for each
view, and w_0 for what no view explains:

    y ~ N(0, C),    C = sum over views of w_v K_v + diag(w_0 + n)

The weights w maximise the marginal likelihood (Rasmussen and Williams 2006, section 5.4.1), so a view that predicts
nothing costs nothing. Kernels are only ever taken between items and a bounded set of landmark items (Nystrom's method;
Williams and Seeger 2001), so time and memory grow linearly with the number of items. With no more items than landmarks,
the regression is exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from torch import Tensor

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.convergence import minimise

View = Any
"""[items, dimensions]: a dense array of embeddings, or a sparse one of n-gram counts."""

_NGRAM_BUCKETS = 2**18
_LOCALITY = 1.5  # embeddings are compared by exp(this x (cosine - 1)), so that near items count the most
_ROWS_AT_ONCE = 4096


def ngram_counts(texts: Sequence[str]) -> View:
    """Damped counts of character 2- to 5-grams, hashed so that they need no vocabulary."""
    ngrams = HashingVectorizer(analyzer="char_wb", ngram_range=(2, 5), n_features=_NGRAM_BUCKETS, dtype=np.float32)
    counts = sparse.csr_array(ngrams.set_params(alternate_sign=False, norm=None).transform(texts))
    counts.data = 1 + np.log(counts.data)
    return counts


def stacked(first: View, second: View) -> View:
    return sparse.csr_array(sparse.vstack([first, second])) if sparse.issparse(first) else np.vstack([first, second])


@dataclass(frozen=True)
class Kernel:
    """A weighted sum of the views' similarities to the landmarks."""

    landmarks: list[View]
    weights: Tensor

    def __call__(self, views: Sequence[View], coefficients: Tensor) -> Tensor:
        """K(items, landmarks) @ coefficients, a bounded number of items at a time."""
        parts = []
        for start in range(0, views[0].shape[0], _ROWS_AT_ONCE):
            terms = zip(self.weights.tolist(), self._compare, views, strict=True)
            kernel = sum(
                (weight * one(view[start : start + _ROWS_AT_ONCE]) for weight, one, view in terms), torch.zeros(())
            )
            parts.append(kernel.double() @ coefficients)
        return torch.cat(parts)

    @cached_property
    def _compare(self) -> list["_Similarity"]:
        """Kept, as making these takes longer than a prediction for one text."""
        return [_Similarity(landmarks) for landmarks in self.landmarks]

    @classmethod
    def fit(cls, landmarks: list[View], target: Floats, noise: Floats) -> tuple[Self, float]:
        """From each view of the landmarks, y and n, each [landmarks]. Also returns w_0."""
        grams = torch.stack([_Similarity(view)(view) for view in landmarks]).double()
        spread = (grams.diagonal(dim1=1, dim2=2).mean(1) - grams.mean((1, 2))).clamp(min=1e-3)
        centred, known_noise = torch.tensor(target - np.average(target, weights=1 / (1 + noise))), torch.tensor(noise)
        variance = max(float(target.var()), 0.01)
        start = np.log([*(0.6 * variance / len(grams) / spread).tolist(), 0.4 * variance])

        def cost(point: Floats) -> tuple[float, Floats]:
            value, gradient = negative_log_marginal_likelihood(point, grams, centred, known_noise)
            # A prior that holds the views' weights near one another, and leaves their common scale nearly free.
            drift = point - start
            prior_gradient = np.append(drift[:-1] - 0.95 * drift[:-1].mean(), 0.1 * drift[-1])
            return value + drift @ prior_gradient / 2, gradient + prior_gradient

        bounds = [(middle - 8, middle + 4) for middle in start]
        weights = np.exp(minimise(cost, start, bounds, 1e-4, "the views' weights")[0])
        return cls(landmarks, torch.tensor(weights[:-1])), float(weights[-1])

    def basis(self) -> Tensor:
        """Coefficients that turn the kernel into features with a unit ridge penalty, the weightiest first."""
        values, vectors = torch.linalg.eigh(self(self.landmarks, torch.eye(self.landmarks[0].shape[0]).double()))
        keep = values > 1e-6 * values[-1]
        return (vectors[:, keep] / values[keep].sqrt()).flip(1)

    def state(self) -> dict[str, Any]:
        def tensors(view: View) -> list[Tensor]:
            parts = (view.data, view.indices, view.indptr) if sparse.issparse(view) else (view,)
            return [torch.tensor(part) for part in parts]

        return {"landmarks": [tensors(view) for view in self.landmarks], "weights": self.weights}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        def view(parts: list[Tensor]) -> View:
            arrays = tuple(part.numpy() for part in parts)
            return arrays[0] if len(arrays) == 1 else sparse.csr_array(arrays, (len(arrays[2]) - 1, _NGRAM_BUCKETS))

        return cls([view(parts) for parts in state["landmarks"]], state["weights"])


def negative_log_marginal_likelihood(
    log_weights: Floats, grams: Tensor, target: Tensor, noise: Tensor
) -> tuple[float, Floats]:
    """(y' C^-1 y + log det C) / 2, and its gradient in ``log_weights``, which is [views + 1] with w_0 last.

    ``grams`` is [views, landmarks, landmarks]. With a = C^-1 y, the derivative in w_v is trace((C^-1 - a a') K_v) / 2
    (Rasmussen and Williams, equation 5.9). That takes one inverse for all views, where autograd would need several.
    """
    weights = torch.tensor(log_weights).exp()
    factor = torch.linalg.cholesky(torch.tensordot(weights[:-1], grams, 1) + torch.diag(weights[-1] + noise))
    inverse = torch.cholesky_inverse(factor)
    solved = inverse @ target
    derivative = inverse - torch.outer(solved, solved)
    gradient = weights * torch.cat([torch.tensordot(grams, derivative), derivative.trace()[None]]) / 2
    return float(target @ solved / 2 + factor.diagonal().log().sum()), gradient.numpy()


class _Similarity:
    """Items to the landmarks in one view: by TF-IDF cosine for n-grams, and by a radial kernel for embeddings."""

    def __init__(self, landmarks: View) -> None:
        self._idf = None
        if sparse.issparse(landmarks):
            frequency = np.bincount(landmarks.indices, minlength=_NGRAM_BUCKETS)
            self._idf = (1 + np.log((1 + landmarks.shape[0]) / (1 + frequency))).astype(np.float32)
        self._landmarks = self._unit(landmarks).T if self._idf is None else self._unit(landmarks).T.tocsr()

    def __call__(self, view: View) -> Tensor:
        if self._idf is not None:
            return torch.from_numpy((self._unit(view) @ self._landmarks).toarray())
        return torch.exp(_LOCALITY * (torch.from_numpy(self._unit(view)) @ torch.from_numpy(self._landmarks) - 1))

    def _unit(self, view: View) -> View:
        if self._idf is not None:
            view = sparse.csr_array((view.data * self._idf[view.indices], view.indices, view.indptr), view.shape)
        return normalize(view)
