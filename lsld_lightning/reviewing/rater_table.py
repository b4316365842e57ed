"""One question's raters. They are judged in two steps, since constant ones would blur what the others are judged by."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from lsld_lightning.reviewing.constant import Unvarying, strictness_of, unvarying_raters
from lsld_lightning.reviewing.rater_quality import rater_quality
from lsld_lightning.reviewing.result import FEWEST_RATINGS
from lsld_lightning.reviewing.slopes import Slopes
from lsld_lightning.reviewing.traits import Traits

RATER_COLUMNS = ["rater_id", "ratings", "rate", "strictness", "discrimination", "flag"]
RATER_COLUMNS += [f"{name}_{end}" for name in ("strictness", "discrimination") for end in ("low", "high")]
MARKS = ["dissents", "doubted", "shown", "unvarying", "enough"]


class Judged(NamedTuple):
    """``table`` has ``RATER_COLUMNS``, ``mean_answer`` and ``MARKS``. The rest is what the raters were judged by."""

    table: pd.DataFrame
    traits: Traits
    slopes: Slopes
    constancy: Unvarying


def no_raters() -> pd.DataFrame:
    """An anonymous rater stands for many people, so nothing is said of any."""
    return pd.DataFrame(columns=[*RATER_COLUMNS, "mean_answer", *MARKS]).astype(dict.fromkeys(MARKS, bool))


def judge(everyone: Traits, constant: NDArray[np.bool_] | None = None) -> Judged:
    """For one of several questions, ``constant`` marks the raters who hardly vary on any. What is usual is then learnt
    from those who answered it, who may be few of all.
    """
    data, given = everyone.data, everyone.judged_on
    constancy = unvarying_raters(given, len(data.items), len(data.raters), everyone.iterations)
    doubted = constancy.doubted | (False if constant is None else constant)
    judged = everyone.without(doubted)
    first = judged.judging[0]
    active = np.bincount(first.ratings["rater"], minlength=len(data.raters)) > 0
    slopes = Slopes.fit(judged.judging, None if constant is None else active)
    mean, variance = (np.where(active, one, np.nan) for one in first.raters)
    if judged is not everyone and judged.classes is None:
        who, theirs = strictness_of(first, given[doubted[given["rater"]]])
        mean[who], variance[who] = theirs
    if judged.tiered or len(judged.judging) > 1:  # it can't be measured, or there is no order to be strict on
        mean[:] = np.nan
    margin = ndtri(0.975) * np.sqrt(variance)
    table = rater_quality(slopes, everyone.prior is not None).join(tallies(everyone))
    table = table.assign(
        strictness=mean,
        strictness_low=mean - margin,
        strictness_high=mean + margin,
        flag=table["flag"].mask(constancy.flagged, "constant"),
        unvarying=constancy.suspects,
        enough=table["ratings"] >= FEWEST_RATINGS,
    )
    return Judged(table, judged, slopes, constancy)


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
