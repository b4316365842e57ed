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
from lsld_lightning.reviewing.result import FEWEST_ITEMS, FEWEST_RATINGS
from lsld_lightning.stats.crossed_effects import Gaussian
from lsld_lightning.stats.intervals import benjamini_hochberg

UNLIKELY = 0.005
# Where many raters never vary, less evidence is needed of each: this chance, and this rate of false discoveries.
_TO_FLAG, _TO_DOUBT = (0.03, 0.1), (0.15, 0.25)
_AS_FULLY = 0.75  # of the chances to depart from a habit that others' answers to an item have
_FEW, _FAR_FEWER = 0.05, 0.2  # exceptions: of a rater's answers, and of what their colleagues give on the same items
_SEVERAL, _CERTAIN_Z = 3, 3.0
_MANY = 1 / 3  # of the raters
_LEAST_SPREAD = 0.5  # of strictness
_Z = np.linspace(-6, 6, 49)


class Unvarying(NamedTuple):
    """For each rater of the data set.

    Attributes:
        suspects: They gave several ratings, and all are the same, or all but a few where others vary far more.
        flagged: An honest rater would hardly have done so.
        doubted: They are flagged, or fall short of that but are among far more such raters than chance gives.
        chance: That an honest rater would have done so.
    """

    suspects: NDArray[np.bool_]
    flagged: NDArray[np.bool_]
    doubted: NDArray[np.bool_]
    chance: Floats


def unvarying_raters(ratings: pd.DataFrame, items: int, raters: int, iterations: int | None) -> Unvarying:
    """``rank`` is any code of an answer here."""
    own = _habits(ratings, raters)
    suspects, chance, witnessed = _suspects(own), np.ones(raters), np.ones(raters, bool)
    theirs, rest = (ratings[suspects[ratings["rater"]] == side] for side in (True, False))
    for answer, given in (
        theirs.groupby(own["answer"].to_numpy()[theirs["rater"]]) if rest["rank"].nunique() > 1 else ()
    ):
        kept = (one.assign(rank=1 * (one["rank"] == answer)) for one in (given, rest))
        _weigh(*kept, chance=chance, witnessed=witnessed, items=items, iterations=iterations)
    size = own["size"].to_numpy()
    return _verdict(suspects, chance, size >= FEWEST_ITEMS, witnessed & (size >= FEWEST_RATINGS))


def unvarying_throughout(answers: pd.DataFrame, enough: NDArray[np.bool_], iterations: int | None) -> Unvarying:
    """The raters who hardly vary on any of several questions. Only those with ``enough`` answers can be flagged.

    ``answers`` has a column for each question, and its index has the ``item`` and the ``rater``. All of a rater's
    answers to an item make one rating here: whether they are just those that the suspect always gives. So it is of no
    account how the questions are correlated, or whether one is asked only after another.
    """
    pairs, codes, raters = answers.index.to_frame(index=False), answers.to_numpy(), len(enough)
    rater, items, asked = pairs["rater"].to_numpy(), pairs["item"].max() + 1, ~np.isnan(codes)
    size, habits = np.bincount(rater, minlength=raters), np.full((raters, codes.shape[1]), -1)
    exception = np.zeros(len(codes), bool)
    for index, (code, given) in enumerate(zip(codes.T, asked.T, strict=True)):
        own = pd.DataFrame({"item": rater[given], "rank": code[given].astype(int)})
        counts = counts_of(own, raters, int(code[given].max(initial=0)) + 1)
        exception |= given & (code != counts.argmax(1)[rater])
        habits[:, index] = np.where(counts.sum(1) > _FEW * size, counts.argmax(1), -1)
    steady = (size >= FEWEST_ITEMS) & (np.bincount(rater, exception, raters) <= _FEW * size)
    suspects, chance, witnessed = np.zeros(raters, bool), np.ones(raters), np.ones(raters, bool)
    for habit in np.unique(habits[steady & (habits >= 0).any(1)], axis=0):
        who, covered = steady & (habits == habit).all(1), asked & (habit >= 0)
        departs = covered & (codes != habit)
        rows = covered.any(1) & (who | ~steady)[rater]
        ratings = pairs.assign(rank=1 * ~(departs.any(1) | (exception & who[rater])))
        suspects |= (who := who & _suspects(_habits(ratings[rows], raters)))
        if not who.any() or not exception[rest := rows & ~who[rater]].any():
            continue
        # It is easy to keep to a habit on an item whose telling questions were not answered.
        risk = covered @ (departs[rest].sum(0) / covered[rest].sum(0).clip(1))
        given = ratings[rows & who[rater] & (exception | (risk >= _AS_FULLY * risk[rest].mean()))]
        if len(given) and departs[rest].any():
            _weigh(given, ratings[rest], chance=chance, witnessed=witnessed, items=items, iterations=iterations)
    return _verdict(suspects, chance, size >= FEWEST_ITEMS, witnessed & enough)


