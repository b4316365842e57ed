"""Loading a data set from its settings: a preset, the demo, or the user's own tables."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lsld_lightning import storage
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.demo import DemoSpec, make_demo
from lsld_lightning.data.downloads import fetch
from lsld_lightning.data.reader import read_annotations
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError
from lsld_lightning.options import parse

log = logging.getLogger(__name__)


def parse_dataset(settings: Mapping[str, Any]) -> TableSpec | DemoSpec:
    """The settings of a file in conf/dataset, checked."""
    return parse(DemoSpec, settings, "dataset") if "n_items" in settings else parse(TableSpec, settings, "dataset")


def load_dataset(settings: Mapping[str, Any], data_dir: str | Path | None = None, seed: int = 0) -> Annotations:
    """Read a data set, downloading a preset's files if need be, and log its summary.

    ``settings`` has the keys of a file in conf/dataset. ``seed`` is used by ``shuffle_descriptors`` alone.
    """
    spec = parse_dataset(settings)
    if isinstance(spec, DemoSpec):
        data = make_demo(spec)
    else:
        files = {key: getattr(spec, key) for key in ("ratings_file", "items_file", "raters_file")}
        located = {key: str(locate(spec, file, data_dir)) for key, file in files.items() if file}
        data = read_annotations(spec.model_copy(update=located))
    if spec.shuffle_descriptors:
        if not data.descriptors:
            raise InputError("dataset.shuffle_descriptors needs descriptors. Name them in dataset.descriptors=[...].")
        data = data.shuffle_descriptors(seed)
    log.info(data.summary())
    return data


def locate(spec: TableSpec, file: str, data_dir: str | Path | None) -> Path:
    """A file that the preset can download lives in the data directory; any other name is a plain path."""
    download = (spec.downloads or {}).get(file)
    return fetch(storage.data_dir(data_dir) / file, download) if download else Path(file)
