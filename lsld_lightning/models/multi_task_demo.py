"""The multi-task model read through descriptors (the LSLD paper's appendix A.4)."""

import torch
from torch import Tensor

from lsld_lightning.models.base import Context
from lsld_lightning.models.batches import Cells
from lsld_lightning.models.multi_task import MultiTask, MultiTaskOptions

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
        heads = (self.common + self.departures).T
        parts = self.representation(cells).split(_ITEMS_AT_ONCE)
        by_group = torch.cat([self.likelihood.probability(part @ heads) @ self.averaging for part in parts])
        belongs = self.context.raters.memberships(cells.raters) * self.averaging[:, :-1].any(0)
        belongs = torch.cat([belongs, belongs.sum(1, keepdim=True) == 0], dim=1)
        return cells.dot(by_group, belongs / belongs.sum(1, keepdim=True)).clamp(0, 1)
