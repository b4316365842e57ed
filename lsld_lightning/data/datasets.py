"""Loading a data set from its settings: a preset, the demo, or the user's own tables."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import Any

import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.demo import DemoSpec, make_demo
from lsld_lightning.data.exports import lewidi
from lsld_lightning.data.reader import read_annotations
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.downloads import locate
from lsld_lightning.files.storage import file_stamps
from lsld_lightning.files.tables import Frame
from lsld_lightning.options import parse
from lsld_lightning.presets import choices, preset

log = logging.getLogger(__name__)


def parse_dataset(settings: Mapping[str, Any]) -> TableSpec | DemoSpec:
    """The settings of a file in conf/dataset, checked."""
    if "judges" in settings:
        raise InputError(
            f"{settings['name']} has each group's verdicts, and no ratings: it serves `audit` and `moderate`."
        )
    return parse(DemoSpec, settings, "dataset") if "n_items" in settings else parse(TableSpec, settings, "dataset")


def load_dataset(name: str = "table", *, data_dir: str | Path | None = None, **settings: Any) -> Annotations:
    """Read a built-in data set or your own tables.

    Args:
        name: ``table`` for your own files, or a built-in data set such as ``demo``, ``dices350`` or ``crehate``.
        data_dir: Where a built-in data set's files are, or are downloaded to.
        **settings: The ``dataset.*`` keys of the commands, such as ``ratings_file`` and ``descriptors``.

    >>> len(load_dataset("demo", n_items=20).items)
    20
    """
    if not (defaults := preset("dataset", name)):
        raise InputError(f"There is no data set {name!r}. Choose from {listing(choices('dataset'), 20)}.")
    given = {key: _plain(value) for key, value in settings.items()}
    return read_dataset(defaults | given, data_dir, needs_texts=False)


def read_dataset(
    settings: Mapping[str, Any],
    data_dir: str | Path | None = None,
    seed: int = 0,
    *,
    shared: bool = False,
    needs_texts: bool = True,
) -> Annotations:
    """Read a data set, downloading a preset's files if need be, and log its summary.

    ``settings`` has the keys of a file in conf/dataset. ``seed`` is used by ``shuffle_descriptors`` alone. With
    ``shared``, the jobs of a sweep get one object for as long as its files don't change, and must not alter it.
    """
    spec = parse_dataset(settings)
    if isinstance(spec, DemoSpec):
        data = make_demo(spec)
    else:
        spec = locate_files(spec, data_dir)
        version = Path.cwd(), *file_stamps(*spec.ratings_files, spec.items_file, spec.raters_file)
        data = _read_once(spec.model_dump_json(), version) if shared else read_annotations(spec, needs_texts)
    return _finished(replace(data, settings=settings, data_dir=str(data_dir) if data_dir else None), seed)


def read_frames(tables: Mapping[str, pd.DataFrame | None], given: Mapping[str, Any]) -> Annotations:
    """Read the DataFrames ``ratings``, ``items`` and ``raters``, of which the last two may be None."""
    frames = [Frame(name, table) for name, table in tables.items() if table is not None]
    for frame in frames:
        if not isinstance(frame.table, pd.DataFrame):
            raise InputError(f"{frame} is a {type(frame.table).__name__}. Give a DataFrame, or use load_dataset().")
    settings = preset("dataset", "table") | {key: _plain(value) for key, value in given.items()}
    settings |= {f"{frame}_file": frame.name for frame in frames}
    data = read_annotations(parse(TableSpec, settings), needs_texts=False, frames=frames)
    return _finished(replace(data, settings=settings), seed=0)


def _finished(data: Annotations, seed: int) -> Annotations:
    if data.settings.get("shuffle_descriptors"):
        if not data.descriptors:
            raise InputError("dataset.shuffle_descriptors needs descriptors. Name them in dataset.descriptors=[...].")
        data = data.shuffle_descriptors(seed)
    log.info(data.summary())
    return data


def locate_files(spec: TableSpec, data_dir: str | Path | None) -> TableSpec:
    """With the paths of the files themselves: downloaded if need be, and with each pattern's matches in its place."""

    def located(file: str) -> list[str]:
        path = locate(spec.downloads, file, data_dir).expanduser()
        return [str(path)] if path.exists() else sorted(glob(str(path))) or [str(path)]  # noqa: PTH207

    spec = lewidi.with_files(spec) if spec.format == "lewidi" else spec
    sides = spec.model_dump(include={"items_file", "raters_file"}, exclude_none=True)
    paths: dict[str, Any] = {key: str(locate(spec.downloads, file, data_dir)) for key, file in sides.items()}
    paths["ratings_file"] = tuple(dict.fromkeys(path for file in spec.ratings_files for path in located(file)))
    return spec.model_copy(update=paths)


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | range):
        return [_plain(one) for one in value]
    return str(value) if isinstance(value, Path) else value


@lru_cache(maxsize=1)
def _read_once(spec: str, version: object) -> Annotations:
    return read_annotations(TableSpec.model_validate_json(spec))
