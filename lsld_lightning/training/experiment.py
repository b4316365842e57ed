"""One model on one data set, over its folds. The ``train`` command and the Python API both run this."""

import logging
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.names import leading_score, over_folds
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.human_values import NO_VALUES
from lsld_lightning.features.value_sources import load_values
from lsld_lightning.files.cache import digest
from lsld_lightning.models.core.checkpoint import Trained
from lsld_lightning.progress import Progress
from lsld_lightning.training.assessment import Assessment
from lsld_lightning.training.cross_validation import CrossValidation, FoldResult
from lsld_lightning.training.fitting import Recipe
from lsld_lightning.training.isolation import isolated
from lsld_lightning.training.loop import Attach
from lsld_lightning.training.parallel import side_by_side
from lsld_lightning.training.resources import folds_that_fit, usable_cores
from lsld_lightning.training.settings import ExperimentSettings, departures

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """``metrics`` is the content of metrics.json, and ``tables`` that of the Parquet files."""

    metrics: dict[str, Any]
    tables: dict[str, pd.DataFrame]


def recipe_of(settings: ExperimentSettings) -> Recipe:
    encoder = ItemEncoder(name=settings.encoder.name)
    recipe = Recipe.from_settings(settings.model, encoder=encoder, trainer=settings.trainer, seed=settings.seed)
    tuned = settings.encoder.fine_tune and recipe.kind.reads_encoder
    return replace(recipe, tuning=settings.encoder if tuned else None)


class Experiment:
    """Building one makes every check that needs no slow work.

    Attributes:
        about: What identifies the experiment, as at the top of metrics.json.
    """

    def __init__(self, data: Annotations, settings: ExperimentSettings) -> None:
        self.folds, self.recipe, self._jobs = settings.folds(), recipe_of(settings), settings.jobs
        _check_learnable(data)
        uses_values = self.recipe.kind.uses_values
        self.data, values = (
            load_values(data, settings.human_values, settings.llm.model) if uses_values else (data, NO_VALUES)
        )
        self.recipe.kind.check(self.recipe.options, self.data)
        with isolated():
            self._validation = CrossValidation(self.data, self.recipe, values, settings.split, settings.evaluation)
        method = settings.method(values.n if uses_values else None)
        features = self._validation.features
        files, self._notes = self.recipe.kind.describe_inputs(self.recipe.options, features)
        if settings.encoder.fine_tune and not self.recipe.tuning:
            self._notes.append(f"encoder.fine_tune has no effect, as {self.recipe.options.name} reads no encoder")
        for note in self._notes:
            log.info("  %s", note)
        read = [files, {name: scores.tolist() for name, scores in features.judges.items()}]
        configuration = digest(method, self.data.fingerprint(), values.by_item, *filter(None, read))[:16]
        self.about: dict[str, Any] = {
            "dataset": data.name,
            "model": self.recipe.options.name,
            "values_n": values.n,
            "values_writer": values.writer,
            "synthetic": data.synthetic,
            "settings": method,
            "departures": departures(method),
            "labels": self.data.fingerprint(descriptors=False),
            "configuration": configuration,
            "fingerprint": digest(configuration, self.folds)[:16],
        }
        self.about |= {"answers": named} if (named := data.space.stored()) else {}
        self.about |= {} if data.sides is None else {"has_own_split": True}

    def run(
        self, keep: Callable[[int | None, Trained], None], attach: Attach | None = None, cores: int | None = None
    ) -> Outcome:
        """Train and score each fold.

        Args:
            keep: Gets each fold's model as soon as it is trained, so that few need be in memory.
            attach: Gives each fit its logger and its means of resuming.
            cores: This job's part of the machine's, where a launcher runs other jobs beside it.
        """
        by_fold: dict[int | None, dict[str, Any]] = {}
        tested: dict[int | None, Assessment | None] = {}
        with isolated():
            self._validation.embed()
        workers = self._workers(cores)
        with (
            Progress("Training", len(self.folds) if len(self.folds) > 1 else None, "fold") as bar,
            closing(self._results(attach, workers)) as results,
        ):
            for result in results:
                bar.update(int(result is not None), 0.5)
                if result is None:
                    continue
                keep(fold := result.record["fold"], result.trained)
                by_fold[fold], tested[fold] = result.record, result.test
                if fold == self.folds[0]:
                    probed = result.trained.model
                if result.test:
                    self._log_scores(result.record)
        with isolated():
            probes = self._validation.probe(probed)
        records = [by_fold[fold] for fold in self.folds]
        tests = {fold: test for fold in self.folds if fold is not None and (test := tested[fold])}
        one_class = self.data.space.has_label and any(test.scores["auc"] is None for test in tests.values())
        if one_class and self._validation.splitter.in_order:
            log.info("A test fold has one class only. If the file is sorted by label, use split=shuffled.")
        truncated = self._validation.features.truncated
        log.info("Texts that were too long for the encoder and lost their start: %s", f"{truncated:,}")
        mean, std = over_folds(records)
        metrics = self.about | {"data": "\n  ".join([self.data.summary(), *self._notes]), "truncated_texts": truncated}
        metrics |= {"probes": probes} if probes else {}
        items = pd.DataFrame({"item_id": self.data.items["item_id"], "text": self.data.texts})
        tables = (_tables(self.data, tests) if tests else {}) | {"items": items}
        return Outcome(metrics | {"mean": mean, "std": std, "folds": records}, tables)

    def _workers(self, cores: int | None) -> int:
        """DDP, fine-tuning and a model that takes every thread each fill the machine with one fold. The other models
        leave a GPU mostly idle, so their folds share it.
        """
        recipe, all_cores = self.recipe, usable_cores()
        plain = not recipe.trainer.distributed and not recipe.tuning
        cores = min(cores or all_cores, all_cores)
        most = cores // (recipe.options.threads or cores) if plain else 1
        sizes = len(self.data.items), len(self.data.ratings)
        device = self._validation.features.device
        wanted = folds_that_fit(*sizes, cores / all_cores, device) if self._jobs == "auto" else self._jobs
        workers = max(1, min(wanted, most, len(self.folds)))
        if self._jobs != "auto" and workers < min(wanted, len(self.folds)):
            log.info("jobs=%d is more than this job's cores and settings allow, so it runs %d.", wanted, workers)
        return workers

    def _results(self, attach: Attach | None, workers: int) -> Generator[FoldResult | None, None, None]:
        """Each fold's, and None when one is half done."""
        if workers > 1:
            log.info("Running %d folds at a time.", workers)
            yield from side_by_side(self._validation, self.folds, attach, workers)
            return
        for fold in self.folds:
            with isolated():
                selected = self._validation.select(fold, attach)
            yield None
            with isolated():
                result = self._validation.finish(fold, selected, attach)
            yield result

    def _log_scores(self, record: dict[str, Any]) -> None:
        leading, first = leading_score(self.data.space)
        scores = (record[key] for key in (leading, "item_correlation", "log_loss"))
        shown = ("undefined" if score is None else f"{score:.3f}" for score in scores)
        log.info("Fold %d: %s %s, item correlation %s, log loss %s", record["fold"], first, *shown)


