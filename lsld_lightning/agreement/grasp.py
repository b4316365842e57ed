"""Agreement within a rater group and with everyone else (GRASP, arXiv 2311.05074). An abstention is a third answer."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from lsld_lightning.agreement.kappa import Floats, interval
from lsld_lightning.data.annotations import Annotations

GROUP_COLUMNS = ["descriptor", "group", "raters", "alpha", "xrr", "gai", "p_value"]
_ANSWERS = 3
_RESAMPLES = 500


def group_table(
    data: Annotations, groups: dict[str, pd.Series], permutations: int = 1000, seed: int = 0
) -> pd.DataFrame:
    """``GROUP_COLUMNS``; then ``p_uncorrected``, ``items``, and intervals from resampling items.

    The p-value is two-sided, for the GAI, from shuffling whole profiles among raters. It is corrected over all rows
    by Benjamini and Hochberg's method, and undefined for anonymous raters.
    """
    tables = []
    for descriptor, named in groups.items():
        rng = np.random.default_rng(seed)  # the same shuffles for every descriptor, so that profiles move whole
        codes, names = pd.factorize(named.replace("", None), sort=True)
        counter = _Counter(data, len(names))
        terms = counter.terms(codes)
        alpha, xrr, gai = _statistics(terms.sum(1))
        table = pd.DataFrame({"descriptor": descriptor, "group": names, "alpha": alpha, "xrr": xrr, "gai": gai})
        table["raters"] = None if data.anonymous else np.bincount(codes[codes >= 0])
        table["items"] = (terms[1:4].sum(0) > 0).sum(0)
        table["p_uncorrected"] = np.nan
        if permutations and not data.anonymous:
            null = np.array([_statistics(counter.terms(rng.permutation(codes)).sum(1))[2] for _ in range(permutations)])
            tail = np.minimum((null >= gai).sum(0), (null <= gai).sum(0))
            table["p_uncorrected"] = np.where(
                np.isfinite(gai), np.minimum(1, 2 * (tail + 1) / (np.isfinite(null).sum(0) + 1)), np.nan
            )
        size = terms.shape[1]
        resampled = np.array(
            [_statistics(np.bincount(rng.integers(size, size=size), minlength=size) @ terms) for _ in range(_RESAMPLES)]
        )
        for place, name in enumerate(("alpha", "xrr", "gai")):
            table[[f"{name}_low", f"{name}_high"]] = [interval(column) for column in resampled[:, place].T]
        tables.append(table)
    if not tables:
        return pd.DataFrame(columns=GROUP_COLUMNS)
    table = pd.concat(tables, ignore_index=True)
    tested = table["p_uncorrected"].dropna()
    table["p_value"] = pd.Series(false_discovery_control(tested) if len(tested) else [], tested.index, float)
    return table[[*GROUP_COLUMNS, *table.columns.difference(GROUP_COLUMNS, sort=False)]]


def overall_alpha(data: Annotations) -> float:
    """Krippendorff's alpha among all raters."""
    return float(_statistics(_Counter(data, 1).terms(np.zeros(len(data.raters), int)).sum(1))[0, 0])


class _Counter:
    def __init__(self, data: Annotations, groups: int) -> None:
        answer = data.ratings["label"].fillna(2).to_numpy(int)
        self.rater, self.shape = data.ratings["rater"].to_numpy(), (_ANSWERS, len(data.items), groups + 1)
        self.cell = (answer * len(data.items) + data.ratings["item"].to_numpy()) * (groups + 1) + 1

    def terms(self, codes: np.ndarray) -> Floats:
        """[12, items, groups]: each item's part in the sums that alpha and XRR are made of. Code -1 is no group."""
        counts = (
            np.bincount(self.cell + codes[self.rater], minlength=np.prod(self.shape)).reshape(self.shape).astype(float)
        )
        inside = counts[:, :, 1:]
        outside = counts.sum(2, keepdims=True) - inside
        n, m = inside.sum(0), outside.sum(0)
        both = (n > 0) & (m > 0)
        ours, theirs = inside * (both / np.maximum(n, 1)), outside * (both / np.maximum(m, 1))
        discord = (n**2 - (inside**2).sum(0)) / np.maximum(n - 1, 1)
        return np.stack([discord, *(inside * (n > 1)), both, both - (ours * theirs).sum(0), *ours, *theirs])


def _statistics(sums: Floats) -> Floats:
    """[alpha, XRR and GAI, groups]"""
    discord, pairable, items, cross, ours, theirs = sums[0], sums[1:4], sums[4], sums[5], sums[6:9], sums[9:]
    with np.errstate(invalid="ignore", divide="ignore"):
        total = pairable.sum(0)
        alpha = 1 - discord * (total - 1) / (total**2 - (pairable**2).sum(0))
        xrr = 1 - cross / items / (1 - (ours * theirs).sum(0) / items**2)
        found = np.array([alpha, xrr, alpha / xrr])
    return np.where(np.isfinite(found), found, np.nan)
