"""consensus.csv: what the pool of raters would say of each item, and how sure that is.

An item keeps its own raters' answer unless every plausible account of the ratings overturns it, and always if three
or more were unanimous. It is clear only if that answer stands, and every such account is fairly sure of it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betainc

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.belief import Belief, Share
from lsld_lightning.reviewing.result import CLEAR, CONTESTED, UNCERTAIN

Counts = NDArray[np.int64]

_SIZEABLE, _WIDE = 0.25, 0.4  # a side of a split, and an interval
_A_SIDE = 0.2  # of an item's own ratings
_SURE, _FAIRLY_SURE = 0.95, 0.9
_UNANIMOUS = 3  # ratings
_PLAIN_TO_SEE = 8  # ratings, from which an item shows that it is split without help from the others


class Tally(NamedTuple):
    """Each [items, ranks]: all of the answers, and those that the estimates rest on.

    Attributes:
        can_doubt: Whether the study has any means of doubting an item's own raters.
        may_be_clear: Marks the items whose ratings can be vouched for.
    """

    given: Counts
    counted: Counts
    can_doubt: bool
    may_be_clear: NDArray[np.bool_]

    @property
    def may_overturn(self) -> NDArray[np.bool_]:
        return (self.counted.max(1) < np.maximum(self.counted.sum(1), _UNANIMOUS)) & self.can_doubt


class Consensus(NamedTuple):
    """
    Attributes:
        table: Its ``majority`` is a rank. ``overturned`` marks the items whose plain vote has another.
        doubts: [items, ways]: the chance of each way in which the majority may be wrong.
        variance: That of the share, or the mean of the classes'.
        gain: The precision that a further rating adds, as a share of the present one.
    """

    table: pd.DataFrame
    doubts: Floats
    variance: Floats
    gain: Floats


def ordered_consensus(belief: Belief, tally: Tally, seats: int, values: Floats) -> Consensus:
    """For a binary label or a scale. The majority is the likeliest median of the pool."""
    counts = tally.counted[:, : belief.medians.shape[1]]  # points after the last one that was given have no cut
    share, rows, n = belief.share, np.arange(len(counts)), counts.sum(1)
    totals, values = tally.given @ values, values[: counts.shape[1]]
    at_ends = _split_between_ends(belief, counts, values)
    # The median of a split item may be a point that hardly anyone chose, which is no label for it.
    allowed = ~at_ends[:, None] | ((counts > 0) & ~_middle(values))
    voted = _medians(counts) & allowed
    own = _best(belief.medians, np.where(voted.any(1, keepdims=True), voted, allowed))
    best = _best(belief.medians, allowed)
    beaten = (belief.rival_medians[:, rows, best] > belief.rival_medians[:, rows, own]).all(0)
    majority = np.where(beaten & tally.may_overturn, best, own)
    chance, least_sure = belief.medians[rows, majority], belief.rival_medians[:, rows, majority].min(0)
    confidence = np.minimum(chance, np.maximum((chance + least_sure) / 2, 0.5))
    least, most = share.interval()  # of the pool itself, so that a status doesn't depend on the seats
    even = (most - least <= _WIDE) & ((np.minimum(most, 1 - least) >= 0.5) | (np.minimum(least, 1 - most) >= _SIZEABLE))
    # The middle of a scale may also be where everyone agrees, and a text alone never shows that people split.
    sided = (np.minimum(counts @ (values < 0.5), counts @ (values > 0.5)) >= _A_SIDE * n) & (n > 0)
    if len(values) > 2:  # a few answers around the middle are no split
        sided &= (n >= _PLAIN_TO_SEE) & (2 * (counts @ _middle(values)) < n)
    clear = (confidence >= _SURE) & (least_sure >= _FAIRLY_SURE) & voted[rows, majority]
    given = tally.given.sum(1)
    table = _table(tally, share, seats, majority, confidence, (even & sided) | at_ends, clear)
    table.insert(1, "observed", totals / np.where(given, given, np.nan))
    table["overturned"] = ~_medians(tally.given)[rows, majority]
    upto = belief.medians.cumsum(1)[rows, majority]
    doubts = np.column_stack([upto - chance, 1 - upto]).clip(1e-12)
    doubts *= ((1 - confidence).clip(0) / doubts.sum(1))[:, None]
    return Consensus(table, doubts, share.variance, share.gain)


def class_consensus(beliefs: Sequence[Belief], codes: Counts, tally: Tally, seats: int) -> Consensus:
    """Each belief is about one of the ``codes``. The majority is the most common class, and the shares are its.

    Together the classes' shares are taken to have the Dirichlet distribution with their means and summed variance.
    """
    mean, variance, _, widest = map(np.column_stack, zip(*(one.share for one in beliefs), strict=True))
    concentration = ((mean * (1 - mean)).sum(1) / (variance.sum(1) + 1e-12) - 1).clip(1e-3)
    mean /= mean.sum(1, keepdims=True)
    counts, rows = tally.counted[:, codes], np.arange(len(mean))
    voted = counts == counts.max(1, keepdims=True)
    own, best = _best(mean, voted), mean.argmax(1)
    lowest, highest = (np.column_stack([end(one.rival_means, 0) for one in beliefs]) for end in (np.min, np.max))
    majority = np.where((lowest[rows, best] > highest[rows, own]) & tally.may_overturn, best, own)
    rate, unsure = mean[rows, majority], variance[rows, majority]
    share = Share(rate, unsure, (rate * (1 - rate) - unsure).clip(0), widest[rows, majority])
    ahead = betainc((concentration * rate)[:, None] + 1e-9, concentration[:, None] * mean + 1e-9, 0.5)
    ahead[rows, majority] = 0  # the chance that each other class is ahead of the majority
    confidence, (least, most) = (1 - ahead).prod(1), share.interval()
    contested = (most <= 1 - _SIZEABLE) & (most - least <= _WIDE) & (counts[rows, majority] < 0.8 * counts.sum(1))
    table = _table(
        tally, share, seats, codes[majority], confidence, contested, (confidence >= _SURE) & voted[rows, majority]
    )
    given = tally.given.sum(1)
    table.insert(1, "observed", tally.given[rows, codes[majority]] / np.where(given, given, np.nan))
    table["overturned"] = tally.given[rows, codes[majority]] < tally.given.max(1)
    return Consensus(table, 1 - confidence[:, None], variance.mean(1), 1 / concentration)


def plain_vote(given: Counts, counted: Counts, values: Floats | None) -> pd.DataFrame:
    """A ``Consensus``'s table that claims nothing: it has no interval or confidence, and every item is uncertain.
    Without ``values``, the answers are classes. A tie goes to the answer that is more common on all items.
    """
    rows, n = np.arange(len(counted)), counted.sum(1)
    winners = counted == counted.max(1, keepdims=True) if values is None else _medians(counted)
    majority = _best(np.broadcast_to(counted.sum(0), counted.shape), winners)
    observed, rate = (
        (one[rows, majority] if values is None else one @ values) / np.where(one.any(1), one.sum(1), np.nan)
        for one in (given, counted)
    )
    columns = {"n": given.sum(1), "observed": observed, "rate": rate, "low": np.nan, "high": np.nan}
    return pd.DataFrame(columns).assign(
        majority=pd.Series(majority, dtype="Int64").where(n > 0) if not n.all() else majority,
        confidence=np.nan,
        status=UNCERTAIN,
        counted=n,
        overturned=False,
    )


def _table(
    tally: Tally,
    share: Share,
    seats: int,
    majority: Counts,
    confidence: Floats,
    contested: NDArray[np.bool_],
    clear: NDArray[np.bool_],
) -> pd.DataFrame:
    (low, high), counted = share.interval(seats), tally.counted.sum(1)
    status = np.select([contested, clear & tally.may_be_clear], [CONTESTED, CLEAR], UNCERTAIN)
    columns = {"rate": share.mean, "low": low, "high": high, "majority": majority, "confidence": confidence.clip(0, 1)}
    return pd.DataFrame({"n": tally.given.sum(1), **columns, "status": status, "counted": counted})


def _medians(counts: Counts) -> NDArray[np.bool_]:
    """[items, ranks]: marks each that is a median of the item's ratings. With an even split, several are."""
    upto, n = counts.cumsum(1), counts.sum(1, keepdims=True)
    return (2 * upto >= n) & (2 * (upto - counts) <= n)


def _best(scores: Floats, among: NDArray[np.bool_]) -> Counts:
    return np.where(among, scores, -1).argmax(1)


def _middle(values: Floats) -> NDArray[np.bool_]:
    return np.abs(values - 0.5) < 1 / 6 + 1e-9


def _split_between_ends(belief: Belief, counts: Counts, values: Floats) -> NDArray[np.bool_]:
    """Marks the items with a sizeable side in each outer third of the scale, and far fewer answers in between.

    Two or three ratings can look like that by chance. So unless there are many, the pool must be expected to as well.
    """
    if len(values) < 3:
        return np.zeros(len(counts), bool)
    middle = _middle(values)
    low, high = ~middle & (values < 0.5), ~middle & (values > 0.5)

    def hollow(shares: Floats) -> NDArray[np.bool_]:
        side = np.minimum(shares @ low, shares @ high)
        return (side >= _A_SIDE) & (shares @ middle < side / 2)

    n = counts.sum(1)
    return hollow(counts / n.clip(1)[:, None]) & (hollow(belief.answers) | (n >= _PLAIN_TO_SEE))
