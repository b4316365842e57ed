"""Agreement within a rater group and with everyone else (GRASP, arXiv 2311.05074).

The answers and their distances are those of ``alpha``.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsld_lightning.agreement.alpha import Alpha, comparable_answers, middle_ranks
from lsld_lightning.agreement.group_tests import compare_groups, corrected
from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.agreement.two_way import Statistics
from lsld_lightning.data.annotations import Annotations

GROUP_COLUMNS = ["descriptor", "group", "raters", "alpha", "xrr", "gai", "p_value"]


def group_table(
    data: Annotations, groups: Mapping[str, pd.Series], permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """``GROUP_COLUMNS``, and then those of ``compare_groups``. The p-value is for the GAI."""
    answers, alpha = comparable_answers(data)
    statistics = _grasp(alpha, np.bincount(answers["answer"], minlength=alpha.answers) / len(answers))
    (table,) = corrected(compare_groups(statistics, answers, groups, data.anonymous, permutations, seed))
    return table[[*GROUP_COLUMNS, *table.columns.difference(GROUP_COLUMNS, sort=False)]]


def _grasp(alpha: Alpha, shares: Floats) -> Statistics:
    """On a scale, XRR takes the distances between points from everyone's ``shares`` of them."""
    ranks = middle_ranks(shares)
    distance = (ranks[:, None] - ranks) ** 2 if alpha.ordinal else 1 - np.eye(alpha.answers)

    def apart(ours: Floats, theirs: Floats) -> Floats:
        return (ours * np.tensordot(distance.astype(theirs.dtype), theirs, 1)).sum(0)

    def terms(inside: Floats, outside: Floats) -> Floats:
        n, m = inside.sum(0), outside.sum(0)
        both = (n > 0) & (m > 0)
        ours, theirs = inside * (both / np.maximum(n, 1)), outside * (both / np.maximum(m, 1))
        return np.concatenate([alpha.terms(inside), [both, apart(ours, theirs)], ours, theirs])

    def from_sums(sums: Floats) -> Floats:
        within, (items, cross) = alpha.from_sums(sums[: alpha.width]), sums[alpha.width : alpha.width + 2]
        with np.errstate(invalid="ignore", divide="ignore"):
            xrr = 1 - cross * items / apart(*np.split(sums[alpha.width + 2 :], 2))
            found = np.array([within, xrr, np.where(xrr > 1e-9, within / xrr, np.nan)])  # a ratio needs a positive base
        return np.where(np.isfinite(found), found, np.nan)

    bounds = {"alpha": (-1.0, 1.0), "xrr": (-np.inf, 1.0), "gai": (-np.inf, np.inf)}
    return Statistics(bounds, terms, from_sums, null=1, answers=alpha.answers)
