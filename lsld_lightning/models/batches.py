"""Ratings collapsed to cells. The ratings that share an item and a kind of rater become a count and a sum."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.models.raters import EncodedRaters

_GRID_FILL = 0.35  # from about here, computing the empty cells too is cheaper than gathering the filled ones


@dataclass(eq=False)
class Cells:
    """A batch: a list of (item, member) pairs or, when ``item`` is None, the whole item x member grid.

    Models compute an item's part and a member's part once each, and meet them through ``of_item`` and ``of_member``,
    so they need not know which layout they have.

    Attributes:
        inputs: [items, ...], what the model reads of each item.
        raters: The members: one of each kind of rater that the model can tell apart.
        count: Ratings in each cell; [cells], or [items, members] on a grid.
        positive: How many of them are toxic.
        item: [cells], each pair's row of ``inputs``.
        member: [cells], each pair's row of ``raters``.
        index: Each pair's index in the list that this batch was taken from.
        source: [items], each item's row in the whole data set.
    """

    inputs: Tensor
    raters: EncodedRaters
    count: Tensor
    positive: Tensor
    item: Tensor | None
    member: Tensor | None
    index: Tensor | None
    source: Tensor

    @property
    def panel(self) -> EncodedRaters:
        """The first release's name for ``raters``."""
        return self.raters

    @classmethod
    def collapse(
        cls,
        inputs: Tensor,
        raters: EncodedRaters,
        item: NDArray[np.int64],
        member: NDArray[np.int64],
        label: NDArray[np.float64],
    ) -> tuple["Cells", NDArray[np.int64]]:
        """The distinct pairs, in item order, and each rating's index among them."""
        keys, cell = np.unique(item * len(raters) + member, return_inverse=True)
        count, positive = (torch.tensor(np.bincount(cell, weight), dtype=torch.float32) for weight in (None, label))
        pairs = torch.from_numpy(keys // len(raters)), torch.from_numpy(keys % len(raters))
        return cls(inputs, raters, count, positive, *pairs, torch.arange(len(keys)), torch.arange(len(inputs))), cell

    def of_item(self, rows: Tensor) -> Tensor:
        """From [items, ...] to a value for each cell."""
        return rows.unsqueeze(1) if self.item is None else rows.index_select(0, self.item)

    def of_member(self, rows: Tensor) -> Tensor:
        """From [members, ...] to a value for each cell."""
        return rows.unsqueeze(0) if self.member is None else rows.index_select(0, self.member)

    def dot(self, item_rows: Tensor, member_rows: Tensor) -> Tensor:
        """Each cell's inner product of its row of [items, k] and its row of [members, k], in float32."""
        if self.item is None:
            return (item_rows @ member_rows.T).float()
        return (self.of_item(item_rows) * self.of_member(member_rows)).sum(1).float()

    def pick(self, table: Tensor, column: Tensor) -> Tensor:
        """Each cell's entry of [items, k], in the column that [members] names."""
        return table[:, column] if self.item is None else table[self.item, self.of_member(column)]

    def sum_by_item(self, cells: Tensor) -> Tensor:
        return cells.sum(1) if self.item is None else cells.new_zeros(len(self.inputs)).index_add(0, self.item, cells)

    @cached_property
    def item_count(self) -> Tensor:
        return self.sum_by_item(self.count)

    @cached_property
    def item_share(self) -> Tensor:
        """Each item's share of toxic labels, among the ratings here."""
        return self.sum_by_item(self.positive) / self.item_count

    @cached_property
    def total(self) -> Tensor:
        return self.count.sum()

    def to(self, device: torch.device) -> "Cells":
        parts = (self.inputs, self.raters, self.count, self.positive, self.item, self.member, self.index, self.source)
        moved: list[Any] = [None if part is None else part.to(device) for part in parts]
        return Cells(*moved)

    def take(self, indices: Tensor) -> "Cells":
        """Some of the pairs, with the inputs of their items alone."""
        assert self.item is not None and self.member is not None
        items, item = self.item[indices].unique(return_inverse=True)
        counts = self.count[indices], self.positive[indices]
        return Cells(self.inputs[items], self.raters, *counts, item, self.member[indices], indices, self.source[items])

    def whole_items(self, most_cells: int, most_items: int, rng: np.random.Generator | None) -> list["Cells"]:
        """Batches of about equal size that never split an item; with ``rng``, of items drawn at random."""
        assert self.item is not None
        items, item = np.unique(self.item.numpy(), return_inverse=True)
        order = rng.permutation(len(items)) if rng else np.arange(len(items))
        parts = min(len(items), max(-(-len(item) // most_cells), -(-len(items) // most_items)))
        part = (order * parts // len(items))[item]
        indices = torch.from_numpy(np.argsort(part, kind="stable"))
        return [self.take(some) for some in indices.split(np.bincount(part).tolist())]

    def gridded(self, least_fill: float = _GRID_FILL) -> "Cells":
        """The same ratings as a grid, if it would be well filled."""
        shape = len(self.inputs), len(self.raters)
        if self.item is None or len(self.item) < least_fill * shape[0] * shape[1]:
            return self
        count, positive = torch.zeros(shape), torch.zeros(shape)
        count[self.item, self.member], positive[self.item, self.member] = self.count, self.positive
        return Cells(self.inputs, self.raters, count, positive, None, None, None, self.source)
