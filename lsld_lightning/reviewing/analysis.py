"""A review from start to end: the raters are judged first, and the items then rest on those who are kept."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from lsld_lightning.agreement.evidence import groupings
from lsld_lightning.arrays import Floats
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.errors import InputError
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.reviewing import differences
from lsld_lightning.reviewing.allocation import Plan, groups_to_ask, plan
from lsld_lightning.reviewing.belief import belief_of
from lsld_lightning.reviewing.consensus import Consensus, Tally, class_consensus, ordered_consensus
from lsld_lightning.reviewing.levels import counts_of
from lsld_lightning.reviewing.options import ReviewOptions
from lsld_lightning.reviewing.rater_table import RATER_COLUMNS, rater_table
from lsld_lightning.reviewing.result import FEWEST_RATINGS, Goal, Review, StudyDesign
from lsld_lightning.reviewing.study_design import design_of, vouched_for
from lsld_lightning.reviewing.traits import FromTexts, Traits

_FEWEST_TEXTS = 30  # below this, a regression on the texts has nothing to learn from


def review(data: Annotations, options: ReviewOptions) -> Review:
    data.check_answers_vary()
    if data.labelled[data.space.main_column].nunique() < 2:
        raise InputError(
            "All answers lie on one side of the binary question. Check dataset.threshold, or leave it out."
        )
    groupings(data, options.by)  # so that a wrong name is refused before any text is read
    if not options.text_prior.use or not any(data.texts):
        return review_with(data, None, options, ["No text was read, so each item rests on its own ratings."])
    if len(set(data.first_with_text[data.labelled["item"].unique()])) < _FEWEST_TEXTS:
        return review_with(data, None, options, [f"The texts were not read, as there are fewer than {_FEWEST_TEXTS}."])
    from lsld_lightning.reviewing.text_prior import TextPrior  # with torch, which takes seconds

    data, values = load_values(data, options.human_values, options.llm.model)
    return review_with(data, TextPrior.of(data, values, options.text_prior, options.seed).predict, options)


def review_with(
    data: Annotations, prior: FromTexts | None, options: ReviewOptions, notes: Sequence[str] = ()
) -> Review:
    everyone = Traits(data, prior, options.max_iterations, np.ones(len(data.raters), bool), {})
    raters, judged = rater_table(everyone)
    flagged = data.raters.index.isin(raters.index[raters["flag"].ne("") | raters["doubted"]])
    traits = everyone if options.count_flagged else judged.without(flagged)
    main, groups = traits.main, groupings(data, options.by)
    design = design_of(traits)
    values = _unit_values(data) if traits.scale is main.get("", False) else np.arange(2.0)
    consensus = _consensus(everyone, traits, design, options.seats, values)
    tests = differences.group_differences(main, {} if design.tiered else groups, values)
    found = tests[tests["p_value"] < differences.LEVEL].sort_values(["p_value", "ratings"], kind="stable")
    budget = -(-len(data.items) // 4) if options.budget is None else options.budget
    planned = plan(consensus, options.goal, budget)
    descriptor, first = next(iter(groups), None), next(iter(main.values()))
    asked = None if descriptor is None else groups_to_ask(first, groups[descriptor], planned.item)
    group = EVERYONE if asked is None else asked
    item_ids, enough = data.items["item_id"].array, (raters["ratings"] >= FEWEST_RATINGS) & (raters["flag"] == "")
    named = found.assign(item=item_ids[found["item"].to_numpy()])
    named, counted = named[differences.COLUMNS + ["answer"] * (len(main) > 1)], traits.counted[raters.index]
    return Review(
        data=data,
        consensus=_consensus_table(traits, design, consensus.table, found, options.seats),
        raters=raters[[*RATER_COLUMNS, *data.space.means]].assign(counted=counted),
        next=pd.DataFrame({"item_id": item_ids[planned.item], "group": group, "priority": planned.priority}),
        differences=named.rename(columns={"item": "item_id"}).reset_index(drop=True),
        overturned=consensus.table["overturned"],
        goal=options.goal,
        seats=options.seats,
        descriptor=None if asked is None else descriptor,
        outlook=_outlook(planned, options.goal, len(data.items)),
        compared=len(tests),
        dissenters=raters.loc[raters["dissents"], "rater_id"].tolist(),
        notes=list(notes),
        design=design,
        read_texts=prior is not None,
        unvarying=int((enough & raters["unvarying"] & counted).sum()),
        unchecked=int((enough & counted & ~raters[["unvarying", "shown", "dissents"]].any(axis=1)).sum()),
    )


def _unit_values(data: Annotations) -> Floats:
    values = data.space.values
    return (values - values[0]) / (values[-1] - values[0])


def _consensus(everyone: Traits, traits: Traits, design: StudyDesign, seats: int, values: Floats) -> Consensus:
    space, levels, checked = traits.data.space, list(traits.main.values()), bool(design.check_items)
    shape = len(traits.data.items), space.main.size
    given, counted = (counts_of(one.asked, *shape) for one in (everyone, traits))
    may_be_clear = vouched_for(traits.asked, len(traits.data.items), design)
    tally = Tally(given, counted, design.shows_agreement or bool(traits.prior), may_be_clear)
    if traits.classes is None:
        return ordered_consensus(belief_of(levels[0], values, checked), tally, seats, values)
    return class_consensus([belief_of(one, None, checked) for one in levels], traits.classes, tally, seats)


def _consensus_table(
    traits: Traits, design: StudyDesign, table: pd.DataFrame, found: pd.DataFrame, seats: int
) -> pd.DataFrame:
    data, space, table = traits.data, traits.data.space, table.drop(columns="overturned")
    table.insert(0, "item_id", data.items["item_id"])
    if space.main.answers:
        table["majority"] = np.array(space.names)[table["majority"]]
    strongest = found.drop_duplicates("item").set_index("item")
    names = strongest["descriptor"].astype("str") + ": " + strongest["group"].astype("str")
    table["differing_group"] = names.reindex(table.index, fill_value="")
    if traits.scale:
        ends, (first, last) = table[["rate", "low", "high"]].to_numpy().T, space.values[[0, -1]]
        if traits.scale is not traits.main[""]:
            share = belief_of(traits.scale, _unit_values(data), bool(design.check_items)).share
            ends = np.array([share.mean, *share.interval(seats)])
        ends = first + (last - first) * ends
        table = table.assign(mean_answer=ends[0], mean_low=ends[1:].min(0), mean_high=ends[1:].max(0))
    return table.assign(counted=table.pop("counted"))


def _outlook(planned: Plan, goal: Goal, items: int) -> pd.DataFrame:
    left = (planned.error - np.append(0, planned.priority.cumsum())).clip(0)
    return pd.DataFrame({"ratings": range(len(left)), "error": left if goal == "majority" else np.sqrt(left / items)})
