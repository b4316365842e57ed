"""Sentences that nobody rated, but whose side is known, as bounds on the regression for f.

A harmless anchor says only that f is low there, and not how low. So it joins the regression, with its bound as its
target, only if f would otherwise be past that bound. A hostile one does the same from the other side.
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.arrays import Floats
from lsld_lightning.models.hierarchical.kernel import View

_HARMLESS_BELOW, _HOSTILE_ABOVE = -2.5, 3.0  # in log-odds of a toxic label; docs/results.md says why these
_ROUNDS = 3


class Anchors(NamedTuple):
    """f should be above ``bound`` where ``side`` is 1, and below it where that is -1."""

    views: list[View]
    bound: Floats
    side: Floats

    @classmethod
    def around(cls, views: list[View], toxic: NDArray[np.bool_], even: float, direction: float) -> Self:
        """``even`` is the f at which a text is as likely toxic as not, and ``direction`` the sign of more toxic."""
        bound = even + direction * np.where(toxic, _HOSTILE_ABOVE, _HARMLESS_BELOW)
        return cls(views, bound, direction * np.where(toxic, 1.0, -1.0))

    def needed(self, features: Tensor, target: Floats, precision: Floats) -> NDArray[np.bool_]:
        """Marks the anchors that must join. The arguments are ``ridge``'s, with the anchors' rows last."""
        count, weighted = len(self.bound), features * torch.tensor(precision)[:, None]
        gram = weighted[:-count].T @ features[:-count] + torch.eye(features.shape[1])
        moment, joined = weighted[:-count].T @ torch.tensor(target[:-count]), np.zeros(count, bool)
        for _ in range(_ROUNDS):  # those that join move f, which may put others past their bounds
            fitted = (features[-count:] @ torch.linalg.solve(gram, moment)).numpy()
            new = ~joined & (self.side * (fitted - self.bound) < 0)
            rows = weighted[-count:][torch.from_numpy(new)]
            gram += rows.T @ features[-count:][torch.from_numpy(new)]
            moment += rows.T @ torch.tensor(self.bound[new])
            joined |= new
        return joined
