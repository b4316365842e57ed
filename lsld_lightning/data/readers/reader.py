"""From one long table, three tables or a wide table to ``Tables``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers import exports, fixed_split, provenance, repeats, unpacking
from lsld_lightning.data.readers.entities import item_table, rater_table
from lsld_lightning.data.readers.labels import LABEL_SETTINGS, read_answers, read_codes, read_labels
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.tables import GUESS, REMOVAL, SIDE, SKIPPED, Tables
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files import parsing
from lsld_lightning.files.archives import File
from lsld_lightning.files.cache import digest
from lsld_lightning.files.row_limit import too_many_rows
from lsld_lightning.files.tables import Frame, Source, missing_column, placed, sources_in
from lsld_lightning.options import as_settings, parse
from lsld_lightning.presets import preset

_LABEL_REMEDY = (
    "Say what each means with dataset.positive=[...], dataset.negative=[...], dataset.abstain=[...] and "
    "dataset.no_answer=[...]; or keep them all, as an ordered dataset.scale=[...] or as dataset.classes=[...]; or cut "
    "numbers with dataset.threshold=N."
)
_NEEDS_TEXTS = (
    "This needs texts: name their column with dataset.text=, or their file with dataset.items_file=. Only `audit` "
    "works without them, given item ids."
)


def read_tables(spec: TableSpec, needs_texts: bool = True, frames: Sequence[Frame] = ()) -> Tables:
    """Read the files that ``spec`` describes, refusing what is inconsistent and noting what is dropped.

    Unless ``needs_texts``, ratings may come without texts, as they are often shared. Each of ``frames`` is read
    in place of the file of its name.
    """
    if not spec.ratings_files:
        raise InputError("dataset.ratings_file is required: pass dataset.ratings_file=...")
    by_name = {frame.name: frame for frame in frames}
    sources = sources_in(*(by_name.get(file, file) for file in spec.ratings_files))
    with exports.naming_the_setting(spec, sources[0]):
        export = exports.adapt(spec, sources)
        return _Reader(export, needs_texts, by_name).read()


def read_frames(tables: Mapping[str, pd.DataFrame | None], given: Mapping[str, Any]) -> Tables:
    """Read the DataFrames ``ratings``, ``items`` and ``raters``, of which the last two may be None."""
    frames = [Frame(name, table) for name, table in tables.items() if table is not None]
    for frame in frames:
        if not isinstance(frame.table, pd.DataFrame):
            raise InputError(f"{frame} is a {type(frame.table).__name__}. Give a DataFrame, or use load_dataset().")
    settings = preset("dataset", "table") | as_settings(given) | {f"{frame}_file": frame.name for frame in frames}
    return replace(read_tables(parse(TableSpec, settings), needs_texts=False, frames=frames), settings=settings)


class _Reader:
    """One reading of a data set. Tables keep their file's row numbers until the end, for messages."""

    def __init__(self, export: exports.Export, needs_texts: bool, frames: dict[str, Frame]) -> None:
        spec, self.sources, self.notes = export.spec, export.sources, list(export.notes)
        self.export, self.file_raters = export, repeats.raters_by_file(self.sources) * spec.rater_per_file
        if spec.rater_per_file:
            if spec.wide or spec.lists:
                raise InputError("dataset.rater_per_file needs a row for each rating. Leave out dataset.wide or lists.")
            spec = spec.model_copy(update={"rater": spec.rater or "rater_id"})
        self.path = str(self.sources[0]) + f" and {len(self.sources) - 1} more" * (len(self.sources) > 1)
        self.file_sides = [] if spec.split else fixed_split.sides_by_name(self.sources)
        spec = spec.model_copy(update={"split": SIDE}) if self.file_sides else spec
        self.frames, self.spec, self.space, self.segments = frames, spec, spec.space(), spec.text
        self.needs_texts = needs_texts or spec.item is None
        self.rater_fields, self.anonymous, self.guesses = spec.rater_fields, spec.anonymous, spec.vicarious or {}
        self.label, self.blanks = " + ".join(spec.label_columns), export.blanks
        if not self.label:
            raise InputError("dataset.label is required: pass dataset.label=...")
        if spec.pair and len(spec.text) != 2:
            raise InputError("dataset.pair=true compares two texts. Name both: dataset.text=[first,second].")
        if spec.wide and (spec.lists or len(spec.label_columns) > 1):
            raise InputError("A wide table has one cell a rating. Leave out dataset.lists and one-hot columns.")
        if self.needs_texts and not spec.text:
            raise InputError(f"dataset.text names no column. {_NEEDS_TEXTS}")
        if spec.item is None and spec.items_file:
            raise InputError("dataset.items_file needs item ids to join on. Name their column with dataset.item=.")
        if spec.rater is None and spec.raters_file:
            raise InputError("dataset.raters_file needs rater ids to join on. Name their column with dataset.rater=.")
        if spec.wide and self.rater_fields and not spec.raters_file:
            raise InputError("A wide table has no place for descriptors. Give them in dataset.raters_file=FILE.")
        if twice := [name for name in spec.label_columns if name in (*self.item_fields, *self.rater_fields)]:
            raise InputError(f"The label column {twice[0]!r} can't be a text or a descriptor too. Take it out there.")

    @property
    def item_fields(self) -> list[str]:
        spec = self.spec
        fields = [*self.segments, *spec.item_roles.values(), *spec.item_columns, *filter(None, [spec.split])]
        return list(dict.fromkeys(fields))

    def read(self) -> Tables:
        spec, path = self.spec, self.path
        item_rows = self._side_table(spec.items_file, spec.item, self.item_fields, "item_id")
        rater_rows = self._side_table(spec.raters_file, spec.rater, self.rater_fields, "rater_id")
        rows = self._rating_rows(item_rows, rater_rows)
        items = self._items(*self._joined(rows, item_rows, spec.items_file, "item_id", self.item_fields))
        rows = self._with_raters(rows, items)
        answer = self._answers(rows[self.label])
        if not (answer < self.space.size).any():
            raise InputError(f"{path}: every label is empty or an abstention. Check dataset.label and dataset.abstain.")
        if self.file_raters and self.segments:
            texts = pd.Series(parsing.join_segments(items, self.segments), items["item_id"])
            repeats.check_items_are_shared(rows, texts, path)
        described = self._joined(rows, rater_rows, spec.raters_file, "rater_id", self.rater_fields)
        raters = rater_table(*described, spec, self._note)
        ratings = pd.DataFrame(
            {
                "item": _positions(rows["item_id"], items["item_id"], path, spec.items_file, "items"),
                "rater": _positions(rows["rater_id"], raters["rater_id"], path, spec.raters_file, "raters"),
                "label": self.space.label_of(answer).to_numpy(),
                self.space.column: self._given(answer),
                **{GUESS + group: self._given(self._answers(rows[name])) for group, name in self.guesses.items()},
                **({REMOVAL: read_labels(rows[spec.removal], path).to_numpy()} if spec.removal else {}),
                **{name: parsing.categories(rows[name]).to_numpy() for name in spec.rating_columns},
                SKIPPED: answer.isna().to_numpy(),
            }
        )
        keep, tested = repeats.kept(ratings, rows, spec, path, self._note), _is_test(items)
        origin = self._origin(rows, items, ratings["item"], answer.where(keep))
        if not ratings[SKIPPED][keep].any():
            del ratings[SKIPPED]
        rated = items.index.isin(ratings.loc[keep, "item"])
        self._note((~rated & ~tested).sum(), "items dropped for having no ratings")
        self._note(len(raters) - ratings.loc[keep, "rater"].nunique(), "raters dropped for having no ratings")
        whole = Tables(
            spec.name, items, raters, ratings, self.segments, spec.all_descriptors, spec.continuous, self.anonymous
        )
        pair = len(self.segments) == 2 and (bool(spec.scale or spec.classes) if spec.pair is None else spec.pair)
        whole = replace(whole, synthetic=spec.synthetic, space=self.space, pair=pair)
        return whole.keep_ratings(keep, *origin, *self.notes, items=tested)

    def _origin(self, rows: pd.DataFrame, items: pd.DataFrame, item: pd.Series, answer: pd.Series) -> list[str]:
        """What was read as the answer, one rating, and what else could have been read."""
        spec, given, unread = self.spec, (answer < self.space.size).to_numpy(), self.export.unread
        if spec.wide:
            lines = [f"answers read from a column for each rater ({rows['rater_id'][given].nunique():,})"]
            if spec.wide is True and (odd := provenance.named_like_verdicts(rows["rater_id"])):
                lines.append(f"read as raters, unless dataset.wide=[...] lists the others: {listing(odd)}")
        else:
            lines = [f"answers read from {self.export.read or listing(spec.label_columns)}"]
        if given.any():
            first = int(given.argmax())
            (text,) = parsing.join_segments(items.iloc[[item.iloc[first]]], self.segments)
            row, one_hot = rows.iloc[first], len(spec.label_columns) > 1
            said = unpacking.marked_column(row, spec) if one_hot else row[self.label]
            lines.append(provenance.example(row, said, int(answer.iloc[first]), self.space, text))
        if spec.format == "table" and not spec.wide:
            own = [spec.item or "", spec.rater or "", "item_id", "rater_id", *spec.answer_columns, *spec.rating_columns]
            unread = provenance.columns_like(rows, self.label, [*own, *self.item_fields, *self.rater_fields])
        if unread:
            lines.append(f"answers left unread: {listing(unread, 12)}")
        blanks = self.blanks + int((rows[self.label][~given].str.strip() == "").sum())
        return lines + provenance.doubts(spec, item[given], rows[self.label][given], answer[given], blanks)

    def _given(self, answer: pd.Series) -> np.ndarray:
        return answer.where(answer < self.space.size).to_numpy()

    def _note(self, count: int, what: str) -> None:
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
        spec, tables, optional = self.spec, [], [*self.item_fields, *self.rater_fields]
        for source, side, rater in zip_longest(self.sources, self.file_sides, self.file_raters):
            spared = [SIDE] * bool(side) + [*filter(None, own), *self.rater_fields] * (side == "test")
            spared += [str(spec.rater)] * bool(rater)
            table = self._table(source, [name for name in required if name not in spared], [*optional, *spared])
            table = repeats.as_one_raters(table, rater, self.export.spec, source) if rater else table
            tables.append((source, table.assign(**{SIDE: side} if side else {})))
            if sum(len(table) for _, table in tables) > limits.RATINGS:
                raise too_many_rows(self.path, limits.RATINGS)
        rows = _stacked(tables, [name for name in optional if name not in self.rater_fields or not self.file_sides])
        if spec.lists:
            together = [*spec.label_columns, *filter(None, [spec.rater])]
            rows = unpacking.exploded(rows, together, [*filter(None, own), *self.rater_fields], self.path)
        if len(spec.label_columns) > 1:
            rows[self.label] = unpacking.one_hot_answers(rows, spec, self.path)
        return self._cleaned(rows)

    def _rating_rows(self, item_rows: pd.DataFrame | None, rater_rows: pd.DataFrame | None) -> pd.DataFrame:
        """A row per rating, with ``item_id`` and a ``rater_id`` that may be empty, less the excluded raters."""
        spec, path = self.spec, self.path
        inline = [*(self.item_fields if item_rows is None else ()), *(self.rater_fields if rater_rows is None else ())]
        own = [spec.rater, *spec.label_columns, spec.removal, *self.guesses.values(), *spec.rating_columns]
        if spec.wide:
            own = [] if spec.wide is True else list(spec.wide)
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
        if spec.wide:
            rows = self._lengthened(rows, item_ids, rater_rows)
        elif spec.rater:
            rows = rows.assign(item_id=item_ids, rater_id=rows[spec.rater].str.strip())
        else:
            keys = [parsing.category_keys(rows[name]) for name in self.rater_fields]
            profile = rows.groupby(keys, sort=False).ngroup().astype("str") if keys else "0"
            rows = rows.assign(item_id=item_ids, rater_id=profile)
        excluded = rows["rater_id"].isin(spec.exclude_raters)
        count = rows.loc[excluded, "rater_id"].nunique()
        self._note(excluded.sum(), f"ratings dropped with their raters ({count}, in dataset.exclude_raters)")
        return rows[~excluded]

    def _with_raters(self, rows: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
        """Less the rows that only name an item, as a test item's may, and any from a file with a row per item."""
        by_item = self.spec.lists or bool(self.spec.wide) or self.spec.format in ("label_studio", "lewidi")
        may_lack = by_item | rows["item_id"].isin(items["item_id"][_is_test(items)])
        rows = rows[~((rows["rater_id"] == "") & (rows[self.label].str.strip() == "") & may_lack)]
        parsing.ids(rows["rater_id"].rename(self.spec.rater), self.path)
        return rows

    def _items(self, rows: pd.DataFrame, path: str) -> pd.DataFrame:
        spec = self.spec.model_copy(update={"text": self.segments})
        items = item_table(rows, path, spec, self._note)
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

    def _lengthened(self, wide: pd.DataFrame, item_ids: pd.Series, rater_rows: pd.DataFrame | None) -> pd.DataFrame:
        """A wide table's filled cells, each as a rating by the rater whom its column names."""
        spec = self.spec
        if self.guesses or spec.removal or spec.rating_columns:
            raise InputError(
                "A wide table has one cell a rating: vicarious, removal and rating_columns need a long one."
            )
        fields = [name for name in self.item_fields if name in wide]
        others = [name for name in wide if name not in (spec.item, repeats.FILE, *fields)]
        columns = list(spec.wide) if isinstance(spec.wide, tuple) else others
        known = {} if rater_rows is None else {parsing.header_key(name): name for name in rater_rows["rater_id"]}
        exact = set(known.values()) if rater_rows is None else set(rater_rows["rater_id"])
        names = np.array([name if name in exact else known.get(parsing.header_key(name), name) for name in columns])
        if not columns:
            raise InputError(f"{self.path} has no raters' columns. Leave out dataset.wide for a long table.")
        filled = [np.flatnonzero(self._answers(wide[name]).notna()) for name in columns]  # most cells may be blank
        row, column = np.concatenate(filled), np.repeat(np.arange(len(columns)), list(map(len, filled)))
        self.blanks = len(wide) * len(columns) - len(row)
        if len(row) > limits.RATINGS:
            raise too_many_rows(f"{self.path}, as a row for each rating,", limits.RATINGS)
        labels = pd.concat(wide[name].iloc[some] for name, some in zip(columns, filled, strict=True))
        order = np.argsort(row, kind="stable")
        items = wide.filter([*fields, repeats.FILE]).assign(item_id=item_ids)
        long = items.iloc[row[order]].assign(rater_id=names[column[order]], **{self.label: labels.array[order]})
        unrated = items[~np.isin(np.arange(len(wide)), row)]
        return pd.concat([long, unrated]).fillna("")

    def _joined(
        self, rows: pd.DataFrame, side: pd.DataFrame | None, side_path: str | None, key: str, fields: list[str]
    ) -> tuple[pd.DataFrame, str]:
        """The distinct rows that describe items or raters, from their own file where there is one, and its path."""
        if side is None or side_path is None:
            return rows[list(dict.fromkeys([key, *fields]))].drop_duplicates(), self.path
        if absent := [name for name in fields if name not in side and name not in rows]:
            raise missing_column(side_path, absent[0], [name for name in side if name not in fields], list(side))
        self._note(side[key].duplicated().sum(), f"rows of {side_path} merged for repeating an id")
        if inline := [name for name in fields if name not in side]:
            side = side.join(rows[[key, *inline]].drop_duplicates().set_index(key), on=key).fillna("")
        return side[list(dict.fromkeys([key, *fields]))].drop_duplicates(), side_path

    def _answers(self, column: pd.Series) -> pd.Series:
        """Codes, with the one after the last for an abstention, and NaN for no answer."""
        spec = self.spec
        if not self.space.plain:
            return read_codes(column, self.path, self.space, spec.abstain, spec.no_answer)
        mapping = spec.model_dump(include=set(LABEL_SETTINGS))
        remedy = _LABEL_REMEDY
        if spec.wide is True:
            remedy += " If a column is not a rater's, list those that are: dataset.wide=[...]."
        return read_answers(column, self.path, **mapping, remedy=remedy)


def _is_test(items: pd.DataFrame) -> np.ndarray:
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
