"""The one reader of users' files: CSV, TSV, Excel, JSON Lines and Parquet, as tables of text.

Every cell comes back as the text that was typed, and an empty cell as "". A table's index is each row's place in
the file (its line, or its row in the sheet), for use in messages.
"""

import csv
import json
import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files import row_limit

log = logging.getLogger(__name__)

Row = tuple[int, list[str]]

_SEPARATORS = ",\t;|"
_HEADER_SEARCH_ROWS = 30
_PARQUET, _EXCEL, _JSON_LINES = (".parquet", ".pq"), (".xlsx", ".xlsm"), (".jsonl", ".ndjson")
_UNREAD = (".xls", ".ods", ".numbers", ".json", ".gz", ".zip")


@dataclass(frozen=True, eq=False)
class Frame:
    """A DataFrame that is read as a file would be. ``name`` stands for it in messages, and its rows count from 0."""

    name: str
    table: pd.DataFrame

    def __str__(self) -> str:
        return self.name

    def as_text(self) -> pd.DataFrame:
        named = [name for name in self.table.index.names if name is not None and name not in self.table]
        table = self.table.reset_index(named) if named else self.table
        return table.astype("str").fillna("").reset_index(drop=True)


Source = str | Path | Frame


def read_table(
    path: str | Path, columns: Sequence[str] = (), *, optional: Sequence[str] = (), encoding: str = "utf-8"
) -> pd.DataFrame:
    """Read a whole file; see ``iter_table``."""
    return pd.concat(iter_table(path, columns, optional=optional, encoding=encoding))


def iter_table(
    path: Source,
    columns: Sequence[str] = (),
    *,
    optional: Sequence[str] = (),
    encoding: str = "utf-8",
    rows: int = 50_000,
    most_rows: int | None = None,
) -> Iterator[pd.DataFrame]:
    """Read a file in parts of at most ``rows`` rows, and refuse one that has more than ``most_rows`` in all.

    ``columns`` must be there and ``optional`` ones may be. Both are matched whatever their letter case and spacing,
    come back under the names asked for, and locate the header below a title. Other columns keep their own names.
    """
    path = path if isinstance(path, Frame) else Path(path).expanduser()
    if isinstance(path, Path) and not path.is_file():
        raise InputError(f"{path}: no such file. Check the path; relative ones start from {Path.cwd()}.")
    wanted = [*columns, *optional]
    size, last = 0, None
    try:
        if most_rows and isinstance(path, Path) and _is_longer(path, most_rows, wanted, encoding):
            raise row_limit.too_many_rows(str(path), most_rows)
        for part in [path.as_text()] if isinstance(path, Frame) else _parts(path, wanted, encoding, rows):
            part = _named(part, columns, wanted, path)
            part = part[(part.apply(lambda cells: cells.str.strip()) != "").any(axis=1)]
            size += len(part)
            if most_rows and size > most_rows:
                raise row_limit.too_many_rows(str(path), most_rows)
            if len(part):
                if last is not None:
                    yield last
                last = part
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding) from error
    except (pa.ArrowInvalid, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is cut off or is not a {Path(str(path)).suffix} file ({error}). Export it again."
        ) from error
    if last is None:
        raise InputError(f"{path} has no rows of data. Export it again, with a header and at least one row.")
    if size > 1 and _is_totals(last.iloc[-1].tolist()):
        raise InputError(
            f"{path}, row {last.index[-1]}: this looks like a row of totals below the table. Remove it; or, if it is "
            "data, move it above another row."
        )
    yield last


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """A file that has one value a line, and no header."""
    try:
        return [line.removesuffix("\n") for line in _lines(path, encoding)]
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding) from error


def header_key(name: str) -> str:
    """What two spellings of one heading have in common.

    >>> header_key(" Item ID") == header_key("item_id")
    True
    """
    return re.sub(r"[\s_-]+", "", name).casefold()


