"""How an audit's page speaks of gaps and agreement, which depends on the kind of answers."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lsld_lightning.data.label_space import LabelSpace


class Wording(NamedTuple):
    """``factor`` and ``digits`` turn a gap into the number that is shown, in ``unit``."""

    factor: float
    digits: str
    unit: str
    measured: str
    gap: str
    alpha: str
    abstention: str
    kappa: str
    verdict: str


def wording_for(space: LabelSpace) -> Wording:
    if space.ordinal:
        ends = f"{space.names[0]} to {space.names[-1]}"
        numbered = (
            "" if space.values.tolist() == pd.to_numeric(pd.Series(space.names), "coerce").tolist() else ", from 1"
        )
        return Wording(
            factor=1,
            digits="+.2f",
            unit=f"points of the scale ({ends}{numbered})",
            measured="their mean answer",
            gap="how much higher a group's mean answer is than all other raters' on the same items",
            alpha="Krippendorff's ordinal alpha",
            abstention="Alpha is ordinal, so near answers count as partly agreeing. Abstentions are left out",
            kappa="Cohen's kappa, with quadratic weights between people's answers",
            verdict="A group's answer is its median.",
        )
    by_answer = space.size > 2 or not space.has_label
    return Wording(
        factor=100,
        digits="+.1f",
        unit=f"percentage points of {'ratings with that answer' if by_answer else 'toxic ratings'}",
        measured=f"how often they {'give any one answer' if by_answer else 'call a text toxic'}",
        gap=f"how much more often a group's raters {'give an answer' if by_answer else 'call a text toxic'} than all "
        "other raters do on the same items",
        alpha="Krippendorff's alpha",
        abstention=f"An abstention counts as a {'further' if space.size > 2 else 'third'} answer",
        kappa="Cohen's kappa",
        verdict=f"A group's {'answer is its most common one' if by_answer else 'verdict is its majority'}.",
    )


def first_few(names: Sequence[str], most: int = 4) -> str:
    """
    >>> first_few(list("abcdef"))
    'a, b, c, d and 2 more'
    """
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def gap_names(gaps: pd.DataFrame) -> pd.Series:
    """Each row's group and, with classes, the answer."""
    return gaps["group"] + (", " + gaps["answer"]).where(gaps["answer"] != "", "")
