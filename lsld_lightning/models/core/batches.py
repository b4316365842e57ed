"""Ratings collapsed to cells. The ratings that share an item and a kind of rater become counts of answers."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from lsld_lightning.models.core.raters import EncodedRaters

_GRID_FILL = 0.35  # from about here, computing the empty cells too is cheaper than gathering the filled ones


def in_float32(device: torch.device) -> torch.autocast:
    """Around what must not be rounded to half precision, whatever ``trainer.precision`` is."""
    return torch.autocast(device.type, enabled=False)


class Bags(NamedTuple):
    """Lists of rows, end to end, as ``embedding_bag`` takes them."""

    rows: Tensor
    starts: Tensor


@dataclass(eq=False)
class Cells:
    """A batch: a list of (item, member) pairs or, when ``item`` is None, the whole item x member grid.

    Models compute an item's part and a member's part once each, and meet them through ``of_item`` and ``of_member``,
    so they need not know which layout they have.

    Attributes:
        inputs: [items, ...], what the model reads of each item.
        raters: The members: one of each kind of rater that the model can tell apart.
        count: Ratings in each cell; [cells], or [items, members] on a grid.
        positive: How many of them are toxic or, of two answers, the second.
        item: [cells], each pair's row of ``inputs``.
        member: [cells], each pair's row of ``raters``.
        index: Each pair's index in the list that this batch was taken from.
        source: [items], each item's row in the whole data set.
        answers: With more than two answers, the count of each, on a further axis.
    """

    inputs: Tensor
    raters: EncodedRaters
    count: Tensor
    positive: Tensor
    item: Tensor | None
    member: Tensor | None
    index: Tensor | None
    source: Tensor
    answers: Tensor | None = None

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
        answer: NDArray[np.int64] | None = None,
        size: int = 2,
    ) -> tuple["Cells", NDArray[np.int64]]:
        """The distinct pairs, in item order, and each rating's index among them.

        ``answer`` has the codes of answers that are not plain labels, and ``size`` is how many there can be.
        """
        label = np.nan_to_num(label) if answer is None or size > 2 else answer.astype(float)
        keys, cell = np.unique(item * len(raters) + member, return_inverse=True)
        count, positive = (torch.tensor(np.bincount(cell, weight), dtype=torch.float32) for weight in (None, label))
        pairs = torch.from_numpy(keys // len(raters)), torch.from_numpy(keys % len(raters))
        cells = cls(inputs, raters, count, positive, *pairs, torch.arange(len(keys)), torch.arange(len(inputs)))
        if answer is not None and size > 2:
            counts = np.bincount(cell * size + answer, minlength=len(keys) * size)
            cells.answers = torch.tensor(counts.reshape(-1, size), dtype=torch.float32)
        return cells, cell

    def of_item(self, rows: Tensor) -> Tensor:
        """From [items, ...] to a value for each cell."""
        return rows.unsqueeze(1) if self.item is None else rows.index_select(0, self.item)

    def of_member(self, rows: Tensor) -> Tensor:
        """From [members, ...] to a value for each cell."""
        return rows.unsqueeze(0) if self.member is None else rows.index_select(0, self.member)

    def dot(self, item_rows: Tensor, member_rows: Tensor) -> Tensor:
        """Each cell's inner product of its row of [items, k] and its row of [members, k], in float32. With
        [members, outputs, k], it has one for each output.
        """
        item_rows, member_rows = item_rows.float(), member_rows.float()
        if self.item is None:
            with in_float32(item_rows.device):
                return (item_rows @ member_rows.flatten(0, -2).T).unflatten(1, member_rows.shape[:-1])
        rows = self.of_item(item_rows)
        return ((rows if member_rows.ndim == 2 else rows.unsqueeze(1)) * self.of_member(member_rows)).sum(-1)

    def pick(self, table: Tensor, column: Tensor) -> Tensor:
        """Each cell's entry of [items, k], in the column that [members] names."""
        return table[:, column] if self.item is None else table[self.item, self.of_member(column)]

    def sum_by_item(self, cells: Tensor) -> Tensor:
        if self.item is None:
            return cells.sum(1)
        return cells.new_zeros(len(self.inputs), *cells.shape[1:]).index_add(0, self.item, cells)

    def each(self, values: Tensor) -> Tensor:
        """A value for each cell, from one that ``of_item`` or ``of_member`` left to be broadcast."""
        return values.expand(*self.count.shape, *values.shape[self.count.ndim :])

    @cached_property
    def counts(self) -> Tensor:
        """Each cell's count of each answer, on a further axis."""
        return torch.stack([self.count - self.positive, self.positive], -1) if self.answers is None else self.answers

    @cached_property
    def item_shares(self) -> Tensor:
        """[items, answers], among the ratings here."""
        return self.sum_by_item(self.counts) / self.item_count[:, None]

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

    @cached_property
    def ends(self) -> Bags:
        """For each cell, its two rows in a table that has the items and then the members."""
        items, members = torch.arange(len(self.inputs)), len(self.inputs) + torch.arange(len(self.raters))
        rows = torch.stack([self.each(self.of_item(items)), self.each(self.of_member(members))], dim=-1).flatten()
        return Bags(rows.int(), torch.arange(0, len(rows), 2).int())

    @cached_property
    def cells_of_ends(self) -> Bags:
        """For each row of that table, its cells."""
        rows, order = self.ends.rows.sort(stable=True)
        starts = torch.searchsorted(rows, torch.arange(len(self.inputs) + len(self.raters)).int())
        return Bags((order // 2).int(), starts.int())

    def to(self, device: torch.device) -> "Cells":
        parts = (getattr(self, field.name) for field in fields(self))
        moved: list[Any] = [None if part is None else part.to(device) for part in parts]
        return Cells(*moved)

    def take(self, indices: Tensor) -> "Cells":
        """Some of the pairs, with the inputs of their items alone."""
        assert self.item is not None and self.member is not None
        items, item = self.item[indices].unique(return_inverse=True)
        counts = self.count[indices], self.positive[indices]
        places = item, self.member[indices], indices, self.source[items]
        answers = None if self.answers is None else self.answers[indices]
        return Cells(self.inputs[items], self.raters, *counts, *places, answers)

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

        def grid(values: Tensor) -> Tensor:
            table = values.new_zeros(*shape, *values.shape[1:])
            table[self.item, self.member] = values
            return table

        answers = None if self.answers is None else grid(self.answers)
        return Cells(
            self.inputs, self.raters, grid(self.count), grid(self.positive), None, None, None, self.source, answers
        )
