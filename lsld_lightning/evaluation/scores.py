"""All the scores of one fold, whichever system made the predictions."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.groups import EVERYONE, in_order
from lsld_lightning.evaluation import metrics
from lsld_lightning.evaluation.distributions import WIDTHS
from lsld_lightning.evaluation.majority import majority_scores
from lsld_lightning.evaluation.names import MEASURES, TITLES
from lsld_lightning.options import Options
from lsld_lightning.stats.calibration import probability_slope

_UNTITLED = ("calibration_curve", "roc_curve", "probability_slope_error")


class EvaluationOptions(Options):
    defaults_in = "train:evaluation"
    population: Literal["own", "pool"]
    threshold: Literal["even_split", "base_rate"] | Annotated[float, Field(ge=0, le=1)]
    min_group_ratings: int = Field(ge=1)
    min_group_items: int = Field(ge=3)


def score_fold(predictions: pd.DataFrame, distributions: pd.DataFrame, base_rate: float) -> dict[str, Any]:
    """The metrics of docs/metrics.md, with the curves behind two of them.

    ``predictions`` has ``item``, ``label`` and ``probability``; ``base_rate`` is the training share of toxic labels.
    """
    probability, label = (predictions[name].to_numpy(float) for name in ("probability", "label"))
    constant = np.full(len(label), base_rate)
    items = distributions[distributions["descriptor"] == EVERYONE]
    slope = cache(lambda: probability_slope(probability, label, predictions["item"].to_numpy()))
    return metrics.attempt(
        {
            "auc": lambda: metrics.auc(probability, label),
            "item_correlation": lambda: metrics.correlation(items["rate"].to_numpy(), items["observed"].to_numpy()),
            "calibration_slope": lambda: metrics.calibration_line(items)[0],
            "calibration_intercept": lambda: metrics.calibration_line(items)[1],
            "coverage_90": lambda: float(metrics.coverage_curve(items)[WIDTHS == 0.9][0]),
            "crps": lambda: float(items["crps"].mean()),
            "log_loss": lambda: float(metrics.log_losses(probability, label).mean()),
            "brier": lambda: metrics.brier(probability, label),
            **majority_scores(items),
            "base_rate_log_loss": lambda: float(metrics.log_losses(constant, label).mean()),
            "base_rate_brier": lambda: metrics.brier(constant, label),
            "calibration_curve": lambda: metrics.coverage_curve(items).tolist(),
            "roc_curve": lambda: metrics.roc_curve(probability, label).round(5).tolist(),
            "probability_slope": lambda: slope().value,
            "probability_slope_error": lambda: slope().error,
        }
    )


def unscored(reason: str) -> dict[str, Any]:
    """What stands in for ``score_fold`` where there is no binary label to score."""
    keys = [key for key in TITLES if key not in MEASURES and "answer" not in key and key != "unseen_rater_share"]
    return dict.fromkeys([*keys, *_UNTITLED]) | {"undefined": dict.fromkeys(keys, reason)}


def merged(*scores: dict[str, Any]) -> dict[str, Any]:
    """A later score replaces an earlier one, and its reason for being undefined."""
    found: dict[str, Any] = {key: value for some in scores for key, value in some.items()}
    reasons = {key: reason for some in scores for key, reason in some.get("undefined", {}).items()}
    return found | {"undefined": {key: reason for key, reason in reasons.items() if found[key] is None}}


def score_subgroups(
    distributions: pd.DataFrame, groups: Mapping[str, pd.Series], options: EvaluationOptions
) -> list[dict[str, Any]]:
    """Majority-label scores for everyone and each group. A group too small to score is listed with that ``note``."""
    by_group = dict(iter(distributions.groupby(["descriptor", "group"])))
    scored = []
    for descriptor, named in groups.items():
        for group in in_order(named):
            rows = by_group.get((descriptor, group), distributions.iloc[:0])
            least = 1 if descriptor == EVERYONE else options.min_group_ratings
            rows = rows[rows["n"] >= least]
            scores = metrics.attempt(majority_scores(rows))
            note = "; ".join(dict.fromkeys(scores.pop("undefined").values()))
            if descriptor != EVERYONE and len(rows) < options.min_group_items:
                scores = dict.fromkeys(scores)
                note = f"too small: under {options.min_group_items} items with {least} ratings from the group"
            scored.append({"descriptor": descriptor, "group": group, "items": len(rows), **scores, "note": note})
    return scored
