"""Raters who give one answer to everything, where an honest rater would not.

Such raters hide one another: together they make the items look one-sided, and extreme strictness look usual. So each is
judged by a fit that holds none of them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax
from scipy.stats import false_discovery_control

from lsld_lightning.reviewing.levels import Gaussian, Levels, summed_log_likelihood
from lsld_lightning.reviewing.result import FEWEST_RATINGS
from lsld_lightning.stats.links import Floats

_UNLIKELY = 0.005
# Where many raters never vary, less evidence is needed of each: this chance, and this rate of false discoveries.
_TO_FLAG, _TO_DOUBT = (0.03, 0.1), (0.15, 0.25)
_FEWEST_TO_DOUBT = 10  # ratings
_SEVERAL, _CERTAIN_Z = 3, 3.0
_LEAST_SPREAD = 0.5  # of strictness
_Z = np.linspace(-6, 6, 49)


class Unvarying(NamedTuple):
    """For each rater of the data set.

    Attributes:
        suspects: They gave several ratings, and all are the same.
        flagged: An honest rater would hardly have done so.
        doubted: They are flagged, or fall short of that but are among far more such raters than chance gives.
    """

    suspects: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    doubted: NDArray[np.bool_]


def unvarying_raters(ratings: pd.DataFrame, items: int, raters: int, iterations: int | None) -> Unvarying:
    """``rank`` is any code of an answer here."""
    own = ratings.groupby("rater")["rank"].agg(["size", "nunique"]).reindex(range(raters), fill_value=0)
    enough = (own["size"] >= _FEWEST_TO_DOUBT).to_numpy()
    suspects, chance = enough & (own["nunique"] == 1).to_numpy(), np.ones(raters)
    witnessed = np.ones(raters, bool)
    theirs, rest = (ratings[suspects[ratings["rater"]] == side] for side in (True, False))
    for answer, given in theirs.groupby("rank") if rest["rank"].nunique() > 1 else ():
        shared = given["item"].isin(rest["item"])
        if not (same := rest["rank"] == answer).any():
            chance[given.loc[shared, "rater"]] = 0.5 ** given[shared].groupby("rater")["item"].transform("size")
            continue
        levels = Levels.fit(rest.assign(rank=1 * same), items, np.ones(raters), iterations=iterations)
        # An item that no other rater saw is like the rest only if items were dealt at random. Nor is it evidence where
        # several suspects agree on it: they may be a team with a one-sided queue.
        alone = ~given["item"].duplicated(keep=False) & (not levels.queued) & (rest["item"].is_unique)
        who, logs, _ = _joint(levels, given[shared | alone].assign(rank=1))
        chance[who] = np.exp(logsumexp(logs, axis=1))
        if levels.queued and shared.any():
            witnessed[who] = _witnessed(given, levels.ratings).reindex(who, fill_value=False)
    corrected = np.ones(raters)
    corrected[enough] = false_discovery_control(chance[enough].clip(0, 1)) if enough.any() else 1
    sure, likely = ((chance < most) & (corrected < rate) for most, rate in (_TO_FLAG, _TO_DOUBT))
    flagged = ((chance < _UNLIKELY) | sure) & witnessed & (own["size"] >= FEWEST_RATINGS).to_numpy()
    return Unvarying(suspects, flagged, flagged | (likely & (likely.sum() >= _SEVERAL)))


def _witnessed(given: pd.DataFrame, rest: pd.DataFrame) -> pd.Series:
    """For each suspect, whether their colleagues can be believed about their queue. One or two might be answering at
    random on a one-sided queue, unless they agree with each other more often than that would give.
    """
    met = given[["item", "rater"]].merge(rest[["item", "rater", "rank"]], on="item", suffixes=("", "_met"))
    pairs = met.groupby(["rater", "item"])["rank"].agg(["size", "nunique"]).query("size == 2").groupby("rater")
    beyond_chance = (2 * (pairs.size() * 1.5 - pairs["nunique"].sum())) / np.sqrt(pairs.size())
    colleagues = met.groupby("rater")["rater_met"].nunique()
    return (colleagues >= _SEVERAL) | (beyond_chance.reindex(colleagues.index) > _CERTAIN_Z)


def strictness_of(levels: Levels, ratings: pd.DataFrame) -> tuple[NDArray[np.int64], Gaussian]:
    """The raters of ``ratings``, who had no part in ``levels``, and the strictness of each."""
    who, logs, nodes = _joint(levels, ratings.assign(rank=ratings["rank"].clip(upper=len(levels.cuts))))
    weights = softmax(logs, axis=1)
    return who, Gaussian(weights @ nodes, weights @ nodes**2 - (weights @ nodes) ** 2)


def _joint(levels: Levels, ratings: pd.DataFrame) -> tuple[NDArray[np.int64], Floats, Floats]:
    """The raters; [raters, nodes], the log of the chance that one drawn from the pool has each strictness and gives
    those answers; and the nodes.
    """
    (who, rater), nodes = np.unique(ratings["rater"], return_inverse=True), max(levels.spread, _LEAST_SPREAD) * _Z
    items, rank = levels.items.at(ratings["item"].to_numpy()), ratings["rank"].to_numpy()
    logs = summed_log_likelihood(np.tile(nodes, (len(who), 1)), rater, items, rank, levels.cuts)
    return who, logs - _Z**2 / 2 - logsumexp(-(_Z**2) / 2), nodes
