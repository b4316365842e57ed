"""A review from start to end: which questions the answers pose, and the tables that follow from their levels."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning import limits
from lsld_lightning.agreement.evidence import groupings
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.label_space import codes_of
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Names, Options
from lsld_lightning.reviewing import differences
from lsld_lightning.reviewing.allocation import Plan, groups_to_ask, plan
from lsld_lightning.reviewing.consensus import class_consensus, ordered_consensus, share_of
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.reviewing.rater_quality import rater_quality
from lsld_lightning.reviewing.result import Goal, Review
from lsld_lightning.reviewing.text_prior import FEWEST_TEXTS, TextPrior, TextPriorOptions

_RATER_COLUMNS = ["rater_id", "ratings", "rate", "strictness", "discrimination", "flag"]
_RATER_COLUMNS += [f"{name}_{end}" for name in ("strictness", "discrimination") for end in ("low", "high")]


class ReviewOptions(Options):
    """conf/review.yaml explains each key."""

    budget: int | None = Field(default=None, ge=0, le=limits.BUDGET)
    goal: Goal = "majority"
    by: Names = ()
    seats: int = Field(default=50, ge=1)
    text_prior: TextPriorOptions = TextPriorOptions()
    human_values: ValueOptions = ValueOptions()
    llm: LLMOptions = LLMOptions()
    max_iterations: int | None = Field(default=None, ge=2)
    seed: int = Field(default=0, ge=0)


def review(data: Annotations, options: ReviewOptions) -> Review:
    data.check_answers_vary()
    if data.space.has_label and data.decided["label"].nunique() < 2:
        raise InputError(
            "All answers lie on one side of the binary question. Check dataset.threshold, or leave it out."
        )
    groupings(data, options.by)  # so that a wrong name is refused before any text is read
    if not options.text_prior.use or not any(data.texts):
        return review_with(data, None, options, ["No text was read, so each item rests on its own ratings."])
    if len(set(data.first_with_text[data.labelled["item"].unique()])) < FEWEST_TEXTS:
        return review_with(data, None, options, [f"The texts were not read, as there are fewer than {FEWEST_TEXTS}."])
    data, values = load_values(data, options.human_values, options.llm.model)
    return review_with(data, TextPrior.of(data, values, options.text_prior, options.seed), options)


def review_with(
    data: Annotations, prior: TextPrior | None, options: ReviewOptions, notes: Sequence[str] = ()
) -> Review:
    pool = (
        np.bincount(data.labelled["rater"], minlength=len(data.raters)) if data.anonymous else np.ones(len(data.raters))
    )
    fit = partial(
        Levels.fit, items=len(data.items), pool=pool.astype(float), prior=prior, iterations=options.max_iterations
    )
    questions, scale = _questions(data, fit)
    traits, groups = list(questions.values()), groupings(data, options.by)
    values = _unit_values(data) if scale is traits[0] else np.arange(2.0)
    table = (
        class_consensus(traits, options.seats)
        if len(traits) > 1
        else ordered_consensus(traits[0], options.seats, values)
    )
    tests = differences.group_differences(questions, groups, values)
    found = tests[tests["p_value"] < differences.LEVEL].sort_values(["p_value", "ratings"], kind="stable")
    budget = -(-len(data.items) // 4) if options.budget is None else options.budget
    planned = plan(traits, table["majority"].to_numpy(), options.goal, budget)
    descriptor = next(iter(groups), None)
    asked = None if descriptor is None else groups_to_ask(traits[0], groups[descriptor], planned.item)
    raters, item_ids = _raters(data, [scale] if scale else traits), data.items["item_id"].array
    named = found.assign(item=item_ids[found["item"].to_numpy()])[differences.COLUMNS + ["answer"] * (len(traits) > 1)]
    return Review(
        data=data,
        consensus=_consensus(data, table, scale, found, options.seats),
        raters=raters[_RATER_COLUMNS + ["mean_answer"] * bool(scale)],
        next=pd.DataFrame(
            {
                "item_id": item_ids[planned.item],
                "group": EVERYONE if asked is None else asked,
                "priority": planned.priority,
            }
        ),
        differences=named.rename(columns={"item": "item_id"}).reset_index(drop=True),
        overturned=table["overturned"],
        goal=options.goal,
        seats=options.seats,
        descriptor=None if asked is None else descriptor,
        outlook=_outlook(planned, options.goal, len(data.items)),
        compared=len(tests),
        dissenters=raters.loc[raters["dissents"], "rater_id"].tolist(),
        notes=list(notes),
    )


def _questions(data: Annotations, fit: Callable[[pd.DataFrame], Levels]) -> tuple[dict[str, Levels], Levels | None]:
    """What the consensus is about: the binary question if there is one, or else the scale, or each class by its name.
    Also the scale, wherever there is one.

    A binary question is fitted in its own right. One level can't describe both an item that everyone puts just below
    the threshold and one that has raters far to either side.
    """
    space, given = data.space, data.labelled[["item", "rater"]].assign(rank=codes_of(data.labelled))
    scale = fit(given) if space.ordinal and given["rank"].max() > 0 else None
    if space.has_label:
        return {"": fit(data.decided.assign(rank=data.decided["label"].astype(int)))}, scale
    if scale or space.size == 2:
        return {"": scale or fit(given)}, scale
    used = np.unique(given["rank"])
    return {space.names[code]: fit(given.assign(rank=1 * (given["rank"] == code))) for code in used}, None


def _scale_values(data: Annotations) -> Floats:
    """Up to the last point that anyone used: those after it have no cut."""
    return data.space.values[: codes_of(data.labelled).max() + 1]


def _unit_values(data: Annotations) -> Floats:
    first, last = data.space.values[[0, -1]]
    return (_scale_values(data) - first) / (last - first)


def _consensus(
    data: Annotations, table: pd.DataFrame, scale: Levels | None, found: pd.DataFrame, seats: int
) -> pd.DataFrame:
    space, table = data.space, table.drop(columns="overturned")
    table.insert(0, "item_id", data.items["item_id"])
    if not space.has_label:
        codes = np.arange(space.size) if space.ordinal else np.unique(codes_of(data.labelled))
        table["majority"] = np.array(space.names)[codes[table["majority"]]]
    strongest = found.drop_duplicates("item").set_index("item")
    names = strongest["descriptor"].astype("str") + ": " + strongest["group"].astype("str")
    table["differing_group"] = names.reindex(table.index, fill_value="")
    if scale:
        share, (first, last) = share_of(scale, _unit_values(data)), space.values[[0, -1]]
        ends = first + (last - first) * np.array([share.mean, *share.interval(seats)])
        table = table.assign(mean_answer=ends[0], mean_low=ends[1:].min(0), mean_high=ends[1:].max(0))
    return table


def _raters(data: Annotations, traits: Sequence[Levels]) -> pd.DataFrame:
    """An anonymous rater stands for many people, so nothing is said of any."""
    if data.anonymous:
        return pd.DataFrame(columns=[*_RATER_COLUMNS, "mean_answer", "dissents"]).astype({"dissents": bool})
    given, space = data.labelled, data.space
    mean = pd.Series(space.values[codes_of(given)]).groupby(given["rater"].to_numpy()).mean()
    along = (mean - space.values[0]) / (space.values[-1] - space.values[0]) if len(traits) == 1 else np.nan
    rate = given.groupby("rater")["label"].mean() if space.has_label else along
    return rater_quality(traits).assign(rater_id=data.raters["rater_id"], rate=rate, mean_answer=mean)


def _outlook(planned: Plan, goal: Goal, items: int) -> pd.DataFrame:
    left = (planned.error - np.append(0, planned.priority.cumsum())).clip(0)
    return pd.DataFrame({"ratings": range(len(left)), "error": left if goal == "majority" else np.sqrt(left / items)})
