"""Fine-tuning an encoder to tell offensive texts from others, with the recipe of the noise audit's appendix B."""

from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import torch
from pydantic import Field
from pytorch_lightning import LightningModule
from pytorch_lightning.loggers import Logger
from torch import Tensor
from torch.utils.data import DataLoader, Dataset
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from lsld_lightning.errors import InputError
from lsld_lightning.evaluation import metrics
from lsld_lightning.features.adapters import tokenized
from lsld_lightning.features.pretrained import loading, with_padding
from lsld_lightning.models.core.datamodule import BatchesDataModule
from lsld_lightning.models.core.fine_tuning import TextBatch, fine_tuning_optimiser, text_batches
from lsld_lightning.options import Options
from lsld_lightning.training.isolation import isolated
from lsld_lightning.training.loop import Attachments, run_steps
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


class Classifier(LightningModule):
    def __init__(self, options: ClassifierOptions) -> None:
        super().__init__()
        self.options = options
        with loading(options.backbone):
            self.tokenizer = with_padding(AutoTokenizer.from_pretrained(options.backbone))
            self.model = AutoModelForSequenceClassification.from_pretrained(
                options.backbone,
                id2label=dict(enumerate(LABELS)),
                label2id={label: index for index, label in enumerate(LABELS)},
                problem_type="single_label_classification",
                ignore_mismatched_sizes=True,
                dtype=torch.float32,
            ).train()
        self.model.config.pad_token_id = self.tokenizer.pad_token_id  # by which a decoder finds a text's last token
        self.register_buffer("selection", torch.zeros(2))  # KeepBest's

    def batches(self, rows: pd.DataFrame, rng: np.random.Generator | None = None) -> list[TextBatch]:
        tokens = tokenized(self.tokenizer, self.model, rows["text"].tolist(), self.options.max_tokens)
        return text_batches(
            self.tokenizer, tokens, torch.tensor(rows["label"].to_numpy()), self.options.batch_size, rng
        )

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
            self.tokenizer.save_pretrained(folder)
        except Exception as error:  # the tokenizer reports a full disk as a bare Exception
            raise InputError(f"Can't write the model to {folder}: {error}. Check the free space.") from error


@isolated()
def train_classifier(
    corpus: dict[str, pd.DataFrame], options: ClassifierOptions, hardware: TrainerOptions, seed: int, logger: Logger
) -> tuple[Classifier, dict[str, Any]]:
    """The model at its lowest validation loss, and its scores on the test set."""
    if hardware.distributed:
        raise InputError("train_moderator uses one device. Set trainer.devices=1, and sweep corpora over your GPUs.")
    make_trainer(hardware)  # refuses hardware that is not there, before a large download
    torch.manual_seed(seed)
    model = Classifier(options)
    train = model.batches(corpus["train"], np.random.default_rng(seed))
    batches = BatchesDataModule(train, model.batches(corpus["validation"]), seed)
    epoch = -(-len(train) // options.accumulate)
    steps, check_every = options.epochs * epoch, max(1, epoch // options.checks_per_epoch)
    run_steps(model, batches, "Training", steps, check_every, options, hardware, Attachments(logger), options.patience)
    with stoppable(trainer := make_trainer(hardware)):
        test = DataLoader(cast(Dataset[TextBatch], model.batches(corpus["test"])), batch_size=None)
        outputs = cast(list[Tensor], trainer.predict(model, test))
    score, label = torch.cat(outputs).double().numpy().T
    step, loss = model.get_buffer("selection").tolist()
    scores = {"macro_f1": lambda: metrics.macro_f1(score >= 0.5, label), "auc": lambda: metrics.auc(score, label)}
    return model, {"test": metrics.attempt(scores), "best_step": int(step), "validation_loss": loss}
