"""Paired differences between two systems, with intervals from resampling items."""

import numpy as np
import pandas as pd

from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.evaluation.metrics import log_losses

COMPARED = ("auc", "item_correlation", "log_loss", "crps")
RESAMPLES = 1000


def resampled_scores(predictions: pd.DataFrame, items: pd.DataFrame, seed: int) -> Floats:
    """[1 + resamples, ``COMPARED``] for one fold: first as observed, then with its items drawn with replacement.

    The draws depend only on the seed and the item ids, so two systems on one fold get the same ones.
    """
    items = items.sort_values("item_id")
    item = pd.Index(items["item_id"]).get_indexer(predictions["item_id"])
    probability, label = (predictions[name].to_numpy(float) for name in ("probability", "label"))
    rate, observed, crps, n = (items[name].to_numpy(float) for name in ("rate", "observed", "crps", "n"))
    _, rank = np.unique(probability, return_inverse=True)
    loss = np.bincount(item, log_losses(probability, label))
    rng, scores = np.random.default_rng(seed), []
    for number in range(1 + RESAMPLES):
        times = np.bincount(rng.integers(len(n), size=len(n)), minlength=len(n)) if number else np.ones(len(n))
        toxic, other = (np.bincount(rank, times[item] * side) for side in (label, 1 - label))
        x, y = (values - times @ values / len(n) for values in (rate, observed))
        with np.errstate(invalid="ignore", divide="ignore"):
            auc = toxic @ (other.cumsum() - other / 2) / (toxic.sum() * other.sum())
            r = times @ (x * y) / np.sqrt(times @ x**2 * (times @ y**2)) if np.ptp(rate) > 1e-6 else np.nan
        scores.append([auc, r, times @ loss / (times @ n), times @ crps / len(n)])
    return np.array(scores)


def paired_difference(first: list[Floats], second: list[Floats]) -> pd.DataFrame:
    """``metric, difference, low, high``: first less second, averaged over their folds, with a 95% interval."""
    difference = pd.DataFrame(np.mean(first, axis=0) - np.mean(second, axis=0), columns=COMPARED)
    resampled = difference.iloc[1:]
    found = {"difference": difference.iloc[0], "low": resampled.quantile(0.025), "high": resampled.quantile(0.975)}
    return pd.DataFrame(found).rename_axis("metric").reset_index()
