"""Raters who give one answer to everything, or nearly, where an honest rater would not.

Such raters hide one another: together they make the items look one-sided, and extreme strictness look usual. So each is
judged by a fit that holds none of them.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaln, logsumexp, softmax

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.levels import Levels, counts_of, summed_log_likelihood
from lsld_lightning.reviewing.result import FEWEST_RATINGS
from lsld_lightning.stats.crossed_effects import Gaussian
from lsld_lightning.stats.intervals import benjamini_hochberg

_UNLIKELY = 0.005
# Where many raters never vary, less evidence is needed of each: this chance, and this rate of false discoveries.
_TO_FLAG, _TO_DOUBT = (0.03, 0.1), (0.15, 0.25)
_FEWEST_TO_DOUBT = 10  # ratings
_FEW, _FAR_FEWER = 0.05, 0.2  # exceptions: of a rater's answers, and of what their colleagues give on the same items
_SEVERAL, _CERTAIN_Z = 3, 3.0
_LEAST_SPREAD = 0.5  # of strictness
_Z = np.linspace(-6, 6, 49)


class Unvarying(NamedTuple):
    """For each rater of the data set.

    Attributes:
        suspects: They gave several ratings, and all are the same, or all but a few where others vary far more.
        flagged: An honest rater would hardly have done so.
        doubted: They are flagged, or fall short of that but are among far more such raters than chance gives.
    """

    suspects: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    doubted: NDArray[np.bool_]


def unvarying_raters(ratings: pd.DataFrame, items: int, raters: int, iterations: int | None) -> Unvarying:
    """``rank`` is any code of an answer here."""
    own = _habits(ratings, raters)
    enough = (own["size"] >= _FEWEST_TO_DOUBT).to_numpy()
    nearly = (own["exceptions"] <= _FEW * own["size"]) & (own["exceptions"] < _FAR_FEWER * own["expected"])
    suspects, chance = enough & ((own["exceptions"] == 0) | nearly).to_numpy(), np.ones(raters)
    witnessed = np.ones(raters, bool)
    theirs, rest = (ratings[suspects[ratings["rater"]] == side] for side in (True, False))
    for answer, given in (
        theirs.groupby(own["answer"].to_numpy()[theirs["rater"]]) if rest["rank"].nunique() > 1 else ()
    ):
        shared = given["item"].isin(rest["item"])
        if not (same := rest["rank"] == answer).any():
            chance[given.loc[shared, "rater"]] = 0.5 ** given[shared].groupby("rater")["item"].transform("size")
            continue
        levels = Levels.fit(rest.assign(rank=1 * same), items, np.ones(raters), iterations=iterations)
        # An item that no other rater saw is like the rest only if items were dealt at random. Nor is it evidence where
        # several suspects agree on it: they may be a team with a one-sided queue.
        alone = ~given["item"].duplicated(keep=False) & (not levels.queued) & (rest["item"].is_unique)
        counted = given[shared | alone].assign(rank=1 * (given["rank"] == answer)[shared | alone])
        who, logs, _ = _joint(levels, counted)
        # Against someone who departs from their habit now and then, on any item. An honest rater does on the worst.
        n, kept = counted.groupby("rater")["rank"].agg(["size", "sum"]).to_numpy().T
        careless = np.where(kept < n, betaln(1 + n - kept, 1 / _FEW + kept) - betaln(1, 1 / _FEW), 0)
        chance[who] = np.exp(np.minimum(logsumexp(logs, axis=1) - careless, 0))
        if levels.queued and shared.any():
            witnessed[who] = _witnessed(given, levels.ratings).reindex(who, fill_value=False)
    corrected = benjamini_hochberg(np.where(enough, chance.clip(0, 1), np.nan))
    sure, likely = ((chance < most) & (corrected < rate) for most, rate in (_TO_FLAG, _TO_DOUBT))
    flagged = ((chance < _UNLIKELY) | sure) & witnessed & (own["size"] >= FEWEST_RATINGS).to_numpy()
    return Unvarying(suspects, flagged, flagged | (likely & (likely.sum() >= _SEVERAL)))


def _habits(ratings: pd.DataFrame, raters: int) -> pd.DataFrame:
    """For each rater: their usual ``answer``, the ``size`` of their work, their ``exceptions`` to that answer, and the
    number that is ``expected`` from the other ratings of their items.
    """
    item, rater, rank = ratings[["item", "rater", "rank"]].to_numpy().T
    shape = item.max() + 1, rank.max() + 1
    given, of_items = counts_of(ratings.assign(item=rater), raters, shape[1]), counts_of(ratings, *shape)
    answer, others = given.argmax(1), of_items.sum(1)[item] - 1
    differ = others - of_items[item, answer[rater]] + (rank == answer[rater])
    columns = {"answer": answer, "size": given.sum(1), "exceptions": given.sum(1) - given.max(1)}
    return pd.DataFrame(columns).assign(expected=np.bincount(rater, differ / others.clip(1), raters))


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
