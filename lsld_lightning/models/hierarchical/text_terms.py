"""Stage 3 with a pretrained adapter that learnt from some of the texts.

On its own texts the adapter is nearly always right, so a regression that included them would learn to trust it far
more than new texts deserve. Such texts are therefore predicted by a regression that doesn't read it. The others
get a second one that does, fitted on them alone, unless they are so few that it is the worse of the two out of fold.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.models.hierarchical.anchors import Anchors
from lsld_lightning.models.hierarchical.regression import Regression
from lsld_lightning.models.hierarchical.views import Views
from lsld_lightning.stats.crossed_effects import Effects

_FEWEST_UNSEEN = 30


@dataclass(frozen=True)
class TextTerms:
    """``common`` is fitted on all training texts. ``unseen`` is the second regression, if there is one."""

    common: Regression
    unseen: Regression | None = None

    @classmethod
    def fit(
        cls,
        keys: NDArray[np.int64],
        views: Views,
        items: Effects,
        residuals: list[list[pd.DataFrame]],
        landmarks: int,
        anchors: Anchors | None,
    ) -> Self:
        """The arguments are those of ``Regression.fit``."""
        if not views.overlap:
            return cls(Regression.fit(keys, views.all, items, residuals, landmarks, anchors))
        common = Regression.fit(keys, views.without_pretrained().all, items, residuals, landmarks, anchors)
        if len(rows := np.flatnonzero(~views.seen)) < _FEWEST_UNSEEN:
            return cls(common)
        some = Effects(items.unshrunk[rows], items.precision[rows], np.inf)
        by_group = [[sums.reindex(rows).reset_index(drop=True).dropna() for sums in groups] for groups in residuals]
        unseen = Regression.fit(keys[rows], views.rows(rows).all, some, by_group, landmarks, anchors)

        def error(held_out: Tensor) -> float:
            return float(
                np.average((some.unshrunk - held_out[:, 0].numpy()) ** 2, weights=1 / (1 + 1 / some.precision))
            )

        return cls(common, unseen if error(unseen.held_out) < error(common.held_out[torch.from_numpy(rows)]) else None)

    def of(self, keys: NDArray[np.int64], views: Views) -> Tensor:
        """[items, terms]"""
        terms = self.common.of(self.common.indices(keys), views.all)
        if self.unseen and len(rows := np.flatnonzero(~views.seen)):
            terms[torch.from_numpy(rows)] = self.unseen.of(self.unseen.indices(keys[rows]), views.rows(rows).all)
        return terms

    def state(self) -> dict[str, Any]:
        return self.common.state() | {"unseen": self.unseen and self.unseen.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        unseen = state.get("unseen")
        common = Regression.from_state({key: value for key, value in state.items() if key != "unseen"})
        return cls(common, Regression.from_state(unseen) if unseen else None)
