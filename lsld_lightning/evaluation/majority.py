"""Majority labels from predicted distributions (the LSLD paper's section 5)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from lsld_lightning.arrays import Floats
from lsld_lightning.evaluation.distributions import quantile_column
from lsld_lightning.evaluation.metrics import correlation, macro_f1

ThresholdRule = Literal["even_split", "base_rate"] | float


@dataclass(frozen=True)
class Thresholds:
    """Where "unsafe" starts for each group, by descriptor and group; ``default`` for any other."""

    by_group: dict[str, dict[str, float]]
    default: float = 0.5

    def of(self, descriptor: str, groups: pd.Series) -> Floats:
        return groups.map(self.by_group.get(descriptor, {})).astype(float).fillna(self.default).to_numpy()


def fit_thresholds(
    rule: ThresholdRule, train: pd.DataFrame, groups: Mapping[str, pd.Series], predict: Callable[[pd.DataFrame], Floats]
) -> Thresholds:
    """From training ratings alone.

    ``even_split`` is a group's mean prediction on the items where its votes split 45-55%. ``groups`` has each
    rater's group under each descriptor, and ``predict`` gives the probabilities of some rows of ``train``.
    """
    if isinstance(rule, int | float):
        return Thresholds({}, float(rule))
    item, rater, label = (train[name].to_numpy() for name in ("item", "rater", "label"))
    named = {descriptor: pd.factorize(column) for descriptor, column in groups.items()}

    def by_group(descriptor: str, values: Floats, codes: np.ndarray) -> dict[str, float]:
        return {named[descriptor][1][code]: mean for code, mean in pd.Series(values).groupby(codes).mean().items()}

    if rule == "base_rate":
        rates = {descriptor: by_group(descriptor, label, codes[rater]) for descriptor, (codes, _) in named.items()}
        return Thresholds(rates, float(label.mean()))
    cells = {descriptor: item * len(names) + codes[rater] for descriptor, (codes, names) in named.items()}
    shares = {descriptor: pd.Series(label).groupby(cell).transform("mean") for descriptor, cell in cells.items()}
    even = {descriptor: share.between(0.45, 0.55).to_numpy() for descriptor, share in shares.items()}
    needed, probability = np.any(list(even.values()), axis=0), np.zeros(len(train))
    probability[needed] = predict(train[needed])
    found = {}
    for descriptor, rows in even.items():
        means = pd.Series(probability[rows]).groupby(cells[descriptor][rows]).mean()
        found[descriptor] = by_group(descriptor, means.to_numpy(), means.index.to_numpy() % len(named[descriptor][1]))
    return Thresholds(found)


def unsafe_probability(distributions: pd.DataFrame, threshold: Floats) -> Floats:
    """The share of each interquartile range that lies above its threshold. A single point gives 0 or 1."""
    low, high = (distributions[quantile_column(level)].to_numpy() for level in (0.25, 0.75))
    wide = high - low > 1e-9
    return np.where(wide, (high - threshold) / np.where(wide, high - low, 1), low > threshold + 1e-9).clip(0, 1)


def majority_scores(distributions: pd.DataFrame) -> dict[str, Callable[[], float]]:
    """For ``attempt``. F1 leaves out evenly split items; the correlation is with the share of unsafe labels."""
    predicted, observed = (distributions[name].to_numpy() for name in ("unsafe_probability", "observed"))
    decided = observed != 0.5
    return {
        "majority_f1": lambda: macro_f1(predicted[decided] > 0.5, observed[decided] > 0.5),
        "majority_correlation": lambda: correlation(predicted, observed),
    }
