"""One ``train`` job: from a config to a run folder."""

import logging
from contextlib import ExitStack, suppress
from pathlib import Path

from omegaconf import OmegaConf

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.errors import InputError, describe
from lsld_lightning.files.cache import digest
from lsld_lightning.files.outputs import Output, claim
from lsld_lightning.files.storage import write_text
from lsld_lightning.jobs.attachments import attachments_for
from lsld_lightning.options import CommandOptions, Config, parse
from lsld_lightning.reporting.tables import print_table
from lsld_lightning.stopping import check_not_stopped
from lsld_lightning.store.labels import model_label, protocol_label
from lsld_lightning.store.run_folder import CONFIG, REPORT_FILES, RunFolder
from lsld_lightning.tracking.trackers import LoggerOptions, track
from lsld_lightning.training.experiment import Experiment, recipe_of
from lsld_lightning.training.settings import ExperimentSettings, settled, without_added

log = logging.getLogger(__name__)

_NOT_IDENTITY = ("output_dir", "logger", "dry_run", "llm", "jobs")


class TrainSettings(ExperimentSettings, CommandOptions):
    logger: LoggerOptions
    dry_run: bool


def job_folder(config: Config, multirun: bool) -> Path:
    """``output_dir``; or a folder in it, named for the config, for a sweep's job or when none was chosen."""
    root = Path(str(config["output_dir"])).expanduser()
    if not multirun and config["output_dir"] != "outputs":
        return root
    identity = {key: value for key, value in without_added(settled(config)).items() if key not in _NOT_IDENTITY}
    name = f"{config['dataset']['name']}-{config['model']['name']}-{digest(identity, config['llm']['model'])[:8]}"
    return root / "".join(character if character.isalnum() or character in "-_" else "_" for character in name)


def run_job(config: Config, multirun: bool = False, cores: int | None = None) -> RunFolder | None:
    """Train and score as ``config`` says; None for a dry run. In a multirun, a finished job is skipped, and a failed
    one leaves a record in its folder. ``cores`` is what a launcher leaves to this job.
    """
    folder = RunFolder(job_folder(config, multirun))
    try:
        settings = parse(TrainSettings, settled(config))
        settings.folds(), recipe_of(settings)  # so that a wrong setting is refused before any data is read
        data = read_dataset(settings.dataset, settings.data_dir, settings.seed, shared=multirun)
        config = settled(config, texts=data.texts)  # whose language may change the encoder, and so the folder's name
        folder = RunFolder(job_folder(config, multirun))
        return _run(data, parse(TrainSettings, config), folder, multirun, cores)
    except Exception as error:
        check_not_stopped()
        if multirun:
            log.error("Job %s failed: %s", folder.path.name, describe(error))
            with suppress(OSError, InputError):  # the folder may be another job's
                names = {"dataset": config["dataset"]["name"], "model": config["model"]["name"]}
                folder.record_failure(names | {"fold": config["fold"], "error": describe(error)})
        raise


def _run(
    data: Annotations, settings: TrainSettings, folder: RunFolder, multirun: bool, cores: int | None
) -> RunFolder | None:
    folds, experiment = settings.folds(), Experiment(data, settings)
    if settings.dry_run:
        if experiment.data.descriptors:
            print_table(experiment.data.group_sizes(), "Groups")
        log.info("Dry run: the data and settings are usable. Nothing was trained.")
        return None
    if multirun and folder.is_finished(experiment.about["fingerprint"]):
        folder.clear_failure()
        log.info("Already finished, so skipped: %s", folder.path)
        return folder
    folder.check_not_newer()
    writes = [*folder.files(folds), *(REPORT_FILES if folds != [None] and not multirun else ())]
    with claim(folder.path, "train", writes, replaces=["report", "failure"]) as output:
        _train(experiment, settings, output, Path(settings.output_dir).resolve().name if multirun else None, cores)
        folder.forget_progress(experiment.about["fingerprint"])
    return folder


def _train(
    experiment: Experiment, settings: TrainSettings, output: Output, sweep: str | None, cores: int | None
) -> None:
    staged, config, tags = RunFolder(output.staging), settings.model_dump(mode="json"), _tags(experiment)
    write_text(staged.path / CONFIG, OmegaConf.to_yaml(config))
    name = tags["series"] if settings.fold == "all" else f"{tags['series']}, fold {settings.fold}"
    # The results take their place last, so that a job that counts as finished has a whole W&B run too.
    with ExitStack() as last, track(settings.logger, output.folder, name, sweep, config | tags, staged.path) as tracker:
        attach = attachments_for(tracker, RunFolder(output.folder).resume_dir(experiment.about["fingerprint"]))
        outcome = experiment.run(lambda fold, trained: trained.save(staged.checkpoint(fold)), attach, cores)
        staged.write(outcome.metrics, outcome.tables)
        last.callback(output.commit)  # even if the tracker now fails, which must not cost the models
        tracker.log_results(outcome.metrics, outcome.tables)


def _tags(experiment: Experiment) -> Config:
    """The dashboard groups runs by ``series``, which the folds of one configuration share, and by ``ablation``."""
    about, changed = experiment.about, experiment.about["departures"]
    series = f"{about['dataset']} {model_label(about['model'], changed)}, {protocol_label(changed)}"
    tags = {"series": series, "values_n": about["values_n"], "synthetic": about["synthetic"]}
    if ablated := " ".join(f"{key}={value:.3g}" for key, value in experiment.recipe.options.ablated().items()):
        tags["ablation"] = f"{about['dataset']} n={about['values_n']} {ablated}"
    return tags
