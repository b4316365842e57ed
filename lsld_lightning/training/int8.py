"""A frozen backbone's matrix products in 8-bit integers, for training an adapter on a CPU.

Those products are three quarters of the time, and a processor with VNNI does them about three times as fast in
integers. Each row of a product's two sides is rounded on its own scale, as in ZeroQuant (Yao et al. 2022). The adapter
stays in float32, and is afterwards used with the backbone's exact weights.
"""

from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

Rounded = tuple[Tensor, Tensor]


def use_int8(encoder: nn.Module) -> None:
    """For each linear layer that peft has adapted."""
    for layer in encoder.modules():
        if isinstance(getattr(layer, "base_layer", None), nn.Linear):
            vars(layer)["forward"] = MethodType(_forward, layer)


def _forward(layer: Any, inputs: Tensor) -> Tensor:
    base, rows = layer.base_layer, inputs.reshape(-1, inputs.shape[-1])
    if "rounded" not in vars(layer):
        layer.rounded = _rounded(base.weight), _rounded(base.weight.T.contiguous())
    outputs = _FrozenProduct.apply(rows, *layer.rounded, base.bias)
    outputs.addmm_(layer.lora_A["default"](rows), layer.lora_B["default"].weight.T, alpha=layer.scaling["default"])
    return outputs.view(*inputs.shape[:-1], -1)


class _FrozenProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Rounded, transposed: Rounded, bias: Tensor | None) -> Tensor:
        context.transposed = transposed
        return _product(rows, weight) if bias is None else _product(rows, weight).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return _product(gradient, context.transposed), None, None, None


def _rounded(rows: Tensor) -> Rounded:
    scale = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_(min=1e-30) / 127
    return (rows / scale).round_().to(torch.int8), scale


def _product(rows: Tensor, weight: Rounded) -> Tensor:
    whole, scale = _rounded(rows)
    return torch.mul(torch._int_mm(whole, weight[0].T), scale).mul_(weight[1].T)
