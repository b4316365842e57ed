"""Permutation tests: what a group's statistics would be if the raters' groups were dealt out at random."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse

from lsld_lightning.agreement.two_way import Statistics
from lsld_lightning.arrays import Floats

Dealt = Callable[[np.ndarray], Floats]
"""From [raters, sets of raters], with 1 for a member, to [tests, sets of raters]."""

_SETTLED = 10  # shuffles as extreme as the data, after which more would not change the decision
_CELLS_AT_ONCE = 20_000  # small enough to stay in the processor's cache
_TIE = 1e-5  # shuffles are summed in single precision


def numbered(answers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's rater and item, counted among those that have answers."""
    return pd.factorize(answers["rater"], sort=True)[0], pd.factorize(answers["item"])[0]


def last_of(statistics: Statistics, answers: pd.DataFrame) -> Dealt:
    """One test, of the last statistic."""
    (rater, item), size = numbered(answers), statistics.answers
    items, raters = (int(one.max(initial=0)) + 1 for one in (item, rater))
    cell = answers["answer"].to_numpy() * items + item
    gave = sparse.csr_array((np.ones(len(item), np.float32), (cell, rater)), (size * items, raters))
    everyone = gave.sum(1).reshape(size, 1, items)

    def dealt(members: np.ndarray) -> Floats:
        inside = np.ascontiguousarray((gave @ members).reshape(size, items, -1).transpose(0, 2, 1))
        return statistics.from_sums(statistics.terms(inside, everyone - inside).sum(-1).astype(float))[-1:]

    return dealt


def p_values(
    dealt: Dealt, codes: np.ndarray, items: int, fewest: int, most: int, seed: int
) -> tuple[Floats, np.ndarray]:
    """[tests, groups], two-sided, from dealing the raters' group ``codes`` (-1 for none) out at random; and marks on
    those that are settled, which further shuffles would not lower.

    A p-value can't fall below 2 / shuffles, which a correction for many groups would lift past any level. So a test's
    shuffling goes on, up to ``most`` times, while some group has hardly been matched (Besag and Clifford 1991).
    """
    groups = np.arange(codes.max() + 1)

    def statistic(deals: np.ndarray) -> Floats:
        """From [raters, deals] to [tests, deals, groups]."""
        members = (deals[:, :, None] == groups).reshape(len(deals), -1).astype(np.float32)
        return dealt(members).reshape(-1, deals.shape[1], len(groups))

    rng = np.random.default_rng(seed)  # the same shuffles for every descriptor, so that profiles move whole
    observed, shuffles = statistic(codes[:, None]), 0
    tested, batch = np.isfinite(observed[:, 0]), max(1, _CELLS_AT_ONCE // (max(items, len(codes)) * len(groups)))
    above, below, defined = np.zeros((3, *tested.shape))
    going = tested.any(1)
    while going.any():
        null = statistic(np.column_stack([rng.permutation(codes) for _ in range(batch)]))
        above[going] += (null >= observed - _TIE).sum(1)[going]
        below[going] += (null <= observed + _TIE).sum(1)[going]
        defined[going] += np.isfinite(null).sum(1)[going]
        shuffles += batch
        if shuffles >= fewest:
            going &= (shuffles < most) & (tested & (np.fmin(above, below) < _SETTLED)).any(1)
    matched = np.fmin(above, below)
    return np.where(tested, np.minimum(1, 2 * (matched + 1) / (defined + 1)), np.nan), matched >= _SETTLED
