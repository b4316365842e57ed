"""The item-level metrics as ``torchmetrics.Metric`` classes, for use in any LightningModule.

Each takes a row per rating, and groups the rows by item only when it is computed. So an item's ratings may arrive in
different batches, or on different processes under DDP. The formulas are those of ``evaluation.metrics``.
"""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from lsld_lightning.arrays import Floats
from lsld_lightning.evaluation import metrics
from lsld_lightning.evaluation.distributions import LEVELS, WIDTHS, Spreads

_STATES = ("preds", "target", "item", "count")


class _ItemMetric(Metric):
    is_differentiable = False
    full_state_update = False

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for name in _STATES:
            self.add_state(name, default=[], dist_reduce_fx="cat")

    def update(self, preds: Tensor, target: Tensor, item: Tensor, count: Tensor | None = None) -> None:
        """Add ratings. The tensors have one shape, or broadcast to one.

        Args:
            preds: The predicted probability of a toxic label.
            target: The label, 1 for toxic and 0 for not; with ``count``, the share of toxic labels.
            item: A whole number that identifies the item, the same in every batch.
            count: How many ratings with this item and prediction a row stands for. A row with none is ignored.
        """
        count = torch.ones_like(item) if count is None else count
        rows = torch.broadcast_tensors(preds.detach().float(), target.float(), item.long(), count.float())
        for name, column in zip(_STATES, rows, strict=True):
            getattr(self, name).append(column.flatten())

    def compute(self) -> Tensor:
        """The metric over all ratings so far; NaN where it is undefined."""
        value = np.nan
        if len(self.metric_state["item"]):
            columns = [dim_zero_cat(getattr(self, name)).cpu().numpy() for name in _STATES]
            preds, target, item, count = (column[columns[-1] > 0] for column in columns)
            row, count = np.unique(item, return_inverse=True)[1], count.astype(float)
            # Back to whole counts, so that a share such as 1/3 is as exact as the predictions' quantiles.
            toxic = np.round(target * count, 4)
            spreads = Spreads(row, preds.astype(float), count)
            found = metrics.attempt({"value": lambda: self._of(spreads, np.bincount(row, toxic) / spreads.total)})
            value = np.nan if found["value"] is None else found["value"]
        return torch.tensor(value, device=self.device)

    @abstractmethod
    def _of(self, predicted: Spreads, observed: Floats) -> float: ...


class ItemCorrelation(_ItemMetric):
    """Pearson's r, over items, between the mean predicted probability and the share of toxic labels.

    >>> metric = ItemCorrelation()
    >>> metric.update(torch.tensor([0.1, 0.5, 0.5, 0.9]), torch.tensor([0, 0, 1, 1]), item=torch.tensor([0, 1, 1, 2]))
    >>> round(metric.compute().item(), 3)
    1.0
    """

    higher_is_better = True

    def _of(self, predicted: Spreads, observed: Floats) -> float:
        return metrics.correlation(predicted.mean(), observed)


class CalibrationSlope(_ItemMetric):
    """The slope of coverage against nominal width, over central intervals of an item's predicted probabilities.

    It is 1 if intervals of each width hold the item's share of toxic labels as often as they claim.

    >>> metric = CalibrationSlope()
    >>> metric.update(torch.tensor([0.1, 0.2]), torch.tensor([1, 1]), item=torch.tensor([0, 0]))
    >>> metric.compute().item()  # no interval holds the share of 1
    0.0
    """

    def _of(self, predicted: Spreads, observed: Floats) -> float:
        return float(np.polyfit(WIDTHS, metrics.coverage_of(predicted.quantiles(LEVELS), observed), 1)[0])


class CRPS(_ItemMetric):
    """The continuous ranked probability score of an item's predicted probabilities against its share of toxic labels,
    as a mean over items.

    >>> metric = CRPS()
    >>> metric.update(torch.tensor([0.25, 0.75]), torch.tensor([0, 1]), item=torch.tensor([7, 7]))
    >>> metric.compute().item()
    0.125
    """

    higher_is_better = False

    def _of(self, predicted: Spreads, observed: Floats) -> float:
        return float(predicted.crps(observed).mean())
