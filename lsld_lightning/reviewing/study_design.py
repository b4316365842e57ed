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
    """A rater who rates an item again shows nothing of how people agree. An anonymous one is another person.

    Agreement is shown by those who answered, and teams and check items by those who looked.
    """
    pairs, dealt = (one[["item", "rater"]] for one in (traits.asked, traits.looked))
    pairs, dealt = (one if traits.data.anonymous else one.drop_duplicates() for one in (pairs, dealt))
    counts, looks, again = pairs["item"].value_counts(), dealt["item"].value_counts(), traits.follow_up
    several = looks[looks > 1]
    sizes = dealt.groupby(teams(*dealt.to_numpy().T)).agg(raters=("rater", "nunique"), items=("item", "nunique"))
    return StudyDesign(
        raters=pairs["rater"].nunique(),
        items=len(counts),
        rated_twice=int((counts > 1).sum()),
        repeats=len(pairs) - len(counts),
        teams=sizes.sort_values("items", ascending=False, kind="stable"),
        queued=any(np.std(one.effects.centre) > _QUEUES_THAT_MATTER for one in traits.main.values()),
        second_looks=again.items if again else 0,
        tiered=traits.tiered,
        check_items=len(several) * bool(2 * len(several) < len(looks) and (several >= _A_CHECK).mean() > 0.9),
    )
