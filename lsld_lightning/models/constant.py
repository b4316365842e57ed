"""The floor of every comparison: a base rate, which never reads the text."""

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.errors import InputError
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.batches import Cells
from lsld_lightning.models.raters import EncodedRaters, Reads


class ConstantOptions(ModelOptions):
    steps: int = Field(default=0, ge=0, le=0)
    by_rater: bool = False
    prior_ratings: float = Field(default=2.0, ge=0)


class Constant(RaterModel[ConstantOptions]):
    """The training base rate or, with ``by_rater``, each rater's own, with ``prior_ratings`` ratings at the overall
    rate added so that it is never 0 or 1. An unseen rater gets the overall rate.
    """

    options_type = ConstantOptions
    rates: Tensor

    def __init__(self, options: ConstantOptions, context: Context) -> None:
        super().__init__(options, context)
        self.register_buffer("rates", torch.zeros(len(context.raters.rater_ids) + 1))  # the last is the overall rate

    @property
    def reads(self) -> Reads:
        return "rater" if self.options.by_rater else "nothing"

    @classmethod
    def check(cls, options: ConstantOptions, data: Annotations) -> None:
        if options.by_rater and data.anonymous:
            raise InputError("model.by_rater=true needs rater ids. Name their column with dataset.rater=.")

    @classmethod
    def item_vectors(cls, features: ItemFeatures, encoder: ItemEncoder) -> Tensor:
        return torch.empty(len(features), 0)

    def prepare(self, features: ItemFeatures, encoded: EncodedRaters, train: pd.DataFrame) -> None:
        overall, prior = train["label"].mean(), self.options.prior_ratings
        self.rates.fill_(overall)
        if self.options.by_rater:
            rater = encoded.rater.numpy()[train["rater"]]
            own = (np.bincount(rater, train["label"]) + prior * overall) / (np.bincount(rater) + prior)
            self.rates[:-1] = torch.from_numpy(own)

    def probability(self, cells: Cells) -> Tensor:
        return cells.of_member(self.rates[cells.raters.rater]).expand_as(cells.count)

    def forward(self, cells: Cells) -> Tensor:
        return self.likelihood.scores(self.probability(cells))
