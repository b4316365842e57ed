"""JSON and JSON Lines as tables of text. Numbers stay as they were written, and a nested value stays JSON."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import pandas as pd

from lsld_lightning.errors import InputError

KEY = "(key)"
"""The column that holds each row's key, where a file is an object of rows."""

NotJSON = json.JSONDecodeError
Records = Iterable[tuple[int, dict[str, Any]]]

_LAST_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def loads(text: str) -> Any:
    return json.loads(text, parse_int=str, parse_float=str, parse_constant=lambda _: None)


def as_cell(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


def as_object(cell: str) -> dict[str, Any]:
    """The object that a cell holds; empty if it holds anything else."""
    with suppress(NotJSON):
        if cell.startswith("{"):
            return loads(cell)
    return {}


def line_records(lines: Iterable[str], path: object) -> Records:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield number, {**loads(line)}
            except (json.JSONDecodeError, TypeError, RecursionError):
                raise InputError(f"{path}, row {number}: not a JSON object. Write one whole object a line.") from None


def records(text: str, path: object, matches: Callable[[Iterable[str]], int]) -> Records:
    """The rows of a list of objects, of an object that wraps such a list, or of an object of rows or of columns.

    ``matches`` counts the wanted columns among some names, which tells an object of columns from one of rows.
    """
    if not text.strip():
        return []
    try:
        content = _document(text)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a table. Save it as a list of objects.") from None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSON Lines, under the other suffix
            return line_records(text.split("\n"), path)
        raise InputError(
            f"{path}, line {error.lineno}: the file is cut off, or is not JSON ({error.msg}). Export it again."
        ) from error
    rows = _rows(content, matches) if isinstance(content, dict) else content
    if not _all_are(rows, dict):
        raise InputError(f"{path} is JSON, but not a table. Save it as a list of objects, one for each row.")
    return enumerate(rows, 1)


def framed(source: Records, rows: int) -> Iterator[pd.DataFrame]:
    source, seen = iter(source), dict[str, None]()  # a record may leave out a key that earlier ones had
    while some := dict(islice(source, rows)):
        seen.update(dict.fromkeys(chain.from_iterable(some.values())))
        cells = [{key: as_cell(value) for key, value in record.items()} for record in some.values()]
        yield pd.DataFrame(cells, list(some), list(seen), dtype="str").fillna("")


def _document(text: str) -> Any:
    try:
        return loads(text)
    except json.JSONDecodeError:
        return loads(_LAST_COMMA.sub(r"\1", text))  # a comma before a closing bracket, as typed files often have


def _all_are(values: Any, kind: type) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _rows(content: dict[str, Any], matches: Callable[[Iterable[str]], int]) -> Any:
    values = list(content.values())
    if _all_are(values, dict):
        if values and matches(content) > matches(values[0]):  # as pandas writes a table by default
            keys = dict.fromkeys(chain.from_iterable(values))
            return [{name: column.get(key) for name, column in content.items()} for key in keys]
        return [{KEY: key, **row} for key, row in content.items()]
    if len(lists := [value for value in values if value and _all_are(value, dict)]) == 1:
        return [content] if matches(content) > matches(lists[0][0]) else lists[0]
    if _all_are(values, list) and matches(content):
        same_length = len(set(map(len, values))) == 1
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)] if same_length else None
    return [content] if matches(content) else None
