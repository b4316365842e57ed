"""People who rated a few texts after the model was trained, such as a team's own moderators.

Nothing is trained again. A model gives the log-odds L with which a stranger of that profile reaches each cut, averaged
over how strict strangers are. Each person has a strictness u of their own:

    P(cut | u) = sigmoid(a L + u),    u ~ N(0, s^2),    a = sqrt(1 + PROBIT s^2)

The factor a undoes the averaging, so that someone with no labels gets the stranger's prediction. The posterior of u is
one integral for each person. The spread s is learnt from the newcomers together, under a prior that stands in for it
while they are few. Classes have a u each.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, logsumexp, softmax

from lsld_lightning.arrays import Floats
from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.options import Options
from lsld_lightning.stats.links import PROBIT

PERSON = "rater_id"
"""The grouping in which each newcomer is a group."""

_NODES = np.linspace(-5, 5, 101)
_SPREADS = np.geomspace(0.1, 3, 16)
_USUAL_SPREAD, _SPREAD_OF_LOG_SPREADS = 0.7, 0.5
_EDGE = 1e-6


class Newcomers(Options):
    """``mean`` and ``variance`` are those of u, as [people, 1 or classes]."""

    people: dict[str, list[Any]]
    mean: list[list[float]]
    variance: list[list[float]]
    spread: float

    @classmethod
    def fit(
        cls, space: AnswerSpace, people: pd.DataFrame, person: NDArray[np.int64], codes: np.ndarray, answers: Floats
    ) -> Self:
        """``person``, ``codes`` and ``answers``, the stranger's prediction, have a row for each label."""
        odds, own = _cut_odds(space, answers), np.eye(space.size, dtype=bool)[codes]

        def log_joint(spread: float) -> Floats:
            """[people, traits, nodes]"""
            total = np.zeros((len(people), len(space.traits), len(_NODES)))
            for node, u in enumerate(spread * _NODES):
                reached = expit(np.sqrt(1 + PROBIT * spread**2) * odds + u)
                chance = _answers(space, reached)[own][:, None] if "" in space.traits else np.abs(reached - ~own)
                np.add.at(total[..., node], person, np.log(chance.clip(_EDGE)))
            return total - _NODES**2 / 2

        def evidence(spread: float) -> float:
            prior = np.log(spread / _USUAL_SPREAD) ** 2 / (2 * _SPREAD_OF_LOG_SPREADS**2)
            return float(logsumexp(log_joint(spread), axis=2).sum() - prior)

        spread = max(_SPREADS, key=evidence)
        posterior = softmax(log_joint(spread), axis=2)
        mean = posterior @ (spread * _NODES)
        variance = (posterior @ (spread * _NODES) ** 2 - mean**2).clip(0)
        columns = {name: [None if pd.isna(one) else one for one in people[name]] for name in people}
        return cls(people=columns, mean=mean.tolist(), variance=variance.tolist(), spread=spread)

    def places(self, rater_ids: pd.Series) -> NDArray[np.int64]:
        """Each rater's index among these people, or -1."""
        return pd.Index(self.people[PERSON]).get_indexer(rater_ids)

    def adjusted(self, space: AnswerSpace, answers: Floats, person: NDArray[np.int64]) -> Floats:
        """From strangers' [pairs, answers] to those of each pair's ``person``, unless that is -1."""
        odds = np.sqrt(1 + PROBIT * self.spread**2) * _cut_odds(space, answers) + np.array(self.mean)[person]
        reached = expit(odds / np.sqrt(1 + PROBIT * np.array(self.variance)[person]))
        return np.where(person[:, None] < 0, answers, _answers(space, reached))


def _cut_odds(space: AnswerSpace, answers: Floats) -> Floats:
    return logit((answers @ np.array([*space.cuts.values()]).T).clip(_EDGE, 1 - _EDGE))


def _answers(space: AnswerSpace, reached: Floats) -> Floats:
    if "" in space.traits:
        return -np.diff(reached, prepend=1, append=0)
    return reached / reached.sum(1, keepdims=True)
