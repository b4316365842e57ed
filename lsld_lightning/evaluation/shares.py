"""From raters' probabilities to a row for each item and group: the table behind distributions.parquet."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.arrays import Floats
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.evaluation.distributions import FINE_LEVELS, LEVELS, QUANTILE_COLUMNS, Spreads, quantile_crps
from lsld_lightning.evaluation.majority import Thresholds, unsafe_probability

OwnQuantiles = Callable[[pd.DataFrame, str | None, Floats], Floats | None]
"""A model's quantiles for some rows (``item``, ``n``, ``rate``), a descriptor and levels; None if it has none."""


class Opinions(NamedTuple):
    """Predicted probabilities of (item, rater) pairs, each standing for a whole number of people.

    ``probability`` is that of a toxic label, and ``answers`` has one for each answer.
    """

    item: NDArray[np.int64]
    rater: NDArray[np.int64]
    probability: Floats
    weight: Floats
    answers: Floats

    @classmethod
    def of(cls, predictions: pd.DataFrame) -> "Opinions":
        """One person for each row of a table with ``item``, ``rater`` and ``probability``."""
        item, rater, probability = (predictions[name].to_numpy() for name in ("item", "rater", "probability"))
        return cls(item, rater, probability, np.ones(len(item)), np.column_stack([1 - probability, probability]))

    def places_in(self, rows: pd.DataFrame, groups: pd.Series) -> NDArray[np.int64]:
        """The one of ``rows`` (``item, group``) that each opinion belongs to, or -1."""
        codes, names = pd.factorize(groups)
        keys = pd.Index(rows["item"].to_numpy() * len(names) + names.get_indexer(rows["group"]))
        return keys.get_indexer(self.item * len(names) + codes[self.rater])

    def answer_shares(self, rows: pd.DataFrame, groups: pd.Series) -> Floats:
        """[rows, answers]: the mean of each row's opinions."""
        row = self.places_in(rows, groups)
        sums = np.column_stack([np.bincount(row + 1, self.weight * one, len(rows) + 1)[1:] for one in self.answers.T])
        return sums / sums.sum(1, keepdims=True)


def rater_groups(names: Mapping[str, pd.Series], raters: int) -> dict[str, pd.Series]:
    """Each rater's group under each descriptor, after the grouping that holds everyone."""
    return {EVERYONE: pd.Series([EVERYONE] * raters), **names}


def observed_shares(ratings: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """``item, group, n, observed`` for each group that rated an item. Raters with no group are left out."""
    codes, names = pd.factorize(groups, sort=True)
    item, rater, label = (ratings[name].to_numpy() for name in ("item", "rater", "label"))
    keys, row, n = np.unique(item * len(names) + codes[rater], return_inverse=True, return_counts=True)
    columns = {"item": keys // len(names), "group": names[keys % len(names)], "n": n}
    shares = pd.DataFrame(columns | {"observed": np.bincount(row, label) / n})
    return shares[shares["group"] != ""]


def describe_shares(
    rows: pd.DataFrame,
    opinions: Opinions,
    descriptor: str,
    groups: pd.Series,
    thresholds: Thresholds,
    own_quantiles: OwnQuantiles | None = None,
) -> pd.DataFrame:
    """Add to ``rows`` (``item, group, n`` and perhaps ``observed``) what the opinions of each group predict.

    That is ``rate``, the quantiles and their ``kind``, ``unsafe_probability`` and, against ``observed``, ``crps``.
    """
    row = opinions.places_in(rows, groups)
    wanted = row >= 0
    spreads = Spreads(row[wanted], opinions.probability[wanted], opinions.weight[wanted])
    rows = rows.assign(descriptor=descriptor, rate=spreads.mean()).reset_index(drop=True)
    own = own_quantiles(rows, None if descriptor == EVERYONE else descriptor, FINE_LEVELS) if own_quantiles else None
    rows["kind"] = "raters" if own is None else "model"
    if "observed" in rows:
        observed = rows["observed"].to_numpy()
        rows["crps"] = spreads.crps(observed) if own is None else quantile_crps(own, observed)
    quantiles = spreads.quantiles(LEVELS) if own is None else own[:, np.isin(FINE_LEVELS, LEVELS)]
    rows = rows.join(pd.DataFrame(quantiles, columns=QUANTILE_COLUMNS))
    threshold = thresholds.of(descriptor, rows["group"])
    return rows.assign(threshold=threshold, unsafe_probability=unsafe_probability(rows, threshold))
