"""What was read, for the terminal and the pages."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.groups import in_order, usual_range
from lsld_lightning.data.tables import SIDES, Tables
from lsld_lightning.data.words import TOXIC
from lsld_lightning.errors import listing
from lsld_lightning.files.parsing import text_identity


def summary(data: Tables) -> str:
    labelled, raters = data.labelled, data.raters.iloc[data.answered["rater"].unique()]
    profiles = len(raters[list(data.descriptors)].drop_duplicates())
    unanswered = ~data.items.index.isin(data.answered["item"]) & (data.sides != SIDES.index("test"))
    head = [
        f"{(~unanswered).sum():,} items",
        "anonymous raters" if data.anonymous else f"{len(raters):,} raters",
        f"{profiles:,} profiles" if data.descriptors else "no descriptors",
        f"{len(labelled):,} ratings"
        + f" ({labelled['label'].mean():.1%} {data.space.positive})" * data.space.has_label,
    ]
    notes = [*data.space.describe(labelled["answer"]), *data.notes]
    if skipped := len(data.ratings) - len(data.answered):
        notes.append(f"rows with no answer, which count as no rating: {skipped:,}")
    if not data.anonymous and (silent := len(data.raters) - len(raters)):
        notes.append(f"raters who never answered, and are not counted: {silent:,}")
    if unanswered.any():
        notes.append(f"items that nobody answered, which are not counted: {unanswered.sum():,}")
    if abstentions := len(data.answered) - len(labelled):
        notes.append(f"abstentions, which only audits use: {abstentions:,}")
    if data.sides is not None:
        notes += _split_notes(data, data.sides)
    elif data.segments and (copies := (data.first_with_text != np.arange(len(data.items))).sum()):
        notes.append(f"items that repeat an earlier item's text, and share its fold: {copies:,}")
    for name in data.continuous:
        given, (low, high) = data.raters[name].dropna(), usual_range(data.raters[name])
        if len(far := given[~given.between(low, high)]):
            notes.append(
                f"raters whose {name} is far from the others' ({listing(far.map('{:g}'.format).unique(), 5)}), "
                f"which models read as the nearest usual value: {len(far):,}"
            )
    title = f"{data.name} (synthetic)" if data.synthetic else data.name
    return "\n  ".join([f"{title}: {', '.join(head)}", *notes])


def summary_of_several(whole: Tables, questions: Mapping[str, Tables]) -> str:
    """The lines that hold for every question, and then each one's own."""
    lines = {name: summary(one).split("\n  ") for name, one in questions.items()}
    shared = [line for line in next(iter(lines.values()))[1:] if all(line in own for own in lines.values())]
    raters = "anonymous raters" if whole.anonymous else f"{len(whole.raters):,} raters"
    head = (
        f"{whole.name}{' (synthetic)' * whole.synthetic}: {len(whole.items):,} items, {raters}, {len(lines)} questions"
    )
    parts = [head, *shared]
    for name, (first, *others) in lines.items():
        parts += [f"{name}: {first.rpartition(': ')[2]}", *(f"  {line}" for line in others if line not in shared)]
    return "\n  ".join(parts)


def _split_notes(data: Tables, sides: NDArray[np.int64]) -> list[str]:
    sizes = ", ".join(f"{(sides == code).sum():,} {side}" for code, side in enumerate(SIDES))
    dev, test = sides == 1, sides == 2
    counts = {
        "test items without labels, which get predictions only": test & ~data.items.index.isin(data.labelled["item"])
    }
    if data.segments:
        text, last = data.first_with_text, data.items[data.segments[-1]].map(text_identity)
        copied = test & np.isin(text, text[~test])
        counts |= {
            "test items whose text is also in train or dev, where split=fixed leaves the copies out": copied,
            "dev items whose text is also in train, where split=fixed leaves the copies out": dev
            & np.isin(text, text[sides == 0]),
            "test items that share only their last segment with a training item": test
            & ~copied
            & last.isin(last[sides == 0]),
        }
    found = [f"{what}: {marked.sum():,}" for what, marked in counts.items() if marked.any()]
    return [f"its own split, in items: {sizes}", *found]


def group_sizes(data: Tables) -> pd.DataFrame:
    levels = {"toxic" if data.space.positive == TOXIC else "rate": data.space.sides} | data.space.means
    measures = {name: (name, "mean") for name, values in levels.items() if np.isfinite(values).any()}
    labelled, tables = data.labelled, []
    labelled = labelled.assign(**{name: levels[name][labelled["answer"]] for name in measures})
    for name in data.descriptors:
        group = data.groups(name).replace("", "(missing)").to_numpy()[labelled["rater"]]
        sizes = labelled.groupby(group).agg(raters=("rater", "nunique"), ratings=("label", "size"), **measures)
        sizes = sizes.loc[sorted(in_order(sizes.index), key="(missing)".__eq__)]
        tables.append(sizes.rename_axis("group").reset_index().assign(descriptor=name))
    columns = ["descriptor", "group", *([] if data.anonymous else ["raters"]), "ratings", *measures]
    return pd.concat(tables)[columns] if tables else pd.DataFrame(columns=columns)
