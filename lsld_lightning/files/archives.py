"""The files that a path stands for: itself, or what is packed in it. They are read as streams, never unpacked."""

import gzip
import logging
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from lsld_lightning import limits
from lsld_lightning.errors import InputError, listing

log = logging.getLogger(__name__)

_TABLES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq")
_BLOCK = 1 << 24


@dataclass(frozen=True)
class File:
    """``name`` stands for it in messages, and ``inner`` is its own name once it is unpacked."""

    name: str
    inner: PurePosixPath
    open: Callable[[], IO[bytes]]

    def __str__(self) -> str:
        return self.name

    @property
    def suffix(self) -> str:
        return self.inner.suffix.lower()

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, _BLOCK), b"")


def files_in(path: str | Path) -> list[File]:
    """A plain file, the content of a .gz file, or each table in a .zip file."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path; relative ones start from {Path.cwd()}.")
    if path.suffix.lower() not in (".gz", ".zip"):
        return [File(str(path), PurePosixPath(path.name), lambda: path.open("rb"))]
    with _unpacking(path):
        if path.suffix.lower() == ".zip":
            files = _zipped(path)
        else:
            files = [File(str(path), PurePosixPath(path.stem), lambda: cast(IO[bytes], gzip.open(path)))]  # noqa: SIM115
        size = 0
        for block in (block for file in files for block in file.blocks()):  # which also verifies their checksums
            if (size := size + len(block)) > limits.UNPACKED_BYTES:
                raise _too_large(path)
    return files


def _zipped(path: Path) -> list[File]:
    def opened(name: str) -> IO[bytes]:
        with zipfile.ZipFile(path) as archive:
            return archive.open(name)  # which keeps the archive open for as long as it is

    with zipfile.ZipFile(path) as archive:
        sizes = {info.filename: info.file_size for info in archive.infolist() if not info.is_dir()}
    names = sorted(name for name in sizes if "__MACOSX" not in name and not PurePosixPath(name).name.startswith("."))
    tables = [name for name in names if PurePosixPath(name).suffix.lower() in _TABLES or len(names) == 1]
    if not tables:
        raise InputError(f"{path} holds no table ({listing(names) or 'it is empty'}). Pack a .csv or .json file.")
    if sum(sizes[name] for name in tables) > limits.UNPACKED_BYTES:
        raise _too_large(path)
    if others := [name for name in names if name not in tables]:
        log.info("%s: not read, as they are no tables: %s.", path, listing(others))
    return [File(f"{path}/{name}", PurePosixPath(name), partial(opened, name)) for name in tables]


@contextmanager
def _unpacking(path: Path) -> Iterator[None]:
    try:
        yield
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is cut off or is not a {path.suffix} file ({error}). Copy it again.") from error
    except (RuntimeError, NotImplementedError) as error:  # a password, or a method that zipfile lacks
        raise InputError(f"{path} can't be unpacked here ({error}). Unpack it, and name the file inside.") from error


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} unpacks to more than the limit of {limits.UNPACKED_BYTES / 1e9:g} GB. Use a sample of items, or "
        "unpack it yourself."
    )
