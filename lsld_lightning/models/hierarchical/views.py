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
from lsld_lightning.features.prior import Prior
from lsld_lightning.models.hierarchical.kernel import View, ngram_counts

# Radians for each unit. Their ranges stay within half a turn, so that no two values meet.
_TURN_A_COSINE, _TURN_A_LOG_ODDS, _TURN_A_DEVIATION = 3.0, 0.2, 0.5


class Views(NamedTuple):
    """``all`` ends with the ``of_prior`` views that come from the prior, which has ``seen`` some of the items.
    ``overlap`` says that it has seen any of them, or of those that they were taken from.
    """

    all: list[View]
    of_prior: int
    seen: NDArray[np.bool_]
    overlap: bool = False

    def rows(self, rows: np.ndarray) -> "Views":
        return self._replace(all=[view[rows] for view in self.all], seen=self.seen[rows])

    def without_prior(self) -> "Views":
        return Views(self.all[: len(self.all) - self.of_prior], 0, self.seen)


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
    prior: Prior | None
    judges: dict[str, JudgeScale]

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
        if self.prior is None:
            return Views(views, 0, np.zeros(len(features), bool))
        for name, some in texts.items():
            compute = partial(self.prior.states, some, store=features.store, device=features.device)
            states = features.derived((self.prior.adapter.fingerprint, name), compute)
            views += [states, _of_log_odds(self.prior.adapter.scores(states))]
        seen = seen_by(self.prior, features)
        return Views(views, 2 * len(texts), seen, bool(seen.any()))

    def _similarities(self, features: ItemFeatures) -> list[np.ndarray]:
        def by_ngrams() -> np.ndarray:
            return (normalize(ngram_counts(features.first)) * normalize(ngram_counts(features.last))).sum(1)

        similarities = [features.similarity(one) for one in self.encoders]
        return [*similarities, features.derived("n-gram similarity", by_ngrams)] if self.ngrams else similarities


def seen_by(prior: Prior, features: ItemFeatures) -> NDArray[np.bool_]:
    """Marks the items whose text, or last segment, the prior was trained on."""
    return features.derived(
        (prior.adapter.fingerprint, "seen"),
        lambda: np.any([prior.has_seen(some) for some in (features.texts, features.last) if some], axis=0),
    )


def _of_log_odds(scores: np.ndarray) -> View:
    return _as_angles(_TURN_A_LOG_ODDS * scores.clip(-7, 7))


def _as_angles(angles: np.ndarray) -> View:
    """The kernel compares directions. As angles, a few numbers get a radial kernel from it too."""
    return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
