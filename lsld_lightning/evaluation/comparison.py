"""Paired differences between two systems, with intervals from resampling items."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from lsld_lightning.evaluation.metrics import log_losses
from lsld_lightning.evaluation.names import MEASURES
from lsld_lightning.stats.intervals import percentile_interval

COMPARED = ("auc", "item_correlation", "log_loss", "crps")
RESAMPLES = 1000
_DRAWS_AT_ONCE = 1_000_000


def resampled_scores(predictions: pd.DataFrame, items: pd.DataFrame, seed: int) -> pd.DataFrame:
    """A column for each score of one fold: first as observed, then with its items drawn with replacement.

    The scores are ``COMPARED`` where there is a binary label, and the ``MEASURES`` that ``items`` has. The draws depend
    only on the seed and the item ids, so two systems on one fold get the same ones.
    """
    items = items.sort_values("item_id")
    measures = items.filter(MEASURES).dropna(axis=1)
    means = [times @ measures.to_numpy(float) / len(items) for times in _draws(len(items), seed)]
    binary = [_binary_scores(predictions, items, seed)] if "label" in predictions else []
    return pd.concat([*binary, pd.DataFrame(means, columns=measures.columns)], axis=1)


def _draws(items: int, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    yield np.ones(items)
    yield from (np.bincount(rng.integers(items, size=items), minlength=items) for _ in range(RESAMPLES))


def _binary_scores(predictions: pd.DataFrame, items: pd.DataFrame, seed: int) -> pd.DataFrame:
    item = pd.Index(items["item_id"]).get_indexer(predictions["item_id"])
    probability, label = (predictions[name].to_numpy(float) for name in ("probability", "label"))
    rate, observed, crps, n = (items[name].to_numpy(float) for name in ("rate", "observed", "crps", "n"))
    _, rank = np.unique(probability, return_inverse=True)
    loss = np.bincount(item, log_losses(probability, label))
    scores = []
    for times in _draws(len(n), seed):
        toxic, other = (np.bincount(rank, times[item] * side) for side in (label, 1 - label))
        x, y = (values - times @ values / len(n) for values in (rate, observed))
        with np.errstate(invalid="ignore", divide="ignore"):
            auc = toxic @ (other.cumsum() - other / 2) / (toxic.sum() * other.sum())
            r = times @ (x * y) / np.sqrt(times @ x**2 * (times @ y**2)) if np.ptp(rate) > 1e-6 else np.nan
        scores.append([auc, r, times @ loss / (times @ n), times @ crps / len(n)])
    return pd.DataFrame(scores, columns=COMPARED)


def resampled_majorities(items: pd.DataFrame, seed: int) -> pd.DataFrame:
    """``majority_f1`` and ``majority_correlation`` of one group in one fold, like ``resampled_scores``."""
    predicted, observed = (items[name].to_numpy(float) for name in ("unsafe_probability", "observed"))
    cells = np.eye(4)[2 * (observed > 0.5) + (predicted > 0.5)] * (observed != 0.5)[:, None]
    x, y = predicted - predicted.mean(), observed - observed.mean()
    terms = np.column_stack([cells, x, y, x * y, x * x, y * y]) / len(items)
    rng, size = np.random.default_rng(seed), len(items)
    sums, at_once = [terms.sum(0, keepdims=True)], max(1, min(RESAMPLES, _DRAWS_AT_ONCE // size))
    for _ in range(RESAMPLES // at_once):
        drawn = rng.integers(size, size=(at_once, size)) + size * np.arange(at_once)[:, None]
        sums.append(np.bincount(drawn.ravel(), minlength=drawn.size).reshape(at_once, size) @ terms)
    neither, extra, missed, both, x, y, xy, xx, yy = np.vstack(sums).T
    with np.errstate(invalid="ignore", divide="ignore"):
        f1 = sum(2 * right / (2 * right + extra + missed) for right in (neither, both)) / 2
        correlation = (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y))
    return pd.DataFrame({"majority_f1": f1, "majority_correlation": correlation.clip(-1, 1)})


def paired_difference(first: list[pd.DataFrame], second: list[pd.DataFrame]) -> pd.DataFrame:
    """``metric, difference, low, high``: first less second, averaged over their folds, with a 95% interval."""
    shared = first[0].columns.intersection(second[0].columns, sort=False)
    pairs = zip(first, second, strict=True)
    return with_intervals([a[shared] - b[shared] for a, b in pairs]).rename(columns={"value": "difference"})


def with_intervals(folds: list[pd.DataFrame]) -> pd.DataFrame:
    """``metric, value, low, high``, from each fold's ``resampled_scores``."""
    mean = pd.DataFrame(np.mean(folds, axis=0), columns=folds[0].columns)
    rows = [(metric, draws[0], *percentile_interval(draws[1:])) for metric, draws in mean.items()]
    return pd.DataFrame(rows, columns=["metric", "value", "low", "high"])
