"""Where an item's part and a member's part meet in a hidden layer: w . relu(a_item + b_member) for each cell.

On a CPU, autograd spends most of a step writing and reading arrays of [cells, hidden units], six of them. With the
backward pass written out, one is enough. Let m be 1 where a cell's unit is active, and g the gradient of its score:

    A_i = sum over item i's cells of g m,    B_j = sum over member j's cells of g m
    da_i = w A_i,    db_j = w B_j,    dw = sum of a_i A_i + sum of b_j B_j

The last holds because relu(x) = m x. The gather and both sums are each one call of ``embedding_bag``.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from lsld_lightning.models.core.batches import Cells

FEWEST_CELLS = 20_000
"""Below this, the arrays stay in the processor's cache, and autograd is as fast."""


def through_hidden(cells: Cells, item_part: Tensor, member_part: Tensor, weight: Tensor) -> Tensor:
    """From [items, units], [members, units] and ``weight``, which is [units], or [units, outputs] for several scores.

    A GPU keeps the plain path, as the other has not been measured there.
    """
    pays = weight.device.type == "cpu" and cells.count.numel() >= FEWEST_CELLS and torch.is_grad_enabled()
    return (written_out if pays and weight.ndim == 1 else plain)(cells, item_part, member_part, weight)


def written_out(cells: Cells, item_part: Tensor, member_part: Tensor, weight: Tensor) -> Tensor:
    return _WrittenOut.apply(item_part.to(weight.dtype), member_part, weight, cells)


def plain(cells: Cells, item_part: Tensor, member_part: Tensor, weight: Tensor) -> Tensor:
    return (cells.of_item(item_part) + cells.of_member(member_part)).relu_() @ weight


class _WrittenOut(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, item_part: Tensor, member_part: Tensor, weight: Tensor, cells: Cells) -> Tensor:
        parts = torch.cat([item_part, member_part]).detach()
        hidden = embedding_bag(cells.ends.rows, parts, cells.ends.starts, mode="sum").relu_()
        scores = hidden @ weight
        ctx.cells = cells
        ctx.save_for_backward(parts, weight, hidden.sign_())
        return scores.view(cells.count.shape)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        (parts, weight, active), sides = ctx.saved_tensors, ctx.cells.cells_of_ends
        each = gradient.flatten().index_select(0, sides.rows)
        sums = embedding_bag(sides.rows, active, sides.starts, mode="sum", per_sample_weights=each)
        of_items, of_members = (sums * weight).split([len(ctx.cells.inputs), len(ctx.cells.raters)])
        return of_items, of_members, (parts * sums).sum(0), None
