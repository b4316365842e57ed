"""What ``predict`` and ``serve`` share: which model, and where the values of new texts come from."""

from typing import TYPE_CHECKING

from lsld_lightning.errors import InputError
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Names, Options

if TYPE_CHECKING:
    from lsld_lightning.models.core.checkpoint import Checkpoint
    from lsld_lightning.prediction.new_values import NewValues


class ModelSettings(Options):
    checkpoint: str
    models: Names = ()
    human_values: ValueOptions
    llm: LLMOptions
    generate_values: bool
    device: str

    def load(self, encoding: str = "utf-8") -> tuple["Checkpoint", "NewValues"]:
        from lsld_lightning.models.core.checkpoint import Checkpoint
        from lsld_lightning.prediction.new_values import NewValues

        checkpoint, asked = Checkpoint.load(self.checkpoint, self.device, self.models), self.human_values
        card = checkpoint.lead.card
        if asked.n not in ("auto", card.values_n) or asked.missing == "drop":
            raise InputError(
                f"The model reads {card.values_n} values a side, and every text gets a prediction. "
                "Leave out human_values.n and human_values.missing=drop."
            )
        return checkpoint, NewValues(
            card,
            asked.file,
            self.llm,
            generate=self.generate_values,
            text_if_missing=asked.missing == "text",
            encoding=asked.encoding or encoding,
        )
