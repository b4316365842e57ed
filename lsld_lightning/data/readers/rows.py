"""A data set's files as a row for each rating, with its tables of items and of raters."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers import asking, exports, fixed_split, repeats, unpacking, wide
from lsld_lightning.data.readers.answers import ITEM, RATER, label_cells
from lsld_lightning.data.readers.asking import PART, Asked
from lsld_lightning.data.readers.entities import item_table, rater_table
from lsld_lightning.data.tables import SIDE
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files import parsing
from lsld_lightning.files.archives import File
from lsld_lightning.files.cache import digest
from lsld_lightning.files.row_limit import too_many_rows
from lsld_lightning.files.tables import Frame, Source, missing_column, placed

_NEEDS_TEXTS = (
    "This needs texts: name their column with dataset.text=, or their file with dataset.items_file=. Only `audit` "
    "works without them, given item ids."
)


class Rows:
    """One reading of a data set's files, for all of its questions. Tables keep their file's row numbers, for messages.

    ``asked`` gains the values of a question column as they are read, and ``unread`` those that were not asked for.
    ``absent`` has the numbers of the files that lack a question.
    """

    def __init__(
        self, export: exports.Export, asked: Mapping[str, Asked], needs_texts: bool, frames: dict[str, Frame]
    ) -> None:
        spec, self.sources, self.notes = export.spec, export.sources, list(export.notes)
        self.export, self.file_raters = export, repeats.raters_by_file(self.sources) * spec.rater_per_file
        self.is_wide = any(one.spec.wide for one in asked.values())
        if spec.rater_per_file:
            if self.is_wide or spec.lists:
                raise InputError("dataset.rater_per_file needs a row for each rating. Leave out dataset.wide or lists.")
            spec = spec.model_copy(update={"rater": spec.rater or "rater_id"})
        self.path = str(self.sources[0]) + f" and {len(self.sources) - 1} more" * (len(self.sources) > 1)
        self.file_sides = [] if spec.split else fixed_split.sides_by_name(self.sources)
        spec = spec.model_copy(update={"split": SIDE}) if self.file_sides else spec
        self.frames, self.spec, self.segments, self.rater_fields = frames, spec, spec.text, spec.rater_fields
        self.needs_texts, self.asked, self.unread = needs_texts or spec.item is None, dict(asked), [*export.unread]
        self.absent: dict[str, list[int]] = {}
        self.labels = list(dict.fromkeys(name for one in asked.values() for name in one.spec.label_columns))
        if self.is_wide:
            wide.check(spec, asked)
        elif spec.slots:
            raise InputError("dataset.slots is about a wide table's columns. In a long one, set dataset.rater=null.")
        elif not all(one.spec.label_columns for one in asked.values()):
            raise InputError("dataset.label is required: pass dataset.label=...")
        if spec.pair and len(spec.text) != 2:
            raise InputError("dataset.pair=true compares two texts. Name both: dataset.text=[first,second].")
        if self.needs_texts and not spec.text:
            raise InputError(f"dataset.text names no column. {_NEEDS_TEXTS}")
        if spec.item is None and spec.items_file:
            raise InputError("dataset.items_file needs item ids to join on. Name their column with dataset.item=.")
        if spec.rater is None and spec.raters_file:
            raise InputError("dataset.raters_file needs rater ids to join on. Name their column with dataset.rater=.")
        if twice := [name for name in self.labels if name in (*self.item_fields, *self.rater_fields)]:
            raise InputError(f"The label column {twice[0]!r} can't be a text or a descriptor too. Take it out there.")
        if spec.question and spec.question in (*self.labels, spec.item, spec.rater, *spec.text):
            raise InputError(
                f"dataset.question={spec.question} must be the column that names each row's question, and no other "
                "setting's column. To read columns of answers, set dataset.questions=[...]."
            )

    @property
    def item_fields(self) -> list[str]:
        spec = self.spec
        fields = [*self.segments, *spec.item_roles.values(), *spec.item_columns, *filter(None, [spec.split])]
        return list(dict.fromkeys(fields))

    def read(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """The rows, the items and the raters."""
        spec, path = self.spec, self.path
        item_rows = self._side_table(spec.items_file, spec.item, self.item_fields, "item_id")
        rater_rows = self._side_table(spec.raters_file, spec.rater, self.rater_fields, "rater_id")
        rows = self._rating_rows(item_rows, rater_rows)
        items = self._items(*self._joined(rows, item_rows, spec.items_file, "item_id", self.item_fields))
        rows = self._with_raters(rows, items)
        if self.file_raters and self.segments:
            texts = pd.Series(parsing.join_segments(items, self.segments), items["item_id"])
            repeats.check_items_are_shared(rows, texts, path)
        described = self._joined(rows, rater_rows, spec.raters_file, "rater_id", self.rater_fields)
        raters = rater_table(*described, spec, self.note)
        places = {
            ITEM: _positions(rows["item_id"], items["item_id"], path, spec.items_file, "items"),
            RATER: _positions(rows["rater_id"], raters["rater_id"], path, spec.raters_file, "raters"),
        }
        return rows.assign(**places), items, raters

    def note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}")

    def _table(self, source: Source, required: Sequence[str | None], optional: Sequence[str] = ()) -> pd.DataFrame:
        return exports.read(source, self.spec, [name for name in required if name], optional)

    def _cleaned(self, table: pd.DataFrame) -> pd.DataFrame:
        table = parsing.replaced(table, self.spec.replace or {})
        for name in self.segments if self.spec.escaped_texts else ():
            if name in table:
                table[name] = table[name].map({text: parsing.unescaped(text) for text in table[name].unique()})
        named = [name for name in self.rater_fields if name in table and name not in self.spec.continuous]
        return table.assign(**{name: parsing.categories(table[name]) for name in named})

    def _side_table(self, path: str | None, key: str | None, fields: list[str], id_name: str) -> pd.DataFrame | None:
        if path is None:
            return None
        table = self._cleaned(self._table(self.frames.get(path, path), [key], fields))
        table[id_name] = parsing.ids(table[key], path)
        return table[~table[id_name].isin(self.spec.exclude_raters)] if id_name == "rater_id" else table

    def _rating_files(self, required: list[str | None], own: list[str | None]) -> pd.DataFrame:
        """The files as one table. One that is named as the test file needs none of the ratings' ``own`` columns."""
        spec, optional = self.spec, [*self.item_fields, *self.rater_fields]
        tables: list[tuple[Frame | File, pd.DataFrame]] = []
        columns = self._question_columns()
        for source, side, rater in zip_longest(self.sources, self.file_sides, self.file_raters):
            spared = [SIDE] * bool(side) + [*filter(None, own), *self.rater_fields] * (side == "test")
            spared += [str(spec.rater)] * bool(rater)
            needed = [name for name in required if name and name not in spared]
            later = [name for some in columns.values() for name in some if name in needed]
            table = self._table(source, [name for name in needed if name not in later], [*optional, *spared, *later])
            if later:
                self._find_absent(table, columns, len(tables))
            table = repeats.as_one_raters(table, rater, self.export.spec, self.labels, source) if rater else table
            tables.append((source, table.assign(**{SIDE: side} if side else {})))
            if sum(len(table) for _, table in tables) > limits.RATINGS:
                raise too_many_rows(self.path, limits.RATINGS)
        for name, numbers in self.absent.items():
            first = tables[numbers[0]][1]
            unused = [column for column in first if column not in (*required, *optional)]
            if not any(columns[name][0] in table for _, table in tables):
                raise missing_column(self.path, columns[name][0], unused, list(first))
            files = listing(f"file {number + 1}" for number in numbers).replace("'", "")
            self.notes.append(f"{name!r} is read as not asked in {files}, for want of the column {columns[name][0]!r}")
        rows = _stacked(tables, [name for name in optional if name not in self.rater_fields or not self.file_sides])
        if spec.lists:
            together = [*self.labels, *filter(None, [spec.rater])]
            rows = unpacking.exploded(rows, together, [*filter(None, own), *self.rater_fields], self.path)
        return self._cleaned(rows)

    def _question_columns(self) -> dict[str, tuple[str, ...]]:
        """Each question's, where a file may lack some questions, as an earlier batch does."""
        if len(self.sources) < 2 or len(self.asked) < 2 or self.spec.question:
            return {}
        specs = {name: one.spec for name, one in self.asked.items()}
        return {name: one.wide if isinstance(one.wide, tuple) else one.answer_columns for name, one in specs.items()}

    def _find_absent(self, table: pd.DataFrame, columns: Mapping[str, tuple[str, ...]], number: int) -> None:
        """A file must have one question at least, and all of the columns of each that it has."""
        shared = {self.spec.removal}
        absent = [name for name, some in columns.items() if not (set(some) - shared) & set(table)]
        for name, some in columns.items():
            if name in absent and len(absent) < len(columns):
                self.absent.setdefault(name, []).append(number)
            elif missing := [column for column in some if column not in table]:
                unused = [column for column in table if column not in self.labels]
                raise missing_column(self.sources[number], missing[0], unused, list(table))

    def _rating_rows(self, item_rows: pd.DataFrame | None, rater_rows: pd.DataFrame | None) -> pd.DataFrame:
        """A row per rating, with ``item_id`` and a ``rater_id`` that may be empty, less the excluded raters."""
        spec, path = self.spec, self.path
        inline = [*(self.item_fields if item_rows is None else ()), *(self.rater_fields if rater_rows is None else ())]
        specs = [one.spec for one in self.asked.values()]
        own = [spec.rater, *(name for one in specs for name in one.answer_columns), *spec.rating_columns]
        if self.is_wide:
            own = [name for one in specs if isinstance(one.wide, tuple) for name in one.wide]
        own = list(dict.fromkeys([*own, spec.question]))
        if spec.text == ("text",):  # the default, which ratings without texts leave as it is
            inline = [name for name in inline if name != "text"]
        rows = self._rating_files([spec.item, *own, *inline], own)
        self.notes += exports.unread_notes(spec, rows)
        if spec.text == ("text",) and not any(table is not None and "text" in table for table in (rows, item_rows)):
            self._go_without_texts(spec.items_file or path, list(rows if item_rows is None else item_rows))
        if spec.item:
            item_ids = parsing.ids(rows[spec.item], path)
        else:
            item_ids = pd.Series([digest(text)[:12] for text in parsing.join_segments(rows, spec.text)], rows.index)
        if spec.question:
            rows = self._with_questions(rows, spec.question)
        if self.is_wide:
            rows, self.asked, doubts = wide.lengthened(rows, item_ids, self.asked, self.item_fields, rater_rows, path)
            self.notes += doubts
        elif spec.rater:
            rows = rows.assign(item_id=item_ids, rater_id=rows[spec.rater].str.strip())
        else:
            keys = [parsing.category_keys(rows[name]) for name in self.rater_fields]
            profile = rows.groupby(keys, sort=False).ngroup().astype("str") if keys else "0"
            rows = rows.assign(item_id=item_ids, rater_id=profile)
        excluded = rows["rater_id"].isin(spec.exclude_raters)
        count = rows.loc[excluded, "rater_id"].nunique()
        self.note(excluded.sum(), f"ratings dropped with their raters ({count}, in dataset.exclude_raters)")
        return rows[~excluded]

    def _with_questions(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        answered = rows.filter(self.labels).ne("").any(axis=1) | self.is_wide
        names, self.asked, unread = asking.by_value(rows[column], answered, self.asked, self.path)
        self.unread += unread
        return rows.assign(**{PART: names})

    def _with_raters(self, rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
        """Less the rows that only name an item, as a test item's may, and any from a file with a row per item."""
        by_item = self.spec.lists or self.is_wide or self.spec.format in ("label_studio", "lewidi")
        may_lack = by_item | rows["item_id"].isin(items["item_id"][is_test(items)])
        bare = ((rows["rater_id"] == "") & may_lack).to_numpy(copy=True)
        for one in self.asked.values() if bare.any() else ():
            bare[bare] = label_cells(rows[bare], one.spec, self.path).str.strip() == ""
        rows = rows[~bare]
        parsing.ids(rows["rater_id"].rename(self.spec.rater), self.path)
        return rows

    def _items(self, rows: pd.DataFrame, path: str) -> pd.DataFrame:
        spec = self.spec.model_copy(update={"text": self.segments})
        items = item_table(rows, path, spec, self.note)
        if self.needs_texts and not any(parsing.join_segments(items, self.segments)):
            raise InputError(f"{path}: every text in {listing(spec.text)} is empty. {_NEEDS_TEXTS}")
        if spec.split:
            items[SIDE] = items["item_id"].map(fixed_split.item_sides(rows["item_id"], rows[spec.split], path))
        return items

    def _go_without_texts(self, path: str, columns: list[str]) -> None:
        if self.needs_texts:
            raise InputError(
                f"{path} has no column 'text'.{suggestion('text', columns)} Its columns are {listing(columns, 25)}. "
                f"{_NEEDS_TEXTS}"
            )
        self.segments = ()
        self.notes.append("no texts were read, as there is no column 'text' (dataset.text names another)")

    def _joined(
        self, rows: pd.DataFrame, side: pd.DataFrame | None, side_path: str | None, key: str, fields: list[str]
    ) -> tuple[pd.DataFrame, str]:
        """The distinct rows that describe items or raters, from their own file where there is one, and its path."""
        if side is None or side_path is None:
            return rows[list(dict.fromkeys([key, *fields]))].drop_duplicates(), self.path
        if absent := [name for name in fields if name not in side and name not in rows]:
            raise missing_column(side_path, absent[0], [name for name in side if name not in fields], list(side))
        self.note(side[key].duplicated().sum(), f"rows of {side_path} merged for repeating an id")
        if inline := [name for name in fields if name not in side]:
            side = side.join(rows[[key, *inline]].drop_duplicates().set_index(key), on=key).fillna("")
        return side[list(dict.fromkeys([key, *fields]))].drop_duplicates(), side_path


def is_test(items: pd.DataFrame) -> np.ndarray:
    return (items[SIDE] == "test").to_numpy() if SIDE in items else np.zeros(len(items), bool)


def _stacked(tables: list[tuple[Frame | File, pd.DataFrame]], shared: list[str]) -> pd.DataFrame:
    """Several files' rows. Each of the ``shared`` columns is in all of them or in none."""
    if len(tables) == 1:
        return tables[0][1]
    for name in shared:
        lacking = [(source, table) for source, table in tables if name not in table]
        if 0 < len(lacking) < len(tables):
            raise missing_column(lacking[0][0], name, [], list(lacking[0][1]))
    numbered = (placed(table, source).assign(**{repeats.FILE: n}) for n, (source, table) in enumerate(tables))
    return pd.concat(numbered).fillna("")


def _positions(used: pd.Series, known: pd.Series, path: str, known_path: str | None, kind: str) -> np.ndarray:
    positions = pd.Index(known).get_indexer(used)
    if (unknown := positions < 0).any():
        raise InputError(
            f"{path}, row {used.index[unknown][0]}: {unknown.sum():,} ratings name {kind} that {known_path} lacks: "
            f"{listing(used[unknown].unique())}. Add them there, or remove those ratings. Ids are compared as text."
        )
    return positions
