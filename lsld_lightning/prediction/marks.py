"""What a prediction says of its text: whether the model knows it, is at home with it, and which part it went by."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.languages import foreign_language, named
from lsld_lightning.features.spelling import undisguised
from lsld_lightning.models.core.trained import Trained

LAST_COLUMNS = ["truncated", "passage_start", "passage_end", "unfamiliar_because"]
_UNLIKE, _EMPTY = "unlike the training texts", "it is empty"


class Marks(NamedTuple):
    """``table`` has a row for each text: ``seen``, ``unfamiliar`` and the ``LAST_COLUMNS``, which are empty where the
    model can't say. ``counts`` has how many texts each of the notes is about.
    """

    table: pd.DataFrame
    counts: Counter[str]

    @classmethod
    def of(cls, trained: Trained, features: ItemFeatures, written: Sequence[str]) -> Self:
        """``written`` has what is judged of each text as the user wrote it, which a passage's place is counted in."""
        size, seen, (truncated, spans) = len(features), trained.has_seen(features), trained.model.reading(features)
        new = np.ones(size, bool) if seen is None else ~seen
        languages = _foreign_languages(trained.languages, features)
        empty = np.array([not undisguised(text).strip() for text in features.texts])
        foreign, unlike = new & (languages != ""), _is_unlike(trained, features, spans)
        reasons = np.where(foreign, languages, "" if unlike is None else np.where(new & unlike, _UNLIKE, ""))
        reasons = np.where(
            empty & bool(trained.languages), _EMPTY, reasons
        )  # an earlier checkpoint's rows stay as they were
        unfamiliar = pd.Series(reasons != "").where((reasons != "") | (unlike is not None))
        places = (
            np.full((size, 2), None) if spans is None else np.array(list(map(_place, spans, features.judged, written)))
        )
        numbers = {"seen": [None] * size if seen is None else seen, "unfamiliar": unfamiliar, "truncated": truncated}
        table = pd.DataFrame(numbers | {"passage_start": places[:, 0], "passage_end": places[:, 1]})
        in_part = 0 if spans is None else (spans[:, 1] - spans[:, 0] < [len(one) for one in features.judged]).sum()
        counts = {"seen": (~new).sum(), "foreign": foreign.sum(), "unlike": (reasons == _UNLIKE).sum()}
        counts |= {"truncated": truncated.sum(), "in_part": in_part, "empty": empty.sum()}
        return cls(
            table.astype(float).astype("Int64").assign(unfamiliar_because=pd.array(reasons, "str")),
            Counter({name: int(count) for name, count in counts.items()}),
        )


def _place(span: np.ndarray, read: str, written: str) -> np.ndarray:
    """From a span of the text as it was read to that of the one that was written, with its spaces and line endings.

    >>> _place(np.array([2, 3]), "a\\nb", "  a\\r\\nb")
    array([5, 6])
    """
    stripped = written.strip()
    lost = [] if read == stripped else [found.start() for found in re.finditer("\r\n", stripped)]
    indent = len(written) - len(written.lstrip()) if stripped else 0
    return indent + span + np.searchsorted(lost - np.arange(len(lost)), span)


def _foreign_languages(known: tuple[str, ...], features: ItemFeatures) -> NDArray[np.str_]:
    """For each text, the reason in words, or "". In a conversation, the last segment is what matters."""

    def find() -> NDArray[np.str_]:
        found = (foreign_language(text, known) if known else "" for text in features.judged)
        return np.array([code and f"its language looks like {named([code])}, not {named(known)}" for code in found])

    return features.derived(("foreign", known), find)


def _is_unlike(trained: Trained, features: ItemFeatures, spans: np.ndarray | None) -> NDArray[np.bool_] | None:
    """By the passage that drove the prediction, where there is one."""
    if trained.familiarity is None:
        return None
    read = features if spans is None else features.of_passages(range(len(features)), spans.tolist())
    return trained.familiarity.is_unfamiliar(read.embedding("text", trained.model.context.encoder))
