"""Whether predicted probabilities can be taken at face value.

Fit logit P(y) = a + b logit(p) to test ratings (Cox 1958). The slope b is 1 for calibrated probabilities, below 1 for
ones that are too extreme, and above 1 for ones that are too timid. Ratings of one item err together, so all errors here
are clustered by item.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.special import expit, logit

from lsld_lightning.arrays import Floats
from lsld_lightning.errors import Undefined
from lsld_lightning.stats.intervals import wilson_interval
from lsld_lightning.stats.links import PROBABILITY_FLOOR, SAME

FEWEST_ITEMS = 10
"""With fewer items that have the rarer label, a slope's interval can't be trusted."""

_BINS = 10
_MOST_STEPS = 100


class Slope(NamedTuple):
    """b, its standard error, and the number of items that have a rating with the rarer label. ``tests`` is
    how many questions' slopes are read together.
    """

    value: float
    error: float
    rarer_items: int
    tests: int = 1

    @property
    def interval(self) -> tuple[float, float]:
        """At 95% for all of the ``tests`` together (Bonferroni), and NaN where the items are too few."""
        level = 1 - 0.025 / self.tests
        half = stats.t.ppf(level, self.rarer_items - 1) * self.error if self.rarer_items >= FEWEST_ITEMS else np.nan
        return self.value - float(half), self.value + float(half)


def probability_slope(probability: Floats, label: Floats, item: np.ndarray, fold: np.ndarray | None = None) -> Slope:
    """Each argument has a row for each rating. With ``fold``, the folds share b and each has its own a.

    >>> probability, label = np.repeat([0.1, 0.9], 4), np.array([0, 0, 0, 1, 0, 1, 1, 1])
    >>> round(probability_slope(probability, label, np.arange(8)).value, 3)
    0.5
    """
    odds = logit(probability.clip(PROBABILITY_FLOOR, 1 - PROBABILITY_FLOOR))
    rows = pd.DataFrame({"odds": odds, "p": probability, "y": label, "item": item, "fold": 0 if fold is None else fold})
    rows = rows[rows.groupby("fold")["y"].transform("nunique") == 2]
    if rows.empty:
        raise Undefined("the ratings are all of one class")
    ends = rows.groupby(["fold", "y"])["p"].agg(["min", "max"]).to_numpy().reshape(-1, 2, 2)
    if np.ptp(ends, axis=(1, 2)).max() < SAME:
        raise Undefined("every rating has the same probability")
    if (ends[:, 0, 1] <= ends[:, 1, 0]).all() or (ends[:, 1, 1] <= ends[:, 0, 0]).all():
        raise Undefined("the probabilities separate the labels, so their slope is infinite")
    centred, y = rows["odds"] - rows.groupby("fold")["odds"].transform("mean"), rows["y"].to_numpy(float)
    if not (spread := float(centred.std())) > SAME:
        raise Undefined("every rating has the same probability")
    design = np.column_stack([centred / spread, pd.get_dummies(rows["fold"], dtype=float)])
    weights = _logistic_regression(design, y)
    error = _jackknife_error(design, y, expit(design @ weights), pd.factorize(rows["item"])[0])
    rarer_items = int(rows.groupby("y")["item"].nunique().min())
    return Slope(float(weights[0] / spread), error / spread, rarer_items)


def reliability(probability: Floats, label: Floats, item: np.ndarray) -> pd.DataFrame:
    """``ratings, predicted, observed, low, high`` for each tenth of the ratings, in the order of their probabilities.

    Equal probabilities stay together. The 95% interval of the observed share is Wilson's, for the number of independent
    ratings that would be as precise. Where all of a tenth's ratings agree, that is its number of items.
    """
    tenth = np.searchsorted(np.quantile(probability, np.arange(1, _BINS) / _BINS), probability)
    rows = pd.DataFrame({"tenth": tenth, "item": item, "predicted": probability, "observed": label})
    table = rows.groupby("tenth").agg(
        ratings=("item", "size"), predicted=("predicted", "mean"), observed=("observed", "mean")
    )
    share, ratings = table["observed"], table["ratings"]
    sums = (rows["observed"] - rows["tenth"].map(share)).groupby([rows["tenth"], rows["item"]]).sum()
    variance, items = (sums**2).groupby("tenth").sum() / ratings**2, sums.groupby("tenth").size()
    n = (share * (1 - share) / variance).where(variance > SAME**2, items).clip(upper=ratings)
    low, high = wilson_interval(share, n)
    return table.assign(low=low, high=high).reset_index(drop=True)


def _jackknife_error(design: Floats, label: Floats, fitted: Floats, item: np.ndarray) -> float:
    """Of the first coefficient, from one Newton step without each item (Mancl and DeRouen 2001). The plain sandwich is
    too small where a few items hold most of the rarer label.
    """
    by_item = sparse.csr_array((np.ones(len(item)), (item, np.arange(len(item)))))
    own = np.stack([by_item @ (design * (fitted * (1 - fitted) * column)[:, None]) for column in design.T], axis=1)
    scores = by_item @ (design * (label - fitted)[:, None])
    steps = np.linalg.solve(own.sum(0) - own + 1e-9 * np.eye(design.shape[1]), scores[..., None])
    return float(np.linalg.norm(steps[:, 0]))


def _logistic_regression(design: Floats, label: Floats) -> Floats:
    """The coefficients, by Newton's method with step halving."""

    def loss(weights: Floats) -> float:
        return float(np.logaddexp(0, (1 - 2 * label) * (design @ weights)).sum())

    weights = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        fitted, before = expit(design @ weights), loss(weights)
        information = design.T @ (design * (fitted * (1 - fitted))[:, None])
        step = np.linalg.pinv(information) @ (design.T @ (label - fitted))
        while np.abs(step).max() > 1e-8 and loss(weights + step) > before:
            step /= 2
        weights = weights + step
        if np.abs(step).max() <= 1e-8:
            return weights
    raise Undefined("the probabilities nearly separate the labels, so their slope has no estimate")
