"""One ``train`` job: from a config to a run folder."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import OmegaConf

from lsld_lightning.cache import digest
from lsld_lightning.cli import Config, describe
from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.data.splits import check_splittable
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation.names import over_folds
from lsld_lightning.features.values import NO_VALUES
from lsld_lightning.files.outputs import Output, claim
from lsld_lightning.options import parse
from lsld_lightning.reporting.labels import model_label, protocol_label
from lsld_lightning.reporting.tables import format_cell, print_table
from lsld_lightning.runs.cross_validation import Assessment, CrossValidation
from lsld_lightning.runs.fitting import Recipe
from lsld_lightning.runs.folder import CONFIG, REPORT_FILES, RunFolder
from lsld_lightning.runs.inputs import load_values
from lsld_lightning.runs.settings import TrainSettings, departures, job_folder
from lsld_lightning.runs.tracking import track
from lsld_lightning.stopping import check_not_stopped
from lsld_lightning.storage import write_text

log = logging.getLogger(__name__)


def run_job(config: Config, multirun: bool = False) -> RunFolder | None:
    """Train and score as ``config`` says; None for a dry run. In a multirun, a finished job is skipped, and a failed
    one leaves a record in its folder.
    """
    folder = RunFolder(job_folder(config, multirun))
    try:
        return _Job(parse(TrainSettings, config), folder, multirun).run()
    except Exception as error:
        check_not_stopped()
        if multirun:
            log.error("Job %s failed: %s", folder.path.name, describe(error))
            with suppress(OSError, InputError):  # the folder may be another job's
                names = {"dataset": config["dataset"]["name"], "model": config["model"]["name"]}
                folder.record_failure(names | {"fold": config["fold"], "error": describe(error)})
        raise


class _Job:
    """Building one makes every check that needs no slow work."""

    def __init__(self, settings: TrainSettings, folder: RunFolder, multirun: bool) -> None:
        self.settings, self.folder, self.multirun = settings, folder, multirun
        self.folds = settings.folds()
        recipe = Recipe.from_settings(
            settings.model, encoder=settings.encoder.name, trainer=settings.trainer, seed=settings.seed
        )
        data, values = read_dataset(settings.dataset, settings.data_dir, settings.seed, shared=multirun), NO_VALUES
        if recipe.kind.uses_values:
            data, values = load_values(
                data, settings.dataset, settings.human_values, settings.llm.model, settings.data_dir
            )
        check_splittable(data, settings.split)
        recipe.kind.check(recipe.options, data)
        self.validation = CrossValidation(data, recipe, values, settings.split, settings.evaluation)
        method = settings.method(values.n if recipe.kind.uses_values else None)
        configuration = digest(method, data.fingerprint(), values.by_item)[:16]
        self.about: dict[str, Any] = {
            "dataset": data.name,
            "model": recipe.options.name,
            "values_n": values.n,
            "values_writer": values.writer,
            "synthetic": data.synthetic,
            "settings": method,
            "departures": departures(method),
            "labels": data.fingerprint(descriptors=False),
            "configuration": configuration,
            "fingerprint": digest(configuration, self.folds)[:16],
        }

    def run(self) -> RunFolder | None:
        settings, folder, data = self.settings, self.folder, self.validation.data
        if settings.dry_run:
            if data.descriptors:
                print_table(data.group_sizes(), "Groups")
            log.info("Dry run: the data and settings are usable. Nothing was trained.")
            return None
        fingerprint = self.about["fingerprint"]
        if self.multirun and folder.is_finished(fingerprint):
            folder.clear_failure()
            log.info("Already finished, so skipped: %s", folder.path)
            return folder
        folder.check_not_newer()
        report = REPORT_FILES if self.folds != [None] and not self.multirun else ()
        writes = [*folder.files(self.folds), *report]
        with claim(folder.path, "train", writes, replaces=["report", "failure"]) as output:
            self._train(output)
            folder.forget_progress(fingerprint)
        return folder

    def _train(self, output: Output) -> None:
        settings, folder, data = self.settings, self.folder, self.validation.data
        staged, config = RunFolder(output.staging), settings.model_dump(mode="json")
        write_text(staged.path / CONFIG, OmegaConf.to_yaml(config))
        changed = self.about["departures"]
        series = f"{data.name} {model_label(self.about['model'], changed)}, {protocol_label(changed)}"
        name = series if settings.fold == "all" else f"{series}, fold {settings.fold}"
        sweep = Path(settings.output_dir).resolve().name if self.multirun else None
        # The dashboard groups runs by `series`, which the folds of one configuration share, and by `ablation`.
        extras = {"series": series, "values_n": self.about["values_n"], "synthetic": data.synthetic}
        if "lambda1" in settings.model:
            extras["ablation"] = f"{data.name} n={self.about['values_n']} lambda1={settings.model['lambda1']:.3g}"
        with track(settings.logger, folder.path, name, sweep, config | extras, staged.path) as tracker:
            records, tests = [], {}
            for fold in self.folds:
                result = self.validation.run_fold(fold, tracker.logger, folder.resume_dir(self.about["fingerprint"]))
                result.trained.save(staged.checkpoint(fold))
                records.append(result.record)
                if fold is not None and result.test:
                    tests[fold] = result.test
                    scores = (format_cell(result.record[key]) for key in ("auc", "item_correlation", "log_loss"))
                    log.info("Fold %d: AUC %s, item correlation %s, log loss %s", fold, *scores)
            if any(test.scores["auc"] is None for test in tests.values()) and settings.split.name == "items":
                log.info("A test fold has one class only. If the file is sorted by label, use split=shuffled.")
            truncated = self.validation.features.truncated
            log.info("Texts that were too long for the encoder and lost their start: %s", f"{truncated:,}")
            mean, std = over_folds(records)
            metrics = self.about | {"data": data.summary(), "truncated_texts": truncated}
            metrics |= {"mean": mean, "std": std, "folds": records}
            tables = _tables(data, tests) if tests else {}
            staged.write(metrics, tables)
            output.commit()  # before the tracker's turn, so that a fault of its own can't cost the models
            tracker.log_results(metrics, tables)


def _tables(data: Annotations, tests: dict[int, Assessment]) -> dict[str, pd.DataFrame]:
    """The folds' rows, with ids in place of row numbers."""

    def stacked(parts: dict[int, pd.DataFrame]) -> pd.DataFrame:
        table = pd.concat((part.assign(fold=fold) for fold, part in parts.items()), ignore_index=True)
        table.insert(0, "item_id", data.items["item_id"].array[table.pop("item").to_numpy()])
        return table

    predictions = stacked({fold: test.predictions for fold, test in tests.items()})
    rater_ids = data.raters["rater_id"].array[predictions["rater"].to_numpy()]
    predictions["rater_id"] = pd.Series(rater_ids).where(pd.Series(not data.anonymous, predictions.index))
    distributions = stacked({fold: test.distributions for fold, test in tests.items()})
    first = ["item_id", "fold", "descriptor", "group"]
    return {
        "predictions": predictions[["item_id", "rater_id", "fold", "label", "probability"]].astype({"label": "int8"}),
        "distributions": distributions[[*first, *distributions.columns.difference(first, sort=False)]],
        "items": pd.DataFrame({"item_id": data.items["item_id"], "text": data.texts}),
    }
