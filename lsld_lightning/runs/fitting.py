"""Choosing a model's settings on an inner split, and refitting it on all of the training ratings."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.datamodule import RatingsDataModule
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.profiles import Schema
from lsld_lightning.data.splits import Split
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.majority import Thresholds
from lsld_lightning.evaluation.shares import Opinions, observed_shares
from lsld_lightning.features.embeddings import DEFAULT_ENCODER
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.checkpoint import model_class
from lsld_lightning.models.forecast import Forecast
from lsld_lightning.options import parse
from lsld_lightning.presets import preset
from lsld_lightning.runs.callbacks import KeepBest, Progress, Resumable
from lsld_lightning.runs.trainers import TrainerOptions, make_trainer, stoppable

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """What to train, and on which hardware."""

    kind: type[RaterModel[Any]]
    options: ModelOptions
    encoder: str = DEFAULT_ENCODER
    trainer: TrainerOptions = field(default_factory=TrainerOptions)
    seed: int = 0

    @classmethod
    def from_settings(cls, model: Mapping[str, Any], **others: Any) -> Self:
        """``model`` has the keys of a file in conf/model."""
        settings = dict(model)
        kind = model_class(settings.pop("_target_"))
        recipe = cls(kind, parse(kind.options_type, settings, "model"), **others)
        # A setting that the grid lists keeps its default beside it. Any other value would be ignored.
        defaults = recipe.kind.options_type.model_construct().model_dump() | preset("model", recipe.options.name)
        for key in recipe.options.grid or {}:
            if key in settings and settings[key] != defaults.get(key):
                raise InputError(
                    f"model.{key} is chosen from model.grid, so model.{key}={settings[key]} would be ignored. Leave it "
                    f"out, or fix the value with model.grid.{key}=[{settings[key]}]."
                )
        recipe.candidates()
        return recipe

    def candidates(self) -> list[ModelOptions]:
        grid, fixed = self.options.grid or {}, self.options.model_dump()
        points = [dict(zip(grid, point, strict=True)) for point in product(*grid.values())]
        if not points:
            raise InputError("model.grid has a setting with no candidates. List some, or set model.grid=null.")
        return [parse(self.kind.options_type, fixed | point, "model.grid") for point in points]


@dataclass(frozen=True)
class Fitted:
    """The final model; the one that was chosen on the inner split and never saw its validation ratings; the cost."""

    model: RaterModel[Any]
    inner_model: RaterModel[Any]
    chosen: dict[str, Any]
    steps: int
    seconds: float


class Fitter:
    """Fits one fold. Every fit gets a fresh model, DataModule, Trainer and callbacks.

    Args:
        loggers: Gives a Lightning logger for the fit of that name.
        resume_dir: Where a model with ``checkpoint_every`` keeps its progress.
    """

    def __init__(
        self,
        recipe: Recipe,
        data: Annotations,
        features: ItemFeatures,
        name: str = "fit",
        loggers: Callable[[str], Logger] | None = None,
        resume_dir: Path | None = None,
    ) -> None:
        self.recipe, self.data, self.features = recipe, data, features
        self.name, self.loggers, self.resume_dir = name, loggers, resume_dir
        self._steps, self._seconds = 0, 0.0

    def select_and_refit(self, train: pd.DataFrame, inner: Split) -> Fitted:
        candidates = self.recipe.candidates()
        tried = (
            self.fit(options, *inner, options.steps, f"select{number}") for number, options in enumerate(candidates)
        )

        def score(model: RaterModel[Any]) -> float:
            loss = float(model.selection[1])
            by_crps = model.grid_by_crps and len(candidates) > 1 and math.isfinite(loss)
            return self._crps(model, inner.held_out) if by_crps else loss

        best = min(tried, key=score)
        step, loss = best.selection.tolist()
        if not math.isfinite(loss):
            raise InputError("Training diverged: the validation loss is not finite. Lower model.learning_rate.")
        tuned = best.tune(self.features, best.context.raters.encode(self.data.raters), inner.held_out)
        chosen = {"steps": int(step), **{key: getattr(best.options, key) for key in best.options.grid or {}}, **tuned}
        model = self.fit(best.options, train, None, int(step), "refit") if best.options.refit else best
        return Fitted(model, best, chosen, self._steps, self._seconds)

    def fit(
        self, options: ModelOptions, train: pd.DataFrame, validation: pd.DataFrame | None, steps: int, phase: str
    ) -> RaterModel[Any]:
        recipe, name = self.recipe, f"{self.name}/{phase}"
        schema = Schema.fit(self.data, train)
        panel = schema.encode(self.data.raters)
        width = recipe.kind.item_vectors(self.features, recipe.encoder).shape[1]
        torch.manual_seed(recipe.seed)
        model = recipe.kind(options, Context(raters=schema, encoder=recipe.encoder, width=width))
        with self._timed():
            model.prepare(self.features, panel, train)
        if not steps:
            return model
        every = min(options.check_every, steps)
        callbacks: list[Callback] = [Progress(name, every), *([] if validation is None else [KeepBest()])]
        resume = self.resume_dir / name / "progress.ckpt" if self.resume_dir and options.checkpoint_every else None
        if resume and options.checkpoint_every:
            callbacks.append(Resumable(resume, options.checkpoint_every))
        trainer = make_trainer(
            recipe.trainer,
            max_steps=steps,
            val_check_interval=every * options.accumulate,
            check_val_every_n_epoch=None,
            limit_val_batches=0 if validation is None else None,
            accumulate_grad_batches=options.accumulate,
            gradient_clip_val=options.clip_gradients,
            callbacks=callbacks,
            logger=self.loggers(name) if self.loggers else False,
        )
        datamodule = RatingsDataModule(model, model.item_inputs(self.features), panel, train, validation, recipe.seed)
        start_from = resume if resume and resume.exists() else None
        if start_from:
            log.info("Resuming from %s", start_from)
        with self._timed(), stoppable(trainer):
            trainer.fit(model, datamodule=datamodule, ckpt_path=start_from, weights_only=True)
        self._steps += steps
        model.trainer = None  # lets go of the batches and the optimiser's state
        return model.to(trainer.strategy.root_device)

    def _crps(self, model: RaterModel[Any], validation: pd.DataFrame) -> float:
        forecast = Forecast(model, self.features, self.data.raters)
        opinions = Opinions.of(validation.assign(probability=forecast.probabilities(validation)))
        observed = observed_shares(validation, forecast.groups[EVERYONE])
        return float(forecast.shares(observed, opinions, EVERYONE, Thresholds({}))["crps"].mean())

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds += time.perf_counter() - start
