"""Counting a file's rows without building its table, so that one past the limit is refused quickly."""

from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from lsld_lightning.errors import InputError

_BLOCK = 1 << 24


def too_many_rows(path: str | Path, most: int) -> InputError:
    return InputError(f"{path} has more than the limit of {most:,} rows. Use a sample of items.")


def parquet_rows(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)


def has_more_lines(path: Path, most: int) -> bool:
    if path.stat().st_size <= most:
        return False
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(partial(file.read, _BLOCK), b"")) > most


def has_more_records(path: Path, most: int, separator: str, width: int, encoding: str) -> bool:
    """Whether more than ``most`` records of ``width`` cells follow the header. A quoted cell may span lines."""
    names, count = [str(index) for index in range(width)], -1
    try:
        for batch in pyarrow.csv.open_csv(
            path,
            pyarrow.csv.ReadOptions(column_names=names, encoding=encoding, block_size=_BLOCK),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, invalid_row_handler=lambda _: "skip"
            ),
            pyarrow.csv.ConvertOptions(include_columns=names[:1], column_types={names[0]: pa.binary()}),
        ):
            if (count := count + len(batch)) > most:
                return True
    except pa.ArrowInvalid:
        pass  # the file is faulty, and the reader proper says where
    return False
