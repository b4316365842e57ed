"""The settings of an experiment, and how they depart from the defaults. conf/train.yaml explains each key."""

from typing import Any, Literal

from pydantic import Field

from lsld_lightning.data.splits import SplitOptions
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.scores import EvaluationOptions
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Config, Options, flatten
from lsld_lightning.presets import preset
from lsld_lightning.training.trainers import TrainerOptions

_ADDED_SETTINGS: Config = {
    "dataset.no_answer": [],
    "dataset.escaped_texts": False,
    "human_values.encoding": None,
    "model.max_iterations": 40,
}
"""Settings that the first release lacked. At these defaults they are no part of a job's identity, so that a sweep
begun with an earlier release still finds its finished jobs."""


class EncoderOptions(Options):
    name: str


class ExperimentSettings(Options):
    dataset: dict[str, Any]
    model: dict[str, Any]
    human_values: ValueOptions
    llm: LLMOptions
    encoder: EncoderOptions
    split: SplitOptions
    trainer: TrainerOptions
    evaluation: EvaluationOptions
    fold: Literal["all", "none"] | int | None
    seed: int = Field(ge=0)

    def folds(self) -> list[int | None]:
        """None stands for training on everything."""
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
        method = without_added(method)
        method["trainer"] = {"precision": self.trainer.precision, "devices": self.trainer.devices}
        return method if values_n is None else method | {"human_values": {"n": values_n}}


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


def without_added(config: Config, prefix: str = "") -> Config:
    return {
        key: without_added(value, f"{prefix}{key}.") if isinstance(value, dict) else value
        for key, value in config.items()
        if (f"{prefix}{key}", value) not in _ADDED_SETTINGS.items()
    }


def _descriptors(dataset: str) -> Config:
    usual = {} if dataset == "table" else preset("dataset", dataset)
    return {key: usual[key] for key in ("descriptors", "continuous") if key in usual}
