"""Reading verdicts: a long file as ``moderate`` writes it, a folder of its shards, or a column for each judge.

Either layout may have a ``question`` column. A judge whose rows leave it empty answers no question in particular.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from lsld_lightning import limits
from lsld_lightning.data.judges.verdicts import MISSING, ROLES, Verdicts, judges_by_name
from lsld_lightning.data.questions import QUESTION
from lsld_lightning.data.readers.labels import read_labels
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import parsing
from lsld_lightning.files.tables import Frame, iter_table, missing_column

VERDICTS_FILE = "verdicts.parquet"
COVERAGE_KEY = b"lsld_lightning.coverage"  # in its metadata: which chunks of which corpus it holds
ITEM = "item_id"
_UNSET = -2


def read_verdicts(
    paths: Sequence[str | Frame],
    roles: Mapping[str, str] | None = None,
    humans: Sequence[str] = (),
    encoding: str = "utf-8",
    date_format: str | None = None,
    item: str | None = ITEM,
) -> Verdicts:
    """``roles`` names the files' subset, source and date columns, where they aren't called that, and ``item``
    their id column. A file that lacks ``item`` may have ``item_id``, as those from ``moderate`` always do.
    """
    files: list[Path | Frame] = [
        file for path in paths for file in ([path] if isinstance(path, Frame) else _files(Path(path).expanduser()))
    ]
    details = {role: (roles or {}).get(role, role) for role in (*ROLES, "text")}
    table, asks = (
        _Table(),
        parsing.header_key(QUESTION) not in map(parsing.header_key, [item or ITEM, *details.values()]),
    )
    for file in files:
        optional = ["judge", "verdict", "score", *details.values(), *[QUESTION] * asks]
        for part in iter_table(file, optional=[item or ITEM, ITEM, *optional], encoding=encoding, rows=250_000):
            if item != ITEM and item in part:
                part = part.drop(columns=ITEM, errors="ignore").rename(columns={item: ITEM})
            elif ITEM not in part:
                raise missing_column(file, item or ITEM, [name for name in part if name not in optional], list(part))
            rows = table.rows(part, details, str(file))
            for question, own, asked in table.by_question(part, str(file)) if asks else [("", slice(None), part)]:
                for judge, some, verdicts, scores in _columns(asked, details, str(file)):
                    table.add(judge, question, rows[own][some], verdicts, scores, str(file))
    items = describe_items(pd.concat(table.items).fillna(""), str(files[0]), date_format)
    scores = {judge: score[: len(items)] for judge, score in table.scores.items()}
    columns = {judge: (one[: len(items)].clip(MISSING), scores.get(judge)) for judge, one in table.verdicts.items()}
    notes = [f"repeated verdicts, read once: {table.repeats:,}"] if table.repeats else []
    notes += _missing_shards([file for file in files if isinstance(file, Path)])
    return Verdicts(items, judges_by_name(columns, humans), notes)


def describe_items(items: pd.DataFrame, path: str | Path, date_format: str | None = None) -> pd.DataFrame:
    """Read the subset, source and date columns of a table that has them under those names."""
    read = {role: parsing.categories(items[role]) for role in ("subset", "source") if role in items}
    read |= {"date": parsing.dates(items["date"], path, date_format)} if "date" in items else {}
    return items.assign(**{role: column.array for role, column in read.items()}).reset_index(drop=True)


def as_verdicts(labels: pd.Series) -> np.ndarray:
    return labels.fillna(MISSING).to_numpy(np.int8)


class _Table:
    """Verdicts as they are read: a growing array for each judge and question, and each item's index in them."""

    def __init__(self) -> None:
        self.indices: dict[str, int] = {}
        self.spellings: dict[str, str] = {}
        self.questions: dict[str, str] = {"": ""}
        self.items: list[pd.DataFrame] = []
        self.verdicts: dict[tuple[str, str], np.ndarray] = {}
        self.scores: dict[tuple[str, str], np.ndarray] = {}
        self.capacity = self.repeats = 0

    def rows(self, part: pd.DataFrame, details: Mapping[str, str], file: str) -> np.ndarray:
        item_ids, known = parsing.ids(part["item_id"], file), len(self.indices)
        codes, distinct = pd.factorize(item_ids)
        rows = np.array([self.indices.setdefault(item, len(self.indices)) for item in distinct.tolist()])[codes]
        first = (rows >= known) & ~pd.Index(rows).duplicated()
        columns = {role: part[name][first] for role, name in details.items() if name in part}
        self.items.append(pd.DataFrame({"item_id": item_ids[first], **columns}))
        if len(self.indices) > self.capacity:
            self.capacity = int(1.3 * len(self.indices))
            for arrays, fill in ((self.verdicts, _UNSET), (self.scores, np.nan)):
                for judge, array in arrays.items():
                    arrays[judge] = np.pad(array, (0, self.capacity - len(array)), constant_values=fill)
        return rows

    def by_question(self, part: pd.DataFrame, file: str) -> Iterator[tuple[str, np.ndarray | slice, pd.DataFrame]]:
        """Each question in a part of a file, as it was first spelt, with the places of its rows and those rows."""
        if QUESTION not in part:
            yield "", slice(None), part
            return
        codes, names = pd.factorize(part[QUESTION].str.strip())
        spelt = [self.questions.setdefault(parsing.header_key(name), name) for name in names]
        if len(self.questions) - 1 > limits.QUESTIONS:
            raise InputError(
                f"{file} has more than the limit of {limits.QUESTIONS} questions ({listing(names, 3)}). If its column "
                f"{QUESTION!r} doesn't name what each verdict answers, rename or remove it."
            )
        for code, name in enumerate(spelt):
            own = np.flatnonzero(codes == code)
            yield name, own, part.iloc[own].drop(columns=QUESTION)

    def add(
        self, name: str, question: str, rows: np.ndarray, labels: pd.Series, scores: pd.Series | None, file: str
    ) -> None:
        name = self.spellings.setdefault(parsing.category_key(name), name)
        if (judge := (name, question)) not in self.verdicts:
            if len(self.spellings) > limits.JUDGES:
                raise InputError(
                    f"{file} has more than the limit of {limits.JUDGES} judges. Give raters as dataset=table."
                )
            if any(one == name and bool(asked) != bool(question) for one, asked in self.verdicts):
                raise InputError(
                    f"{file}, row {labels.index[0]}: some verdicts of {name!r} name their {QUESTION}, and some don't. "
                    "Name it in all of them, or give those without one another judge's name."
                )
            self.verdicts[judge] = np.full(self.capacity, _UNSET, np.int8)
        stored, verdicts = self.verdicts[judge], as_verdicts(labels)
        before = stored[rows]
        stored[rows] = verdicts
        if (clash := (stored[rows] != verdicts) | ((before != _UNSET) & (before != verdicts))).any():
            raise InputError(
                f"{file}, row {labels.index[clash][0]}: {name!r} has two verdicts on this item"
                + f" and {question!r}" * bool(question)
                + ". Keep one."
            )
        self.repeats += int(((before != _UNSET) | pd.Index(rows).duplicated()).sum())
        if scores is not None and scores.notna().any():
            if judge not in self.scores:
                self.scores[judge] = np.full(self.capacity, np.nan, np.float32)
            self.scores[judge][rows] = scores


