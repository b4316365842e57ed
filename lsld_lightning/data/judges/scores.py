"""Machine judges' scores of items, as a model's further inputs."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.judges.files import read_verdicts
from lsld_lightning.data.judges.verdicts import MISSING
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.tables import Frame

log = logging.getLogger(__name__)


class JudgeScores:
    """The files are any that ``audit`` takes as verdicts. A judge that has no scores is read by its verdicts. Where
    they hold several questions, each of a judge's answers is an input of its own, named ``QUESTION/JUDGE``.
    """

    def __init__(self, files: Sequence[str | Frame], encoding: str = "utf-8") -> None:
        self.origin, verdicts = listing(files), read_verdicts(files, encoding=encoding)
        given = {judge: np.where(judge.verdict == MISSING, np.nan, judge.verdict) for judge in verdicts.judges}
        prefixes = {name: f"{name}/" for name in verdicts.questions} if len(verdicts.questions) > 1 else {}
        columns = {
            prefixes.get(judge.question, "") + judge.name: flags if judge.score is None else judge.score
            for judge, flags in given.items()
        }
        self.table = pd.DataFrame(columns, verdicts.items["item_id"], dtype=float)

    def of(self, item_ids: pd.Series, judges: Sequence[str] = ()) -> dict[str, NDArray[np.float64]]:
        """By default, every judge's. A score that a judge failed to give is NaN, but no item may be left out."""
        if absent := [name for name in judges if name not in self.table]:
            raise InputError(
                f"{self.origin} has no scores by {listing(absent)}, which the model reads; its judges are "
                f"{listing(self.table)}. Run `moderate` with the panel that the model was trained with."
            )
        if len(lacking := item_ids[~item_ids.isin(self.table.index)]):
            raise InputError(
                f"{self.origin} has no scores for {len(lacking):,} of {len(item_ids):,} items ({listing(lacking, 3)}). "
                "Run `moderate` on these very items, with the same dataset= or texts=."
            )
        found = self.table.loc[item_ids, list(judges or self.table)]
        for name, count in found.isna().sum()[lambda counts: counts > 0].items():
            log.info("%s gave no score for %s items, which count as its average.", name, f"{count:,}")
        return {name: found[name].to_numpy() for name in found}
