"""The word by which pages and messages call a question's label 1."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd

from lsld_lightning.data.readers.asking import UNNAMED
from lsld_lightning.data.readers.labels import answer_key
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.words import TOXIC

_SAYS_NOTHING = re.compile(
    r".{1,2}|(yes|no|true|false)\b.*|.*agree.*|(un)?(checked|selected|ticked)|accept|reject|present|pos|sim|oui|off"
)
"""Answers that any question may have."""
_ANY_COLUMN = re.compile(r"(label|rating|score|answer|annotation|value|response)s?|q?[\d\W_]*", re.IGNORECASE)


def positive_words(specs: Mapping[str, TableSpec]) -> dict[str, str]:
    """An answer that several questions share would not say which is meant, so those go by their names."""
    answers = {name: _answer(spec) for name, spec in specs.items()}
    uses = Counter(map(answer_key, answers.values()))
    return {
        name: _word(name, specs[name], answer * (uses[answer_key(answer)] == 1)) for name, answer in answers.items()
    }


def _word(name: str, spec: TableSpec, answer: str) -> str:
    if name == UNNAMED:
        if (spec.toxicity and not spec.word) or spec.word == TOXIC or not spec.space().has_label:
            return TOXIC
        is_named = isinstance(spec.label, str) and not _ANY_COLUMN.fullmatch(spec.label)
        name = str(spec.label) if is_named and spec.format not in ("qualtrics", "survey") else ""
    return f"'{spec.word or answer or _cut(name, spec) or name or 'positive'}'"


def _answer(spec: TableSpec) -> str:
    """The one positive answer, if it is a word that means something without its question."""
    if len(spec.positive) != 1 or spec.scale or spec.threshold is not None:
        return ""
    answer = spec.positive[0].strip()
    is_word = re.fullmatch(r"[^\W\d_]+([ _-][^\W\d_]+){0,3}", answer) and not _SAYS_NOTHING.fullmatch(answer.lower())
    return answer if is_word else ""


def _cut(name: str, spec: TableSpec) -> str:
    """Such as "severity 3 or more", where the label 1 is one end of a scale."""
    if not spec.scale:
        return f"{name} {spec.threshold:g} or more".strip() if isinstance(spec.threshold, float) else ""
    (places,), size = np.nonzero(spec.space().sides == 1), len(spec.scale)
    if not len(places) or places[-1] - places[0] >= len(places) or not (places[0] == 0 or places[-1] == size - 1):
        return ""
    numbers = pd.to_numeric(pd.Series(map(answer_key, spec.scale)), errors="coerce")
    is_top, falls = places[-1] == size - 1, numbers.iloc[0] > numbers.iloc[-1]
    point = spec.scale[places[0] if is_top else places[-1]]
    point += "" if len(places) == 1 else " or more" if is_top != falls else " or less"
    return f"{name}{' ' if numbers.notna().all() else ': '}{point}" if name else point