def unvarying_on_one(ratings: pd.DataFrame, items: int, raters: int, iterations: int | None) -> Floats:
    """For one of several questions: the ``chance`` of each rater whom it would flag by itself, and 1 for the others.

    Where many hardly vary on it, the question is a rare one, and those who do vary are the likelier to be careless.
    """
    own = _habits(ratings, raters)
    if not 0 < _suspects(own).sum() < _MANY * (own["size"] >= FEWEST_ITEMS).sum():
        return np.ones(raters)
    found = unvarying_raters(ratings, items, raters, iterations)
    return np.where(found.flagged, found.chance, 1)


def _suspects(own: pd.DataFrame) -> NDArray[np.bool_]:
    nearly = (own["exceptions"] <= _FEW * own["size"]) & (own["exceptions"] < _FAR_FEWER * own["expected"])
    return ((own["size"] >= FEWEST_ITEMS) & ((own["exceptions"] == 0) | nearly)).to_numpy()


def _weigh(
    given: pd.DataFrame,
    rest: pd.DataFrame,
    *,
    chance: Floats,
    witnessed: NDArray[np.bool_],
    items: int,
    iterations: int | None,
) -> None:
    """Fills in ``chance`` and ``witnessed`` for the suspects of ``given``. A ``rank`` of 1 is their usual answer."""
    shared = given["item"].isin(rest["item"])
    if not rest["rank"].any():
        chance[given.loc[shared, "rater"]] = 0.5 ** given[shared].groupby("rater")["item"].transform("size")
        return
    levels = Levels.fit(rest, items, np.ones(len(chance)), iterations=iterations)
    # An item that no other rater saw is like the rest only if items were dealt at random. Nor is it evidence where
    # several suspects agree on it: they may be a team with a one-sided queue.
    alone = ~given["item"].duplicated(keep=False) & (not levels.queued) & (rest["item"].is_unique)
    who, logs, _ = _joint(levels, counted := given[shared | alone])
    # Against someone who departs from their habit now and then, on any item. An honest rater does on the worst.
    n, kept = counted.groupby("rater")["rank"].agg(["size", "sum"]).to_numpy().T
    careless = np.where(kept < n, betaln(1 + n - kept, 1 / _FEW + kept) - betaln(1, 1 / _FEW), 0)
    chance[who] = np.exp(np.minimum(logsumexp(logs, axis=1) - careless, 0))
    if levels.queued and shared.any():
        witnessed[who] = _witnessed(given, levels.ratings).reindex(who, fill_value=False)


def _verdict(
    suspects: NDArray[np.bool_], chance: Floats, tested: NDArray[np.bool_], may_be_flagged: NDArray[np.bool_]
) -> Unvarying:
    corrected = benjamini_hochberg(np.where(tested, chance.clip(0, 1), np.nan))
    sure, likely = ((chance < most) & (corrected < rate) for most, rate in (_TO_FLAG, _TO_DOUBT))
    flagged = ((chance < UNLIKELY) | sure) & may_be_flagged
    return Unvarying(suspects, flagged, flagged | (likely & (likely.sum() >= _SEVERAL)), chance)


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
