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
from lsld_lightning.models.core.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.models.core.raters import EncodedRaters, Reads


class ConstantOptions(ModelOptions):
    defaults_in = "model/constant"
    steps: int = Field(default=0, ge=0, le=0)
    by_rater: bool
    prior_ratings: float = Field(ge=0)


class Constant(RaterModel[ConstantOptions]):
    """The training base rate or, with ``by_rater``, each rater's own, with ``prior_ratings`` ratings at the overall
    rate added so that it is never 0 or 1. An unseen rater gets the overall rate. With more than two answers, each
    has its rate.
    """

    options_type = ConstantOptions
    reads_encoder, probed_raters = False, 0
    rates: Tensor

    def __init__(self, options: ConstantOptions, context: Context) -> None:
        super().__init__(options, context)
        shares = torch.zeros(len(context.raters.rater_ids) + 1, context.space.size)  # the last row is everyone's
        self.register_buffer("rates", self.likelihood.of_distribution(shares).clone())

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
        size, prior = self.space.size, self.options.prior_ratings
        cell = encoded.rater.numpy()[train["rater"]] * size + train["answer"].to_numpy()
        counts = np.bincount(cell, minlength=len(self.rates) * size).reshape(-1, size)
        shares = np.tile(counts.sum(0) / len(train), (len(counts), 1))
        if self.options.by_rater:
            shares[:-1] = (counts + prior * shares)[:-1] / (counts[:-1].sum(1, keepdims=True) + prior)
        self.rates.copy_(self.likelihood.of_distribution(torch.from_numpy(shares)))

    def probability(self, cells: Cells) -> Tensor:
        return cells.each(cells.of_member(self.rates[cells.raters.rater]))

    def forward(self, cells: Cells) -> Tensor:
        """The log-odds at each cut. Nothing is trained, so they need be no likelihood's scores."""
        return torch.logit(self.likelihood.at_cuts(self.probability(cells)), eps=1e-6)
