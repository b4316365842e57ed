"""next.csv: the ratings that are expected to remove the most error.

A further rating adds a known precision to an item's level, g times the present one. For the share, m ratings then leave
1 / (1 + m g) of its variance. For the majority, with the level h standard deviations from where the majority turns,
they leave an expected chance of 2 T(h, 1 / sqrt(m g)) that it is wrong, where T is Owen's (1956) function.

One rating often can't turn a majority that several could. So a rating's priority is the best mean fall in error over
any run of ratings that starts with it (Frazier and Powell 2010), which is the slope of the error's convex hull.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, owens_t

from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.reviewing.consensus import class_margins, share_of
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.reviewing.result import Goal

_LOOK_AHEAD = 20  # ratings


class Plan(NamedTuple):
    """``item`` and ``priority`` of each rating, the most useful first; and the summed ``error`` before any of them."""

    item: NDArray[np.int64]
    priority: Floats
    error: float


def plan(traits: Sequence[Levels], majority: NDArray[np.int64], goal: Goal, budget: int) -> Plan:
    most = max(_LOOK_AHEAD, 4 * -(-budget // len(majority)))
    errors = _errors(traits, majority, goal, np.arange(most + 1))
    priority = -np.diff(errors)
    if goal == "majority":
        for first in range(_LOOK_AHEAD):
            runs = priority[:, first : _LOOK_AHEAD + 1].cumsum(1)
            means = runs / np.arange(1, runs.shape[1] + 1)
            best = np.arange(runs.shape[1]) <= means.argmax(1)[:, None]
            priority[:, first : _LOOK_AHEAD + 1][best] = np.broadcast_to(means.max(1)[:, None], best.shape)[best]
    # Among equals, every item's earlier ratings go first.
    chosen = np.argsort(-priority.T.ravel(), kind="stable")[:budget]
    return Plan(chosen % len(majority), priority.T.ravel()[chosen].clip(0), float(errors[:, 0].sum()))


def _errors(traits: Sequence[Levels], majority: NDArray[np.int64], goal: Goal, further: NDArray[np.int64]) -> Floats:
    """[items, further]: the expected error of each item after that many further ratings."""
    gains = [(one.information(one.items.mean) * one.items.variance)[:, None] for one in traits]
    if goal == "share":
        left = [share_of(one).variance[:, None] / (1 + gain * further) for one, gain in zip(traits, gains, strict=True)]
        return np.mean(left, axis=0)
    if len(traits) > 1:
        margin, spread, gain = class_margins(traits, majority)
        nearest = np.argsort(margin / spread, axis=1)[:, :1]
        distance, gain = (np.take_along_axis(one, nearest, 1) for one in (margin / spread, gain))
    else:  # a median turns at the cut on either side of it
        (trait,) = traits
        turns = np.concatenate([[-np.inf], trait.turning_points, [np.inf]])[majority[:, None] + np.arange(2)]
        distance, gain = (turns - trait.items.mean[:, None]) / np.sqrt(trait.items.variance)[:, None], gains[0]
    h, width = np.abs(distance).clip(max=30), 1 / np.sqrt(gain.clip(1e-12) * further[1:])
    return np.sum([np.column_stack([ndtr(-one), 2 * owens_t(one[:, None], width)]) for one in h.T], axis=0)


def groups_to_ask(trait: Levels, groups: pd.Series, item: NDArray[np.int64]) -> NDArray[np.object_] | None:
    """For each planned rating, the group that its item lacks most, given the group's share of the pool (the rule of
    Sainte-Lague). Groups that disagree on an item then average out, where chance would leave some of them unheard.

    None if no group has enough raters to be asked.
    """
    sizes = pd.Series(trait.pool).groupby(groups.to_numpy()).sum().drop("", errors="ignore")
    if (sizes := sizes[sizes >= FEWEST_RATERS]).empty:
        return None
    items, place = np.unique(item, return_inverse=True)
    row = pd.Index(items).get_indexer(trait.ratings["item"])
    column = sizes.index.get_indexer(groups)[trait.ratings["rater"]]
    heard, asked = np.zeros((len(items), len(sizes))), np.zeros(len(item), int)
    np.add.at(heard, (row[(row >= 0) & (column >= 0)], column[(row >= 0) & (column >= 0)]), 1)
    turn = pd.Series(place).groupby(place).cumcount()
    for _, rows in sorted(turn.groupby(turn).indices.items()):
        asked[rows] = (sizes.to_numpy() / (heard[place[rows]] + 0.5)).argmax(1)
        heard[place[rows], asked[rows]] += 1
    return sizes.index.to_numpy()[asked]
