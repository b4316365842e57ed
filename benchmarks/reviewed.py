"""What the benchmarks of `review` share: real ratings, of which some are hidden."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from lsld_lightning import Annotations, load_dataset
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.llm.options import DEFAULT_MODEL
from lsld_lightning.reviewing.analysis import review_with
from lsld_lightning.reviewing.options import ReviewOptions, TextPriorOptions
from lsld_lightning.reviewing.result import Review
from lsld_lightning.reviewing.text_prior import TextPrior

DATASETS = ("dices350", "crehate")


@dataclass
class Reviewed:
    """The texts are embedded once, and every review learns from the ratings that it is shown alone."""

    name: str

    def __post_init__(self) -> None:
        self.data: Annotations = load_dataset(self.name)
        self.priors = {"ratings alone": None}
        for label, n in (("texts", 0), ("texts and values", 2)):
            values = load_values(self.data, ValueOptions(n=n), DEFAULT_MODEL)[1]
            self.priors[label] = TextPrior.of(self.data, values, TextPriorOptions()).predict

    def shuffled(self, seed: int) -> pd.DataFrame:
        """The ratings, each with its ``turn`` among its item's, in random order."""
        ratings = self.data.labelled.sample(frac=1, random_state=seed)
        return ratings.assign(turn=ratings.groupby("item").cumcount())

    def review(self, shown: pd.DataFrame, reads: str, **settings: Any) -> Review:
        every_item = np.ones(len(self.data.items), bool)
        data = self.data.keep_ratings(self.data.ratings.index.isin(shown.index), items=every_item)
        return review_with(data, self.priors[reads], ReviewOptions(**settings))


def accuracy(share: np.ndarray, truth: np.ndarray) -> float:
    """Of the majority, where the hidden ratings have one. A tied estimate is right half of the time."""
    right = np.where(share == 0.5, 0.5, (share > 0.5) == (truth > 0.5))
    return float(right[truth != 0.5].mean())
