"""Fine-tuning an encoder to tell offensive texts from others, with the recipe of the noise audit's appendix B."""

from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from pytorch_lightning import LightningModule
from pytorch_lightning.loggers import Logger
from safetensors import SafetensorError
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lsld_lightning.errors import InputError
from lsld_lightning.evaluation import metrics
from lsld_lightning.features.pretrained import loading, token_limit
from lsld_lightning.models.fine_tuning import fine_tuning_optimiser, length_sorted_batches
from lsld_lightning.options import Options
from lsld_lightning.training.callbacks import KeepBest, Progress
from lsld_lightning.training.isolation import isolated
from lsld_lightning.training.trainers import TrainerOptions, make_trainer, stoppable

LABELS = ("not_offensive", "offensive")


class ClassifierOptions(Options):
    backbone: str
    learning_rate: float = Field(gt=0)
    batch_size: int = Field(ge=1)
    accumulate: int = Field(ge=1)
    epochs: int = Field(ge=1)
    warmup_share: float = Field(ge=0, le=1)
    clip_gradients: float = Field(gt=0)
    max_tokens: int = Field(ge=4)
    checks_per_epoch: int = Field(ge=1)
    patience: int = Field(ge=1)


class TextBatch(NamedTuple):
    tokens: dict[str, Tensor]
    label: Tensor
    total: Tensor


class Classifier(LightningModule):
    def __init__(self, options: ClassifierOptions) -> None:
        super().__init__()
        self.options = options
        with loading(options.backbone):
            self.tokenizer = AutoTokenizer.from_pretrained(options.backbone)
            self.model = AutoModelForSequenceClassification.from_pretrained(
                options.backbone,
                id2label=dict(enumerate(LABELS)),
                label2id={label: index for index, label in enumerate(LABELS)},
                problem_type="single_label_classification",
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
            ).train()
        self.register_buffer("selection", torch.zeros(2))  # KeepBest's

    def loader(self, rows: pd.DataFrame, rng: np.random.Generator | None = None) -> DataLoader[TextBatch]:
        """Batches of like length; with ``rng``, in a new order each epoch."""
        most = min(self.options.max_tokens, token_limit(self.tokenizer, self.model))
        tokens = self.tokenizer(rows["text"].tolist(), truncation=True, max_length=most)["input_ids"]
        label, batches = torch.tensor(rows["label"].to_numpy()), []
        for some in length_sorted_batches(np.array([len(one) for one in tokens]), self.options.batch_size, rng):
            padded = self.tokenizer.pad({"input_ids": [tokens[row] for row in some]}, return_tensors="pt")
            batches.append(TextBatch(dict(padded), label[torch.from_numpy(some)], torch.tensor(float(len(some)))))
        return DataLoader(cast(Dataset[TextBatch], batches), batch_size=None, shuffle=rng is not None)

    def forward(self, batch: TextBatch) -> Tensor:
        return self.model(**batch.tokens).logits.float()

    def training_step(self, batch: TextBatch, batch_idx: int) -> Tensor:
        return torch.nn.functional.cross_entropy(self(batch), batch.label)

    def validation_step(self, batch: TextBatch, batch_idx: int) -> dict[str, Tensor]:
        return {"loss": self.training_step(batch, batch_idx)}

    def predict_step(self, batch: TextBatch, batch_idx: int) -> Tensor:
        return torch.column_stack([self(batch).softmax(1)[:, 1], batch.label])

    def configure_optimizers(self) -> Any:
        return fine_tuning_optimiser(
            self, self.options.learning_rate, 0.0, self.trainer.max_steps, self.options.warmup_share
        )

    def save(self, folder: Path) -> None:
        """As a Hugging Face model folder."""
        try:
            self.model.save_pretrained(folder)
        except SafetensorError as error:
            raise InputError(f"Can't write the model to {folder}: {error}. Check the free space.") from error
        self.tokenizer.save_pretrained(folder)


@isolated()
def train_classifier(
    corpus: dict[str, pd.DataFrame], options: ClassifierOptions, hardware: TrainerOptions, seed: int, logger: Logger
) -> tuple[Classifier, dict[str, Any]]:
    """The model at its lowest validation loss, and its scores on the test set."""
    if hardware.devices != 1 or hardware.strategy == "ddp":
        raise InputError("train_moderator uses one device. Set trainer.devices=1, and sweep corpora over your GPUs.")
    make_trainer(hardware)  # refuses hardware that is not there, before a large download
    torch.manual_seed(seed)
    model = Classifier(options)
    train = model.loader(corpus["train"], np.random.default_rng(seed))
    trainer = make_trainer(
        hardware,
        max_steps=options.epochs * -(-len(train) // options.accumulate),
        val_check_interval=max(1, len(train) // options.checks_per_epoch),
        accumulate_grad_batches=options.accumulate,
        gradient_clip_val=options.clip_gradients,
        callbacks=[Progress("Training", 10), KeepBest(options.patience)],
        logger=logger,
    )
    with stoppable(trainer):
        trainer.fit(model, train, model.loader(corpus["validation"]))
        outputs = cast(list[Tensor], trainer.predict(model, model.loader(corpus["test"])))
    score, label = torch.cat(outputs).double().numpy().T
    step, loss = model.get_buffer("selection").tolist()
    scores = {"macro_f1": lambda: metrics.macro_f1(score >= 0.5, label), "auc": lambda: metrics.auc(score, label)}
    return model, {"test": metrics.attempt(scores), "best_step": int(step), "validation_loss": loss}
