"""The usual classifier: a text's embedding to its majority label."""

from pydantic import Field
from torch import Tensor, nn

from lsld_lightning.models.core.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.models.core.raters import Reads


class SingleTaskOptions(ModelOptions):
    defaults_in = "model/single_task"
    penalty: float = Field(default=1e-3, ge=0)


class SingleTask(RaterModel[SingleTaskOptions]):
    """Logistic regression with a ridge penalty. The answers that tie for an item's majority share its target."""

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
        leading = (cells.item_shares == cells.item_shares.amax(1, keepdim=True)).float()
        majority = leading / leading.sum(1, keepdim=True)
        return -(majority * self.likelihood.log_probabilities(self._logits(cells))).sum(1).mean()

    def _logits(self, cells: Cells) -> Tensor:
        return self.likelihood.shaped(self.output(cells.inputs).float())
