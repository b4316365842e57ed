"""How well the raters agree with each other, whoever they are. An abstention is a third answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsld_lightning.agreement.judges import ALL, Parts, pair_table
from lsld_lightning.agreement.kappa import Floats
from lsld_lightning.agreement.two_way import Statistics, jackknife, jackknife_of_counts
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import FEWEST_RATERS
from lsld_lightning.data.verdicts import Judge, tally

RELIABILITY_COLUMNS = ["subset", "items", "raters", "ratings", "alpha", "alpha_low", "alpha_high", "fleiss_kappa"]
MOST_PAIRED_RATERS = 12


def among_raters(data: Annotations, parts: Parts) -> pd.DataFrame:
    """Nominal Krippendorff's alpha and Fleiss' kappa in each part of the items.

    The interval counts raters as well as items, unless they are anonymous or too few to be a sample of anything.
    """
    rows = []
    for subset, some in parts.items():
        own = data.answered[data.answered["item"].isin(np.arange(len(data.items))[some])]
        raters = np.nan if data.anonymous else own["rater"].nunique()
        found = agreement_among(own, count_raters=raters >= FEWEST_RATERS)
        rows.append({"subset": subset, "items": own["item"].nunique(), "raters": raters, "ratings": len(own), **found})
    return pd.DataFrame(rows)[RELIABILITY_COLUMNS]


def among_judges(judges: Sequence[Judge], parts: Parts) -> pd.DataFrame:
    """The same where there are only verdicts, with each judge as a rater."""
    rows, width = [], len(judges) + 1
    for subset, some in parts.items():
        flags, votes = tally(judge.verdict[some] for judge in judges)
        repeats = np.bincount(votes * width + flags)
        n, k = np.divmod(np.flatnonzero(repeats), width)
        found = jackknife_of_counts(
            _RELIABILITY, np.array([n - k, k, 0 * k], float), repeats[repeats > 0].astype(float)
        )
        sizes = {"items": (votes > 0).sum(), "raters": len(judges), "ratings": votes.sum()}
        rows.append({"subset": subset, **sizes, **found})
    return pd.DataFrame(rows)[RELIABILITY_COLUMNS]


def agreement_among(answers: pd.DataFrame, count_raters: bool) -> dict[str, float]:
    return jackknife(_RELIABILITY, answers, np.ones(len(answers), bool), count_raters)


def rater_pairs(data: Annotations) -> pd.DataFrame:
    """Cohen's kappa for each pair of raters, if they are few. Abstentions are left out."""
    raters = []
    if not data.anonymous and len(data.raters) <= MOST_PAIRED_RATERS:
        for rater, own in data.labelled.groupby("rater"):
            flags, votes = (np.bincount(own["item"], weight, len(data.items)) for weight in (own["label"], None))
            raters.append(Judge.majority(data.raters["rater_id"][rater], "rater", flags, votes))
    return pair_table(raters, {ALL: slice(None)})


def alpha_terms(counts: Floats) -> Floats:
    """From [answers, ...]: each item's disagreement, and its counts if it has two ratings or more."""
    n = counts.sum(0)
    return np.concatenate([[(n**2 - (counts**2).sum(0)) / np.maximum(n - 1, 1)], counts * (n > 1)])


def alpha_from_sums(sums: Floats) -> Floats:
    discord, counts, total = sums[0], sums[1:], sums[1:].sum(0)
    expected = total**2 - (counts**2).sum(0)
    return 1 - np.divide(discord * (total - 1), expected, out=np.full_like(total, np.nan), where=expected > 0.5)


def _terms(counts: Floats, _: Floats) -> Floats:
    terms = alpha_terms(counts)
    return np.concatenate([terms, terms / np.maximum(counts.sum(0), 1)])  # for Fleiss' kappa each item counts once


def _from_sums(sums: Floats) -> Floats:
    discord, shares, items = sums[4], sums[5:], sums[5:].sum(0)
    expected = items**2 - (shares**2).sum(0)
    kappa = 1 - np.divide(discord * items, expected, out=np.full_like(items, np.nan), where=expected > 1e-9)
    return np.array([alpha_from_sums(sums[:4]), kappa])


_RELIABILITY = Statistics({"alpha": (-1, 1), "fleiss_kappa": (-1, 1)}, _terms, _from_sums)
