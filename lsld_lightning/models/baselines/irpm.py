"""The individual rating prediction module (Fleisig et al. 2023): a transformer over "descriptors [SEP] text"."""

import json
import logging
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer

from lsld_lightning.errors import InputError
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.pretrained import length_sorted_batches, loading, text_reader, token_limit
from lsld_lightning.features.spelling import emoji_as_words
from lsld_lightning.models.core.base import Context, ModelOptions, RaterModel, Reading
from lsld_lightning.models.core.batches import Cells, in_float32
from lsld_lightning.models.core.fine_tuning import fine_tuning_optimiser
from lsld_lightning.models.core.likelihood import Bernoulli
from lsld_lightning.models.core.raters import EncodedRaters

log = logging.getLogger(__name__)

_PAD = -1
_TIMED_BATCHES = 4


class IRPMOptions(ModelOptions):
    defaults_in = "model/irpm"
    backbone: str
    text_tokens: int = Field(ge=4)
    profile_tokens: int = Field(ge=4)
    warmup_share: float = Field(ge=0, le=1)
    weight_decay: float = Field(ge=0)


class ClippedRegression(Bernoulli):
    """The paper's treatment of two answers: the score is the predicted label itself, with a squared error."""

    def probability(self, scores: Tensor, variance: Tensor | None = None, rater: Tensor | None = None) -> Tensor:
        return scores.clamp(0, 1)

    def scores(self, probability: Tensor) -> Tensor:
        return probability

    def loss(self, scores: Tensor, cells: Cells) -> Tensor:
        return (cells.count * scores.square() + cells.positive * (1 - 2 * scores)).sum() / cells.total


