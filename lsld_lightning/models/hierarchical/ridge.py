"""Stage 3, the fit: weighted ridge regression, with a prediction for each row that never saw that row.

With features X [rows, features], targets y and their precisions W, and a prior w ~ N(0, scale x I):

    w = (X' W X + I / scale)^-1 X' W y

Both moments are sums over rows, so leaving out a block of rows is a subtraction and one more solve. If the features
themselves came from some rows, leaving those out also confines w to C w = 0. With G the matrix that is inverted above,
that takes G^-1 C' (C G^-1 C')^-1 C w off it.
"""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.arrays import Floats


def ridge(
    features: Tensor,
    target: Floats,
    precision: Floats,
    block: NDArray[np.int64],
    scale: float = 1.0,
    constraints: Mapping[int, Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """The coefficients [features], and each row's prediction from the rows outside its own ``block`` [rows].

    ``constraints`` has C, as [any, features], for the blocks that have one.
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
    for number, rows, (own_gram, own_moment) in zip(np.unique(block), blocks, parts, strict=True):
        held_out[rows] = features[rows] @ _solve(gram - own_gram, moment - own_moment, (constraints or {}).get(number))
    return _solve(gram, moment), held_out


def _solve(gram: Tensor, moment: Tensor, constraint: Tensor | None = None) -> Tensor:
    factor = torch.linalg.cholesky(gram)
    weights = torch.cholesky_solve(moment[:, None], factor)[:, 0]
    if constraint is None or not len(constraint):
        return weights
    pull = torch.cholesky_solve(constraint.T, factor)
    confined: Tensor = weights - pull @ torch.linalg.solve(constraint @ pull, constraint @ weights)
    return confined
