"""The usual classifier: a text's embedding to its majority label."""

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.models.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.batches import Cells
from lsld_lightning.models.raters import Reads


class SingleTaskOptions(ModelOptions):
    penalty: float = Field(default=1e-3, ge=0)


class SingleTask(RaterModel[SingleTaskOptions]):
    """Logistic regression with a ridge penalty. An evenly split item has the target 0.5."""

    options_type = SingleTaskOptions

    def __init__(self, options: SingleTaskOptions, context: Context) -> None:
        super().__init__(options, context)
        self.output = nn.Linear(context.width, self.likelihood.outputs)
        nn.init.zeros_(self.output.weight)

    @property
    def reads(self) -> Reads:
        return "nothing"

    def forward(self, cells: Cells) -> Tensor:
        return cells.of_item(self._logits(cells))

    def losses(self, cells: Cells) -> dict[str, Tensor]:
        fit = self._majority_loss(cells)
        return {"loss": fit + self.options.penalty * self.output.weight.square().sum(), "cross_entropy": fit.detach()}

    def validation_loss(self, cells: Cells, probability: Tensor) -> Tensor:
        return self._majority_loss(cells)

    def _majority_loss(self, cells: Cells) -> Tensor:
        majority = (torch.sign(cells.item_share - 0.5) + 1) / 2
        return functional.binary_cross_entropy_with_logits(self._logits(cells), majority)

    def _logits(self, cells: Cells) -> Tensor:
        return self.output(cells.inputs).float()[:, 0]
