"""Item encoders: from texts to vectors. One is fitted on a fold's training items, and is saved with the model."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from pydantic import model_serializer, model_validator

from lsld_lightning.features.embeddings import DEFAULT_ENCODER, Embedded, embed
from lsld_lightning.options import Options


class ItemEncoder(Options):
    """A pretrained sentence encoder, kept frozen: it learns nothing, and its name is all that needs saving.

    Equal encoders give equal vectors, so they share them across folds.
    """

    name: str = DEFAULT_ENCODER

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_serializer
    def _as_name(self) -> str:
        return self.name

    def fit(self, texts: Sequence[str], train: pd.DataFrame) -> Self:
        """The encoder for a model that learns from ``train``, whose ``item`` indexes ``texts``."""
        return self

    def encode(self, texts: Sequence[str], *, store: bool = True, device: str = "auto") -> Embedded:
        return embed(texts, self.name, store=store, device=device)
