"""What individual raters show: whom they match, what they would remove, and how they answer a survey."""

import numpy as np
import pandas as pd

from lsld_lightning.agreement.judges import Parts
from lsld_lightning.agreement.kappa import RESAMPLES, interval, proportion, share_of
from lsld_lightning.data.annotations import GUESS, REMOVAL, Annotations

MATCHES = ["own_group", "other_groups", "everyone"]
_MOST_ANSWERS = 12


def match_scores(data: Annotations, groups: pd.Series) -> pd.DataFrame:
    """For each rater, the share of their labels that match the majority of the rest of their own group, of the other
    groups, and of everyone else. Their own vote is never in that majority, and a tied item doesn't count.
    """
    ratings = data.labelled.assign(group=groups.to_numpy()[data.labelled["rater"]])
    vote = 2 * ratings["label"] - 1
    whole, own, self = (
        vote.groupby([ratings["item"], *(ratings[key] for key in keys)]).transform("sum")
        for keys in ([], ["group"], ["rater"])
    )
    others = vote.where(ratings["group"] != "", 0).groupby(ratings["item"]).transform("sum") - own
    margins = dict(zip(MATCHES, (own - self, others, whole - self), strict=True))
    matched = pd.DataFrame(
        {name: (margin * vote > 0).astype(float).where(margin != 0) for name, margin in margins.items()}
    )
    scores = matched.groupby(ratings["rater"]).mean().assign(ratings=ratings.groupby("rater").size())
    table = pd.DataFrame({"rater_id": data.raters["rater_id"], "group": groups}).join(scores, how="inner")
    return table[table["group"] != ""]


def mean_matches(scores: pd.DataFrame) -> pd.DataFrame:
    """Each group's mean match score, with an interval from resampling its raters."""
    rng, rows = np.random.default_rng(0), []
    for group, members in scores.groupby("group"):
        for name in MATCHES:
            if len(values := members[name].dropna().to_numpy()):
                means = np.array(
                    [rng.choice(values, len(values)).mean() for _ in range(RESAMPLES // 4 * (len(values) > 1))]
                )
                rows.append((group, name, values.mean(), *interval(means), len(values)))
    return pd.DataFrame(rows, columns=["group", "with", "match", "low", "high", "raters"])


def removal_rates(data: Annotations, groups: pd.Series, parts: Parts) -> pd.DataFrame:
    """Of the items that a group's majority found offensive, the share that its majority would remove.

    ``by_rating`` is the same for single ratings: how often a rater who found an item offensive would remove it.
    """
    ratings = data.ratings.assign(group=groups.to_numpy()[data.ratings["rater"]])
    rows = []
    for subset, some in parts.items():
        inside = ratings["item"].isin(np.arange(len(data.items))[some]) & (ratings["group"] != "")
        for group, own in ratings[inside].groupby("group"):
            items = own.groupby("item")[["label", REMOVAL]].mean().dropna()
            removed = items.loc[items["label"] > 0.5, REMOVAL].to_numpy() > 0.5
            rows.append((subset, group, *share_of(removed), own.loc[own["label"] == 1, REMOVAL].mean()))
    return pd.DataFrame(rows, columns=["subset", "group", "would_remove", "low", "high", "items", "by_rating"])


def survey_answers(data: Annotations, groups: pd.Series) -> pd.DataFrame:
    """Each group's answers to the further rater and rating columns. Each rater counts once, also in the interval.

    A question's rarest answers are pooled as "(other)".
    """
    asked = {name: data.raters[name] for name in data.raters if name not in ("rater_id", *data.descriptors)}
    for name in data.ratings:
        if name not in ("item", "rater", "label", REMOVAL) and not name.startswith(GUESS):
            asked[name] = data.ratings[name].set_axis(data.ratings["rater"])
    rows = []
    for question, answers in asked.items():
        given = answers[answers != ""]
        given = given.where(given.isin(given.value_counts().index[:_MOST_ANSWERS]), "(other)")
        by_rater = pd.get_dummies(given).groupby(level=0).mean()
        for group, members in by_rater.groupby(groups):
            if group != "":
                rows += [
                    (question, group, answer, *proportion(share, len(members)))
                    for answer, share in members.mean().items()
                ]
    return pd.DataFrame(rows, columns=["question", "group", "answer", "share", "low", "high", "raters"])
