"""Which of several questions a further rating would answer.

Specialists may have questions of their own, and a follow-up is asked only some of the time. Files don't say so, and it
is read off the ratings so far.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.agreement.looks import Looks
from lsld_lightning.arrays import Floats
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.reviewing.verdicts import side_by_side

_HARDLY = 0.1  # times the share of its ratings in which the group that does so most answers a question


class Forms:
    """From ``asked``, which is [items, questions], and each rater's group.

    Attributes:
        chance: [items, questions]: that a rater who has the question on their form comes to answer it.
        answers: [questions, groups]: marks the groups that answer each question.
    """

    def __init__(
        self, data: Annotations, looks: Mapping[str, Looks], asked: NDArray[np.bool_], groups: pd.Series
    ) -> None:
        answered = [data.question(name).answered for name in data.questions]
        table = side_by_side(answered, [one["answer"].to_numpy() for one in answered])
        item, rater = (table.index.get_level_values(name).to_numpy() for name in ("item", "rater"))
        self._group, self._names = pd.factorize(groups.to_numpy()[rater])
        given, self._open, self.chance = table.notna().to_numpy(), asked[item], asked.astype(float)
        self._offered = given.copy()
        for name, one in looks.items():
            own, first = map(data.questions.index, (name, one.first))
            self._offered[:, own] |= given[:, first] & np.isin(self._group, self._group[given[:, own]])
            times, of = (np.bincount(item, some[:, own], len(asked)) for some in (given, self._offered))
            self.chance[:, own] *= (times + times.sum() / of.sum()) / (of + 1)  # one rating's worth of the usual share
        self._offered &= self._open
        offered, possible = (pd.DataFrame(one).groupby(self._group).sum() for one in (self._offered, self._open))
        share = offered / possible.clip(1)
        self.answers = (share > _HARDLY * share.max()).set_axis(self._names).T

    def answered(self, question: NDArray[np.int64], group: NDArray[np.object_] | None) -> Floats:
        """[items, questions]: the chance of an answer, from a rater of each item's ``group`` who is given its
        ``question``. Without a group, it is any rater who answers that.
        """
        codes = np.full(len(question), -1) if group is None else pd.Index(self._names).get_indexer(group)
        together = np.zeros(self.chance.shape)
        for code in np.unique(codes):
            own = (self._group == code) | (code < 0)
            offered, possible = self._offered[own].astype(float), self._open[own].astype(float)
            shares = offered.T @ offered / (offered.T @ possible).clip(1)
            together[codes == code] = shares[question[codes == code]]
        return together * self.chance
