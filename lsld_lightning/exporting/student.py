"""An ordinary ``AutoModelForSequenceClassification``, and how it learns the teacher's rates."""

from pathlib import Path
from shutil import copymode
from typing import Annotated, Any, Literal

import numpy as np
import torch
from pydantic import Field
from pytorch_lightning import LightningModule
from scipy.special import expit, logit
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lsld_lightning.arrays import Floats
from lsld_lightning.errors import InputError
from lsld_lightning.exporting.narrowing import feed_forward_layers, narrow
from lsld_lightning.features.adapters import Adapter, merge_into, tokenized
from lsld_lightning.features.pretrained import inference_batches, loading, token_limit
from lsld_lightning.features.spelling import emoji_as_words, emoji_characters
from lsld_lightning.models.core.datamodule import BatchesDataModule
from lsld_lightning.models.core.fine_tuning import TextBatch, fine_tuning_optimiser, text_batches
from lsld_lightning.options import Options
from lsld_lightning.progress import Progress
from lsld_lightning.training.loop import Attachments, run_steps
from lsld_lightning.training.trainers import TrainerOptions

_MOST_TOKENS = 256
_NEARLY_LINEAR = 0.5  # the gain into the head's tanh
_EDGE = 1e-3
_USUAL_EPOCHS, _MOST_WEIGHTS_ON_A_CPU = 2, 30_000_000  # outside the embeddings
_TEXTS_FOR_NARROWING = 1000


class StudentOptions(Options):
    backbone: str
    texts: int = Field(ge=200, le=1_000_000)
    epochs: Annotated[int, Field(ge=0)] | Literal["auto"]
    width: float = Field(gt=0, le=1)
    learning_rate: float = Field(gt=0)
    batch_size: int = Field(ge=1)
    accumulate: int = 1
    clip_gradients: float = 1.0


