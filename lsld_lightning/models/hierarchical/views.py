"""The views of an item that the Gaussian process compares items by."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit
from sklearn.preprocessing import normalize

from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.pretrained_adapter import PretrainedAdapter
from lsld_lightning.models.hierarchical.kernel import View, ngram_counts

# Radians for each unit. Their ranges stay within half a turn, so that no two values meet.
_TURN_A_COSINE, _TURN_A_LOG_ODDS, _TURN_A_DEVIATION = 3.0, 0.2, 0.5


class Views(NamedTuple):
    """``all`` ends with the ``of_pretrained`` views, from an adapter that has ``seen`` some of the items.
    ``overlap`` says that it has seen any of them, or of those that they were taken from.
    """

    all: list[View]
    of_pretrained: int
    seen: NDArray[np.bool_]
    overlap: bool = False

    def rows(self, rows: np.ndarray) -> "Views":
        return self._replace(all=[view[rows] for view in self.all], seen=self.seen[rows])

    def without_pretrained(self) -> "Views":
        return Views(self.all[: len(self.all) - self.of_pretrained], 0, self.seen)


class JudgeScale(NamedTuple):
    """How a judge's scores are standardised. Probabilities count by their log-odds."""

    is_probability: bool
    mean: float
    deviation: float

    @classmethod
    def fit(cls, scores: np.ndarray) -> Self:
        given = scores[~np.isnan(scores)] if np.isfinite(scores).any() else np.zeros(1)
        values = cls(bool(((given >= 0) & (given <= 1)).all()), 0, 1)(given)
        return cls(bool(((given >= 0) & (given <= 1)).all()), float(values.mean()), float(values.std()) or 1.0)

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        values = logit(scores.clip(1e-3, 1 - 1e-3)) if self.is_probability else scores
        return np.nan_to_num((values - self.mean) / self.deviation)


@dataclass(frozen=True)
class Viewer:
    encoders: list[ItemEncoder]
    ngrams: bool
    pretrained: PretrainedAdapter | None
    judges: dict[str, JudgeScale]

    @classmethod
    def of(cls, encoder: ItemEncoder, second: str | None, ngrams: bool, pretrained: str | None) -> Self:
        others = [ItemEncoder(name=name) for name in [second] if name and name != encoder.name]
        return cls([encoder, *others], ngrams, PretrainedAdapter.load(pretrained) if pretrained else None, {})

    def __call__(self, features: ItemFeatures) -> Views:
        texts = {"text": features.texts} | ({"last": features.last} if features.last else {})
        names: list[Any] = [*texts, *(("safe", "unsafe") if features.values else ())]
        views = [features.embedding(name, one) for one in self.encoders for name in names]
        if self.ngrams:
            views += [features.derived(("ngrams", name), partial(ngram_counts, some)) for name, some in texts.items()]
        if features.first:
            views += [_as_angles(_TURN_A_COSINE * one) for one in self._similarities(features)]
        if self.encoders[0].tuned:
            views.append(_of_log_odds(features.tuned_scores(self.encoders[0])))
        for name, scale in self.judges.items():
            views.append(_as_angles(_TURN_A_DEVIATION * scale(features.judges[name]).clip(-3, 3)))
        if self.pretrained is None:
            return Views(views, 0, np.zeros(len(features), bool))
        for name, some in texts.items():
            compute = partial(self.pretrained.states, some, store=features.store, device=features.device)
            states = features.derived((self.pretrained.adapter.fingerprint, name), compute)
            views += [states, _of_log_odds(self.pretrained.adapter.scores(states))]
        seen = seen_by(self.pretrained, features)
        return Views(views, 2 * len(texts), seen, bool(seen.any()))

    def _similarities(self, features: ItemFeatures) -> list[np.ndarray]:
        def by_ngrams() -> np.ndarray:
            return (normalize(ngram_counts(features.first)) * normalize(ngram_counts(features.last))).sum(1)

        similarities = [features.similarity(one) for one in self.encoders]
        return [*similarities, features.derived("n-gram similarity", by_ngrams)] if self.ngrams else similarities


def seen_by(pretrained: PretrainedAdapter, features: ItemFeatures) -> NDArray[np.bool_]:
    """Marks the items whose text, or last segment, the adapter was trained on."""
    return features.derived(
        (pretrained.adapter.fingerprint, "seen"),
        lambda: np.any([pretrained.has_seen(some) for some in (features.texts, features.last) if some], axis=0),
    )


def _of_log_odds(scores: np.ndarray) -> View:
    return _as_angles(_TURN_A_LOG_ODDS * scores.clip(-7, 7))


def _as_angles(angles: np.ndarray) -> View:
    """The kernel compares directions. As angles, a few numbers get a radial kernel from it too."""
    return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
