"""Who rates what. The raters' groups, A and B, follow the teams where there are any, and never change an answer."""

from typing import Literal

import numpy as np
import pandas as pd

Assignment = Literal[
    "random",
    "everyone",
    "queues",
    "shared",
    "batches",
    "borderline",
    "few do most",
    "escalation",
    "tie-break",
    "check items",
]

TIERS = {"escalation": (1, 2), "tie-break": (2, 1)}
"""The ratings of an item from group A, and then from group B if A flagged it, or disagreed on it."""

_BATCH = 30  # items


def in_group_b(raters: int) -> np.ndarray:
    return np.arange(raters) % 3 == 2


def chances(kind: Assignment, severity: np.ndarray, doubt: np.ndarray, raters: int, each: int, rng) -> np.ndarray:
    """[items, raters]: the weight with which each rater is drawn for each item.

    ``severity`` and ``doubt`` are what the people who deal the items out believe: how toxic each is, and how
    borderline. Group B takes the most severe third as its queue, or most of the ratings of the most borderline third.
    """
    b, weights = in_group_b(raters), np.ones((len(severity), raters))
    if kind in ("queues", "shared"):
        weights = 1.0 * (_top_third(severity)[:, None] == b)
        weights[rng.random(len(severity)) < 0.1 * (kind == "shared")] = np.where(b, 2, 1)
    elif kind == "batches":  # items come sorted by source, and each batch goes to one small team
        batch, team = np.argsort(np.argsort(severity)) // _BATCH, rng.permutation(raters) // each
        weights = 1.0 * ((batch * (raters // each) // (batch.max() + 1))[:, None] == team)
    elif kind == "borderline":
        weights = np.where(_top_third(doubt)[:, None] == b, 1, 0.05)
    elif kind == "few do most":
        weights[:, :3] = raters
    return weights


def dealt(weights: np.ndarray, counts: np.ndarray, rng) -> tuple[np.ndarray, np.ndarray]:
    """The item and the rater of each rating: ``counts`` raters for each item, drawn without replacement."""
    with np.errstate(divide="ignore"):
        order = np.argsort(rng.exponential(size=weights.shape) / weights, axis=1)
    item, place = np.nonzero(np.arange(weights.shape[1]) < np.minimum(counts, (weights > 0).sum(1))[:, None])
    return item, order[item, place]


def passed_on(kind: Assignment, item: np.ndarray, second: np.ndarray, code: np.ndarray) -> np.ndarray:
    """Marks the ratings that are collected. Those of the ``second`` tier depend on the first tier's answers."""
    if kind not in TIERS:
        return np.ones(len(item), bool)
    first = pd.Series(code[~second]).groupby(item[~second])
    sent = first.max() > 0 if kind == "escalation" else first.nunique() > 1
    return ~second | np.isin(item, sent.index[sent])


def _top_third(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values)) >= len(values) * 2 // 3
