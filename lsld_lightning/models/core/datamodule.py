"""The one DataModule: sparse annotator matrices, served as batches that stay on the device."""

import pickle
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice, repeat
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from pytorch_lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from lsld_lightning.models.core.base import RaterModel
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.models.core.raters import EncodedRaters

_BATCHES = ("train_batches", "validation_batches")


def collapsed(model: RaterModel[Any], inputs: Tensor, encoded: EncodedRaters, ratings: pd.DataFrame) -> Cells:
    """Ratings as pairs of an item and a kind of rater that the model can tell apart."""
    raters, rater = np.unique(ratings["rater"], return_inverse=True)
    members, member = encoded[torch.from_numpy(raters)].distinct(model.reads)
    item, label, answer = (ratings[name].to_numpy() for name in ("item", "label", "answer"))
    return Cells.collapse(inputs, members, item, member[rater], label, answer, model.space.size)[0]


class BatchesDataModule(LightningDataModule):
    """Streams batches that stay on the device as one endless epoch, which spares Lightning's work between epochs."""

    def __init__(self, train: Sequence[Any], validation: Sequence[Any], seed: int = 0) -> None:
        super().__init__()
        self.train_batches, self.validation_batches, self.seed = train, validation, seed

    def __getstate__(self) -> dict[str, Any]:
        """DDP's processes get the batches by value. Shared tensors would each take an open file, of which a usual
        system allows 1,024.
        """
        return vars(self) | {name: pickle.dumps(getattr(self, name)) for name in _BATCHES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state | {name: pickle.loads(state[name]) for name in _BATCHES})

    def train_dataloader(self) -> Iterator[Any]:
        assert self.trainer is not None
        trainer, batches = self.trainer, self._on_device(self.train_batches)

        def stream() -> Iterator[Any]:
            # Every process draws the same order and takes its own share; a resumed run skips what it has seen.
            epochs = (np.random.default_rng([self.seed, epoch]).permutation(len(batches)) for epoch in count())
            order = chain.from_iterable(epochs) if len(batches) > 1 else repeat(0)
            seen = trainer.global_step * trainer.accumulate_grad_batches * trainer.world_size
            for number in islice(order, seen + trainer.global_rank, None, trainer.world_size):
                yield batches[number]

        return stream()

    def val_dataloader(self) -> DataLoader[Any]:
        return DataLoader(cast(Dataset[Any], self._on_device(self.validation_batches)), batch_size=None)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def _on_device(self, batches: Sequence[Any]) -> list[Any]:
        assert self.trainer is not None
        return [batch.to(self.trainer.strategy.root_device) for batch in batches]


class RatingsDataModule(BatchesDataModule):
    """Collapses ratings once, into the model's own batches.

    Args:
        inputs: What the model reads of each item of the data set.
        encoded: Each rater of the data set.
        train: The ratings to learn from, as in ``Annotations.labelled``.
        validation: The same for the ratings to choose on, if any.
    """

    def __init__(
        self,
        model: RaterModel[Any],
        inputs: Tensor,
        encoded: EncodedRaters,
        train: pd.DataFrame,
        validation: pd.DataFrame | None = None,
        seed: int = 0,
    ) -> None:
        def batches(ratings: pd.DataFrame) -> list[Cells]:
            return model.batches(collapsed(model, inputs, encoded, ratings), np.random.default_rng(seed))

        super().__init__(batches(train), [] if validation is None else batches(validation), seed)
