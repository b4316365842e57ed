"""Any Hugging Face text classifier, or a folder from ``train_moderator``."""

import logging
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.features.pretrained import (
    half_precision,
    length_sorted_batches,
    loading,
    never_empty,
    pick_device,
    token_limit,
    with_padding,
)
from lsld_lightning.files.storage import file_stamps
from lsld_lightning.moderators.base import Moderator, Scores
from lsld_lightning.options import Names

log = logging.getLogger(__name__)


class HuggingFaceModerator(Moderator):
    """The score of several toxic labels is their sum under ``softmax``, and the highest under ``sigmoid``."""

    model: str
    label: Names = Field(default=("offensive",), min_length=1)
    activation: Literal["softmax", "sigmoid"] = "softmax"
    max_tokens: int = Field(default=256, ge=4)
    batch_size: int = Field(default=32, ge=1)

    def version(self) -> object:
        return file_stamps(self.model)

    def rounds_on(self, device: str) -> bool:
        return pick_device(device).startswith("cuda")

    def check(self) -> None:
        self._label_indices()

    def load(self, device: str) -> Callable[[pd.DataFrame], Scores]:
        import torch
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        indices, target = self._label_indices(), torch.device(pick_device(device))
        with loading(self.model):
            tokenizer = with_padding(AutoTokenizer.from_pretrained(self.model))
            model, report = AutoModelForSequenceClassification.from_pretrained(
                self.model, dtype=torch.float32, output_loading_info=True
            )
        if report["missing_keys"]:
            raise InputError(f"{self.model} is not a trained classifier: its head would be random. Name one that is.")
        model.config.pad_token_id = tokenizer.pad_token_id  # by which a decoder finds a text's last token
        model.to(target).eval()
        most, cuda = min(self.max_tokens, token_limit(tokenizer, model)), self.rounds_on(device)
        half = half_precision(target)

        def score(texts: pd.DataFrame) -> Scores:
            tokens = tokenizer(never_empty(tokenizer, texts["text"].tolist()), truncation=True, max_length=most)
            if cut := sum(bool(one.overflowing) for one in tokens.encodings or ()):
                log.info(
                    "%s: %d of %d texts lost what follows their first %d tokens.", self.name, cut, len(texts), most
                )
            batches = length_sorted_batches(np.array([len(one) for one in tokens["input_ids"]]), self.batch_size)
            outputs = []
            with torch.inference_mode(), torch.autocast(target.type, half, enabled=cuda):
                for rows in batches:
                    batch = tokenizer.pad(
                        {key: [column[row] for row in rows] for key, column in tokens.items()}, return_tensors="pt"
                    )
                    outputs.append(model(**batch.to(target)).logits)
            logits, scores = torch.cat(outputs).float().cpu(), np.empty(len(texts))
            toxic = (
                logits.softmax(1)[:, indices].sum(1)
                if self.activation == "softmax"
                else logits[:, indices].amax(1).sigmoid()
            )
            scores[np.concatenate(batches)] = toxic.numpy()
            return {self.name: scores}

        return score

    def _label_indices(self) -> list[int]:
        from transformers import AutoConfig

        with loading(self.model):
            config: Any = AutoConfig.from_pretrained(self.model)
        indices = {str(label): index for index, label in config.id2label.items()}
        for label in self.label:
            if label not in indices:
                raise InputError(
                    f"The moderator {self.name!r}: {self.model} has no label {label!r}.{suggestion(label, indices)} "
                    f"Set its label to one of {listing(indices, 20)}."
                )
        if len(indices) == 1 and self.activation == "softmax":
            raise InputError(
                f"The moderator {self.name!r} has one output, whose softmax is always 1. Set activation: sigmoid."
            )
        return [indices[label] for label in self.label]
