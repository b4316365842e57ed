"""What the pool of raters would say of each item, averaged over the ``accounts`` that fit the ratings."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, ndtr

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.accounts import Account, Batch, Kind, answer_shares, batches, fit_accounts
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.stats.links import PROBIT
from lsld_lightning.stats.queues import teams

_GRID = np.linspace(-40, 40, 801)
_STAND_INS = 50  # quantiles of the pool's strictness, which stand for all of its raters


class Share(NamedTuple):
    """Of the pool, for each item: its posterior mean and variance, and the variance of a single rating about it.

    On a scale it is the mean answer, from 0 at the scale's first point to 1 at its last. ``widest`` is the largest
    variance under any plausible account. Intervals take that, since to underrate how much items differ costs far more
    coverage than to overrate it costs width.
    """

    mean: Floats
    variance: Floats
    noise: Floats
    widest: Floats

    @property
    def gain(self) -> Floats:
        """The precision that a further rating adds, as a share of the present one."""
        return self.variance / (self.noise + 1e-12)

    def interval(self, seats: float = np.inf) -> tuple[Floats, Floats]:
        """90%, among ``seats`` raters: from the Beta distribution with that mean and variance. An end that is within
        half a vote of unanimity reaches it.
        """
        mean = self.mean.clip(1e-6, 1 - 1e-6)
        concentration = (mean * (1 - mean) / (self.widest + self.noise / seats + 1e-12) - 1).clip(1e-3)
        low, high = (betaincinv(mean * concentration, (1 - mean) * concentration, level) for level in (0.05, 0.95))
        low, high = np.where(low < 0.5 / seats, 0, low), np.where(high > 1 - 0.5 / seats, 1, high)
        return np.minimum(low, self.mean), np.maximum(high, self.mean)


class Belief(NamedTuple):
    """
    Attributes:
        answers: [items, ranks]: the expected share of the pool that gives each answer.
        medians: [items, ranks]: the chance that each is the pool's median, which for two answers is its majority.
        rival_means, rival_medians: The share's mean and ``medians`` under each plausible account, on a first axis.
    """

    share: Share
    answers: Floats
    medians: Floats
    rival_means: Floats
    rival_medians: Floats


def belief_of(levels: Levels, values: Floats | None = None, checked: bool = False) -> Belief:
    """``values`` is what each rank counts as, from 0 to 1. By default they are evenly spaced.

    With ``checked``, the items with several ratings may be easy check items. They then say nothing of how much raters
    would agree on the others.
    """
    values = np.linspace(0, 1, len(levels.cuts) + 1) if values is None else values[: len(levels.cuts) + 1]
    counts, pool = np.bincount(levels.ratings["item"], minlength=len(levels.predictors)), _Pool(levels, values)
    parts = [counts <= 1, counts > 1] if checked and (counts == 1).any() else [counts >= 0]
    fits = [fit_accounts(levels, np.flatnonzero(part & (counts > 0))) for part in parts]
    found = [_averaged(levels, pool, accounts, values) for accounts in fits]
    if len(found) == 1:
        return found[0]

    def chosen(ours: Floats, theirs: Floats, axis: int = 0) -> Floats:
        """Along the items' ``axis``. Accounts before it are repeated to a common number."""
        if axis:
            ours, theirs = np.repeat(ours, len(theirs), 0), np.repeat(theirs, len(ours), 0)
        return np.where(parts[0].reshape(-1, *[1] * (ours.ndim - axis - 1)), ours, theirs)

    (share, *rest), (other_share, *others) = found
    return Belief(Share(*map(chosen, share, other_share)), *map(chosen, rest, others, (0, 0, 1, 1)))


def _averaged(levels: Levels, pool: "_Pool", accounts: list[Account], values: Floats) -> Belief:
    each = np.concatenate([[pool.moments(batch, one) for one in accounts] for batch in batches(levels)], axis=1)
    mixed = np.tensordot([one.weight for one in accounts], each, 1)
    answers, medians, square = _columns(mixed)
    rival_answers, rival_medians, rival_squares = _columns(each[[one.plausible for one in accounts]])
    mean, rival_means = answers @ values, rival_answers @ values
    variance, noise = (square - mean**2).clip(0), (answers @ values**2 - square).clip(0)
    widest = np.maximum(variance, (rival_squares - rival_means**2).max(0))
    return Belief(Share(mean, variance, noise, widest), answers, medians, rival_means, rival_medians)


def _columns(moments: Floats) -> tuple[Floats, Floats, Floats]:
    answers, medians = np.split(moments[..., :-1], 2, axis=-1)
    return answers, medians, moments[..., -1]


class _Pool:
    def __init__(self, levels: Levels, values: Floats) -> None:
        places = (np.arange(_STAND_INS) + 0.5) / _STAND_INS
        self._strictness = np.quantile(levels.raters.mean, places, weights=levels.pool, method="inverted_cdf")
        self._unknown = np.average(levels.raters.variance, weights=levels.pool)
        self._usual, self._values = 1 - answer_shares(levels).cumsum()[:-1], values
        self._drift = _drift(levels)[:, None]

    def moments(self, batch: Batch, account: Account) -> Floats:
        """[items, columns]: ``answers``, ``medians``, and the share's mean square."""
        return np.sum([self._part(kind, batch.items) for kind in batch.kinds(account)], axis=0)

    def _part(self, kind: Kind, items: np.ndarray) -> Floats:
        curve = expit((_GRID[:, None] + self._strictness) / np.sqrt(kind.noise**2 + PROBIT * self._unknown)).mean(1)
        share, slope, above, median_above = self._values[0], 0.0, [], []
        width = np.sqrt(kind.cells**2 / 12 + self._drift[items])
        for cut, usual, step in zip(kind.cuts, self._usual, np.diff(self._values), strict=True):
            on_grid = (1 - kind.lapses) * curve + kind.lapses * usual
            at_nodes, turn = np.interp(kind.nodes - cut, _GRID, on_grid), cut + np.interp(0.5, on_grid, _GRID)
            share = share + step * at_nodes
            if self._drift.any():
                slope = slope + step * np.interp(kind.nodes - cut, _GRID, np.gradient(on_grid, _GRID))
            above.append((kind.weights * at_nodes).sum(1))
            median_above.append((kind.weights * ndtr((kind.nodes - turn) / width)).sum(1))
        whole = kind.weights.sum(1, keepdims=True)
        ranks = (-np.diff(np.column_stack(one), prepend=whole, append=0).clip(max=0) for one in (above, median_above))
        return np.column_stack([*ranks, (kind.weights * (share**2 + slope**2 * self._drift[items])).sum(1)])


def _drift(levels: Levels) -> Floats:
    """For each item, the variance of how much stricter its team is than the pool. Where items came in queues, nothing
    measures that for a team that shares no item with the rest. It is taken to be a random draw of raters, whose
    own habits may also explain some of what their queue seems to differ by.
    """
    drift, (item, rater) = np.zeros(len(levels.predictors)), levels.ratings[["item", "rater"]].to_numpy().T
    if levels.queued and (team := teams(item, rater)).any():
        size = np.bincount(team[np.unique(rater, return_index=True)[1]])
        drift[item] = levels.spread**2 * (1 / size[team] - 1 / size.sum()) + np.var(levels.effects.centre) / 9
    return drift
