"""A statistic of each group against all other raters, with its interval and its permutation test."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import false_discovery_control

from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.agreement.two_way import Statistics, jackknife
from lsld_lightning.data.groups import FEWEST_RATERS, in_order

LEVEL = 0.05
_SETTLED = 10  # shuffles as extreme as the data, after which more would not change the decision
_SHUFFLES_A_GROUP = 120
_CELLS_AT_ONCE = 20_000  # small enough to stay in the processor's cache
_TIE = 1e-5  # shuffles are summed in single precision


def compare_groups(
    statistics: Statistics,
    answers: pd.DataFrame,
    groups: Mapping[str, pd.Series],
    anonymous: bool,
    permutations: int,
    seed: int,
    shuffle_below: float = np.inf,
) -> pd.DataFrame:
    """A row for each group: ``descriptor``, ``group``, its ``raters`` and ``ratings``, the number of ``others`` who
    rated its ``items``, each statistic with its interval, and ``p_uncorrected`` for the last statistic.

    A permutation test holds the items fixed, so it also fires for groups that differ on single items and not on
    average. The p-value is therefore the larger of that test's and the interval's, which counts the items too. So
    shuffling can't make a finding, and is spared where no interval's p-value is under ``shuffle_below``.

    Anonymous raters can be neither counted nor shuffled, so they get no interval and no p-value.
    """
    rater, people = pd.factorize(answers["rater"], sort=True)
    answers = answers.assign(rater=rater, item=pd.factorize(answers["item"])[0])
    item, rows = answers["item"].to_numpy(), []
    names = {descriptor: in_order(named.iloc[people]) for descriptor, named in groups.items()}
    most = _SHUFFLES_A_GROUP * sum(map(len, names.values()))
    for descriptor, named in groups.items():
        codes = pd.Index(names[descriptor]).get_indexer(named.iloc[people])
        own = []
        for code, group in enumerate(names[descriptor]):
            inside = codes[rater] == code
            sizes = {
                "raters": np.nan if anonymous else (codes == code).sum(),
                "others": np.nan if anonymous else len(np.unique(rater[~inside & np.isin(item, item[inside])])),
                "ratings": inside.sum(),
                "items": len(np.unique(item[inside])),
            }
            found = jackknife(statistics, answers, inside, raters=not anonymous)
            own.append({"descriptor": descriptor, "group": group, **sizes, **found})
        p_values, shuffles = np.array([row["p_interval"] for row in own], float), 0 if anonymous else permutations
        if not shuffles or np.isinf(shuffle_below) or (p_values < shuffle_below).any():
            p_values = np.maximum(_p_values(statistics, answers, codes, shuffles, most, seed), np.nan_to_num(p_values))
        rows += [row | {"p_uncorrected": p_value} for row, p_value in zip(own, p_values, strict=True)]
    intervals = [f"{name}_{end}" for name in statistics.bounds for end in ("low", "high")]
    columns = ["descriptor", "group", "raters", "others", "ratings", "items", *statistics.bounds, *intervals]
    table = pd.DataFrame(rows, columns=[*columns, "p_uncorrected"])
    table = table.astype({"raters": "Int64", "others": "Int64", "p_uncorrected": float})
    return table.assign(**dict.fromkeys(intervals if anonymous else (), np.nan))


def corrected(*tables: pd.DataFrame) -> Sequence[pd.DataFrame]:
    """The tables with a ``p_value``: their ``p_uncorrected`` under one Benjamini-Hochberg correction."""
    p_values = np.concatenate([table["p_uncorrected"].to_numpy(float) for table in tables])
    if (tested := np.isfinite(p_values)).any():
        p_values[tested] = false_discovery_control(p_values[tested])
    parts = np.split(p_values, np.cumsum([len(table) for table in tables]))
    return [table.assign(p_value=part) for table, part in zip(tables, parts, strict=False)]


def large_enough(table: pd.DataFrame) -> pd.Series:
    """Marks the groups that may be named in a finding. Those that they are compared with must not be too few either."""
    return (table[["raters", "others"]].fillna(0) >= FEWEST_RATERS).all(axis=1).astype(bool)


def stand_out(table: pd.DataFrame, statistic: str) -> pd.Series:
    """Marks the findings."""
    return large_enough(table) & (table["p_value"] < LEVEL) & table[f"{statistic}_low"].notna()


def _p_values(
    statistics: Statistics, answers: pd.DataFrame, codes: np.ndarray, fewest: int, most: int, seed: int
) -> Floats:
    """Two-sided, from dealing the raters' group ``codes`` (-1 for none) out at random.

    A p-value can't fall below 2 / shuffles, which a correction for many groups would lift past any level. So the
    shuffling goes on, up to ``most`` times, while some group has hardly been matched (Besag and Clifford 1991).
    """
    rater, item, answer = (answers[name].to_numpy() for name in ("rater", "item", "answer"))
    items, groups, size = int(item.max()) + 1, np.arange(codes.max() + 1), statistics.answers
    gave = sparse.csr_array(
        (np.ones(len(item), np.float32), (answer * items + item, rater)), (size * items, len(codes))
    )
    everyone = gave.sum(1).reshape(size, 1, items)

    def statistic(dealt: np.ndarray) -> Floats:
        """From [raters, deals] to [deals, groups]."""
        members = (dealt[:, :, None] == groups).reshape(len(dealt), -1).astype(np.float32)
        inside = np.ascontiguousarray((gave @ members).reshape(size, items, -1).transpose(0, 2, 1))
        sums = statistics.terms(inside, everyone - inside).sum(-1).astype(float)
        return statistics.from_sums(sums)[-1].reshape(dealt.shape[1], -1)

    if not (fewest and len(groups)):
        return np.full(len(groups), np.nan)
    rng = np.random.default_rng(seed)  # the same shuffles for every descriptor, so that profiles move whole
    (observed,), shuffles = statistic(codes[:, None]), 0
    above, below, defined = np.zeros((3, len(groups)))
    tested, batch = np.isfinite(observed), max(1, _CELLS_AT_ONCE // (max(items, len(codes)) * len(groups)))
    while tested.any() and (shuffles < fewest or (shuffles < most and np.fmin(above, below)[tested].min() < _SETTLED)):
        null = statistic(np.column_stack([rng.permutation(codes) for _ in range(batch)]))
        above += (null >= observed - _TIE).sum(0)
        below += (null <= observed + _TIE).sum(0)
        defined += np.isfinite(null).sum(0)
        shuffles += batch
    return np.where(tested, np.minimum(1, 2 * (np.fmin(above, below) + 1) / (defined + 1)), np.nan)
