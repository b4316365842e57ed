"""Scores of whole distributions over answers, whichever system predicted them."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from lsld_lightning.arrays import Floats
from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.errors import Undefined
from lsld_lightning.evaluation import lewidi, metrics
from lsld_lightning.evaluation.names import MEASURES
from lsld_lightning.evaluation.scores import merged, score_fold
from lsld_lightning.evaluation.shares import Opinions

_BINS = 10
_CALIBRATION = ("calibration_slope", "calibration_intercept", "coverage_90", "crps", "calibration_curve")


def answer_rows(space: AnswerSpace, ratings: pd.DataFrame, opinions: Opinions, groups: pd.Series) -> pd.DataFrame:
    """``item, group, ratings`` and each answer's ``observed_`` and predicted (``p_``) share, for each group that rated
    an item which the opinions are on.
    """
    ratings = ratings[ratings["item"].isin(opinions.item)]
    keys = [ratings["item"], pd.Series(groups.to_numpy()[ratings["rater"]], ratings.index, name="group")]
    given = pd.DataFrame(np.eye(space.size)[ratings["answer"]], ratings.index, space.columns("observed")).groupby(keys)
    rows = given.size().rename("ratings").to_frame().join(given.mean()).reset_index()
    rows = rows[rows["group"] != ""].reset_index(drop=True)
    return rows.join(pd.DataFrame(opinions.answer_shares(rows, groups), columns=space.columns()))


def item_measures(space: AnswerSpace, ratings: pd.DataFrame, answers: Floats, items: pd.DataFrame) -> pd.DataFrame:
    """``MEASURES`` by item, where they are defined. Those that ignore the order of answers are of the binary question,
    if there is one.

    Args:
        ratings: As in ``Annotations.labelled``.
        answers: [ratings, answers], as predicted.
        items: Everyone's ``item`` with its ``rate`` and ``observed`` share, its ``answer_rows``, or both.
    """
    item, codes, items = ratings["item"].to_numpy(), ratings["answer"].to_numpy(), items.set_index("item")
    found = pd.DataFrame(np.nan, items.index, MEASURES)
    sides = items.reindex(columns=["observed", "rate"]).to_numpy(float).T
    shares = [np.column_stack([1 - share, share]) for share in sides]
    whole = [items[space.columns(prefix)].to_numpy() for prefix in ("observed", "p")] if space.answers else shares
    guessed = space.toxic_share(answers) > 0.5 if space.has_label else space.likeliest(answers)
    given, shares = ratings[space.main_column].to_numpy(float), whole if space.main is space else shares
    errors = lewidi.error_rate(*(column[~np.isnan(given)] for column in (item, given, guessed)))
    found["soft_cross_entropy"], found["manhattan"] = lewidi.soft_cross_entropy(*shares), lewidi.manhattan(*shares)
    found["error_rate"] = errors
    if space.ordered:
        found["wasserstein"] = lewidi.wasserstein(*whole)
        found["absolute_distance"] = lewidi.absolute_distance(item, codes, space.likeliest(answers), space.size)
    return found


def score_measures(measures: pd.DataFrame) -> dict[str, Any]:
    means = {key: None if measures[key].isna().all() else float(measures[key].mean()) for key in MEASURES}
    ordered = dict.fromkeys(["wasserstein", "absolute_distance"], "it needs predictions on a scale")
    return merged(means, {"undefined": dict.fromkeys(MEASURES, "no rating takes a side") | ordered})


def score_cut(
    name: str, happened: Floats, probability: Floats, shares: pd.DataFrame, item: np.ndarray
) -> dict[str, Any]:
    """The binary scores of one cut, and its ``reliability``: for each tenth of the range of probabilities, the number
    of ratings, the sum of their probabilities, and how many reached the cut. ``item`` is each rating's.
    """
    scores = score_fold(pd.DataFrame({"item": item, "label": happened, "probability": probability}), shares, 0.5)
    tenth = np.minimum(probability * _BINS, _BINS - 1).astype(int)
    reliability = [np.bincount(tenth, one, _BINS).round(4).tolist() for one in (None, probability, happened)]
    levels = {"observed": float(happened.mean()), "predicted": float(probability.mean())}
    found = {
        "cut": name,
        **levels,
        **{key: scores[key] for key in ("auc", "log_loss", *_CALIBRATION)},
        "reliability": reliability,
    }
    return found | {key: scores[key] for key in ("probability_slope", "probability_slope_error")}


def score_answers(
    space: AnswerSpace,
    codes: np.ndarray,
    answers: Floats,
    items: pd.DataFrame,
    cuts: list[dict[str, Any]],
    base_shares: Floats,
) -> dict[str, Any]:
    """The scores of a scale or classes. Without a binary question, they also stand in for its scores that have a
    counterpart: the log loss is of the answers, and calibration is the mean over the cuts.
    """
    losses = {
        "answer_log_loss": float(metrics.answer_log_losses(answers, codes).mean()),
        "base_rate_answer_log_loss": float(metrics.log_losses(base_shares[codes], np.ones(len(codes))).mean()),
    }
    if space.has_label:
        return losses | {"cuts": cuts}
    predicted, observed = (items[space.columns(prefix)].to_numpy() for prefix in ("p", "observed"))

    def correlation() -> float:
        scored = np.array([*space.contrasts.values()]).T
        guessed, given = predicted @ scored, observed @ scored
        varying = np.flatnonzero(np.ptp(given, axis=0) > 0)
        return float(np.mean([metrics.correlation(guessed[:, k], given[:, k]) for k in varying.tolist() or [0]]))

    def over_cuts(key: str) -> Any:
        if not (defined := [cut[key] for cut in cuts if cut[key] is not None]):
            raise Undefined("each item's predicted distribution is a single point")
        return np.mean(defined, axis=0).tolist()

    def slope() -> float:
        """A cut counts by p (1 - p) of its share, so that a rare answer's noise doesn't swamp the others."""
        if not (defined := [cut for cut in cuts if cut["probability_slope"] is not None]):
            raise Undefined("no cut has a probability slope")
        weights = [cut["observed"] * (1 - cut["observed"]) for cut in defined]
        return float(np.average([cut["probability_slope"] for cut in defined], weights=weights))

    calibration = {key: partial(over_cuts, key) for key in _CALIBRATION} | {"probability_slope": partial(slope)}
    counterparts = {"log_loss": losses["answer_log_loss"], "base_rate_log_loss": losses["base_rate_answer_log_loss"]}
    return losses | counterparts | metrics.attempt({"item_correlation": correlation, **calibration}) | {"cuts": cuts}


def pooled_shares(space: AnswerSpace, distributions: pd.DataFrame) -> pd.DataFrame:
    """``descriptor, group, ratings, answer, observed, predicted``, over all scored items of a run."""
    rows = []
    for (descriptor, group), own in distributions.dropna(subset="ratings").groupby(["descriptor", "group"], sort=False):
        shares = (np.average(own[space.columns(kind)], 0, own["ratings"]) for kind in ("observed", "p"))
        rows += [(descriptor, group, int(own["ratings"].sum()), *one) for one in zip(space.names, *shares, strict=True)]
    return pd.DataFrame(rows, columns=["descriptor", "group", "ratings", "answer", "observed", "predicted"])


def pooled_reliability(folds: Sequence[Mapping[str, Any]], fewest: int = 10) -> pd.DataFrame:
    """``cut, ratings, predicted, observed``, for each tenth that has at least ``fewest`` ratings in all folds."""
    sums: dict[str, Any] = {}
    for cut in (cut for fold in folds for cut in fold.get("cuts", ())):
        sums[cut["cut"]] = sums.get(cut["cut"], 0) + np.array(cut["reliability"], float)
    rows = [(name, int(n), p / n, y / n) for name, table in sums.items() for n, p, y in table.T if n >= fewest]
    return pd.DataFrame(rows, columns=["cut", "ratings", "predicted", "observed"])
