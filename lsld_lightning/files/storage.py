"""Where files live, and writing them so that a reader never meets half of one."""

import json
import math
import os
import re
import uuid
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from platformdirs import user_cache_path

_FORMULA = re.compile(r"^(?![+-]?\d+(?:\.\d+)?$)(?='*\s*[=+\-@]|'*[\t\r])")
_GUARD = re.compile(r"^'(?='*\s*[=+\-@]|'*[\t\r])")


def cache_dir() -> Path:
    return Path(os.environ.get("LSLD_CACHE_DIR") or user_cache_path("lsld-lightning")).expanduser()


def data_dir(chosen: str | Path | None = None) -> Path:
    return Path(chosen or os.environ.get("LSLD_DATA_DIR") or user_cache_path("lsld-lightning") / "data").expanduser()


def file_stamps(*paths: str | None) -> list[tuple[str, int, int]]:
    """The size and time of each local file, or of each file in a local folder."""
    roots = [Path(path).expanduser() for path in paths if path]
    files = [file for root in roots for file in (sorted(root.iterdir()) if root.is_dir() else [root]) if file.is_file()]
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def flush(path: Path) -> None:
    """To the disk, so that a power cut after a rename can't leave an empty file in place of the old one."""
    with writing(path), path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def writing(path: Path, *stand_ins: Path) -> Iterator[None]:
    """A failed write, as on a full disk, names no file. Within this block it names ``path``."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename in (None, *map(str, stand_ins)):
            error.filename = str(path)
        raise


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a hidden file beside ``path`` to write to; it takes the name only once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with writing(path, partial):
            yield partial
            flush(partial)
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Any) -> None:
    """Write strict JSON: NaN and infinities become null."""
    write_text(path, json.dumps(finite(content), indent=1, allow_nan=False, ensure_ascii=False) + "\n")


def write_parquet(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as partial:
        table.to_parquet(partial, index=False)


def write_with(save: Callable[[Any, BinaryIO], None], path: Path, content: Any) -> None:
    with atomic(path) as partial, partial.open("wb") as file:
        try:
            save(content, file)
        except RuntimeError as error:  # torch.save reports a failed write, such as on a full disk, as its own fault
            raise (error.__context__ or error) from None


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table that is safe to open in a spreadsheet."""
    with atomic(path) as partial:
        guard_formulas(table).to_csv(partial, index=False)


def guard_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each text cell or heading that a spreadsheet would run as a formula."""

    def guard(cell: Any) -> Any:
        return _FORMULA.sub("'", cell) if isinstance(cell, str) else cell

    texts = {name: table[name].map(guard) for name in table if not pd.api.types.is_numeric_dtype(table[name])}
    return table.assign(**texts).rename(columns=guard)


def unguard_formulas(cells: pd.Series) -> pd.Series:
    """Undo ``guard_formulas``, for a file of ours that is read back."""
    return cells.map(lambda cell: _GUARD.sub("", cell))


def finite(content: Any) -> Any:
    """Content as strict JSON holds it: in plain Python types, with None for NaN and infinities."""
    if isinstance(content, dict):
        return {key: finite(value) for key, value in content.items()}
    if isinstance(content, list | tuple | np.ndarray):
        return [finite(value) for value in content]
    if isinstance(content, np.generic):
        content = content.item()
    return None if isinstance(content, float) and not math.isfinite(content) else content


def is_damaged(path: Path) -> bool:
    """Whether a checkpoint, a Parquet file or a JSON file fails to open, as one that is cut short does."""
    try:
        if path.suffix == ".ckpt":
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is not None
        if path.suffix == ".parquet":
            pq.read_metadata(path)
        if path.suffix == ".json":
            json.loads(path.read_bytes())
    except (zipfile.BadZipFile, pa.ArrowInvalid, ValueError):
        return True
    return False
