"""The ``train`` config: its checks, the folder it leads to, and how it departs from the defaults."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from lsld_lightning.cache import digest
from lsld_lightning.cli import Config, flatten
from lsld_lightning.data.splits import SplitOptions
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.scores import EvaluationOptions
from lsld_lightning.features.values import ValueOptions
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Options
from lsld_lightning.presets import preset
from lsld_lightning.runs.tracking import LoggerOptions
from lsld_lightning.runs.trainers import TrainerOptions

_NOT_IDENTITY = ("output_dir", "logger", "dry_run", "llm")
_ADDED_SETTINGS: dict[str, Any] = {
    "dataset.no_answer": [],
    "dataset.escaped_texts": False,
    "human_values.encoding": None,
}
"""Settings that the first release lacked. At these defaults they are no part of a job's identity, so that a sweep
begun with an earlier release still finds its finished jobs."""


class EncoderOptions(Options):
    name: str


class TrainSettings(Options):
    dataset: dict[str, Any]
    model: dict[str, Any]
    human_values: ValueOptions
    llm: LLMOptions
    encoder: EncoderOptions
    split: SplitOptions
    trainer: TrainerOptions
    logger: LoggerOptions
    evaluation: EvaluationOptions
    fold: Literal["all", "none"] | int | None
    seed: int = Field(ge=0)
    data_dir: str | None
    output_dir: str
    dry_run: bool

    def folds(self) -> list[int | None]:
        if self.fold == "all":
            return list(range(self.split.folds))
        if self.fold is None or self.fold == "none":
            return [None]
        if not 0 <= self.fold < self.split.folds:
            raise InputError(f"There is no fold={self.fold}. Choose all, none, or 0 to {self.split.folds - 1}.")
        return [self.fold]

    def method(self, values_n: int | None) -> Config:
        """The settings that can change a fold's result. ``values_n`` is None for a model that reads no values."""
        method = self.model_dump(mode="json", include={"dataset", "model", "encoder", "split", "evaluation", "seed"})
        method = _without_added(method)
        method["trainer"] = {"precision": self.trainer.precision, "devices": self.trainer.devices}
        return method if values_n is None else method | {"human_values": {"n": values_n}}


def job_folder(config: Config, multirun: bool) -> Path:
    """``output_dir``; or a folder in it, named for the config, for a sweep's job or when none was chosen."""
    root = Path(str(config["output_dir"])).expanduser()
    if not multirun and config["output_dir"] != "outputs":
        return root
    identity = {key: value for key, value in _without_added(config).items() if key not in _NOT_IDENTITY}
    name = f"{config['dataset']['name']}-{config['model']['name']}-{digest(identity, config['llm']['model'])[:8]}"
    return root / "".join(character if character.isalnum() or character in "-_" else "_" for character in name)


def departures(method: Config) -> dict[str, Any]:
    """The settings that differ from the defaults of this data set and model, by dotted key. Reports show them."""
    defaults = {
        "dataset": method["dataset"] | {"shuffle_descriptors": False} | _descriptors(method["dataset"]["name"]),
        "model": preset("model", method["model"]["name"]) or method["model"],
        "encoder": preset("encoder", "minilm"),
        "split": SplitOptions().model_dump(),
        "evaluation": EvaluationOptions().model_dump(),
        "trainer": TrainerOptions().model_dump(),
        "human_values": {"n": 2},
        "seed": 0,
    }
    usual = dict(flatten(defaults))
    return {key: value for key, value in flatten(method) if usual.get(key) != value}


def _descriptors(dataset: str) -> Config:
    usual = {} if dataset == "table" else preset("dataset", dataset)
    return {key: usual[key] for key in ("descriptors", "continuous") if key in usual}


def _without_added(config: Config, prefix: str = "") -> Config:
    return {
        key: _without_added(value, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in config.items()
        if (f"{prefix}{key}", value) not in _ADDED_SETTINGS.items()
    }
