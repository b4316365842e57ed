"""What the transformer models share: batches of like length, and the usual optimiser."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lsld_lightning.features.pretrained import length_sorted_batches


class TextBatch(NamedTuple):
    tokens: dict[str, Tensor]
    label: Tensor
    total: Tensor

    def to(self, device: torch.device) -> "TextBatch":
        tokens = {name: one.to(device) for name, one in self.tokens.items()}
        return TextBatch(tokens, self.label.to(device), self.total.to(device))


def text_batches(
    tokenizer: Any, tokens: list[list[int]], label: Tensor, size: int, rng: np.random.Generator | None = None
) -> list[TextBatch]:
    """Of like length; with ``rng``, within random pools."""
    batches = []
    for some in length_sorted_batches(np.array([len(one) for one in tokens]), size, rng):
        padded = tokenizer.pad({"input_ids": [tokens[row] for row in some]}, return_tensors="pt")
        batches.append(TextBatch(dict(padded), label[torch.from_numpy(some)], torch.tensor(float(len(some)))))
    return batches


def fine_tuning_optimiser(
    model: torch.nn.Module, learning_rate: float, weight_decay: float, steps: int, warmup_share: float
) -> dict[str, Any]:
    """AdamW with a linear warm-up and a linear decay to zero, as ``configure_optimizers`` returns it."""
    from transformers import get_linear_schedule_with_warmup

    trained = [one for one in model.parameters() if one.requires_grad]
    groups = [
        {"params": [one for one in trained if one.ndim > 1], "weight_decay": weight_decay},
        {"params": [one for one in trained if one.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, learning_rate, eps=1e-8)
    schedule = get_linear_schedule_with_warmup(optimiser, round(warmup_share * steps), steps)
    return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
