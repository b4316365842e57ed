"""From one long table, three tables or a wide table to ``Annotations``."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.annotations import GUESS, REMOVAL, SKIPPED, Annotations
from lsld_lightning.data.groups import fewer_groups
from lsld_lightning.data.labels import labels_of, read_answers, read_labels
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files import parsing
from lsld_lightning.files.cache import digest
from lsld_lightning.files.row_limit import too_many_rows
from lsld_lightning.files.tables import Frame, header_key, iter_table, missing_column

_LABEL_REMEDY = (
    "Say what each means with dataset.positive=[...], dataset.negative=[...], dataset.abstain=[...] and "
    "dataset.no_answer=[...], or cut a scale with dataset.threshold=N."
)
_NEEDS_TEXTS = (
    "This needs texts: name their column with dataset.text=, or their file with dataset.items_file=. Only `audit` "
    "works without them, given item ids."
)


def read_annotations(spec: TableSpec, needs_texts: bool = True, frames: Sequence[Frame] = ()) -> Annotations:
    """Read the files that ``spec`` describes, refusing what is inconsistent and noting what is dropped.

    Unless ``needs_texts``, ratings may come without texts, as they are often shared. Each of ``frames`` is read
    in place of the file of its name.
    """
    return _Reader(spec, needs_texts, frames).read()


class _Reader:
    """One reading of a data set. Tables keep their file's row numbers until the end, for messages."""

    def __init__(self, spec: TableSpec, needs_texts: bool, frames: Sequence[Frame]) -> None:
        self.frames = {frame.name: frame for frame in frames}
        self.spec, self.segments = spec, spec.text
        self.needs_texts = needs_texts or spec.item is None
        self.notes: list[str] = []
        self.rater_fields = list(dict.fromkeys([*spec.all_descriptors, *spec.rater_columns]))
        self.guesses = spec.vicarious or {}
        self.anonymous = spec.rater is None and not spec.wide
        if self.needs_texts and not spec.text:
            raise InputError(f"dataset.text names no column. {_NEEDS_TEXTS}")
        if spec.item is None and spec.items_file:
            raise InputError("dataset.items_file needs item ids to join on. Name their column with dataset.item=.")
        if spec.rater is None and spec.raters_file:
            raise InputError("dataset.raters_file needs rater ids to join on. Name their column with dataset.rater=.")
        if spec.wide and self.rater_fields and not spec.raters_file:
            raise InputError("A wide table has no place for descriptors. Give them in dataset.raters_file=FILE.")
        if spec.label in (*self.item_fields, *self.rater_fields):
            raise InputError(f"The label column {spec.label!r} can't be a text or a descriptor too. Take it out there.")

    @property
    def item_fields(self) -> list[str]:
        return list(dict.fromkeys([*self.segments, *self.spec.item_roles.values(), *self.spec.item_columns]))

    def read(self) -> Annotations:
        spec, path = self.spec, self.spec.ratings_file
        item_rows = self._side_table(spec.items_file, spec.item, self.item_fields, "item_id")
        rater_rows = self._side_table(spec.raters_file, spec.rater, self.rater_fields, "rater_id")
        rows = self._rating_rows(item_rows, rater_rows)
        answer = self._answers(rows[spec.label])
        if not answer.isin([0, 1]).any():
            raise InputError(f"{path}: every label is empty or an abstention. Check dataset.label and dataset.abstain.")
        items = self._items(*self._joined(rows, item_rows, spec.items_file, "item_id", self.item_fields))
        raters = self._raters(*self._joined(rows, rater_rows, spec.raters_file, "rater_id", self.rater_fields))
        ratings = pd.DataFrame(
            {
                "item": _positions(rows["item_id"], items["item_id"], path, spec.items_file, "items"),
                "rater": _positions(rows["rater_id"], raters["rater_id"], path, spec.raters_file, "raters"),
                "label": labels_of(answer).to_numpy(),
                **{
                    GUESS + group: labels_of(self._answers(rows[name])).to_numpy()
                    for group, name in self.guesses.items()
                },
                **({REMOVAL: read_labels(rows[spec.removal], path).to_numpy()} if spec.removal else {}),
                **{name: parsing.categories(rows[name]).to_numpy() for name in spec.rating_columns},
                SKIPPED: answer.isna().to_numpy(),
            }
        )
        keep = self._kept(ratings, rows)
        if not ratings[SKIPPED][keep].any():
            del ratings[SKIPPED]
        for kind, table in (("item", items), ("rater", raters)):
            self._note(len(table) - ratings.loc[keep, kind].nunique(), f"{kind}s dropped for having no ratings")
        whole = Annotations(
            spec.name, items, raters, ratings, self.segments, spec.all_descriptors, spec.continuous, self.anonymous
        )
        return replace(whole, synthetic=spec.synthetic).keep_ratings(keep, *self.notes)

    def _note(self, count: int, what: str) -> None:
        if count:
            self.notes.append(f"{what}: {count:,}")

    def _table(self, path: str, required: Sequence[str | None], optional: Sequence[str] = ()) -> pd.DataFrame:
        columns = [name for name in required if name]
        parts = iter_table(
            self.frames.get(path, path),
            columns,
            optional=optional,
            encoding=self.spec.encoding,
            most_rows=limits.RATINGS,
        )
        table = parsing.replaced(pd.concat(parts).fillna(""), self.spec.replace or {})
        for name in self.segments if self.spec.escaped_texts else ():
            if name in table:
                table[name] = table[name].map({text: parsing.unescaped(text) for text in table[name].unique()})
        named = [name for name in self.rater_fields if name in table and name not in self.spec.continuous]
        return table.assign(**{name: parsing.categories(table[name]) for name in named})

    def _side_table(self, path: str | None, key: str | None, fields: list[str], id_name: str) -> pd.DataFrame | None:
        if path is None:
            return None
        table = self._table(path, [key], fields)
        table[id_name] = parsing.ids(table[key], path)
        return table[~table[id_name].isin(self.spec.exclude_raters)] if id_name == "rater_id" else table

    def _rating_rows(self, item_rows: pd.DataFrame | None, rater_rows: pd.DataFrame | None) -> pd.DataFrame:
        """A row per rating, with ``item_id`` and ``rater_id``, less the excluded raters."""
        spec, path = self.spec, self.spec.ratings_file
        inline = [*(self.item_fields if item_rows is None else ()), *(self.rater_fields if rater_rows is None else ())]
        own = [spec.rater, spec.label, spec.removal, *self.guesses.values(), *spec.rating_columns]
        if spec.wide:
            own = [] if spec.wide is True else list(spec.wide)
        if spec.text == ("text",):  # the default, which ratings without texts leave as it is
            inline = [name for name in inline if name != "text"]
        rows = self._table(path, [spec.item, *own, *inline], [*self.item_fields, *self.rater_fields])
        if spec.text == ("text",) and not any(table is not None and "text" in table for table in (rows, item_rows)):
            self._go_without_texts(spec.items_file or path, list(rows if item_rows is None else item_rows))
        if spec.item:
            item_ids = parsing.ids(rows[spec.item], path)
        else:
            item_ids = pd.Series([digest(text)[:12] for text in parsing.join_segments(rows, spec.text)], rows.index)
        if spec.wide:
            rows = self._lengthened(rows, item_ids, rater_rows)
        elif spec.rater:
            rows = rows.assign(item_id=item_ids, rater_id=parsing.ids(rows[spec.rater], path))
        else:
            keys = [parsing.category_keys(rows[name]) for name in self.rater_fields]
            profile = rows.groupby(keys, sort=False).ngroup().astype("str") if keys else "0"
            rows = rows.assign(item_id=item_ids, rater_id=profile)
        excluded = rows["rater_id"].isin(spec.exclude_raters)
        count = rows.loc[excluded, "rater_id"].nunique()
        self._note(excluded.sum(), f"ratings dropped with their raters ({count}, in dataset.exclude_raters)")
        return rows[~excluded]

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
        others = [name for name in wide if name != spec.item and name not in fields]
        columns = list(spec.wide) if isinstance(spec.wide, tuple) else others
        known = {} if rater_rows is None else {header_key(name): name for name in rater_rows["rater_id"]}
        exact = set(known.values()) if rater_rows is None else set(rater_rows["rater_id"])
        names = np.array([name if name in exact else known.get(header_key(name), name) for name in columns])
        if not columns:
            raise InputError(f"{spec.ratings_file} has no raters' columns. Leave out dataset.wide for a long table.")
        filled = [np.flatnonzero(self._answers(wide[name]).notna()) for name in columns]  # most cells may be blank
        row, column = np.concatenate(filled), np.repeat(np.arange(len(columns)), list(map(len, filled)))
        if len(row) > limits.RATINGS:
            raise too_many_rows(f"{spec.ratings_file}, as a row for each rating,", limits.RATINGS)
        self._note(len(wide) - len(np.unique(row)), "rows of the wide table dropped for having no ratings")
        labels = pd.concat(wide[name].iloc[some] for name, some in zip(columns, filled, strict=True))
        order = np.argsort(row, kind="stable")
        long = wide[fields].assign(item_id=item_ids).iloc[row[order]]
        return long.assign(rater_id=names[column[order]], **{spec.label: labels.array[order]})

    def _joined(
        self, rows: pd.DataFrame, side: pd.DataFrame | None, side_path: str | None, key: str, fields: list[str]
    ) -> tuple[pd.DataFrame, str]:
        """The distinct rows that describe items or raters, from their own file where there is one, and its path."""
        if side is None or side_path is None:
            return rows[list(dict.fromkeys([key, *fields]))].drop_duplicates(), self.spec.ratings_file
        if absent := [name for name in fields if name not in side and name not in rows]:
            raise missing_column(side_path, absent[0], [name for name in side if name not in fields], list(side))
        self._note(side[key].duplicated().sum(), f"rows of {side_path} merged for repeating an id")
        if inline := [name for name in fields if name not in side]:
            side = side.join(rows[[key, *inline]].drop_duplicates().set_index(key), on=key).fillna("")
        return side[list(dict.fromkeys([key, *fields]))].drop_duplicates(), side_path

    def _items(self, rows: pd.DataFrame, path: str) -> pd.DataFrame:
        spec = self.spec
        for name in self.segments:
            parsing.texts(rows[name], path)
        # A text may be given on an item's first row alone, as merged cells in a spreadsheet are saved.
        texts = [parsing.single_spaced(text) for text in parsing.join_segments(rows, self.segments)]
        versions = pd.DataFrame({"id": rows["item_id"], "text": texts})
        written = (versions["text"] != "").to_numpy()
        if self.needs_texts and not written.any():
            raise InputError(f"{path}: every text in {listing(spec.text)} is empty. {_NEEDS_TEXTS}")
        distinct = versions[written].drop_duplicates()
        if (again := distinct["id"].duplicated()).any():
            if spec.conflicting_texts == "error":
                item = distinct.loc[again, "id"].iloc[0]
                first, second = distinct.index[distinct["id"] == item][:2]
                raise InputError(
                    f"{path}: item {item!r} has two different texts, in rows {first} and {second}. Give each text its "
                    "own id, or keep the first with dataset.conflicting_texts=first."
                )
            self._note(distinct.loc[again, "id"].nunique(), "items with more than one text, of which the first is kept")
        order = rows["item_id"].drop_duplicates()
        if spec.order == "numeric":
            order = order.iloc[np.argsort(parsing.numbers(order, path).to_numpy(), kind="stable")]
        best = pd.concat([rows[written], rows[~written]]).drop_duplicates("item_id")
        if self.segments:
            self._note(len(order) - distinct["id"].nunique(), "items kept with an empty text")
        items = best.set_index("item_id", drop=False).loc[order].reset_index(drop=True)
        for role, column in spec.item_roles.items():
            read = (
                parsing.dates(best[column], path, spec.date_format)
                if role == "date"
                else parsing.categories(best[column])
            )
            items[role] = items["item_id"].map(read.set_axis(best["item_id"]))
        return items[list(dict.fromkeys(["item_id", *self.segments, *spec.item_roles, *spec.item_columns]))]

    def _raters(self, rows: pd.DataFrame, path: str) -> pd.DataFrame:
        spec = self.spec
        parsed = {
            name: parsing.numbers(rows[name], path) if name in spec.continuous else rows[name]
            for name in self.rater_fields
        }
        profiles = pd.DataFrame(parsed, rows.index).replace("", None).groupby(rows["rater_id"].to_numpy(), sort=False)
        conflicts = profiles.nunique(dropna=spec.conflicting_profiles == "error") > 1
        if conflicts.any(axis=None) and spec.conflicting_profiles == "error":
            rater, name = conflicts.stack().idxmax()
            raise InputError(
                f"{path}: rater {rater!r} has more than one value of {name!r}. Correct it, or set "
                "dataset.conflicting_profiles=first or last."
            )
        policy = "last" if spec.conflicting_profiles == "last" else "first"
        self._note(
            conflicts.any(axis=1).sum(),
            f"raters with conflicting profiles, merged (dataset.conflicting_profiles={policy})",
        )
        raters = profiles.last() if policy == "last" else profiles.first()
        for name in spec.all_descriptors:
            _check_descriptor(raters[name], spec.continuous, self.anonymous, path)
            self._note(raters[name].isna().sum(), f"raters with no {name}")
        raters = raters.fillna({name: "" for name in self.rater_fields if name not in spec.continuous})
        return raters.assign(rater_id=raters.index.astype("str")).reset_index(drop=True)

    def _answers(self, column: pd.Series) -> pd.Series:
        mapping = self.spec.model_dump(include={"positive", "negative", "abstain", "no_answer", "threshold"})
        remedy = _LABEL_REMEDY
        if self.spec.wide is True:
            remedy += " If a column is not a rater's, list those that are: dataset.wide=[...]."
        return read_answers(column, self.spec.ratings_file, **mapping, remedy=remedy)

    def _kept(self, ratings: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
        """Which rows to keep where a rater met an item more than once. A skipped rating never beats a real one."""
        policy, pairs, skipped = self.spec.repeated_ratings, ratings[["item", "rater"]], ratings[SKIPPED].to_numpy()
        again, replaced = np.zeros((2, len(ratings)), bool)
        if not self.anonymous:
            again[~skipped] = pairs[~skipped].duplicated(keep="last" if policy == "last" else "first")
            if skipped.any():
                replaced[skipped] = pd.concat([pairs[~skipped], pairs[skipped]]).duplicated().iloc[-skipped.sum() :]
        if policy == "error" and again.any():
            row = rows.iloc[again.argmax()]
            raise InputError(
                f"{self.spec.ratings_file}, row {row.name}: rater {row['rater_id']!r} rates item {row['item_id']!r} "
                "again. Remove the repeat, or set dataset.repeated_ratings=first, last or keep."
            )
        fate = "kept" if policy == "keep" else "dropped"
        self._note(replaced.sum(), "rows with no answer dropped for another row by the same rater on the same item")
        self._note(again.sum(), f"repeated ratings {fate} (dataset.repeated_ratings={policy})")
        return ~replaced & (~again | (policy == "keep"))


def _positions(used: pd.Series, known: pd.Series, path: str, known_path: str | None, kind: str) -> np.ndarray:
    positions = pd.Index(known).get_indexer(used)
    if (unknown := positions < 0).any():
        raise InputError(
            f"{path}, row {used.index[unknown][0]}: {unknown.sum():,} ratings name {kind} that {known_path} lacks: "
            f"{listing(used[unknown].unique())}. Add them there, or remove those ratings. Ids are compared as text."
        )
    return positions


def _check_descriptor(column: pd.Series, continuous: Sequence[str], anonymous: bool, path: str) -> None:
    given = column.dropna()
    if given.empty:
        raise InputError(f"{path}: the descriptor {column.name!r} is empty. Take it out of dataset.descriptors.")
    if column.name in continuous:
        return
    distinct = given.nunique()
    free_text = not anonymous and distinct > 0.8 * len(given) and (distinct > 20 or given.str.len().mean() > 40)
    if free_text or distinct > limits.DESCRIPTOR_VALUES:
        limit = f"past the limit of {limits.DESCRIPTOR_VALUES} categories"
        raise InputError(
            f"{path}: the descriptor {column.name!r} has {distinct:,} different values among {len(given):,} raters "
            f"({listing(given.unique(), 3)}), {'so it looks like free text or an id' if free_text else limit}. "
            f"{fewer_groups(given, continuous)}, or take it out of dataset.descriptors."
        )
