"""The values that belong to a built-in data set. They are found by id, so they never serve other texts."""

from pathlib import Path

import pandas as pd

from lsld_lightning.data import cells
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.demo import DemoSpec
from lsld_lightning.data.downloads import locate
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.data.tables import read_table
from lsld_lightning.features.values import SIDES, ValueTable

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_WRITER = "a language model other than DeepSeek-R1 (shipped with lsld-lightning)"
PUBLISHED_WRITER = "DeepSeek-R1 (published by the LSLD authors)"


def preset_values(spec: TableSpec | DemoSpec, data: Annotations, data_dir: str | Path | None) -> ValueTable | None:
    if isinstance(spec, DemoSpec):
        return ValueTable(data.items, "the demo's generator (synthetic)", spec.name)
    if (spec.items_file or spec.ratings_file) not in (spec.downloads or {}):
        return None  # the texts come from a file of the user's
    if spec.shipped_values:
        return ValueTable.read(SHIPPED / f"{spec.shipped_values}.csv", SHIPPED_WRITER)
    if spec.published_values:
        return _published(locate(spec.downloads, spec.published_values, data_dir), spec.published_values_offset)
    return None


def _published(path: Path, offset: int) -> ValueTable:
    """The LSLD authors' file has each side's two values in one cell, with a comma between."""
    table = read_table(path, ["item_id", "safe_chars", "unsafe_chars"])
    columns = {"item_id": (cells.numbers(table["item_id"], path) - offset).map("{:.0f}".format)}
    for side in SIDES:
        parts = table[f"{side}_chars"].str.partition(",")
        columns |= {f"{side}_1": parts[0], f"{side}_2": parts[2]}
    return ValueTable(pd.DataFrame(columns), PUBLISHED_WRITER, path)