def _parts(path: Path, wanted: Sequence[str], encoding: str, rows: int) -> Iterator[pd.DataFrame]:
    suffix = path.suffix.lower()
    if suffix in _PARQUET:
        return _parquet(path, rows)
    if suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files can't be read. Save it as .csv, .tsv, .xlsx, .jsonl or .parquet.")
    if suffix in _EXCEL:
        return _framed(_excel(path, wanted), path, wanted, rows)
    if suffix in _JSON_LINES:
        return _json_lines(path, encoding, rows)
    return _framed(_delimited(path, wanted, encoding), path, wanted, rows)


def _is_longer(path: Path, most: int, wanted: Sequence[str], encoding: str) -> bool:
    """True where a quick count shows more than ``most`` rows. A sheet holds too few to need one."""
    suffix = path.suffix.lower()
    if suffix in _PARQUET:
        return row_limit.parquet_rows(path) > most
    if suffix in (*_EXCEL, *_UNREAD) or not row_limit.has_more_lines(path, most):
        return False
    if suffix in _JSON_LINES:
        return any(islice((line for line in _lines(path, encoding) if line.strip()), most, None))
    head = [cells for _, cells in islice(_delimited(path, wanted, encoding), 3 * _HEADER_SEARCH_ROWS) if cells]
    separator = _separator(path, wanted, encoding)
    return bool(head) and row_limit.has_more_records(path, most, separator, mode(map(len, head)), encoding)


def _is_totals(cells: Sequence[str]) -> bool:
    first, *others = (cell.strip() for cell in cells if cell.strip())
    named = re.fullmatch(r"(grand )?totals?:?|sum:?", first, re.IGNORECASE)
    return bool(named) and len(cells) > 1 and all(re.fullmatch(r"[-+\d.,% ]+", cell) for cell in others)


def _wrong_encoding(path: Source, encoding: str) -> InputError:
    return InputError(
        f"{path} is not in the encoding {encoding}. Save it as UTF-8, or name its encoding, such as cp1252 or utf-16, "
        "with encoding= (for a data set, dataset.encoding=; for a corpus, corpus.encoding=; for a values file in "
        "another encoding than the texts, human_values.encoding=)."
    )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"encoding={encoding} is not known. Try utf-8, utf-16 or cp1252.") from None
    with path.open(encoding="utf-8-sig" if header_key(encoding) == "utf8" else encoding) as file:
        yield from file


def _header_score(cells: Sequence[str], wanted: Sequence[str]) -> tuple[int, bool]:
    matched = {header_key(cell) for cell in cells} & {header_key(name) for name in wanted}
    return len(matched), sum(bool(cell.strip()) for cell in cells) > 1


def _separator(path: Path, wanted: Sequence[str], encoding: str) -> str:
    csv.field_size_limit(2**31 - 1)  # overlong texts are refused later, by their item's id
    head = list(islice(_lines(path, encoding), _HEADER_SEARCH_ROWS))
    if any("\0" in line for line in head):
        raise _wrong_encoding(path, encoding)

    def fit(separator: str) -> tuple[int, int]:
        split = [next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in head if line.strip()]
        return max((_header_score(cells, wanted)[0] for cells in split), default=0), len(split[0]) if split else 0

    return max(_SEPARATORS, key=fit)


def _delimited(path: Path, wanted: Sequence[str], encoding: str) -> Iterator[Row]:
    reader = csv.reader(_lines(path, encoding), delimiter=_separator(path, wanted, encoding), strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, row {line}: a quoted cell is not closed properly ({error}). The file may be cut off; "
            'otherwise put the cell in quotation marks and double those inside it ("").'
        ) from error


