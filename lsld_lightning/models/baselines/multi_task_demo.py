"""The multi-task model read through descriptors (the LSLD paper's appendix A.4)."""

import torch
from torch import Tensor

from lsld_lightning.models.baselines.multi_task import MultiTask, MultiTaskOptions
from lsld_lightning.models.core.base import Context
from lsld_lightning.models.core.batches import Cells, in_float32

_ITEMS_AT_ONCE = 256  # bounds the items x heads table


class MultiTaskDemo(MultiTask):
    """Trains as ``MultiTask``. For each descriptor it averages the probabilities of the training raters who share
    the value, and then averages over descriptors. With no known descriptor, it averages over all raters.
    """

    averaging: Tensor

    def __init__(self, options: MultiTaskOptions, context: Context) -> None:
        super().__init__(options, context)
        schema = context.raters
        belongs = torch.nn.functional.pad(schema.memberships(schema.encode(schema.raters())), (0, 1), value=1.0)
        # [training raters, groups and then everyone]
        self.register_buffer("averaging", belongs / belongs.sum(0).clamp(min=1), persistent=False)

    def probability(self, cells: Cells) -> Tensor:
        heads, likelihood = self.common + self.departures, self.likelihood
        everyone = torch.arange(len(heads), device=heads.device)

        def averaged(part: Tensor) -> Tensor:
            """[items, groups, ...]"""
            scores = (part @ heads.flatten(0, -2).T).unflatten(1, heads.shape[:-1])
            return (likelihood.probability(scores, rater=everyone).movedim(1, -1) @ self.averaging).movedim(-1, 1)

        with in_float32(heads.device):
            by_group = torch.cat([averaged(part) for part in self.representation(cells).split(_ITEMS_AT_ONCE)])
        belongs = self.context.raters.memberships(cells.raters) * self.averaging[:, :-1].any(0)
        belongs = torch.cat([belongs, belongs.sum(1, keepdim=True) == 0], dim=1)
        weights = belongs / belongs.sum(1, keepdim=True)
        each = [cells.dot(one, weights) for one in by_group.reshape(*by_group.shape[:2], -1).unbind(2)]
        return torch.stack(each, dim=-1).reshape(*cells.count.shape, *by_group.shape[2:]).clamp(0, 1)
