"""Several questions about the same items: their ratings as one table, and their results as one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.data.tables import Tables

QUESTION = "question"
"""The last column of every table that is about several questions."""


class Question(NamedTuple):
    """What one of several questions has of its own. ``columns`` are those of the ratings that it fills."""

    space: AnswerSpace
    columns: pd.Series
    notes: tuple[str, ...]
    settings: Mapping[str, Any]


def joined(parts: Mapping[str, Tables]) -> tuple[Tables, dict[str, Question]]:
    """The items and the raters of all, matched by their ids, in the order in which they first come."""
    first = next(iter(parts.values()))
    items, raters = first.items, first.raters
    is_shared = all(part.items is items and part.raters is raters for part in parts.values())
    if not is_shared:
        items, raters = (
            pd.concat(getattr(part, name) for part in parts.values()).drop_duplicates(key, ignore_index=True)
            for name, key in (("items", "item_id"), ("raters", "rater_id"))
        )

    def renumbered(part: Tables) -> pd.DataFrame:
        if is_shared:
            return part.ratings
        item = pd.Index(items["item_id"]).get_indexer(part.items["item_id"])[part.ratings["item"]]
        rater = pd.Index(raters["rater_id"]).get_indexer(part.raters["rater_id"])[part.ratings["rater"]]
        return part.ratings.assign(item=item, rater=rater)

    ratings = stacked({name: renumbered(part) for name, part in parts.items()})
    asked = {name: Question(one.space, one.ratings.dtypes, one.notes, one.settings) for name, one in parts.items()}
    ratings[QUESTION] = pd.Categorical(ratings[QUESTION], list(parts))
    return replace(first, items=items, raters=raters, ratings=ratings, notes=()), asked


def stacked(by_question: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """One table, whose last column names each row's question. A column that a question lacks is empty in its rows."""
    columns = list(dict.fromkeys(name for table in by_question.values() for name in table))
    filled = {name: table for name, table in by_question.items() if len(table)}
    everywhere = {name for name in columns if all(name in table for table in filled.values())}

    def with_gaps(table: pd.DataFrame) -> pd.DataFrame:
        """Whole numbers and marks must not turn into decimals where other rows lack them."""
        return table.assign(
            **{n: table[n].convert_dtypes() for n in table if n not in everywhere and table[n].dtype.kind in "ib"}
        )

    parts = [with_gaps(table).assign(**{QUESTION: name}) for name, table in filled.items()]
    whole = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    return whole.reindex(columns=[*columns, QUESTION])


def turns(ratings: pd.DataFrame) -> pd.Series:
    """How many times each rating's rater had already answered that question about that item."""
    return ratings.groupby(list(ratings.filter([QUESTION, "item", "rater"]))).cumcount()


def occasions(ratings: pd.DataFrame) -> pd.MultiIndex:
    """Equal for the answers that one rater gave to one item's questions at one time."""
    return pd.MultiIndex.from_arrays([ratings["item"], ratings["rater"], turns(ratings)])


class Rarity(NamedTuple):
    """How many ``ratings`` of a question depart from its most common answer, and on how many ``items``. Where there is
    a binary question, they are counted on that.
    """

    ratings: int
    items: int

    @classmethod
    def of(cls, data: Tables) -> "Rarity":
        given = data.labelled.dropna(subset=data.space.main_column)
        codes = given[data.space.main_column].to_numpy(int)
        rarer = given[codes != np.bincount(codes, minlength=1).argmax()]
        return cls(len(rarer), rarer["item"].nunique())

    @property
    def too_few(self) -> bool:
        """Anything that is learnt or tested from fewer describes those few texts, and not the question."""
        return self.ratings < 10 or self.items < 5

    def __str__(self) -> str:
        if not self.ratings:
            return "its answers never vary"
        some = f"{self.ratings:,} ratings, on {self.items:,} item{'s' * (self.items > 1)}, depart"
        return f"only {some if self.ratings > 1 else 'one rating departs'} from its usual answer"
