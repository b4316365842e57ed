"""Training an adapter on soft labels, with peft."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from pydantic import Field
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.errors import InputError
from lsld_lightning.features.adapters import Adapter, load_backbone, mean_state, tokenized
from lsld_lightning.models.core.datamodule import BatchesDataModule
from lsld_lightning.models.core.fine_tuning import TextBatch, fine_tuning_optimiser, text_batches
from lsld_lightning.options import Options
from lsld_lightning.training.int8 import use_int8
from lsld_lightning.training.loop import Attach, Attachments, run_steps
from lsld_lightning.training.trainers import TrainerOptions, device_of

_SCALE = 2.0


class AdapterOptions(Options):
    defaults_in = "encoder/minilm"
    rank: int = Field(ge=1)
    learning_rate: float = Field(gt=0)
    epochs: float = Field(gt=0)
    batch_size: int = Field(ge=1)
    accumulate: int = Field(ge=1)
    max_tokens: int = Field(ge=4)
    warmup_share: float = Field(default=0.06, ge=0, le=1)
    clip_gradients: float | None = Field(default=1.0, gt=0)
    checkpoint_every: int | None = Field(ge=1)
    head_gain: float = Field(default=1.0, gt=0)
    int8: bool = False


class AdaptedEncoder(LightningModule):
    """A text has a share of "yes" for each head, or NaN where nobody asked. The backbone's dropout stays off: so few
    weights, over so few epochs, don't need it, and it takes a fifth of a CPU's time.
    """

    def __init__(self, backbone: str, base_rates: Tensor, options: AdapterOptions) -> None:
        from peft import LoraConfig, get_peft_model
        from transformers.pytorch_utils import Conv1D

        super().__init__()
        self.backbone, self.options, self.strict_loading = backbone, options, False
        self.tokenizer, model = load_backbone(backbone)
        layers = {name: one for name, one in model.named_modules() if isinstance(one, nn.Linear | Conv1D)}
        lora = LoraConfig(
            r=options.rank,
            lora_alpha=int(_SCALE * options.rank),
            target_modules=list(layers),
            fan_in_fan_out=any(isinstance(one, Conv1D) for one in layers.values()),
        )
        self.encoder = get_peft_model(model, lora).eval()
        if options.int8:
            use_int8(self.encoder)
        self.head = nn.Linear(model.config.hidden_size, len(base_rates))
        self.head.bias.data.copy_(base_rates.logit(eps=1e-3))

    def training_step(self, batch: TextBatch, batch_idx: int) -> Tensor:
        states = self.options.head_gain * mean_state(self.encoder, batch.tokens)
        scores, asked = self.head(states).float(), ~batch.label.isnan()
        losses = functional.binary_cross_entropy_with_logits(scores, batch.label.nan_to_num(), reduction="none")
        return ((losses * asked).sum(1) / asked.sum(1)).mean()

    def configure_optimizers(self) -> Any:
        options = self.options
        return fine_tuning_optimiser(self, options.learning_rate, 0.01, self.trainer.max_steps, options.warmup_share)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The frozen weights come from the backbone again."""
        trained = {name for name, weight in self.named_parameters() if weight.requires_grad}
        checkpoint["state_dict"] = {name: one for name, one in checkpoint["state_dict"].items() if name in trained}

    def adapter(self) -> Adapter:
        from peft import get_peft_model_state_dict

        head = {"head.weight": self.options.head_gain * self.head.weight, "head.bias": self.head.bias}
        weights = get_peft_model_state_dict(self.encoder, save_embedding_layers=False) | head
        halved = {name: weight.detach().cpu().half().contiguous() for name, weight in weights.items()}
        if not all(weight.isfinite().all() for weight in halved.values()):
            raise InputError(
                f"Fine-tuning {self.backbone} diverged. Lower its learning_rate, or set trainer.precision=32-true."
            )
        return Adapter(self.backbone, halved, _SCALE, self.options.max_tokens)


def tune_adapter(
    backbone: str,
    texts: Sequence[str],
    targets: np.ndarray,
    options: AdapterOptions,
    hardware: TrainerOptions,
    seed: int,
    name: str,
    attach: Attach | None = None,
) -> Adapter:
    """``targets`` is [texts, heads]. Nothing is held out, so the last step's weights are the result."""
    if options.int8 and (device_of(hardware) != "cpu" or hardware.precision not in ("32-true", 32)):
        raise InputError("adapter.int8=true is for a CPU in float32. Add trainer=cpu, or set adapter.int8=false.")
    torch.manual_seed(seed)
    labels = torch.tensor(targets, dtype=torch.float32)
    model = AdaptedEncoder(backbone, labels.nanmean(0), options)
    tokens = tokenized(model.tokenizer, model.encoder.get_base_model(), texts, options.max_tokens)
    batches = text_batches(model.tokenizer, tokens, labels, options.batch_size, np.random.default_rng(seed))
    steps = max(1, round(options.epochs * len(batches) / options.accumulate))
    attached = attach(name, options.checkpoint_every) if attach else Attachments()
    run_steps(model, BatchesDataModule(batches, [], seed), name, steps, 10, options, hardware, attached)
    return model.adapter()
