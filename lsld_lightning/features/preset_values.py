"""The values that belong to a built-in data set. They are found by id, so they never serve other texts."""

from pathlib import Path

import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.datasets import parse_dataset
from lsld_lightning.data.demo import DemoSpec
from lsld_lightning.features.human_values import SIDES, ValueTable
from lsld_lightning.files import parsing
from lsld_lightning.files.downloads import locate
from lsld_lightning.files.tables import read_table

SHIPPED = Path(__file__).parent / "shipped"
SHIPPED_WRITER = "a language model other than DeepSeek-R1 (shipped with lsld-lightning)"
PUBLISHED_WRITER = "DeepSeek-R1 (published by the LSLD authors)"


def preset_values(data: Annotations) -> ValueTable | None:
    if not data.settings:
        return None
    spec, data_dir = parse_dataset(data.settings), data.data_dir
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
    columns = {"item_id": (parsing.numbers(table["item_id"], path) - offset).map("{:.0f}".format)}
    for side in SIDES:
        parts = table[f"{side}_chars"].str.partition(",")
        columns |= {f"{side}_1": parts[0], f"{side}_2": parts[2]}
    return ValueTable(pd.DataFrame(columns), PUBLISHED_WRITER, path)
