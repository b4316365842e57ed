"""The Python interface to a trained model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Self

import pandas as pd

from lsld_lightning.data.text_file import text_columns
from lsld_lightning.errors import InputError, listing
from lsld_lightning.llm.options import DEFAULT_MODEL, LLMOptions
from lsld_lightning.models.checkpoint import Trained
from lsld_lightning.prediction.jury import read_jury
from lsld_lightning.prediction.new_values import NewValues
from lsld_lightning.prediction.query import COLUMNS, Query

log = logging.getLogger(__name__)


class Predictor:
    """How a population would judge new texts. It needs no training data.

    Example::

        from lsld_lightning import Predictor

        predictor = Predictor.load("outputs/final")
        predictor.predict(["What a waste of time."], by="region")
    """

    def __init__(self, trained: Trained) -> None:
        self._trained = trained

    @classmethod
    def load(cls, checkpoint: str | Path, device: str = "auto") -> Self:
        """From a ``model.ckpt``, or the folder that holds one. ``auto`` is a GPU if there is one."""
        return cls(Trained.load(checkpoint, device))

    def predict(
        self,
        texts: str | Sequence[str] | pd.DataFrame,
        *,
        by: str | None = None,
        population: str | Path | pd.DataFrame | None = None,
        seats: int | None = None,
        values_file: str | Path | None = None,
        llm_model: str = DEFAULT_MODEL,
        generate_values: bool = False,
    ) -> pd.DataFrame:
        """``item_id, group, rate, low, high, majority, threshold, seen``, as the ``predict`` command writes them.

        Args:
            texts: Strings, whose ids are their places, or a table with ``item_id`` and ``text``.
            by: A descriptor. Each text then gets a row for each of its groups, after the row for ``all``.
            population: A jury: a column for each descriptor, and optionally ``weight``. Default: the training raters.
            seats: How many raters the interval is for. Default: the sum of whole-number weights, or else as many as an
                item typically had in training.
            values_file: For a model trained on values. Without it, they come from the cache of ``llm_model``.
            generate_values: Call ``llm_model`` for the texts that the cache lacks.
        """
        trained = self._trained
        if not isinstance(texts, pd.DataFrame):
            texts = pd.DataFrame({"text": [texts] if isinstance(texts, str) else list(texts)})
        table = texts.astype("str").fillna("")
        segments = trained.card.segments if set(trained.card.segments) <= set(table) else ("text",)
        if segments[0] not in table:
            raise InputError(f"texts has no column 'text'; its columns are {listing(table)}. Rename one.")
        if table.empty:
            return pd.DataFrame(columns=COLUMNS)
        item_ids = table["item_id"] if "item_id" in table else table.index.astype("str")
        file = str(values_file) if values_file else None
        remedy = "Pass values_file= (item_id, safe_1, safe_2, unsafe_1, unsafe_2), or generate_values=True."
        values = NewValues(trained.card, file, LLMOptions(model=llm_model), generate=generate_values, remedy=remedy)
        jury = read_jury(population, trained.model.context.raters, seats=seats)
        query = Query(trained, values, jury, by)
        answer = query.answer(pd.DataFrame({"item_id": item_ids, **text_columns(table, segments, "texts")}))
        for note in query.notes():
            log.info(note)
        return answer
