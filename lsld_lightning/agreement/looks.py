"""Who looked at the items of a follow-up question.

Its blanks come from the answer to another question, so they say nothing of how items were dealt out, or rated again.
"""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.conditions import Condition, conditions
from lsld_lightning.data.questions import turns


class Looks(NamedTuple):
    """
    Attributes:
        first: The question that leads to it, perhaps through others, and is itself no follow-up.
        ratings: ``item``, ``rater`` and ``answer`` of everyone who answered either. Not having been asked is an answer
            of its own, so that second looks which the follow-up's own answers called for still show.
    """

    condition: Condition
    first: str
    ratings: pd.DataFrame


def looks_of(data: Annotations) -> dict[str, Looks]:
    """For each follow-up question."""
    found, each = conditions(data), {}
    for name, condition in found.items():
        first, own = _first(name, found), data.question(name)
        both = _with_turns(data.question(first)).drop(columns="answer").merge(_with_turns(own), "outer")
        ratings = both.drop(columns="turn").fillna({"answer": own.space.size + 1}).astype(int)
        each[name] = Looks(condition, first, ratings)
    return each


def _first(name: str, found: Mapping[str, Condition]) -> str:
    chain = [name]
    while chain[-1] in found and found[chain[-1]].question not in chain:
        chain.append(found[chain[-1]].question)
    return chain[-1]


def _with_turns(question: Annotations) -> pd.DataFrame:
    return question.answered.assign(turn=turns(question.answered))