class IRPM(RaterModel[IRPMOptions]):
    """Fine-tunes the whole encoder. A regression gives no distribution over more than two answers, so for those it
    keeps the usual likelihood.

    The backbone arrives in ``prepare``, or from a checkpoint, which holds its config and tokenizer too.
    """

    options_type = IRPMOptions
    reads_encoder, probed_raters = False, 2  # each rater costs a pass through the backbone

    def __init__(self, options: IRPMOptions, context: Context) -> None:
        super().__init__(options, context)
        if isinstance(self.likelihood, Bernoulli):
            self.likelihood = ClippedRegression()
        self.register_load_state_dict_pre_hook(_rebuild_from_checkpoint)
        self.parts: dict[str, Any] = {}
        self._started, self._batches_seen = 0.0, 0

    @classmethod
    def item_vectors(cls, features: ItemFeatures, encoder: ItemEncoder) -> Tensor:
        return torch.empty(len(features), 0)

    def prepare(self, features: ItemFeatures, encoded: EncodedRaters, train: pd.DataFrame) -> None:
        with loading(self.options.backbone):
            tokenizer = AutoTokenizer.from_pretrained(self.options.backbone)
            backbone = AutoModel.from_pretrained(self.options.backbone, dtype=torch.float32)
        needed = self.options.text_tokens + self.options.profile_tokens + tokenizer.num_special_tokens_to_add(pair=True)
        if needed > (most := token_limit(tokenizer, backbone)):
            raise InputError(f"{self.options.backbone} reads at most {most} tokens. Lower model.text_tokens.")
        parts = {"config": backbone.config.to_json_string(use_diff=False), "pad": tokenizer.pad_token_id or 0}
        if not tokenizer.num_special_tokens_to_add(pair=True):  # as with GPT-2, where the two texts would run together
            parts["separator"] = [tokenizer.eos_token_id or 0]
        self.assemble(backbone, parts | {"tokenizer": tokenizer.backend_tokenizer.to_str()})
        nn.init.zeros_(self.output.weight)
        nn.init.constant_(self.output.bias, train["answer"].mean() * isinstance(self.likelihood, ClippedRegression))

    def assemble(self, backbone: Any, parts: dict[str, Any]) -> None:
        backbone = text_reader(backbone, self.options.backbone)
        self.backbone, self.parts = backbone.train(), parts
        self.output = nn.Linear(backbone.config.hidden_size, self.likelihood.outputs)
        self.tokenizer = Tokenizer.from_str(parts["tokenizer"])
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        # The special tokens before, between and after a pair of texts, as this tokenizer places them.
        pair = self.tokenizer.encode("a", "a")
        words = [index for index, special in enumerate(pair.special_tokens_mask) if not special]
        middle = parts.get("separator", pair.ids[words[0] + 1 : words[-1]])
        self.frame = pair.ids[: words[0]], middle, pair.ids[words[-1] + 1 :]

    def get_extra_state(self) -> dict[str, Any]:
        return self.parts

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.parts = state

    def item_inputs(self, features: ItemFeatures) -> Tensor:
        """Token ids. A text that is too long loses its start."""
        most = self.options.text_tokens
        padded = [one[-most:] + [_PAD] * (most - len(one)) for one in self._tokens(features.texts)]
        return torch.tensor(padded, dtype=torch.int32)

    def reading(self, features: ItemFeatures) -> Reading:
        return Reading(np.array([len(one) > self.options.text_tokens for one in self._tokens(features.texts)]))

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        """Emoji become words only for a tokenizer that can't tell them apart. The paper's can."""
        smile, frown = self.tokenizer.encode_batch(["\N{GRINNING FACE}", "\N{ANGRY FACE}"], add_special_tokens=False)
        if self.context.encoder.emoji and smile.ids == frown.ids:
            texts = [emoji_as_words(text) for text in texts]
        return [one.ids for one in self.tokenizer.encode_batch(texts, add_special_tokens=False)]

    def batches(self, cells: Cells, rng: np.random.Generator | None) -> list[Cells]:
        lengths = cells.of_item((cells.inputs != _PAD).sum(1)).numpy()
        indices = length_sorted_batches(lengths, self.options.batch_cells, rng)
        return [self._paired(cells.take(torch.from_numpy(some))) for some in indices]

    def profile_texts(self, encoded: EncodedRaters) -> list[str]:
        """Such as "gender: Woman; age: 34". An unknown value is left out."""
        texts = []
        for groups, numbers in zip(encoded.groups.tolist(), encoded.numbers.tolist(), strict=True):
            remaining, words = iter(numbers), []
            for one, group in zip(self.context.raters.descriptors, groups, strict=True):
                number = next(remaining) * one.deviation + one.mean if one.continuous else None
                if group:
                    value = one.levels[group - 1] if number is None else f"{round(number, 4):z.4g}"
                    words.append(f"{one.name.removeprefix('rater_').replace('_', ' ')}: {value}")
            texts.append("; ".join(words))
        return texts

    def _paired(self, cells: Cells) -> Cells:
        """With each cell's whole sequence as an item of its own, so that a step has nothing left to assemble."""
        start, middle, end = self.frame
        profiles = self.tokenizer.encode_batch(self.profile_texts(cells.raters[cells.member]), add_special_tokens=False)
        rows = [
            torch.tensor(
                start + profile.ids[: self.options.profile_tokens] + middle + text[text != _PAD].tolist() + end
            )
            for profile, text in zip(profiles, cells.of_item(cells.inputs), strict=True)
        ]
        tokens = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=_PAD)
        return replace(cells, inputs=tokens.int(), item=torch.arange(len(rows)), source=cells.of_item(cells.source))

    def forward(self, cells: Cells) -> Tensor:
        tokens = cells.inputs.long()
        mask = tokens != _PAD
        states = self.backbone(input_ids=tokens.where(mask, self.parts["pad"]), attention_mask=mask.long())[0]
        with in_float32(self.device):
            pooled = (states.float() * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)
            return self.likelihood.shaped(self.output(pooled))

    def validation_step(self, batch: Cells, batch_idx: int) -> dict[str, Tensor]:
        """The backbone, which is nearly all of the cost, stays in the trainer's precision."""
        probability = self.probability(batch)
        return {"loss": self.validation_loss(batch, probability), "probability": probability}

    def configure_optimizers(self) -> Any:
        options = self.options
        return fine_tuning_optimiser(
            self, options.learning_rate, options.weight_decay, options.steps, options.warmup_share
        )

    def on_train_batch_start(self, batch: Cells, batch_idx: int) -> None:
        """On a CPU, time the first batches and say how long the fit will take."""
        self._batches_seen += 1
        if self._batches_seen == 1:
            self._started = time.perf_counter()
        elif self._batches_seen == 1 + _TIMED_BATCHES and self.device.type == "cpu" and self.trainer.is_global_zero:
            steps = self.trainer.max_steps - self.trainer.global_step
            # A forward pass alone costs about a third of a step. Scoring reads about three validation sets.
            passes = (steps / self.options.check_every + 3) * sum(self.trainer.num_val_batches) / 3
            seconds = (
                (time.perf_counter() - self._started) / _TIMED_BATCHES * (steps * self.options.accumulate + passes)
            )
            log.info(
                "On this CPU, each fit of %s will take about %s, and there is one for each fold and grid candidate.%s",
                self.options.backbone,
                f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{max(1, round(seconds / 60))} min",
                " Use a GPU, or the reduced model=irpm_reduced." if seconds > 3600 else "",
            )


def _rebuild_from_checkpoint(model: IRPM, state: dict[str, Any], prefix: str, *_: Any) -> None:
    if not model.parts:
        parts = state[f"{prefix}_extra_state"]
        model.assemble(AutoModel.from_config(AutoConfig.for_model(**json.loads(parts["config"]))), parts)
