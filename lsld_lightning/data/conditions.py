"""Follow-up questions, which a form shows only after a certain answer to another.

Their shares are among the raters who gave that answer, and who answered them says nothing of how items were dealt out.
Files don't record a form's logic, so it is read off the blanks.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.questions import QUESTION, occasions

_HARDLY = 0.1  # times the rate at which it follows the answer that leads to it most often
_EVIDENT = 10  # answers that the other raters would have given, had they been asked as often


class Condition(NamedTuple):
    """A question was asked only after one of these ``answers`` to another ``question``."""

    question: str
    answers: tuple[str, ...]

    def __str__(self) -> str:
        return f"raters who answered {' or '.join(self.answers)} to {self.question!r}"

    @property
    def caveat(self) -> str:
        return f"The figures of a follow-up are among those who were asked it: here, {self}."


def conditions(data: Annotations) -> dict[str, Condition]:
    """For each question that has one."""
    if not data.asked:
        return {}
    occasion, given = pd.factorize(occasions(data.ratings))[0], {}
    for name in data.questions:
        own = data.question(name).labelled["answer"]
        given[name] = occasion[(data.ratings[QUESTION] == name).to_numpy()][own.index], own.to_numpy()
    found = {}
    for name, (answered, _) in given.items():
        asked, most = np.bincount(answered, minlength=occasion.max() + 1) > 0, float(_EVIDENT)
        for other, (when, code) in given.items() if not asked.all() else ():
            count, followed = np.bincount(code), np.bincount(code, asked[when])
            rate = followed / count.clip(1)
            usual = rate[followed.argmax()] if len(code) else 0
            leads = rate > _HARDLY * usual
            if (missed := count[~leads].sum() * usual) > most:
                names = data.question(other).space.answers or ("no", "yes")
                most, found[name] = missed, Condition(other, tuple(names[one] for one in np.flatnonzero(leads)))
    return found
