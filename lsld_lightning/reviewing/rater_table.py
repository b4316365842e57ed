"""raters.csv: the raters are judged in two steps, since constant ones would blur what the others are judged by."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from lsld_lightning.reviewing.constant import strictness_of, unvarying_raters
from lsld_lightning.reviewing.rater_quality import rater_quality
from lsld_lightning.reviewing.traits import Traits

RATER_COLUMNS = ["rater_id", "ratings", "rate", "strictness", "discrimination", "flag"]
RATER_COLUMNS += [f"{name}_{end}" for name in ("strictness", "discrimination") for end in ("low", "high")]


def rater_table(everyone: Traits) -> tuple[pd.DataFrame, Traits]:
    """``RATER_COLUMNS``, ``mean_answer``, and the marks ``dissents``, ``doubted``, ``shown`` and ``unvarying``. Also
    the fit that they were judged by. An anonymous rater stands for many people, so nothing is said of any.
    """
    data, given, space = everyone.data, everyone.answers, everyone.data.space
    if data.anonymous:
        marks = dict.fromkeys(["dissents", "doubted", "shown", "unvarying"], bool)
        return pd.DataFrame(columns=[*RATER_COLUMNS, "mean_answer", *marks]).astype(marks), everyone
    judged_on = everyone.judged_on
    unvarying, constant, doubted = unvarying_raters(judged_on, len(data.items), len(data.raters), everyone.iterations)
    judged = everyone.without(doubted)
    table = rater_quality(judged.judging, everyone.prior is not None)
    if judged is not everyone and judged.classes is None:
        who, (mean, variance) = strictness_of(judged.judging[0], judged_on[doubted[judged_on["rater"]]])
        for name, level in {"strictness": 0.5, "strictness_low": 0.025, "strictness_high": 0.975}.items():
            table.loc[who, name] = mean + ndtri(level) * np.sqrt(variance)
    if judged.tiered:  # it can't be measured
        table[["strictness", "strictness_low", "strictness_high"]] = np.nan
    mean_answer = pd.Series(space.values[given["rank"]]).groupby(given["rater"].to_numpy()).mean()
    along = (mean_answer - space.values[0]) / np.diff(space.values[[0, -1]])[0] if judged.classes is None else np.nan
    return table.assign(
        rater_id=data.raters["rater_id"],
        ratings=np.bincount(judged_on["rater"], minlength=len(data.raters)),
        rate=given.groupby("rater")["label"].mean() if space.has_label else along,
        mean_answer=mean_answer,
        flag=table["flag"].mask(constant, "constant"),
        unvarying=unvarying,
    ), judged
