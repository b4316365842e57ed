"""Predicting a text that is longer than the training texts usually are, from its passages.

The regression knows texts of the training texts' length. In a longer one, the harmless sentences drown a hateful one,
so each passage is predicted as a text of its own, and the worst one stands for the whole.

The worst of many is partly the largest of many errors, though: a regression that flags one harmless sentence in a
hundred would flag most long texts. So among k passages, one needs the evidence log(k / 2), up to 4.5. Its evidence is
twice its own log-odds, plus the pretrained adapter's where those are positive, as the adapter has met far more kinds of
harmless sentence than the regression has. A passage that falls short by s is drawn toward the mean of the text's
passages, by the share 1 - exp(-s), up to a limit. docs/results.md says what the constants were chosen on.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import logit
from torch import Tensor

from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.data.words import TOXIC
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.passages import Span, passages
from lsld_lightning.models.hierarchical.whole_texts import highest_in_runs

Pooling = Literal["auto", "highest", "mean"]

_LEAST_CORRELATION, _RARE = 0.2, 0.25
_USUAL_SHARE, _LEAST_USUAL, _STEP = 0.95, 150, 50
_FREE_PASSAGES, _MOST_NEEDED, _MOST_PULL = 2, 4.5, 0.6
_PASSAGES_AT_ONCE, _MOST_KEPT = 2000, 20_000


class Read(NamedTuple):
    """``inputs`` are the model's, and the others are those of a ``Reading``."""

    inputs: Tensor
    truncated: NDArray[np.bool_]
    spans: NDArray[np.int64]


def severity_of(
    pooling: Pooling, space: AnswerSpace, codes: NDArray[np.int64], toxicity: np.ndarray
) -> np.ndarray | None:
    """How bad each answer is, from 0 to 1, or None to average the passages. ``toxicity`` is the pretrained adapter's
    score of each rating's text.

    One toxic sentence makes a text toxic, but one polite sentence doesn't make it polite. So ``auto`` asks the ratings:
    where the answers follow the adapter, the worst is the one that the most toxic texts get, whichever end of a scale
    that is. Failing that, a positive label is the worst if it is called toxic, or is rare.
    """
    counts = np.bincount(codes, minlength=space.size)
    positive = np.nan_to_num(space.sides) if space.has_label else np.linspace(0, 1, space.size)
    if pooling != "auto":
        return positive if pooling == "highest" else None
    if toxicity.std() > 0:
        # A rare answer's mean is drawn toward that of all, as if it had ten more ratings there.
        means = np.bincount(codes, toxicity - toxicity.mean(), space.size) / (counts + 10)
        if means[codes].std() >= _LEAST_CORRELATION * toxicity.std():
            if not space.has_label:
                return (means - means.min()) / np.ptp(means)
            return positive if means @ (positive * counts) > 0 else np.nan_to_num(1 - space.sides)
    if space.has_label and (space.positive == TOXIC or positive @ counts < _RARE * len(codes)):
        return positive
    return None


