"""Reads a study's design off its ratings."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.reviewing.result import FEWEST_RATINGS, StudyDesign
from lsld_lightning.reviewing.traits import Traits
from lsld_lightning.stats.queues import teams

_QUEUES_THAT_MATTER = 0.5  # their standard deviation, in log-odds
_A_CHECK = 4  # ratings, where most items have one


def vouched_for(ratings: pd.DataFrame, items: int, design: StudyDesign) -> NDArray[np.bool_]:
    """Marks the items that may be called clear. Those of a team that never varied its answer may not: its queue may be
    one-sided, or it may not have looked.
    """
    item, rater, rank = ratings[["item", "rater", "rank"]].to_numpy().T
    by_team = pd.Series(rank).groupby(teams(item, rater))
    varied = (by_team.transform("nunique") > 1) | (by_team.transform("size") < FEWEST_RATINGS)
    return np.bincount(item, varied, items) >= (
        1 if design.measures_agreement else 2 if design.shows_agreement else np.inf
    )


def design_of(traits: Traits) -> StudyDesign:
    """A rater who rates an item again shows nothing of how people agree. An anonymous one is another person."""
    pairs, again = traits.asked[["item", "rater"]], traits.follow_up
    pairs = pairs if traits.data.anonymous else pairs.drop_duplicates()
    counts, team = pairs["item"].value_counts(), teams(*pairs.to_numpy().T)
    several = counts[counts > 1]
    sizes = pairs.groupby(team).agg(raters=("rater", "nunique"), items=("item", "nunique"))
    return StudyDesign(
        raters=pairs["rater"].nunique(),
        items=len(counts),
        rated_twice=int((counts > 1).sum()),
        repeats=len(pairs) - len(counts),
        teams=sizes.sort_values("items", ascending=False, kind="stable"),
        queued=any(np.std(one.effects.centre) > _QUEUES_THAT_MATTER for one in traits.main.values()),
        second_looks=again.items if again else 0,
        tiered=traits.tiered,
        check_items=len(several) * bool(2 * len(several) < len(counts) and (several >= _A_CHECK).mean() > 0.9),
    )