def _check_learnable(data: Annotations) -> None:
    if not any(data.texts):
        raise InputError(f"{data.name} has no texts, and a model needs texts. Name their column with text=.")
    data.check_answers_vary()
    if EVERYONE in data.descriptors:
        raise InputError(f"A descriptor is named {EVERYONE!r}, which stands for everyone in the results. Rename it.")


def _tables(data: Annotations, tests: dict[int, Assessment]) -> dict[str, pd.DataFrame]:
    """The folds' rows, with ids in place of row numbers."""

    def stacked(parts: dict[int, pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat((part.assign(fold=fold) for fold, part in parts.items()), ignore_index=True)
        table.insert(0, "item_id", data.items["item_id"].array[table.pop("item").to_numpy()])
        return table

    predictions = stacked({fold: test.predictions for fold, test in tests.items()})
    rater_ids = data.raters["rater_id"].reindex(predictions["rater"]).array  # -1 stands for all training raters
    predictions["rater_id"] = pd.Series(rater_ids).where(pd.Series(not data.anonymous, predictions.index))
    columns, space = ["item_id", "rater_id", "fold"], data.space
    if space.has_label:
        columns += ["label", "probability"]
        predictions["label"] = predictions["label"].astype("Int8" if predictions["label"].hasnans else "int8")
    if shares := space.columns():
        columns += ["answer", *shares]
        predictions["answer"] = predictions["answer"].map(dict(enumerate(space.names))).astype("str")
    distributions = stacked({fold: test.distributions for fold, test in tests.items()})
    first = ["item_id", "fold", "descriptor", "group"]
    return {
        "predictions": predictions[columns],
        "distributions": distributions[[*first, *distributions.columns.difference(first, sort=False)]],
    }