def _excel(path: Path, wanted: Sequence[str]) -> Iterator[Row]:
    """The rows of the first sheet among those that hold most of the wanted columns."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:

        def cells(name: str) -> Iterator[list[str]]:
            book[name].reset_dimensions()  # some writers state a smaller range than they fill
            return (["" if cell is None else str(cell) for cell in row] for row in book[name].values)

        def fit(name: str) -> tuple[int, bool]:
            head = islice(cells(name), _HEADER_SEARCH_ROWS)
            return max((_header_score(row, wanted) for row in head), default=(0, False))

        sheet = max((sheet.title for sheet in book.worksheets), key=fit)
        if len(book.worksheets) > 1:
            log.info("%s: reading only the sheet %r, of %d.", path, sheet, len(book.worksheets))
        width = 0
        for number, row in enumerate(cells(sheet), 1):
            width = max(width, len(row))
            yield number, row + [""] * (width - len(row))


def _framed(source: Iterable[Row], path: Path, wanted: Sequence[str], rows: int) -> Iterator[pd.DataFrame]:
    filled = ((number, cells) for number, cells in source if any(map(str.strip, cells)))
    head = list(islice(filled, _HEADER_SEARCH_ROWS))
    if not head:
        return
    start = max(range(len(head)), key=lambda index: _header_score(head[index][1], wanted))
    if start and _header_score(head[start][1], wanted)[0]:
        log.info("%s: the header is in row %d; what stands above it is not read.", path, head[start][0])
    header = head[start][1]
    while not header[-1].strip():
        header.pop()
    body = chain(head[start + 1 :], filled)
    yield pd.DataFrame(columns=header, dtype="str")  # so that the header is checked before any row
    while some := list(islice(body, rows)):
        for number, cells in some:
            if len(cells) != len(header):
                if len(cells) < len(header) or any(map(str.strip, cells[len(header) :])):
                    raise InputError(
                        f"{path}, row {number}: {len(cells)} cells where the header has {len(header)}. Put texts that "
                        "hold the separator in quotation marks, remove notes below the table, and check that the "
                        "file is not cut off."
                    )
                del cells[len(header) :]
            if cells == header:
                raise InputError(f"{path}, row {number}: the header stands there again. Remove that row.")
        yield pd.DataFrame([cells for _, cells in some], [number for number, _ in some], header, dtype="str")


def _json_lines(path: Path, encoding: str, rows: int) -> Iterator[pd.DataFrame]:
    def record(number: int, line: str) -> dict[str, str]:
        try:
            fields = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None).items()
        except (json.JSONDecodeError, AttributeError):
            raise InputError(f"{path}, row {number}: not a JSON object. Write one whole object a line.") from None
        return {key: cell if isinstance(cell, str) else json.dumps(cell) for key, cell in fields if cell is not None}

    lines = ((number, line) for number, line in enumerate(_lines(path, encoding), 1) if line.strip())
    seen: dict[str, None] = {}  # a record may leave out a key that earlier ones had
    while some := {number: record(number, line) for number, line in islice(lines, rows)}:
        seen.update(dict.fromkeys(chain.from_iterable(some.values())))
        yield pd.DataFrame(list(some.values()), list(some), list(seen), dtype="str").fillna("")


def _parquet(path: Path, rows: int) -> Iterator[pd.DataFrame]:
    start = 1
    with pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
        for batch in file.iter_batches(rows, use_threads=False):
            columns = [_arrow_text(column) for column in batch.columns]
            part = pa.table(columns, batch.schema.names).to_pandas().fillna("")
            yield part.set_axis(pd.RangeIndex(start, start + len(part)))
            start += len(part)


def _arrow_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array([None if cell is None else json.dumps(cell, default=str) for cell in column.to_pylist()], "str")
    if pa.types.is_floating(column.type):
        column = pa.array(column.to_numpy(zero_copy_only=False), from_pandas=True)  # NaN becomes an empty cell
    return column.cast(pa.string())


def _named(part: pd.DataFrame, required: Sequence[str], wanted: Sequence[str], path: Source) -> pd.DataFrame:
    asked = {header_key(name): name for name in wanted}
    typed = [str(name).strip() for name in part.columns]
    names = [
        name if name in wanted or asked.get(header_key(name)) in typed else asked.get(header_key(name), name)
        for name in typed
    ]
    names = [name or f"(column {index})" for index, name in enumerate(names, 1)]
    if twice := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{path} has more than one column named {listing(twice)}. Rename or remove one.")
    if missing := [name for name in required if name not in names]:
        raise missing_column(path, missing[0], [name for name in names if name not in required], names)
    return part.set_axis(names, axis=1)


def missing_column(path: Source, name: str, unused: Sequence[str], present: Sequence[str]) -> InputError:
    return InputError(
        f"{path} has no column {name!r}.{suggestion(name, unused)} Its columns are {listing(present, 25)}. "
        "Rename the column, or set the option that names it."
    )