class Student(LightningModule):
    """Each label has its own sigmoid, since the rates of groups don't add up to 1."""

    def __init__(self, start: Adapter | str, labels: list[str], options: StudentOptions) -> None:
        super().__init__()
        self.options, self.backbone = options, start if isinstance(start, str) else start.backbone
        with loading(self.backbone):
            self.tokenizer = AutoTokenizer.from_pretrained(self.backbone)
            self.model = AutoModelForSequenceClassification.from_pretrained(
                self.backbone,
                id2label=dict(enumerate(labels)),
                label2id={label: index for index, label in enumerate(labels)},
                problem_type="multi_label_classification",
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
            )
        if self.tokenizer.pad_token is None or self.model.config.is_encoder_decoder:
            raise InputError(f"{self.backbone} is no text encoder. Name one with student.backbone=, such as toxicity.")
        if options.width < 1 and not feed_forward_layers(self.model):
            raise InputError(f"{self.backbone} has layers of a kind that can't be narrowed. Set student.width=1.")
        if isinstance(start, Adapter):
            merge_into(self.model.base_model, start)
        self.tokenizer.model_max_length = min(_MOST_TOKENS, token_limit(self.tokenizer, self.model))
        self._add_emoji()
        for module in self.modules():  # the targets have no noise, so it would only slow the fit
            if isinstance(module, nn.Dropout):
                module.p = 0.0
        self.register_buffer("selection", torch.zeros(2))  # KeepBest's

    @property
    def epochs(self) -> int:
        """A CPU would take over half an hour to fine-tune a large encoder, so it does that only if asked."""
        if self.options.epochs != "auto":
            return self.options.epochs
        is_large = self.model.num_parameters(exclude_embeddings=True) > _MOST_WEIGHTS_ON_A_CPU
        return 0 if is_large and self.device.type == "cpu" else _USUAL_EPOCHS

    def narrow(self, texts: list[str]) -> None:
        if self.options.width < 1:
            some = texts[:: max(1, len(texts) // _TEXTS_FOR_NARROWING)]
            narrow(self.model, self.options.width, lambda: self._outputs(some))

    def _add_emoji(self) -> None:
        """None of our code runs before the exported tokenizer, so an emoji that it doesn't know becomes a token, which
        starts as the mean of its name's.
        """
        tokenizer, known = self.tokenizer, sorted(emoji_characters())
        read, names = (
            tokenizer(some, add_special_tokens=False)["input_ids"] for some in (known, [*map(emoji_as_words, known)])
        )
        new = {one: name for one, own, name in zip(known, read, names, strict=True) if tokenizer.unk_token_id in own}
        tokenizer.add_tokens(list(new))
        table = self.model.resize_token_embeddings(
            max(len(tokenizer), self.model.config.vocab_size), mean_resizing=False
        )
        for character, name in new.items():
            table.weight.data[tokenizer.convert_tokens_to_ids(character)] = table.weight.data[name].mean(0)

    def fit_head(self, texts: list[str], rates: Floats) -> None:
        """A ridge regression of the log-odds, on the encoder as it is."""
        layers = {name: one for name, one in self.model.named_modules() if isinstance(one, nn.Linear)}
        *hidden, last = (one for name, one in layers.items() if "pooler" in name or "classifier" in name)
        for layer in hidden:
            layer.weight.data = _NEARLY_LINEAR * torch.eye(*layer.weight.shape, device=self.device)
            nn.init.zeros_(layer.bias)
        handle = last.register_forward_hook(lambda _, inputs, __: inputs[0])
        features = self._outputs(texts)
        handle.remove()
        ridge = RidgeCV(np.logspace(-3, 2, 11)).fit(features, logit(rates.clip(_EDGE, 1 - _EDGE)))
        for parameter, value in ((last.weight, ridge.coef_), (last.bias, ridge.intercept_)):
            parameter.data = parameter.new_tensor(value).reshape(parameter.shape)

    def fine_tune(
        self, train: tuple[list[str], Floats], validation: tuple[list[str], Floats], hardware: TrainerOptions, seed: int
    ) -> None:
        """It ends at the check with the lowest validation loss."""
        rng, options, device = np.random.default_rng(seed), self.options, self.device
        batches = BatchesDataModule(self._batches(*train, rng), self._batches(*validation), seed)
        self.model.get_input_embeddings().requires_grad_(False)  # most words are in none of the texts
        epoch = len(batches.train_batches)
        run_steps(self.train(), batches, "Fine-tuning", self.epochs * epoch, epoch, options, hardware, Attachments())
        self.to(device)

    def rates(self, texts: list[str]) -> Floats:
        return expit(self._outputs(texts))

    def save(self, folder: Path) -> None:
        try:
            with loading(self.backbone):
                self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            for weights in folder.glob("*.safetensors"):  # which are written for their owner alone
                copymode(folder / "config.json", weights)
        except Exception as error:  # the tokenizer reports a full disk as a bare Exception
            raise InputError(f"Can't write the model to {folder}: {error}. Check the free space.") from error

    def training_step(self, batch: TextBatch, batch_idx: int) -> Tensor:
        logits = self.model(**batch.tokens).logits.float()
        return functional.binary_cross_entropy_with_logits(logits, batch.label.float())

    def validation_step(self, batch: TextBatch, batch_idx: int) -> dict[str, Tensor]:
        return {"loss": self.training_step(batch, batch_idx)}

    def configure_optimizers(self) -> Any:
        return fine_tuning_optimiser(self, self.options.learning_rate, 0.0, self.trainer.max_steps, 0.1)

    def _batches(self, texts: list[str], rates: Floats, rng: np.random.Generator | None = None) -> list[TextBatch]:
        tokens = tokenized(self.tokenizer, self.model, texts, _MOST_TOKENS)
        return text_batches(self.tokenizer, tokens, torch.tensor(rates), self.options.batch_size, rng)

    def _outputs(self, texts: list[str]) -> Floats:
        tokens, rows = tokenized(self.tokenizer, self.model.eval(), texts, _MOST_TOKENS), dict[int, Floats]()
        with torch.no_grad(), Progress("Reading with the exported model", len(texts), "text") as bar:
            for batch in inference_batches(tokens, self.device):
                padded = self.tokenizer.pad({"input_ids": [tokens[row] for row in batch]}, return_tensors="pt")
                rows.update(zip(batch, self.model(**padded.to(self.device)).logits.double().cpu().numpy(), strict=True))
                bar.update(len(batch))
        return np.stack([rows[row] for row in range(len(texts))])
