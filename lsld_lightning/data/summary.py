"""What was read, for the terminal and the pages."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.groups import in_order, usual_range
from lsld_lightning.data.questions import Rarity
from lsld_lightning.data.tables import EXAMPLE, READ, SIDES, Tables
from lsld_lightning.data.words import TOXIC
from lsld_lightning.errors import listing
from lsld_lightning.files.parsing import text_identity


def summary(data: Tables) -> str:
    head = f"{_title(data)}: {', '.join([*_sizes(data, data.answered), _ratings(data)])}"
    return "\n  ".join([head, *data.space.describe(data.labelled["answer"]), *_notes(data)])


def _title(data: Tables) -> str:
    return f"{data.name} (synthetic)" if data.synthetic else data.name


def _unanswered(data: Tables, answered: pd.DataFrame) -> NDArray[np.bool_]:
    return ~data.items.index.isin(answered["item"]) & (data.sides != SIDES.index("test"))


def _sizes(data: Tables, answered: pd.DataFrame) -> list[str]:
    raters = data.raters.iloc[answered["rater"].unique()]
    profiles = len(raters[list(data.descriptors)].drop_duplicates())
    return [
        f"{(~_unanswered(data, answered)).sum():,} items",
        "anonymous raters" if data.anonymous else f"{len(raters):,} raters",
        f"{profiles:,} profiles" if data.descriptors else "no descriptors",
    ]


def _ratings(data: Tables) -> str:
    labels = data.labelled["label"]
    return f"{len(labels):,} ratings" + f" ({labels.mean():.1%} {data.space.positive})" * data.space.has_label


def _notes(data: Tables) -> list[str]:
    labelled, unanswered, notes = data.labelled, _unanswered(data, data.answered), list(data.notes)
    if skipped := len(data.ratings) - len(data.answered):
        notes.append(f"rows with no answer, which count as no rating: {skipped:,}")
    if not data.anonymous and (silent := len(data.raters) - data.answered["rater"].nunique()):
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
    return notes


def summary_of_several(whole: Tables, questions: Mapping[str, Tables]) -> str:
    """A line for each question, and then each kind of note once."""
    rated = pd.concat(one.answered for one in questions.values())
    head = [*_sizes(whole, rated), f"{len(questions)} questions"]
    lines, examples, kinds = [], [], dict[str, dict[str, str]]()
    for name, one in questions.items():
        labelled = one.labelled
        read = [note.removeprefix(READ) for note in one.notes if note.startswith(READ)]
        source = [f"from {some}" for some in read if some not in (repr(name), f"the tag {name!r}")]
        rare = [str(rarity)] if (rarity := Rarity.of(one)).too_few else []
        lines.append("; ".join([f"{name}: {_ratings(one)}", *source, *one.space.describe(labelled["answer"]), *rare]))
        examples += [
            note.replace(EXAMPLE, f"{EXAMPLE}in {name}, ", 1) for note in one.notes if note.startswith(EXAMPLE)
        ]
        for note in (note for note in _notes(one) if not note.startswith((READ, EXAMPLE))):
            kind, _, count = note.rpartition(": ")
            kinds.setdefault(kind if _is_count(count) else note, {})[name] = count * _is_count(count)
    notes = [_for_some(kind, counts, len(questions)) for kind, counts in kinds.items()]
    notes.sort(key=lambda note: not note.startswith("WARNING"))  # next to the rates that it is about
    warned = sum(note.startswith("WARNING") for note in notes)
    lines += [*notes[:warned], *examples[:1], *notes[warned:]]
    return "\n  ".join([f"{_title(whole)}: {', '.join(head)}", *lines])


def _is_count(text: str) -> bool:
    return text.replace(",", "").isdecimal()


def _for_some(kind: str, counts: Mapping[str, str], questions: int) -> str:
    """One note for all the questions that have it, with their names unless it is the same for every one."""
    first, more = next(iter(counts.values())), f" and {len(counts) - 6} more" * (len(counts) > 6)
    if len(set(counts.values())) > 1:
        return f"{kind}: {', '.join(f'{count} in {name}' for name, count in list(counts.items())[:6])}{more}"
    which = f" ({', '.join(list(counts)[:6])}{more})" * (len(counts) < questions)
    return f"{kind}{f': {first}' * bool(first)}{which}"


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
