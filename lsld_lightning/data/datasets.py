"""Loading a data set from its settings: a preset, the demo, or the user's own tables."""

import logging
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.demo import DemoSpec, make_demo
from lsld_lightning.data.downloads import locate
from lsld_lightning.data.reader import read_annotations
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.options import parse
from lsld_lightning.presets import CONF, preset
from lsld_lightning.storage import file_stamps

log = logging.getLogger(__name__)


def parse_dataset(settings: Mapping[str, Any]) -> TableSpec | DemoSpec:
    """The settings of a file in conf/dataset, checked."""
    if "judges" in settings:
        raise InputError(
            f"{settings['name']} has each group's verdicts, and no ratings: it serves `audit` and `moderate`."
        )
    return parse(DemoSpec, settings, "dataset") if "n_items" in settings else parse(TableSpec, settings, "dataset")


def load_dataset(name: str = "table", *, data_dir: str | Path | None = None, **settings: Any) -> Annotations:
    """Read a built-in data set or your own tables. ``settings`` are the ``dataset.*`` keys of the commands.

    >>> len(load_dataset("demo", n_items=20).items)
    20
    """
    if not (defaults := preset("dataset", name)):
        known = sorted(path.stem for path in (CONF / "dataset").glob("*.yaml"))
        raise InputError(f"There is no data set {name!r}. Choose from {listing(known, 20)}.")
    given = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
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
        version = Path.cwd(), *file_stamps(spec.ratings_file, spec.items_file, spec.raters_file)
        data = _read_once(spec.model_dump_json(), version) if shared else read_annotations(spec, needs_texts)
    if spec.shuffle_descriptors:
        if not data.descriptors:
            raise InputError("dataset.shuffle_descriptors needs descriptors. Name them in dataset.descriptors=[...].")
        data = data.shuffle_descriptors(seed)
    log.info(data.summary())
    return data


def locate_files(spec: TableSpec, data_dir: str | Path | None) -> TableSpec:
    files = spec.model_dump(include={"ratings_file", "items_file", "raters_file"}, exclude_none=True)
    return spec.model_copy(update={key: str(locate(spec.downloads, file, data_dir)) for key, file in files.items()})


@lru_cache(maxsize=1)
def _read_once(spec: str, version: object) -> Annotations:
    return read_annotations(TableSpec.model_validate_json(spec))
