"""The groups that see one item differently, beyond how strict their members are on all items.

For each item and group, a likelihood-ratio test sets one level for all of the item's raters against two: the group's,
and the others'. One Benjamini-Hochberg correction covers every item, group, descriptor and question.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from scipy.stats import chi2

from lsld_lightning.arrays import Floats
from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.reviewing.levels import Levels, summed_log_likelihood
from lsld_lightning.stats.intervals import under_one_correction

LEVEL = 0.025
"""Half of the usual one, as the test is approximate: at 0.05, one shuffle of DICES-350 in twelve gave a finding."""

COLUMNS = ["item", "descriptor", "group", "ratings", "observed", "other_ratings", "others_observed", "p_value"]
_TYPES = {"item": int, "deviance": float, "p_value": float}
_OFFSETS = 6 * np.sinh(np.linspace(-3, 3, 31)) / np.sinh(3)  # from an item's level, finest where one level fits best


def group_differences(traits: Mapping[str, Levels], groups: Mapping[str, pd.Series], values: Floats) -> pd.DataFrame:
    """``COLUMNS``, ``deviance`` and the trait's name as ``answer``, for every pair with enough ratings on both sides.

    ``values`` is what each rank counts as in ``observed``. The p-values are not yet corrected.
    """
    tables = [table.assign(answer=name) for name, trait in traits.items() for table in _tests(trait, groups, values)]
    if not tables:
        return pd.DataFrame(columns=[*COLUMNS, "deviance", "answer"]).astype(_TYPES)
    table = pd.concat(tables, ignore_index=True)
    # With few ratings on a side, the deviance runs higher than its chi-squared limit (compare Williams 1976).
    few = 1 + 1 / table["ratings"] + 1 / table["other_ratings"]
    return table.assign(p_value=chi2.sf(table["deviance"] / few, 1))


def surviving(tests: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Of each question's ``group_differences``, those that pass one correction over all, the strongest first."""
    parts = under_one_correction([table["p_value"] for table in tests.values()])
    return {
        name: table.assign(p_value=p)[p < LEVEL].sort_values(["p_value", "ratings"], kind="stable")
        for (name, table), p in zip(tests.items(), parts, strict=True)
    }


def _tests(trait: Levels, groups: Mapping[str, pd.Series], values: Floats) -> Iterator[pd.DataFrame]:
    item, rater, rank = (trait.ratings[name].to_numpy() for name in ("item", "rater", "rank"))
    nodes, whole = trait.items.mean[:, None] + _OFFSETS, None
    ratings, total = np.bincount(item), np.bincount(item, values[rank])
    for descriptor, named in groups.items():
        codes, names = pd.factorize(named)
        keys, cell, size = np.unique(item * len(names) + codes[rater], return_inverse=True, return_counts=True)
        of_item, group = np.divmod(keys, len(names))
        enough = (np.minimum(size, ratings[of_item] - size) >= FEWEST_RATERS) & (names[group] != "")
        if not len(rows := np.flatnonzero(enough[cell])):
            continue
        if whole is None:
            whole = summed_log_likelihood(nodes, item, trait.givers, rank, trait.cuts)
        unit, of_item, size = enough.cumsum()[cell[rows]] - 1, of_item[enough], size[enough]
        own = summed_log_likelihood(nodes[of_item], unit, trait.givers.at(rows), rank[rows], trait.cuts)
        summed, others = np.bincount(unit, values[rank[rows]]), ratings[of_item] - size
        yield pd.DataFrame(
            {
                "item": of_item,
                "descriptor": descriptor,
                "group": names[group[enough]],
                "ratings": size,
                "observed": summed / size,
                "other_ratings": others,
                "others_observed": (total[of_item] - summed) / others,
                "deviance": 2 * (own.max(1) + (whole[of_item] - own).max(1) - whole[of_item].max(1)),
            }
        )
