"""One question's items, once it is settled whose ratings count."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsld_lightning.arrays import Floats
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.reviewing.belief import belief_of
from lsld_lightning.reviewing.consensus import Consensus, Tally, class_consensus, ordered_consensus, plain_vote
from lsld_lightning.reviewing.differences import group_differences
from lsld_lightning.reviewing.levels import counts_of
from lsld_lightning.reviewing.result import StudyDesign
from lsld_lightning.reviewing.study_design import design_of, vouched_for
from lsld_lightning.reviewing.traits import Traits


class Items(NamedTuple):
    """``table`` is a ``Consensus``'s, with the answers' names. ``tests`` are those of ``group_differences``. A plain
    vote has neither a ``consensus`` nor a ``design``.
    """

    table: pd.DataFrame
    means: dict[str, Floats]
    tests: pd.DataFrame
    consensus: Consensus | None = None
    design: StudyDesign | None = None

    def with_differences(self, data: Annotations, found: pd.DataFrame) -> pd.DataFrame:
        """consensus.csv, given the tests that survived."""
        table, strongest = self.table.drop(columns="overturned"), found.drop_duplicates("item").set_index("item")
        table.insert(0, "item_id", data.items["item_id"])
        if data.space.main.answers:
            table["majority"] = table["majority"].map(dict(enumerate(data.space.names)))
        names = strongest["descriptor"].astype("str") + ": " + strongest["group"].astype("str")
        table = table.assign(differing_group=names.reindex(table.index, fill_value=""), **self.means)
        return table.assign(counted=table.pop("counted"))


def estimated(everyone: Traits, traits: Traits, groups: Mapping[str, pd.Series], seats: int) -> Items:
    data, design, levels = traits.data, design_of(traits), list(traits.main.values())
    values, checked, means = _values(data), bool(design.check_items), {}
    may_be_clear = vouched_for(traits.asked, len(data.items), design)
    tally = Tally(_counts(everyone), _counts(traits), design.shows_agreement or bool(traits.prior), may_be_clear)
    if traits.classes is None:
        consensus = ordered_consensus(belief_of(levels[0], values, checked), tally, seats, values)
    else:
        consensus = class_consensus([belief_of(one, None, checked) for one in levels], traits.classes, tally, seats)
    if traits.scale:
        ends, (first, last) = consensus.table[["rate", "low", "high"]].to_numpy().T, data.space.values[[0, -1]]
        if traits.scale is not traits.main[""]:
            share = belief_of(traits.scale, _unit_values(data), checked).share
            ends = np.array([share.mean, *share.interval(seats)])
        ends = first + (last - first) * ends
        means = {"mean_answer": ends[0], "mean_low": ends[1:].min(0), "mean_high": ends[1:].max(0)}
    tests = group_differences(traits.main, {} if design.tiered else groups, values)
    return Items(consensus.table, means, tests, consensus, design)


def voted(everyone: Traits, traits: Traits) -> Items:
    """For a question with too few positives to learn how its raters agree."""
    data, (item, rank) = traits.data, traits.answers[["item", "rank"]].to_numpy().T
    values = _values(data) if traits.classes is None else None
    means = {
        name: pd.Series(own[rank]).groupby(item).mean().reindex(data.items.index).to_numpy()
        for name, own in data.space.means.items()
    }
    return Items(
        plain_vote(_counts(everyone), _counts(traits), values), means, group_differences({}, {}, _values(data))
    )


def _counts(traits: Traits) -> np.ndarray:
    return counts_of(traits.asked, len(traits.data.items), traits.data.space.main.size)


def _values(data: Annotations) -> Floats:
    """What each rank counts as in a ``rate``."""
    return _unit_values(data) if data.space.main.ordinal else np.arange(2.0)


def _unit_values(data: Annotations) -> Floats:
    values = data.space.values
    return (values - values[0]) / (values[-1] - values[0])
