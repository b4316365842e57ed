"""A model's opinions on items, as cross-validation and ``predict`` both need them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from lsld_lightning.arrays import Floats
from lsld_lightning.evaluation.majority import Thresholds
from lsld_lightning.evaluation.shares import Opinions, describe_shares, rater_groups
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.core.base import RaterModel
from lsld_lightning.models.core.newcomers import PERSON, Newcomers

_PAIRS_AT_ONCE = 500_000


class Forecast:
    """One model, one set of items and one table of raters."""

    def __init__(
        self, model: RaterModel[Any], features: ItemFeatures, raters: pd.DataFrame, newcomers: Newcomers | None = None
    ) -> None:
        schema, self.newcomers = model.context.raters, newcomers
        self.model, self.features = model.for_strangers() if newcomers else model, features
        self.groups = rater_groups(
            {one.name: one.group_names(raters[one.name]) for one in schema.descriptors}, len(raters)
        )
        if newcomers:  # one of whom may happen to have a training rater's id
            self.groups[PERSON], self._person = raters[PERSON], newcomers.places(raters[PERSON])
            raters = raters.assign(**{PERSON: raters[PERSON].where(self._person < 0, "")})
        self.inputs, self.encoded = model.item_inputs(features), schema.encode(raters)

    def probabilities(self, pairs: pd.DataFrame) -> NDArray[np.float64]:
        """For each row's ``item`` and ``rater``."""
        return self.model.predict_pairs(self.inputs, self.encoded, pairs["item"].to_numpy(), pairs["rater"].to_numpy())

    def opinions(self, item: NDArray[np.int64], rater: NDArray[np.int64], weight: Floats | None = None) -> Opinions:
        """Without a binary question, their ``probability`` is NaN."""
        space, answers = self.model.space, self.model.predict_answers(self.inputs, self.encoded, item, rater)
        if self.newcomers:
            answers = self.newcomers.adjusted(space, answers, self._person[rater])
        return Opinions(
            item, rater, space.toxic_share(answers), np.ones(len(item)) if weight is None else weight, answers
        )

    def polls(self, items: NDArray[np.int64], weights: NDArray[np.float64]) -> Iterator[Opinions]:
        """Every rater with a positive weight on every one of ``items``, a bounded number of whole items at a time."""
        asked = np.flatnonzero(weights)
        _, member = self.encoded[torch.from_numpy(asked)].distinct(self.model.reads)
        kinds = np.column_stack([member, *(pd.factorize(named)[0][asked] for named in self.groups.values())])
        _, first, kind = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
        raters, weight = asked[first], np.bincount(kind.reshape(-1), weights[asked])
        step = max(1, _PAIRS_AT_ONCE // (len(raters) * (self.model.space.size - 1)))
        for start in range(0, len(items), step):
            some = items[start : start + step]
            yield self.opinions(np.repeat(some, len(raters)), np.tile(raters, len(some)), np.tile(weight, len(some)))

    def shares(
        self, rows: pd.DataFrame, opinions: Opinions, descriptor: str, thresholds: Thresholds, event: str | None = None
    ) -> pd.DataFrame:
        """``describe_shares`` for toxic labels, or for another ``event`` of the answer space."""
        if event:
            rows = rows.assign(event=event)
            opinions = opinions._replace(probability=opinions.answers @ self.model.space.events[event])
        own = partial(self.model.share_quantiles, self.features)
        return describe_shares(rows, opinions, descriptor, self.groups[descriptor], thresholds, own)
