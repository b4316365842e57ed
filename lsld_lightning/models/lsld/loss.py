"""LSLD's loss over collapsed ratings. It equals the paper's formula with a row for each rating."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.models.core.batches import Cells, in_float32
from lsld_lightning.models.core.likelihood import Likelihood

CLAMP = 1e-4


def share_divergence(probability: Tensor, cells: Cells, sharpness: float, share: Tensor | None = None) -> Tensor:
    """The mean over items of KL(Bernoulli(y) || Bernoulli(p')).

    y is the item's share of toxic labels. p' is the share of its raters whose probability is above y, with the step
    softened to (1 + tanh(k (p - y))) / 2 and clamped, which also keeps the loss of a unanimous item finite.

    Where ``probability`` and ``share`` have a further axis for the cuts of a scale, the mean is over those too.
    """
    share = cells.item_share if share is None else share
    count, total = (one if share.ndim == 1 else one.unsqueeze(-1) for one in (cells.count, cells.item_count))
    above = torch.sigmoid(2 * sharpness * (probability - cells.of_item(share)))  # that tanh form, in one op
    predicted = cells.sum_by_item(count * above.clamp(CLAMP, 1 - CLAMP)) / total
    entropy = torch.special.entr(share) + torch.special.entr(1 - share)
    return functional.binary_cross_entropy(predicted, share) - entropy.mean()


class LSLDLoss(nn.Module):
    """cross-entropy + ``lambda1`` x KL + ``lambda2`` x the summed squares of the descriptor tables, in float32."""

    def __init__(self, likelihood: Likelihood, lambda1: float, lambda2: float, sharpness: float) -> None:
        super().__init__()
        self.likelihood, self.lambda1, self.lambda2, self.sharpness = likelihood, lambda1, lambda2, sharpness

    def forward(self, logits: Tensor, cells: Cells, tables: Tensor) -> dict[str, Tensor]:
        likelihood = self.likelihood
        with in_float32(logits.device):
            fit = likelihood.loss(logits, cells)
            probability, share = likelihood.probability(logits), likelihood.of_distribution(cells.item_shares)
            divergence = share_divergence(
                likelihood.at_cuts(probability), cells, self.sharpness, likelihood.at_cuts(share).clamp(max=1)
            )
            penalty = tables.square().sum()
            loss = fit.add(divergence, alpha=self.lambda1).add(penalty, alpha=self.lambda2)
        return {"loss": loss, "cross_entropy": fit.detach(), "kl": divergence.detach(), "penalty": penalty.detach()}
