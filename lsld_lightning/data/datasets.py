"""Loading a data set from its settings: a preset, the demo, or the user's own tables."""

from collections.abc import Mapping
from functools import lru_cache
from glob import glob
from pathlib import Path
from typing import Any

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.demo import DemoSpec, make_demo
from lsld_lightning.data.readers.exports import lewidi
from lsld_lightning.data.readers.reader import read_tables
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.tables import Tables
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.downloads import locate
from lsld_lightning.files.storage import file_stamps
from lsld_lightning.options import as_settings, parse
from lsld_lightning.presets import choices, preset


def parse_dataset(settings: Mapping[str, Any]) -> TableSpec | DemoSpec:
    """The settings of a file in conf/dataset, checked."""
    if "judges" in settings:
        raise InputError(
            f"{settings['name']} has each group's verdicts, and no ratings: it serves `audit` and `moderate`."
        )
    return parse(DemoSpec, settings, "dataset") if "n_items" in settings else TableSpec.checked(settings)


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
    given = as_settings(settings)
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
        parts: Mapping[str, Tables] = {Tables.asks: make_demo(spec)}
    else:
        spec = locate_files(spec, data_dir)
        version = Path.cwd(), *file_stamps(*spec.ratings_files, spec.items_file, spec.raters_file)
        parts = (
            _read_once(spec.model_dump_json(exclude_unset=True), version) if shared else read_tables(spec, needs_texts)
        )
    return Annotations.loaded(parts, settings, str(data_dir) if data_dir else None, seed)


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


@lru_cache(maxsize=1)
def _read_once(spec: str, version: object) -> dict[str, Tables]:
    return read_tables(TableSpec.model_validate_json(spec))
