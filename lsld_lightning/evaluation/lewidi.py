"""The measures of the LeWiDi shared tasks, for each item. A task's score is their mean.

``observed`` and ``predicted`` are [items, answers]. The distances reward a distribution that is sharper than an honest
one, and cross-entropy doesn't.
"""

import numpy as np
import pandas as pd

from lsld_lightning.arrays import Floats


def soft_cross_entropy(observed: Floats, predicted: Floats) -> Floats:
    """With the 2023 task's guards against a logarithm of zero.

    >>> soft_cross_entropy(np.array([[0.5, 0.5]]), np.array([[0.5, 0.5]])).round(4).tolist()
    [0.6931]
    """
    return -(observed * np.log(predicted.clip(1e-12, 1 - 1e-12) + 1e-9)).sum(1)


def manhattan(observed: Floats, predicted: Floats) -> Floats:
    return np.abs(observed - predicted).sum(1)


def wasserstein(observed: Floats, predicted: Floats) -> Floats:
    """In steps of the scale.

    >>> wasserstein(np.array([[1.0, 0, 0]]), np.array([[0, 0.5, 0.5]])).tolist()
    [1.5]
    """
    return np.abs((observed - predicted).cumsum(1)[:, :-1]).sum(1)


def error_rate(item: np.ndarray, given: np.ndarray, guessed: np.ndarray) -> pd.Series:
    """By item, the share of its ratings whose answer was guessed wrongly."""
    return pd.Series(given != guessed).groupby(item).mean()


def absolute_distance(item: np.ndarray, given: np.ndarray, guessed: np.ndarray, answers: int) -> pd.Series:
    """By item, the mean distance in steps, over the number of answers on the scale."""
    return pd.Series(np.abs(given - guessed)).groupby(item).mean() / answers
