"""From the cells of a label column to answers."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.parsing import categories, category_key, category_keys, numbers

ABSTAINED = 2.0
"""An answer that takes neither side, such as "unsure". It is still an answer, which a blank is not."""

LABEL_SETTINGS = ("positive", "negative", "abstain", "no_answer", "threshold")
"""The settings that ``read_answers`` takes."""

NO_ANSWER = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
YES = ("1", "yes", "true")
NO = ("0", "no", "false")

USUAL_ANSWERS = (*YES, *NO)
"""Those that need no mapping."""


def read_labels(cells: pd.Series, path: str | Path, **mapping: Any) -> pd.Series:
    """``read_answers``, with NaN for an abstention too."""
    return labels_of(read_answers(cells, path, **mapping))


def labels_of(answers: pd.Series) -> pd.Series:
    return answers.replace(ABSTAINED, np.nan)


def read_answers(
    cells: pd.Series,
    path: str | Path,
    *,
    positive: Sequence[str] = (),
    negative: Sequence[str] = (),
    abstain: Sequence[str] = (),
    no_answer: Sequence[str] = (),
    threshold: float | None = None,
    remedy: str = "Write 1 or 0, yes or no, or true or false, and leave the cell empty for no answer.",
) -> pd.Series:
    """1.0 for toxic, 0.0 for not, ``ABSTAINED``, and NaN for no answer.

    A side that lists nothing, or only the blank, takes the usual spellings (1, yes, true; 0, no, false). An empty cell,
    NA, N/A and null are no answer, unless they are listed as one.
    """
    keys = category_keys(cells)
    meaning: dict[str, float] = {}
    for label, spellings in {1.0: positive, 0.0: negative, ABSTAINED: abstain}.items():
        for key in dict.fromkeys(map(category_key, spellings)):
            if key in meaning:
                raise InputError(f"The label {key!r} is in two of positive, negative and abstain. Keep it in one.")
            meaning[key] = label
    meaning = dict.fromkeys([*NO_ANSWER, *map(category_key, no_answer)], np.nan) | meaning
    if threshold is not None:
        scores = numbers(cells.where(~keys.isin(meaning), ""), path)
        return (scores >= threshold).astype(float).where(scores.notna(), keys.map(meaning).astype(float))
    usual = dict.fromkeys(() if any(positive) else YES, 1.0) | dict.fromkeys(() if any(negative) else NO, 0.0)
    meaning = usual | meaning
    return _mapped(cells, keys, meaning, path, remedy)


def read_codes(
    cells: pd.Series, path: str | Path, space: AnswerSpace, abstain: Sequence[str] = (), no_answer: Sequence[str] = ()
) -> pd.Series:
    """Each cell's place on the scale or among the classes, the place after the last for an abstention, and NaN for no
    answer. What is listed as an answer is one, even where a preset has it abstain.
    """
    meaning = dict.fromkeys([*NO_ANSWER, *map(answer_key, no_answer)], np.nan)
    meaning |= dict.fromkeys(map(answer_key, abstain), space.size)
    meaning |= {answer_key(name): code for code, name in enumerate(space.names)}
    remedy = f"Add each to dataset.{space.kind} ({listing(space.names, 12)}), dataset.abstain or dataset.no_answer."
    codes, values = pd.factorize(cells)
    keys = pd.Series(pd.array([answer_key(value) for value in values], "str").take(codes), cells.index)
    return _mapped(cells, keys, meaning, path, remedy)


def unticked_remedy(ticked_is_toxic: bool) -> str:
    side = "negative" if ticked_is_toxic else "positive"
    return f"""If a blank is a box left unticked, count it as an answer with 'dataset.{side}=[""]'."""


def answer_key(value: str) -> str:
    """``category_key``, under which a number's sign may be written in any way."""
    return category_key(re.sub(r"^\s*\+(?=\d)", "", value.replace("\N{MINUS SIGN}", "-")))


def _mapped(cells: pd.Series, keys: pd.Series, meaning: dict[str, float], path: str | Path, remedy: str) -> pd.Series:
    if (unknown := ~keys.isin(meaning)).any():
        counts = categories(cells[unknown]).value_counts()
        shown = ", ".join(f"{value[:40]!r} ({count:,})" for value, count in counts.head(12).items())
        more = f" and {len(counts) - 12:,} more" if len(counts) > 12 else ""
        raise InputError(
            f"{path}: {cells.name!r} has labels that aren't mapped, first in row {unknown.idxmax()}: "
            f"{shown}{more}. {remedy}"
        )
    codes, values = pd.factorize(keys)
    return pd.Series(np.array([meaning[value] for value in values], float)[codes], cells.index)
