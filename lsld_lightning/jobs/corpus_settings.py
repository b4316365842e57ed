"""What the jobs that train on a labelled corpus, ``train_moderator`` and ``train_prior``, both take."""

from pydantic import Field

from lsld_lightning.options import CommandOptions
from lsld_lightning.tracking.trackers import LoggerOptions
from lsld_lightning.training.trainers import TrainerOptions


class CorpusJobSettings(CommandOptions):
    trainer: TrainerOptions
    logger: LoggerOptions
    seed: int = Field(ge=0)
