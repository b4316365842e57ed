"""The views of an item that the Gaussian process compares items by."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize

from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.hierarchical.kernel import View, ngram_counts

_TURN = 3.0  # radians for each unit of similarity: under half a turn, so that no two similarities meet


def item_views(features: ItemFeatures, encoders: list[ItemEncoder], ngrams: bool) -> list[View]:
    texts = {"text": features.texts} | ({"last": features.last} if features.last else {})
    names: list[Any] = [*texts, *(("safe", "unsafe") if features.values else ())]
    views = [features.embedding(name, one) for one in encoders for name in names]
    if ngrams:
        views += [features.derived(("ngrams", name), partial(ngram_counts, some)) for name, some in texts.items()]
    if features.first:
        similarities = [features.similarity(one) for one in encoders]
        if ngrams:
            first, last = (normalize(ngram_counts(some)) for some in (features.first, features.last))
            similarities.append((first * last).sum(1))
        views += [_on_a_circle(one) for one in similarities]
    return views


def _on_a_circle(similarity: np.ndarray) -> View:
    """The kernel compares directions. As an angle, a number gets a radial kernel from it too."""
    return np.column_stack([np.cos(_TURN * similarity), np.sin(_TURN * similarity)]).astype(np.float32)
