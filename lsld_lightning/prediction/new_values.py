"""Values for new texts, for a model that was trained on values."""

import logging

import pandas as pd

from lsld_lightning.errors import InputError, listing
from lsld_lightning.features.human_values import ItemValues, ValueSet, ValueTable, cached_values, value_columns
from lsld_lightning.features.value_prompts import text_kind
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.models.core.trained import Card

log = logging.getLogger(__name__)

_REMEDY = (
    "Give them with human_values.file=FILE (item_id, safe_1, safe_2, unsafe_1, unsafe_2), have llm.model write them "
    "with generate_values=true, or embed the texts in their place with human_values.missing=text, which is less "
    "accurate."
)


class NewValues:
    """From ``file`` if one is named, else from the cache of ``llm.model``, which is called only with ``generate``.

    A text that comes with columns of values has those. With ``text_if_missing``, one that has none is embedded in
    their place.
    """

    def __init__(
        self,
        card: Card,
        file: str | None = None,
        llm: LLMOptions | None = None,
        *,
        generate: bool = False,
        text_if_missing: bool = False,
        remedy: str = _REMEDY,
        encoding: str = "utf-8",
    ) -> None:
        self.remedy = remedy
        self.card, self.file, self.llm = card, file, llm or LLMOptions.usual()
        self.generate, self.text_if_missing = generate, text_if_missing
        self.table = ValueTable.read(file, encoding=encoding) if file and card.values_n else None
        writer = self.table.writer if self.table else self.llm.model
        self._warning = "" if writer == card.values_writer else f"Warning: these values were written by {writer}"

    def of(self, texts: pd.DataFrame) -> list[ItemValues | None]:
        """For the rows of a table with ``item_id`` and ``text``; empty for a model that reads no values."""
        n = self.card.values_n
        if not n:
            return []
        rows = texts.reindex(columns=value_columns(n), fill_value="").fillna("").to_numpy(object).tolist()
        by_item = [ItemValues(tuple(row[:n]), tuple(row[n:])) if all(row) else None for row in rows]
        wanted = [index for index, own in enumerate(by_item) if own is None]
        for index, own in zip(wanted, self._find(texts.iloc[wanted]).by_item if wanted else (), strict=True):
            by_item[index] = own
        found = ValueSet(n, None, by_item)
        lacking = texts["item_id"].iloc[found.lacking]
        if len(lacking) and not self.text_if_missing:
            raise InputError(
                f"This model reads {n} values a side, and {self.file or f'the cache of {self.llm.model}'} has none for "
                f"{len(lacking):,} texts ({listing(lacking, 3)}). {self.remedy} A model trained with "
                "human_values.n=0 needs none."
            )
        if self._warning and len(lacking) < len(wanted):
            log.warning(
                "%s; the model's were written by %s. Predictions may shift.", self._warning, self.card.values_writer
            )
            self._warning = ""
        return found.by_item

    def _find(self, texts: pd.DataFrame) -> ValueSet:
        n, kind = self.card.values_n, text_kind(self.card.segments)
        if self.table:
            return self.table.select(texts["item_id"].tolist(), n)
        if not self.generate:
            return cached_values(texts["text"].tolist(), kind, n, self.llm.model)
        from lsld_lightning.features.value_generation import generate_values

        found, reasons = generate_values(texts["text"].tolist(), kind, n, self.llm)
        for index, reason in reasons.items():
            log.warning("No values for item %r: %s", texts["item_id"].iloc[index], reason)
        return found
