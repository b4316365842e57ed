"""Agreement within a rater group and with everyone else (GRASP, arXiv 2311.05074). An abstention is a third answer."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsld_lightning.agreement.group_tests import compare_groups, corrected
from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.agreement.reliability import alpha_from_sums, alpha_terms
from lsld_lightning.agreement.two_way import Statistics
from lsld_lightning.data.annotations import Annotations

GROUP_COLUMNS = ["descriptor", "group", "raters", "alpha", "xrr", "gai", "p_value"]


def group_table(
    data: Annotations, groups: Mapping[str, pd.Series], permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """``GROUP_COLUMNS``, and then those of ``compare_groups``. The p-value is for the GAI."""
    (table,) = corrected(compare_groups(_GRASP, data.answered, groups, data.anonymous, permutations, seed))
    return table[[*GROUP_COLUMNS, *table.columns.difference(GROUP_COLUMNS, sort=False)]]


def _terms(inside: Floats, outside: Floats) -> Floats:
    n, m = inside.sum(0), outside.sum(0)
    both = (n > 0) & (m > 0)
    ours, theirs = inside * (both / np.maximum(n, 1)), outside * (both / np.maximum(m, 1))
    return np.concatenate([alpha_terms(inside), [both, both - (ours * theirs).sum(0)], ours, theirs])


def _from_sums(sums: Floats) -> Floats:
    alpha, items, cross, ours, theirs = alpha_from_sums(sums[:4]), sums[4], sums[5], sums[6:9], sums[9:]
    with np.errstate(invalid="ignore", divide="ignore"):
        xrr = 1 - cross / items / (1 - (ours * theirs).sum(0) / items**2)
        found = np.array([alpha, xrr, np.where(xrr > 1e-9, alpha / xrr, np.nan)])  # a ratio needs a positive base
    return np.where(np.isfinite(found), found, np.nan)


_GRASP = Statistics({"alpha": (-1, 1), "xrr": (-np.inf, 1), "gai": (-np.inf, np.inf)}, _terms, _from_sums, null=1)
