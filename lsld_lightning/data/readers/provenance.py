"""The load summary's lines on where the answers came from.

Pages, metrics.json and W&B all hold the summary, so these lines show no text and no rater's id.
"""

import re
from collections.abc import Collection

import pandas as pd

from lsld_lightning.data.answer_space import AnswerSpace
from lsld_lightning.data.readers.labels import unticked_remedy
from lsld_lightning.data.readers.repeats import FILE
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.tables import EXAMPLE
from lsld_lightning.data.words import TOXIC
from lsld_lightning.errors import listing
from lsld_lightning.files.parsing import category_key, category_keys, header_key

_SAMPLE_ROWS = 2000
_FEWEST_COMPARISONS = 10
_VERDICT = r"label|(gold|majority|consensus|final|true|(ground)?truth|expected|predicted|prediction)(label|vote)?"


def example(row: pd.Series, answer: str, code: int, space: AnswerSpace, text: str) -> str:
    """One rating, by its place in the file, with what its answer was taken to mean."""
    place = f"row {str(row.name).partition(' of ')[0]}" + (f" of file {row[FILE] + 1}" if FILE in row else "")
    is_id = re.fullmatch(r"\S{1,40}", row["item_id"]) and row["item_id"] not in text
    side = space.labels[code] if space.labels else None
    meaning = "" if side is None else f", which counts as {'' if side else 'not '}{space.positive}"
    item = f"item {row['item_id']!r}" if is_id else "its item"
    return f"{EXAMPLE}{place} gives {item} the answer {answer.strip()!r}{meaning}"


def doubts(spec: TableSpec, items: pd.Series, cells: pd.Series, codes: pd.Series, blanks: int, word: str) -> list[str]:
    """Signs that the given answers, as ``cells`` and as ``codes``, don't mean what they were taken to."""
    keys, plain = set(category_keys(cells.drop_duplicates())), not (spec.scale or spec.classes)
    if plain and blanks and len(keys) == 1:
        return [f"every answer is the same, and {blanks:,} more are blank. {unticked_remedy(bool(codes.iloc[0]))}"]
    lines = []
    by_default = plain and spec.threshold is None and not spec.positive and len(spec.label_columns) == 1
    if by_default and "1" in keys and "" not in keys and spec.format not in ("table", "lewidi"):
        lines.append(
            f"the code 1 counts as {word}, but the file doesn't say which option it stands for: check it, and set "
            "dataset.positive and dataset.negative"
        )
    if never_differ(items, codes) and (codes.nunique() > 1 or word == TOXIC):
        lines.append("no two ratings of an item differ: check that this is not a label that raters were shown")
    return lines


def one_sided(spec: TableSpec, cells: pd.Series, labels: pd.Series) -> list[str]:
    """A line on a threshold that cuts nothing, as when it was meant for another question."""
    if labels.nunique() != 1 or len(keys := sorted(set(category_keys(cells.drop_duplicates())))) < 2:
        return []
    return [
        f"threshold={category_key(str(spec.threshold))} puts every answer ({listing(keys, 5)}) on one side, so the "
        "label never varies: change it, or set it only under the questions that it is meant for"
    ]


def columns_like(rows: pd.DataFrame, label: pd.Series, used: Collection[str]) -> list[str]:
    """The unused columns of a plain table that hold the same answers as its label, and so may be other questions."""
    step = max(1, len(rows) // _SAMPLE_ROWS)
    sample, answers = rows.iloc[::step], set(category_keys(label.iloc[::step]))
    others = {name: set(category_keys(sample[name])) - {""} for name in sample if name not in (*used, FILE)}
    return [name for name, found in others.items() if len(found) > 1 and found <= answers]


def named_like_verdicts(raters: pd.Series) -> list[str]:
    """The columns of a wide table whose names suggest that they are no rater's."""
    return [name for name in raters.unique() if re.fullmatch(_VERDICT, header_key(name))]


def never_differ(items: pd.Series, answers: pd.Series) -> bool:
    """Whether many ratings share an item and no two of them differ, as in a column that describes the items."""
    pairs = pd.DataFrame({"item": items.array, "answer": answers.array})
    count = pairs["item"].nunique()
    return len(pairs) - count >= _FEWEST_COMPARISONS and len(pairs.drop_duplicates()) == count
