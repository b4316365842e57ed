"""A statistic of each group against all other raters, with its interval and its permutation test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsld_lightning.agreement import shuffles
from lsld_lightning.agreement.two_way import Statistics, jackknife
from lsld_lightning.data.groups import FEWEST_RATERS, in_order
from lsld_lightning.stats.intervals import under_one_correction

LEVEL = 0.05
FEWEST_ITEMS = 10
"""Groups that are compared on fewer items get no interval and no test: a few items too often all point one way."""

_SHUFFLES_A_GROUP = 120


class Shuffling(NamedTuple):
    """Shuffles are spared where no interval's p-value is ``below`` this. They go on past ``permutations`` up to
    ``most`` times, which by default are enough for a lone finding to survive one question's correction.
    """

    below: float = np.inf
    most: int | None = None


IN_FULL = Shuffling()


def compare_groups(
    statistics: Statistics,
    answers: pd.DataFrame,
    groups: Mapping[str, pd.Series],
    anonymous: bool,
    permutations: int,
    seed: int,
    shuffling: Shuffling = IN_FULL,
) -> pd.DataFrame:
    """``estimates``, ``with_tests`` of the last statistic."""
    table, dealt = estimates(statistics, answers, groups, anonymous), shuffles.last_of(statistics, answers)
    return with_tests([table], dealt, answers, groups, permutations, seed, shuffling)[0]


def estimates(
    statistics: Statistics, answers: pd.DataFrame, groups: Mapping[str, pd.Series], anonymous: bool
) -> pd.DataFrame:
    """A row for each group: ``descriptor``, ``group``, its ``raters``, ``ratings`` and ``items``, each statistic with
    its interval, and ``p_interval``. The comparison rests on ``shared_items``, which ``shared_raters`` of the group and
    a number of ``others`` rated.

    Anonymous raters can be neither counted nor shuffled, so they get no interval and no p-value.
    """
    (rater, item), people, rows = shuffles.numbered(answers), np.unique(answers["rater"]), []
    shape = statistics.answers, int(item.max(initial=0)) + 1
    cell = answers["answer"].to_numpy() * shape[1] + item
    everyone = np.bincount(cell, minlength=np.prod(shape)).reshape(shape)
    for descriptor, named in groups.items():
        names, codes = _coded(named, people)
        for code, group in enumerate(names):
            inside = codes[rater] == code
            own = np.bincount(cell[inside], minlength=everyone.size).reshape(shape)
            shared = statistics.compared(own.astype(float), (everyone - own).astype(float))
            took_part = np.bincount(rater, shared[item]) > 0
            counted = {
                "raters": (codes == code).sum(),
                "others": took_part[codes != code].sum(),
                "shared_raters": took_part[codes == code].sum(),
            }
            sizes = {"ratings": inside.sum(), "items": own.any(0).sum(), "shared_items": shared.sum()}
            found = jackknife(statistics, answers, inside, raters=not anonymous)
            if anonymous or (np.isfinite(statistics.null) and shared.sum() < FEWEST_ITEMS):
                found = {name: found[name] for name in statistics.bounds}
            rows.append({"descriptor": descriptor, "group": group, **sizes, **found} | ({} if anonymous else counted))
    figures = [*statistics.bounds, *(f"{name}_{end}" for name in statistics.bounds for end in ("low", "high"))]
    columns = ["descriptor", "group", "raters", "others", "ratings", "items", *figures]
    table = pd.DataFrame(rows, columns=[*columns, "shared_items", "shared_raters", "p_interval"])
    return table.astype(
        dict.fromkeys(["raters", "others", "shared_raters"], "Int64") | dict.fromkeys([*figures, "p_interval"], float)
    )


def with_tests(
    tables: Sequence[pd.DataFrame],
    dealt: shuffles.Dealt,
    answers: pd.DataFrame,
    groups: Mapping[str, pd.Series],
    permutations: int,
    seed: int,
    shuffling: Shuffling = IN_FULL,
) -> list[pd.DataFrame]:
    """``tables`` of ``estimates``, one for each test of ``dealt``, with ``p_uncorrected`` in place of ``p_interval``.
    ``p_least`` is how far further shuffles could lower it.

    A permutation test holds the items fixed, so it also fires for groups that differ on single items and not on
    average. It also takes the raters to be exchangeable, which those with different queues are not. The p-value is
    therefore the larger of that test's and the interval's, and there is none without an interval. So shuffling can't
    make a finding, and may be spared.
    """
    p_values = np.array([table["p_interval"] if permutations else np.full(len(table), np.nan) for table in tables])
    people, items, least = np.unique(answers["rater"]), answers["item"].nunique(), p_values.copy()
    most = _SHUFFLES_A_GROUP * len(tables[0]) if shuffling.most is None else shuffling.most
    for descriptor, named in groups.items():
        rows = (tables[0]["descriptor"] == descriptor).to_numpy()
        if (p_values[:, rows] < shuffling.below).any():
            shuffled, settled = shuffles.p_values(dealt, _coded(named, people)[1], items, permutations, most, seed)
            p_values[:, rows] = np.maximum(p_values[:, rows], shuffled)
            least[:, rows] = np.where(settled | np.isnan(shuffled), p_values[:, rows], least[:, rows])
    return [
        table.drop(columns="p_interval").assign(p_uncorrected=own, p_least=lowest)
        for table, own, lowest in zip(tables, p_values, least, strict=True)
    ]


def corrected(*tables: pd.DataFrame) -> Sequence[pd.DataFrame]:
    """The tables with a ``p_value``: their ``p_uncorrected`` under one Benjamini-Hochberg correction."""
    if not tables:
        return []
    parts = under_one_correction([table["p_uncorrected"] for table in tables])
    return [table.assign(p_value=part) for table, part in zip(tables, parts, strict=True)]


def large_enough(table: pd.DataFrame) -> pd.Series:
    """Marks the groups that may be named in a finding. Those that they are compared with must not be too few either."""
    return (table[["shared_raters", "others"]].fillna(0) >= FEWEST_RATERS).all(axis=1).astype(bool)


def was_tested(table: pd.DataFrame) -> pd.Series:
    """Marks the rows that could have been a finding. Only of those may the page say that none was found."""
    return large_enough(table) & table["p_value"].notna()


def stand_out(table: pd.DataFrame) -> pd.Series:
    """Marks the findings."""
    return was_tested(table) & (table["p_value"] < LEVEL)


def _coded(named: pd.Series, people: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The groups that ``people`` are in, and each one's place among those, or -1."""
    names = in_order(named.iloc[people])
    return names, pd.Index(names).get_indexer(named.iloc[people])
