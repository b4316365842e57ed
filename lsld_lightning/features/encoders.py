"""Item encoders: from texts to vectors. One is saved with the model, with whatever it learnt in the model's fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import InstanceOf, model_serializer, model_validator

from lsld_lightning.features.adapters import Adapter
from lsld_lightning.features.embeddings import DEFAULT_ENCODER, Embedded, embed
from lsld_lightning.features.spelling import emoji_as_words
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.options import Options


@dataclass(frozen=True, eq=False)
class CrossFitted:
    """An encoder that was fine-tuned several times, each time without one part of the training texts.

    A model that saw how well an encoder scores its own training texts would trust it far too much. So a training text
    is scored by the adapter that never saw it, and any other text by the mean of them all (Wolpert 1992).

    Attributes:
        hashes: Of the training texts.
        part: For each of those, the adapter that was trained without it.
        emoji: Whether the adapters were given emoji as words.
    """

    adapters: tuple[Adapter, ...]
    hashes: NDArray[np.int64]
    part: NDArray[np.int64]
    emoji: bool = True

    def scores(self, texts: Sequence[str], *, store: bool = True, device: str = "auto") -> NDArray[np.float32]:
        """[texts, cuts], in log-odds."""
        part = np.append(self.part, -1)[pd.Index(self.hashes).get_indexer(text_hashes(texts))]
        texts = [emoji_as_words(text) for text in texts] if self.emoji else texts
        total = np.zeros((len(texts), len(self.adapters[0].weights["head.bias"])), np.float32)
        for number, adapter in enumerate(self.adapters):
            if len(rows := np.flatnonzero((part == number) | (part < 0))):
                total[rows] += adapter.scores(
                    adapter.states([texts[row] for row in rows.tolist()], store=store, device=device)
                )
        return total / np.where(part < 0, len(self.adapters), 1).astype(np.float32)[:, None]

    def state(self) -> dict[str, Any]:
        arrays = {"hashes": torch.tensor(self.hashes), "part": torch.tensor(self.part)}
        return {"adapters": [adapter.state() for adapter in self.adapters], **arrays, "emoji": self.emoji}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        adapters = tuple(Adapter(**one) for one in state["adapters"])
        return cls(adapters, state["hashes"].numpy(), state["part"].numpy(), state.get("emoji", False))


class ItemEncoder(Options):
    """A pretrained sentence encoder. Its vectors are the frozen ones, which folds share. If it was fine-tuned, models
    read the scores of ``tuned`` beside them. It gets each ``emoji`` as words, but in checkpoints before format 5.
    """

    name: str = DEFAULT_ENCODER
    tuned: InstanceOf[CrossFitted] | None = None
    emoji: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_serializer
    def _as_name(self) -> str:
        return self.name

    def encode(self, texts: Sequence[str], *, store: bool = True, device: str = "auto") -> Embedded:
        return embed(
            [emoji_as_words(text) for text in texts] if self.emoji else texts, self.name, store=store, device=device
        )

    def encode_means(self, groups: Sequence[Sequence[str]], *, store: bool = True, device: str = "auto") -> Embedded:
        """The mean vector of each group of texts, and whether any of them was truncated."""
        vectors, truncated = self.encode([text for group in groups for text in group], store=store, device=device)
        counts = np.array([len(group) for group in groups])
        starts = counts.cumsum() - counts
        means = (np.add.reduceat(vectors, starts) / counts[:, None]).astype(np.float32)
        return Embedded(means, np.logical_or.reduceat(truncated, starts))