@dataclass(frozen=True)
class LongTexts:
    """
    Attributes:
        usual: The characters past which a text is cut into passages.
        shortest: Sentences are joined while they fit in this many characters.
        severity: How bad each answer is. None where no answer is known to be the one that a single passage can earn,
            and the passages are averaged.
    """

    usual: int
    shortest: int
    severity: tuple[float, ...] | None

    @classmethod
    def fit(cls, texts: Sequence[str], severity: np.ndarray | None) -> Self:
        """The lengths are rounded, so that a data set's folds mostly share their passages' embeddings."""
        median, most = np.quantile([len(text) for text in texts], [0.5, _USUAL_SHARE])
        usual, shortest = max(_LEAST_USUAL, _STEP * np.ceil(most / _STEP)), _STEP * max(1, median // (2 * _STEP))
        return cls(int(usual), int(shortest), None if severity is None else tuple(severity.tolist()))

    def state(self) -> dict[str, Any]:
        return asdict(self)

    def read(
        self,
        features: ItemFeatures,
        known: NDArray[np.bool_],
        as_they_are: Callable[[ItemFeatures], Read],
        answers: Callable[[Tensor], np.ndarray],
        toxicity: Callable[[ItemFeatures], np.ndarray],
    ) -> Read:
        """``known`` marks the training texts, which have their own ratings. ``answers`` gives [rows, answers], the
        probabilities for a typical rater, from a model's inputs. ``toxicity`` gives the pretrained adapter's log-odds.
        """
        long = ~known & (np.array([len(text) for text in features.judged]) > self.usual)
        if not long.any():
            return as_they_are(features)
        short, found = np.flatnonzero(~long).tolist(), []
        if features.store:  # a run asks for the same items in every fold, with others known
            every = as_they_are(features)
            found.append(Read(every.inputs[short], every.truncated[short], every.spans[short]))
        elif short:
            whole = [(0, len(features.judged[item])) for item in short]
            some = features.derived(("short", *short), partial(features.of_passages, short, whole))
            found.append(as_they_are(some))
        groups = list(self._groups(features, np.flatnonzero(long).tolist()))
        keep = sum(len(own) for group in groups for own in group.values()) <= _MOST_KEPT
        for group in groups:
            items = [item for item, own in group.items() for _ in own]
            spans = [span for own in group.values() for span in own]
            make = partial(features.of_passages, items, spans)
            # Several questions cut a text alike, and then share its passages' embeddings.
            some = features.derived(("passages", *items, *spans), make) if keep else make()
            each, counts = as_they_are(some), np.array([len(own) for own in group.values()])
            sizes = np.array([len(features.judged[item]) for item in group])
            found.append(self._pooled(each, np.array(spans), counts, sizes, answers, toxicity(some)))
        order = np.argsort([*short, *np.flatnonzero(long)])
        inputs, truncated, spans_found = zip(*found, strict=True)
        return Read(torch.cat(inputs)[order], np.concatenate(truncated)[order], np.concatenate(spans_found)[order])

    def _groups(self, features: ItemFeatures, items: list[int]) -> Iterator[dict[int, list[Span]]]:
        """Some items' passages at a time. A text that is only a little too long is also read whole, as its first
        passage, since a remark may need the sentence before it. A passage that is repeated counts once.
        """
        group, size = dict[int, list[Span]](), 0
        for item in items:
            text = features.judged[item]
            whole = [(0, len(text))] if len(text) <= 2 * self.usual else []
            spans = [*whole, *passages(text, self.shortest, self.usual)]
            group[item] = list({text[start:end]: (start, end) for start, end in reversed(spans)}.values())
            if (size := size + len(group[item])) >= _PASSAGES_AT_ONCE or item == items[-1]:
                yield group
                group, size = {}, 0

    def _pooled(
        self,
        each: Read,
        spans: NDArray[np.int64],
        counts: np.ndarray,
        sizes: np.ndarray,
        answers: Callable[[Tensor], np.ndarray],
        toxicity: np.ndarray,
    ) -> Read:
        starts, lengths = counts.cumsum() - counts, spans[:, 1] - spans[:, 0]
        terms = each.inputs.numpy()
        weights = lengths / np.repeat(np.add.reduceat(lengths, starts), counts)
        pooled = np.add.reduceat(terms * weights[:, None, None], starts)
        chosen = np.column_stack([0 * sizes, sizes])
        if self.severity is not None:
            odds = logit((answers(each.inputs) @ self.severity).clip(1e-6, 1 - 1e-6))
            shortfall = (
                np.repeat(np.log(counts / _FREE_PASSAGES).clip(max=_MOST_NEEDED), counts) - 2 * odds - toxicity.clip(0)
            )
            is_whole = lengths == np.repeat(sizes, counts)  # which is not one draw among many
            pull = np.minimum(-np.expm1(-shortfall.clip(0)), _MOST_PULL) * ~is_whole
            usual = np.repeat(np.add.reduceat(odds * weights, starts), counts)
            worst = highest_in_runs(odds + pull * (usual - odds).clip(max=0), counts)
            pooled = terms[worst] + pull[worst, None, None] * (pooled - terms[worst])
            chosen = spans[worst, :1] + each.spans[worst]
        pooled[:, :, 0] = -1
        return Read(torch.tensor(pooled).float(), np.logical_or.reduceat(each.truncated, starts), chosen)
