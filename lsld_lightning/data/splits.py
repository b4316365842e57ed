"""Cross-validation folds, and the inner split on which choices are made. No split looks at a label's value.

Items with equal texts stay on one side. Otherwise a model could recall a test item's ratings from its copy.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.errors import InputError
from lsld_lightning.options import Options


class SplitOptions(Options):
    name: Literal["items", "shuffled", "raters", "ratings"] = "items"
    folds: int = Field(default=5, ge=2)
    validation_share: float = Field(default=0.2, gt=0, lt=1)


class Split(NamedTuple):
    train: pd.DataFrame
    held_out: pd.DataFrame


def check_splittable(data: Annotations, options: SplitOptions) -> None:
    ratings = data.labelled
    if ratings["label"].nunique() < 2:
        side = "toxic" if ratings["label"].iloc[0] else "not toxic"
        raise InputError(
            f"{data.name} has one class only: all {len(ratings):,} labels are {side}. "
            "Check dataset.label, dataset.positive, dataset.negative and dataset.threshold."
        )
    if options.name == "raters" and data.anonymous:
        raise InputError("split=raters needs rater ids. Name their column with dataset.rater=, or use split=items.")
    if EVERYONE in data.descriptors:
        raise InputError(f"A descriptor is named {EVERYONE!r}, which stands for everyone in the results. Rename it.")
    sizes = {"rated items": ratings["item"].nunique()}
    if options.name != "ratings":
        sizes["distinct texts"] = len(np.unique(data.first_with_text[ratings["item"]]))
    if options.name == "raters":
        sizes["raters"] = ratings["rater"].nunique()
    for unit, size in sizes.items():
        if size < options.folds:
            raise InputError(
                f"{data.name} has {size} {unit}, fewer than the {options.folds} folds. Add data, or lower split.folds."
            )


def outer_split(data: Annotations, options: SplitOptions, fold: int, seed: int) -> Split:
    """A fold's training and test ratings. Under ``raters``, ratings that pair the two sides are in neither."""
    ratings, rng = data.labelled, np.random.default_rng(seed)
    marks: list[np.ndarray] = []
    for unit in _units(ratings, options, data.first_with_text):
        distinct, place = np.unique(unit, return_inverse=True)
        in_order = not marks and options.name in ("items", "raters")
        order = np.arange(len(distinct)) if in_order else rng.permutation(len(distinct))
        marks.append(np.isin(place, np.array_split(order, options.folds)[fold]))
    return _split(ratings, marks, f"Fold {fold}")


def inner_split(
    train: pd.DataFrame, options: SplitOptions, seed: int, first_with_text: np.ndarray | None = None
) -> Split:
    """Hold out a random share of the training ratings, hidden in the way that the test ratings are.

    ``first_with_text`` is that of the ``Annotations``. Without it, all items are taken to differ.
    """
    rng, marks = np.random.default_rng([seed, 1]), []
    for unit in _units(train, options, first_with_text):
        distinct = np.unique(unit)
        marks.append(
            np.isin(unit, rng.permutation(distinct)[: max(1, round(options.validation_share * len(distinct)))])
        )
    return _split(train, marks, "The validation split")


def _units(ratings: pd.DataFrame, options: SplitOptions, first_with_text: np.ndarray | None) -> list[np.ndarray]:
    if options.name == "ratings":
        return [np.arange(len(ratings))]
    item = ratings["item"].to_numpy()
    text = item if first_with_text is None else first_with_text[item]
    return [text, ratings["rater"].to_numpy()] if options.name == "raters" else [text]


def _split(ratings: pd.DataFrame, marks: list[np.ndarray], what: str) -> Split:
    split = Split(ratings[~np.any(marks, axis=0)], ratings[np.all(marks, axis=0)])
    if split.train.empty or split.held_out.empty:
        raise InputError(f"{what} has no ratings on one side. Add data, lower split.folds, or choose another split=.")
    return split
