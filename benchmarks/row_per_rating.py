"""LSLD as its formulas read: an input row for each rating, and a loop over items.

It is the baseline of benchmarks/training_step.py, and the reference that the tests hold the fast path to.
"""

import torch
from torch import Tensor
from torch.nn import functional

from lsld_lightning.models.core.raters import EncodedRaters
from lsld_lightning.models.lsld import LSLD


def rater_vectors(model: LSLD, raters: EncodedRaters) -> Tensor:
    vectors, row, number = [torch.empty(len(raters), 0)], 0, 0
    for place, descriptor in enumerate(model.context.raters.descriptors):
        code, size = raters.groups[:, place], 2 if descriptor.continuous else len(descriptor.levels)
        table = model.tables.weight[row : row + size]
        vector = table[0] + raters.numbers[:, number, None] * table[1] if descriptor.continuous else table[code - 1]
        vectors.append(vector * (code > 0)[:, None])
        row, number = row + size, number + descriptor.continuous
    return torch.cat(vectors, dim=1)


def row_per_rating_loss(model: LSLD, item_rows: Tensor, raters: EncodedRaters, item: Tensor, label: Tensor) -> Tensor:
    """Every argument has a row for each rating."""
    options = model.options
    hidden = torch.relu(model.hidden(torch.cat([item_rows, rater_vectors(model, raters)], dim=1)))
    p = torch.sigmoid(model.output(hidden))[:, 0]
    divergences = []
    for one in item.unique():
        own = item == one
        y = label[own].mean()
        q = ((1 + torch.tanh(options.sharpness * (p[own] - y))) / 2).clamp(1e-4, 1 - 1e-4).mean()
        divergences.append(torch.xlogy(y, y) - y * q.log() + torch.xlogy(1 - y, 1 - y) - (1 - y) * (1 - q).log())
    penalty = model.tables.weight.square().sum()
    kl = torch.stack(divergences).mean()
    return functional.binary_cross_entropy(p, label) + options.lambda1 * kl + options.lambda2 * penalty
