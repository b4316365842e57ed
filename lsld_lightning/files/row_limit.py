"""Counting a file's rows without building its table, so that one past the limit is refused quickly."""

from itertools import accumulate

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from lsld_lightning.errors import InputError
from lsld_lightning.files.archives import File

_BLOCK = 1 << 24


def too_many_rows(path: object, most: int) -> InputError:
    return InputError(f"{path} has more than the limit of {most:,} rows. Use a sample of items.")


def parquet_rows(file: File) -> int:
    with file.open() as stream:
        return int(pq.read_metadata(stream).num_rows)


def has_more_lines(file: File, most: int) -> bool:
    return any(lines > most for lines in accumulate(block.count(b"\n") for block in file.blocks()))


def has_more_records(file: File, most: int, separator: str, width: int, encoding: str) -> bool:
    """Whether more than ``most`` records of ``width`` cells follow the header. A quoted cell may span lines."""
    names = [str(index) for index in range(width)]
    options = (
        pyarrow.csv.ReadOptions(column_names=names, encoding=encoding, block_size=_BLOCK, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=lambda _: "skip"),
        pyarrow.csv.ConvertOptions(include_columns=names[:1], column_types={names[0]: pa.binary()}),
    )
    try:
        with file.open() as stream, pyarrow.csv.open_csv(stream, *options) as batches:
            return any(count > most + 1 for count in accumulate(map(len, batches)))
    except pa.ArrowInvalid:
        return False  # the file is faulty, and the reader proper says where
