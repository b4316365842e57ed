"""The description of a data set's files. conf/dataset/table.yaml explains each key."""

from typing import Literal

from lsld_lightning.files.downloads import Download
from lsld_lightning.options import Names, Options


class TableSpec(Options):
    name: str = "table"
    ratings_file: str
    items_file: str | None = None
    raters_file: str | None = None
    encoding: str = "utf-8"

    item: str | None = "item_id"
    rater: str | None = "rater_id"
    text: Names = ("text",)
    label: str = "label"
    wide: bool | Names = False
    descriptors: Names = ()
    continuous: Names = ()

    positive: Names = ()
    negative: Names = ()
    abstain: Names = ()
    no_answer: Names = ()
    threshold: float | None = None

    order: Literal["file", "numeric"] = "file"
    repeated_ratings: Literal["first", "last", "keep", "error"] = "first"
    conflicting_profiles: Literal["first", "last", "error"] = "first"
    conflicting_texts: Literal["error", "first"] = "error"
    escaped_texts: bool = False
    exclude_raters: Names = ()
    replace: dict[str, list[tuple[str, str]]] | None = None

    vicarious: dict[str, str] | None = None
    subset: str | None = None
    source: str | None = None
    date: str | None = None
    date_format: str | None = None
    removal: str | None = None
    item_columns: Names = ()
    rater_columns: Names = ()
    rating_columns: Names = ()

    synthetic: bool = False
    shuffle_descriptors: bool = False
    downloads: dict[str, Download] | None = None
    shipped_values: str | None = None
    published_values: str | None = None
    published_values_offset: int = 0

    @property
    def all_descriptors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.descriptors, *self.continuous]))

    @property
    def item_roles(self) -> dict[str, str]:
        """The file's column for each of ``subset``, ``source`` and ``date`` that is set."""
        roles = {"subset": self.subset, "source": self.source, "date": self.date}
        return {role: column for role, column in roles.items() if column}
