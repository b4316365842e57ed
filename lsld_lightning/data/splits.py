"""Which ratings train a model, which choose its settings, and which test it. No split looks at a label's value.

Items with equal texts stay on one side. Otherwise a model could recall a test item's ratings from its copy.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.questions import occasions
from lsld_lightning.errors import InputError
from lsld_lightning.options import Options


class SplitOptions(Options):
    defaults_in = "split/items"
    name: Literal["items", "shuffled", "raters", "ratings", "fixed"]
    folds: int = Field(ge=2)
    validation_share: float = Field(gt=0, lt=1)
    train_on_dev: bool = False

    @property
    def tests(self) -> int:
        """How many test sets there are."""
        return 1 if self.name == "fixed" else self.folds

    def splitter(self, data: Annotations, seed: int = 0, among: pd.DataFrame | None = None) -> "Splitter":
        kinds = {"items": ByItem, "shuffled": ByShuffledItem, "raters": ByItemAndRater, "ratings": ByRating}
        return (kinds | {"fixed": Fixed})[self.name](data, self, seed, among)


class Split(NamedTuple):
    train: pd.DataFrame
    held_out: pd.DataFrame


@dataclass(frozen=True)
class Splitter(ABC):
    """The outer folds and the inner split come from one object, so that validation hides what the test hides."""

    data: Annotations
    options: SplitOptions
    seed: int
    among: pd.DataFrame | None = None
    """Where ``data`` is one of several questions, the ratings of all. The folds are cut from those, so that every
    question has the same ones.
    """

    in_order: ClassVar[bool] = False
    """Whether folds follow the data set's order of items, as the LSLD paper's do."""

    @abstractmethod
    def units(self, ratings: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each kind of thing that a split keeps whole, the one that each rating belongs to."""

    def pool(self, held_out: pd.DataFrame) -> pd.DataFrame:
        """The ratings whose raters make up the population that ``held_out`` stands for."""
        return self.data.labelled

    def unlabelled(self) -> np.ndarray:
        """The test items that have no labels, and get predictions only."""
        return np.empty(0, int)

    def check(self) -> None:
        """Refuse data that is too small for this many folds."""
        if self.options.train_on_dev:
            raise InputError("split.train_on_dev is for split=fixed. Leave it out.")
        ratings, folds = self.data.labelled, self.options.folds
        for unit, values in {"rated items": ratings["item"], **self.units(ratings)}.items():
            if (size := len(np.unique(values))) < folds:
                raise InputError(
                    f"{self.data.name} has {size} {unit}, fewer than the {folds} folds. Add data, or lower split.folds."
                )

    def outer(self, fold: int) -> Split:
        """A fold's training and test ratings."""
        ratings, rng = self.data.labelled, np.random.default_rng(self.seed)
        marks: list[np.ndarray] = []
        for kind, unit in self.units(ratings).items():
            distinct = np.unique(unit if self.among is None else self.units(self.among)[kind])
            order = np.arange(len(distinct)) if self.in_order and not marks else rng.permutation(len(distinct))
            marks.append(np.isin(unit, distinct[np.array_split(order, self.options.folds)[fold]]))
        # A question that was added to a study halfway has no test ratings in the first folds.
        return _split(ratings, marks, f"Fold {fold}", needs_held_out=self.among is None)

    def inner(self, train: pd.DataFrame) -> Split:
        """Hold out a random share of the training ratings, for validation."""
        rng, marks = np.random.default_rng([self.seed, 1]), []
        for unit in self.units(train).values():
            distinct = np.unique(unit)
            size = max(1, round(self.options.validation_share * len(distinct)))
            marks.append(np.isin(unit, rng.permutation(distinct)[:size]))
        return _split(train, marks, "The validation split")


class ByItem(Splitter):
    """Unseen texts."""

    in_order = True

    def units(self, ratings: pd.DataFrame) -> dict[str, np.ndarray]:
        return {"distinct texts": self.data.first_with_text[ratings["item"]]}


class ByShuffledItem(ByItem):
    in_order = False


class ByItemAndRater(ByItem):
    """Unseen texts, rated by unseen raters. A rating that pairs the two sides is on neither."""

    def units(self, ratings: pd.DataFrame) -> dict[str, np.ndarray]:
        return super().units(ratings) | {"raters": ratings["rater"].to_numpy()}

    def pool(self, held_out: pd.DataFrame) -> pd.DataFrame:
        return held_out

    def check(self) -> None:
        if self.data.anonymous:
            raise InputError("split=raters needs rater ids. Name their column with dataset.rater=, or use split=items.")
        super().check()


class ByRating(Splitter):
    """Unseen pairs of a known item and a known rater: matrix completion."""

    def units(self, ratings: pd.DataFrame) -> dict[str, np.ndarray]:
        if self.among is None:
            return {"ratings": np.arange(len(ratings))}
        return {"ratings": occasions(self.among).unique().get_indexer(occasions(ratings))}


class Fixed(ByShuffledItem):
    """The data set's own split. Settings are chosen on dev or, if there is none, on a random part of train.

    A text that is on several sides stays only on the last of them, so that dev and test are whole and unseen.
    """

    def check(self) -> None:
        sides = self.data.sides
        if sides is None:
            raise InputError(
                f"{self.data.name} has no split of its own. Name the column that says train, dev or test with "
                "dataset.split=, or choose split=items."
            )
        if self.options.folds != SplitOptions.usual().folds:
            raise InputError("split=fixed has one test set. Leave out split.folds, or choose split=shuffled.")
        if self._of_side(0).empty:
            raise InputError(
                f"{self.data.name} has no labelled train item whose text is not in dev or test too. Check its split, "
                "or choose split=shuffled."
            )

    def unlabelled(self) -> np.ndarray:
        return np.setdiff1d(np.flatnonzero(self.data.sides == 2), self.data.labelled["item"])

    def outer(self, fold: int) -> Split:
        if not np.any(self.data.sides == 2):
            raise InputError(f"{self.data.name} has no test items. Mark some, or train on everything with fold=none.")
        return Split(self._of_side(0, 1) if self.options.train_on_dev else self._of_side(0), self._of_side(2))

    def inner(self, train: pd.DataFrame) -> Split:
        dev = self._of_side(1)
        return super().inner(self._of_side(0)) if dev.empty else Split(self._of_side(0), dev)

    def _of_side(self, *wanted: int) -> pd.DataFrame:
        sides, ratings = pd.Series(self.data.sides), self.data.labelled
        kept = sides.isin(wanted) & (sides == sides.groupby(self.data.first_with_text).transform("max"))
        return ratings[kept.to_numpy()[ratings["item"]]]


def _split(ratings: pd.DataFrame, marks: list[np.ndarray], what: str, needs_held_out: bool = True) -> Split:
    split = Split(ratings[~np.any(marks, axis=0)], ratings[np.all(marks, axis=0)])
    if split.train.empty or (split.held_out.empty and needs_held_out):
        raise InputError(f"{what} has no ratings on one side. Add data, lower split.folds, or choose another split=.")
    return split
