"""The ``train`` config: an experiment's settings, and where its results go."""

from pathlib import Path

from lsld_lightning.files.cache import digest
from lsld_lightning.options import Config
from lsld_lightning.tracking.trackers import LoggerOptions
from lsld_lightning.training.settings import ExperimentSettings, settled, without_added

_NOT_IDENTITY = ("output_dir", "logger", "dry_run", "llm", "jobs")


class TrainSettings(ExperimentSettings):
    logger: LoggerOptions
    data_dir: str | None
    output_dir: str
    dry_run: bool


def job_folder(config: Config, multirun: bool) -> Path:
    """``output_dir``; or a folder in it, named for the config, for a sweep's job or when none was chosen."""
    root = Path(str(config["output_dir"])).expanduser()
    if not multirun and config["output_dir"] != "outputs":
        return root
    identity = {key: value for key, value in without_added(settled(config)).items() if key not in _NOT_IDENTITY}
    name = f"{config['dataset']['name']}-{config['model']['name']}-{digest(identity, config['llm']['model'])[:8]}"
    return root / "".join(character if character.isalnum() or character in "-_" else "_" for character in name)