def _columns(
    part: pd.DataFrame, details: Mapping[str, str], file: str
) -> Iterator[tuple[str, np.ndarray | slice, pd.Series, pd.Series | None]]:
    """Each judge in a part of a file, with the places of its rows, its verdicts and its scores."""
    if "judge" not in part and "verdict" not in part:
        remedy = "Each column but item_id, text, subset, source, date and question is a judge, "
        remedy += "whose cells are 1, 0 or empty."
        for judge in part.columns.difference(["item_id", *details.values()], sort=False):
            yield judge, slice(None), read_labels(part[judge], file, remedy=remedy), None
        return
    for name in ("judge", "verdict"):
        if name not in part:
            raise missing_column(file, name, [other for other in part if other != "item_id"], list(part))
    labels = read_labels(part["verdict"], file)
    scores = parsing.numbers(part["score"], file) if "score" in part else None
    codes, judges = pd.factorize(parsing.ids(part["judge"], file))
    for code, judge in enumerate(judges):
        some = np.flatnonzero(codes == code)
        yield judge, some, labels.iloc[some], None if scores is None else scores.iloc[some]


def _files(path: Path) -> list[Path]:
    if files := sorted(path.rglob(VERDICTS_FILE)) if path.is_dir() else [path]:
        return files
    raise InputError(f"{path} holds no {VERDICTS_FILE}. Give the output_dir of `moderate`, or a file.")


def _missing_shards(files: Sequence[Path]) -> Iterator[str]:
    absent: dict[str, set[int]] = {}
    for file in files:
        if file.suffix == ".parquet" and (entry := (pq.read_schema(file).metadata or {}).get(COVERAGE_KEY)):
            coverage = json.loads(entry)
            absent.setdefault(coverage["corpus"], set(range(coverage["of"]))).difference_update(coverage["chunks"])
    for chunks in filter(None, absent.values()):
        yield (
            f"INCOMPLETE: chunks of the corpus that are in none of these files, as a shard is missing: {len(chunks):,}"
        )
