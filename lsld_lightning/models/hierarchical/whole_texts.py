"""Views of a text that is too long for an encoder to read at once, in training as in prediction.

A sentence encoder's view is the mean over the text's chunks. A mean hides one bad sentence, so the pretrained adapter
reads each sentence, and its views lean on the one that it finds worst.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsld_lightning.features.embeddings import Embedded
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.passages import passages
from lsld_lightning.features.pretrained_adapter import PretrainedAdapter

AT_ONCE = 400
"""Characters. They are about 100 tokens of English, and every built-in encoder reads that many."""
_SHORTEST, _LONGEST = 60, 300


class Adapted(NamedTuple):
    """The adapter's hidden ``states`` and its heads' ``scores``; and the ``spans`` that those scores are of."""

    states: NDArray[np.float32]
    scores: NDArray[np.float32]
    spans: NDArray[np.int64]


def embedded(features: ItemFeatures, encoder: ItemEncoder) -> Embedded:
    """Of what is judged."""

    def embed() -> Embedded:
        chunks = [[text[start:end] for start, end in _spans(text, AT_ONCE, AT_ONCE)] for text in features.judged]
        return encoder.encode_means(chunks, store=features.store, device=features.device)

    return features.derived(("whole", encoder.name, encoder.emoji), embed)


def adapted(features: ItemFeatures, pretrained: PretrainedAdapter) -> Adapted:
    """Of what is judged."""
    return features.derived(("whole", pretrained.adapter.fingerprint), partial(_adapted, features, pretrained))


def toxicity(features: ItemFeatures, pretrained: PretrainedAdapter | None) -> np.ndarray:
    """The mean of the adapter's heads, in log-odds. Without one, zeros."""
    return adapted(features, pretrained).scores.mean(1) if pretrained else np.zeros(len(features))


def _adapted(features: ItemFeatures, pretrained: PretrainedAdapter) -> Adapted:
    spans = [_spans(text, _SHORTEST, _LONGEST) for text in features.judged]
    parts = [text[start:end] for text, own in zip(features.judged, spans, strict=True) for start, end in own]
    states = pretrained.states(parts, store=features.store, device=features.device)
    scores, counts = pretrained.adapter.scores(states), np.array([len(own) for own in spans])
    starts = counts.cumsum() - counts
    worst = highest_in_runs(scores.mean(1), counts)
    means = (np.add.reduceat(states, starts) / counts[:, None]).astype(np.float32)
    return Adapted((states[worst] + means) / 2, scores[worst], np.concatenate(spans)[worst])


def highest_in_runs(scores: np.ndarray, counts: np.ndarray) -> NDArray[np.int64]:
    """The index of the highest score in each run of ``counts`` of them, and of the first where several tie.

    >>> highest_in_runs(np.array([1, 5, 2, 0, 0]), np.array([3, 2]))
    array([1, 3])
    """
    return np.lexsort((-scores, np.repeat(np.arange(len(counts)), counts)))[counts.cumsum() - counts]


def _spans(text: str, shortest: int, longest: int) -> Sequence[tuple[int, int]]:
    return [(0, len(text))] if len(text) <= AT_ONCE else passages(text, shortest, longest)
