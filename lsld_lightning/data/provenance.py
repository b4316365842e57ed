"""The load summary's lines on where the answers came from.

Pages, metrics.json and W&B all hold the summary, so these lines show no text and no rater's id.
"""

import re
from collections.abc import Collection

import pandas as pd

from lsld_lightning.data.label_space import LabelSpace
from lsld_lightning.data.repeats import FILE
from lsld_lightning.files.parsing import category_keys, header_key

_SAMPLE_ROWS = 2000
_FEWEST_COMPARISONS = 10
_VERDICT = r"label|(gold|majority|consensus|final|true|(ground)?truth|expected|predicted|prediction)(label|vote)?"


def example(row: pd.Series, label: str, code: int, space: LabelSpace, text: str) -> str:
    """One rating, by its place in the file, with what its answer was taken to mean."""
    place = f"row {str(row.name).partition(' of ')[0]}" + (f" of file {row[FILE] + 1}" if FILE in row else "")
    is_id = re.fullmatch(r"\S{1,40}", row["item_id"]) and row["item_id"] not in text
    side = space.labels[code] if space.labels else None
    meaning = "" if side is None else f", which counts as {'toxic' if side else 'not toxic'}"
    item = f"item {row['item_id']!r}" if is_id else "its item"
    return f"for example, {place} gives {item} the answer {row[label].strip()!r}{meaning}"


def columns_like(rows: pd.DataFrame, label: str, used: Collection[str]) -> list[str]:
    """The unused columns of a plain table that hold the same answers as its label, and so may be other questions."""
    sample = rows.iloc[:: max(1, len(rows) // _SAMPLE_ROWS)]
    answers = set(category_keys(sample[label]))
    others = {name: set(category_keys(sample[name])) - {""} for name in sample if name not in (*used, label, FILE)}
    return [name for name, found in others.items() if len(found) > 1 and found <= answers]


def named_like_verdicts(raters: pd.Series) -> list[str]:
    """The columns of a wide table whose names suggest that they are no rater's."""
    return [name for name in raters.unique() if re.fullmatch(_VERDICT, header_key(name))]


def never_differ(items: pd.Series, answers: pd.Series) -> bool:
    """Whether many ratings share an item and no two of them differ, as in a column that describes the items."""
    pairs = pd.DataFrame({"item": items.array, "answer": answers.array})
    count = pairs["item"].nunique()
    return len(pairs) - count >= _FEWEST_COMPARISONS and len(pairs.drop_duplicates()) == count
