"""One question's raters. They are judged in two steps, since constant ones would blur what the others are judged by."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lsld_lightning.reviewing.constant import strictness_of, unvarying_raters
from lsld_lightning.reviewing.rater_quality import rater_quality
from lsld_lightning.reviewing.result import FEWEST_RATINGS
from lsld_lightning.reviewing.slopes import Slopes
from lsld_lightning.reviewing.traits import Traits

RATER_COLUMNS = ["rater_id", "ratings", "rate", "strictness", "discrimination", "flag"]
RATER_COLUMNS += [f"{name}_{end}" for name in ("strictness", "discrimination") for end in ("low", "high")]
MARKS = ["dissents", "doubted", "shown", "unvarying", "enough"]


class Judged(NamedTuple):
    """``table`` has a row for each rater. The rest is what they were judged by."""

    table: pd.DataFrame
    traits: Traits
    slopes: Slopes


def no_raters() -> pd.DataFrame:
    """An anonymous rater stands for many people, so nothing is said of any."""
    return pd.DataFrame(columns=[*RATER_COLUMNS, "mean_answer", *MARKS]).astype(dict.fromkeys(MARKS, bool))


def judge(everyone: Traits) -> Judged:
    """Its table has ``RATER_COLUMNS``, ``mean_answer`` and ``MARKS``."""
    data = everyone.data
    constancy = unvarying_raters(everyone.judged_on, len(data.items), len(data.raters), everyone.iterations)
    judged = by_slope(everyone, everyone.without(constancy.doubted))
    flag = judged.table["flag"].mask(constancy.flagged, "constant")
    return judged._replace(table=judged.table.assign(flag=flag, unvarying=constancy.suspects))


def by_slope(everyone: Traits, judged: Traits, one_of_several: bool = False) -> Judged:
    """By the fit ``judged``. Raters who have no part in that get a strictness alone.

    For ``one_of_several`` questions, what is usual is learnt from those who answered it, who may be few of all.
    """
    data, given = everyone.data, everyone.judged_on
    first = judged.judging[0]
    active = np.bincount(first.ratings["rater"], minlength=len(data.raters)) > 0
    slopes = Slopes.fit(judged.judging, active if one_of_several else None)
    mean, variance = (np.where(active, one, np.nan) for one in first.raters)
    if judged is not everyone and judged.classes is None:
        who, theirs = strictness_of(first, given[~judged.counted[given["rater"]]])
        mean[who], variance[who] = theirs
    if judged.tiered or len(judged.judging) > 1:  # it can't be measured, or there is no order to be strict on
        mean[:] = np.nan
    margin = ndtri(0.975) * np.sqrt(variance)
    table = rater_quality(slopes, everyone.prior is not None).join(tallies(everyone))
    table = table.assign(
        strictness=mean,
        strictness_low=mean - margin,
        strictness_high=mean + margin,
        enough=table["ratings"] >= FEWEST_RATINGS,
    )
    return Judged(table, judged, slopes)


def tallies(everyone: Traits) -> pd.DataFrame:
    """The columns that are counted, and not estimated."""
    data, given, space = everyone.data, everyone.answers, everyone.data.space
    mean_answer = pd.Series(space.values[given["rank"]]).groupby(given["rater"].to_numpy()).mean()
    along = (mean_answer - space.values[0]) / np.diff(space.values[[0, -1]])[0] if everyone.classes is None else np.nan
    return data.raters[["rater_id"]].assign(
        ratings=np.bincount(everyone.judged_on["rater"], minlength=len(data.raters)),
        rate=given.groupby("rater")["label"].mean() if space.has_label else along,
        mean_answer=mean_answer,
    )
