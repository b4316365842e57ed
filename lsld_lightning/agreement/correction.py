"""One Benjamini-Hochberg correction over the tests of several questions.

A permutation p-value can't fall below 2 / shuffles. For one of m tests to stand alone it must be under 0.05 / m, which
takes over 40 m shuffles; giving every test as many would make the time grow with the square of the questions. But
where k tests stand together, a k-th of them is enough. So all tests get ``permutations`` shuffles, and then only those
get more that their floor may have kept from being a finding.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from lsld_lightning.agreement.group_tests import LEVEL, Shuffling, corrected
from lsld_lightning.stats.intervals import benjamini_hochberg

Groups = Mapping[str, pd.Series]
Comparison = Callable[[Groups, Shuffling], pd.DataFrame]
"""Gives a table of ``compare_groups``, for all of the descriptors or for some."""

_SHUFFLES_A_TEST = 60
_P_VALUES = ["p_uncorrected", "p_least"]


def corrected_together(comparisons: Sequence[tuple[Comparison, Groups]], permutations: int) -> Sequence[pd.DataFrame]:
    """Each comparison's table, with a ``p_value``."""
    tables = [compare(groups, Shuffling(LEVEL, permutations)) for compare, groups in comparisons]
    if not tables:
        return []
    place = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    descriptors = np.concatenate([table["descriptor"].to_numpy(object) for table in tables])
    p_values, least = (np.concatenate([table[name].to_numpy(float) for table in tables]) for name in _P_VALUES)
    shuffled, tests = np.full(len(place), permutations), np.isfinite(p_values).sum()
    while (possible := benjamini_hochberg(least) < LEVEL).any():
        needed = int(_SHUFFLES_A_TEST * tests * min(1, 2 / possible.sum()))
        held_back = possible & (benjamini_hochberg(p_values) >= LEVEL) & (least < p_values) & (shuffled < needed)
        if not held_back.any():
            break
        first = np.where(held_back, least, np.inf).argmin()  # with each finding, the others need fewer shuffles
        (compare, groups), name = comparisons[place[first]], descriptors[first]
        rows, most = (place == place[first]) & (descriptors == name), max(needed, 2 * shuffled[first])
        p_values[rows], least[rows] = compare({name: groups[name]}, Shuffling(LEVEL, most))[_P_VALUES].to_numpy(float).T
        shuffled[rows] = most
    return corrected(*(table.assign(p_uncorrected=p_values[place == own]) for own, table in enumerate(tables)))
