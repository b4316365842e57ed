"""What the transformer models share: batches of like length, and the usual optimiser."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

_BATCHES_PER_POOL = 20


def length_sorted_batches(
    lengths: NDArray[np.int64], size: int, rng: np.random.Generator | None = None
) -> list[NDArray[np.int64]]:
    """Indices in batches that need little padding. With ``rng``, sorting is within random pools, so they stay mixed.

    >>> length_sorted_batches(np.array([9, 1, 8, 2]), 2)
    [array([1, 3]), array([2, 0])]
    """
    order = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    step = size * _BATCHES_PER_POOL if rng else max(1, len(lengths))
    pools = (order[start : start + step] for start in range(0, len(order), step))
    ranked = (pool[np.argsort(lengths[pool], kind="stable")] for pool in pools)
    return [pool[start : start + size] for pool in ranked for start in range(0, len(pool), size)]


def fine_tuning_optimiser(
    model: torch.nn.Module, learning_rate: float, weight_decay: float, steps: int, warmup_share: float
) -> dict[str, Any]:
    """AdamW with a linear warm-up and a linear decay to zero, as ``configure_optimizers`` returns it."""
    from transformers import get_linear_schedule_with_warmup

    groups = [
        {"params": [one for one in model.parameters() if one.ndim > 1], "weight_decay": weight_decay},
        {"params": [one for one in model.parameters() if one.ndim <= 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, learning_rate, eps=1e-8)
    schedule = get_linear_schedule_with_warmup(optimiser, round(warmup_share * steps), steps)
    return {"optimizer": optimiser, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}
