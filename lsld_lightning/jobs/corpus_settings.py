"""What the jobs that train on a labelled corpus, ``train_moderator`` and ``train_prior``, both take."""

from pydantic import Field

from lsld_lightning.options import Options
from lsld_lightning.tracking.trackers import LoggerOptions
from lsld_lightning.training.trainers import TrainerOptions


class CorpusJobSettings(Options):
    trainer: TrainerOptions
    logger: LoggerOptions
    seed: int = Field(ge=0)
    data_dir: str | None
    output_dir: str
