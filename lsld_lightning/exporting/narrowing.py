"""Fewer units in an encoder's feed-forward layers, which do two thirds of its work.

The width is an ordinary setting of the model's config, so the narrow model loads like any other. Dropping whole layers
would save as much, and loses far more of what the encoder knows.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_DROPPED_AT_ONCE = 1 / 24  # of the units
_RIDGE = 1e-5


def feed_forward_layers(model: Any) -> list[tuple[nn.Linear, nn.Linear]]:
    """Each block's way into its units and out of them. It is empty unless they are named as BERT's and mpnet's are."""
    blocks = [one for one in model.modules() if hasattr(one, "intermediate") and hasattr(one, "output")]
    pairs: list[Any] = [
        tuple(getattr(part, "dense", None) for part in (one.intermediate, one.output)) for one in blocks
    ]
    width = getattr(model.config, "intermediate_size", None)
    is_usual = all(getattr(up, "out_features", 0) == getattr(down, "in_features", 0) == width for up, down in pairs)
    return pairs if is_usual else []


def narrow(model: Any, share: float, read: Callable[[], object]) -> None:
    """Keeps that share of the units, refitted to do the dropped ones' work on the texts that ``read`` runs it on."""
    layers, moments = feed_forward_layers(model), dict[nn.Module, Tensor]()

    def gather(layer: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1.0)  # the last column is the bias's
        moments[layer] = (rows.T @ rows).cpu().double() + moments.get(layer, 0)

    handles = [down.register_forward_pre_hook(gather) for _, down in layers]
    read()
    for handle in handles:
        handle.remove()
    width = model.config.intermediate_size = max(1, round(share * model.config.intermediate_size))
    for up, down in layers:
        weights = torch.column_stack([down.weight.data, down.bias.data])
        kept, refitted = _best_units(moments[down], weights.cpu().double(), width)
        up.weight, up.bias = (nn.Parameter(one.data[kept]) for one in (up.weight, up.bias))
        down.weight, down.bias = (
            nn.Parameter(one.to(weights).contiguous()) for one in (refitted[:, :-1], refitted[:, -1])
        )
        up.out_features = down.in_features = width


def _best_units(moments: Tensor, weights: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Backward selection, in the least-squares regression of the layer's outputs on its units and a constant."""
    size = len(moments)
    moments, kept = moments / moments[-1, -1] + _RIDGE * torch.eye(size), torch.arange(size)
    while True:
        inverse = torch.linalg.inv(moments[kept][:, kept])
        refitted = weights @ moments[:, kept] @ inverse
        if not (surplus := len(kept) - 1 - width):
            return kept[:-1], refitted
        added_error = (refitted.square().sum(0) / inverse.diag())[:-1]
        staying = added_error.argsort()[min(surplus, max(1, round(_DROPPED_AT_ONCE * size))) :]
        kept = torch.cat([kept[staying.sort().values], kept[-1:]])
