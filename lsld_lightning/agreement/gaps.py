"""How much more often a group calls a text toxic than all other raters do, on the same items.

Ratings are compared, not majorities: at a true rate of 25%, one rater flags 25% of items and a majority of seven 7%.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsld_lightning.agreement.group_tests import compare_groups, corrected
from lsld_lightning.agreement.judges import Parts
from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.agreement.two_way import Statistics, share
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import in_order

GAP_COLUMNS = ["descriptor", "group", "raters", "ratings", "rate", "gap", "gap_low", "gap_high", "p_value"]


def gap_table(
    data: Annotations, groups: Mapping[str, pd.Series], permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """``GAP_COLUMNS`` and those of ``compare_groups``. Abstentions are left out.

    ``rate`` is over all of a group's ratings. ``gap`` is the mean of its ratings, each less the mean of the other
    raters' on that item, so an item that nobody else rated has no part in it.
    """
    answers = data.answered[data.answered["answer"] < 2]
    table = compare_groups(_GAP, answers, groups, data.anonymous, permutations, seed)
    rates = {
        name: answers["answer"].groupby(named.to_numpy()[answers["rater"]]).mean() for name, named in groups.items()
    }
    table["rate"] = [rates[row.descriptor][row.group] for row in table.itertuples()]
    return corrected(table)[0]


def rates_by_part(data: Annotations, groups: pd.Series, parts: Parts) -> pd.DataFrame:
    """Each group's share of toxic ratings in each part of the items, in the columns of ``judges.flag_rates``."""
    ratings, rows = data.labelled, []
    group = groups.to_numpy()[ratings["rater"]]
    for part, some in parts.items():
        inside = ratings["item"].isin(np.arange(len(data.items))[some])
        for name in in_order(groups):
            own = ratings[inside & (group == name)]
            rate, low, high, _ = share(own, "label")
            bounds = (np.nan, np.nan) if data.anonymous else (low, high)
            rows.append((part, name, "group", rate, *bounds, len(own), 1.0))
    return pd.DataFrame(rows, columns=["part", "judge", "kind", "flag_rate", "low", "high", "n", "votes"])


def _terms(inside: Floats, outside: Floats) -> Floats:
    ours, theirs = inside[0] + inside[1], outside[0] + outside[1]
    return np.stack([inside[1] - ours * outside[1] / np.maximum(theirs, 1), ours]) * (theirs > 0)


def _from_sums(sums: Floats) -> Floats:
    return np.divide(sums[:1], sums[1:], out=np.full_like(sums[:1], np.nan), where=sums[1:] > 0.5)


_GAP = Statistics({"gap": (-1, 1)}, _terms, _from_sums, null=0)
