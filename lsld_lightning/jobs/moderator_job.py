"""One ``train_moderator`` job: from a config to a Hugging Face model folder."""

from pathlib import Path

from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import write_json
from lsld_lightning.jobs.corpus_settings import CorpusJobSettings
from lsld_lightning.moderators.classifier import ClassifierOptions, train_classifier
from lsld_lightning.moderators.corpus import CorpusSpec, read_corpus
from lsld_lightning.options import Config, parse
from lsld_lightning.tracking.trackers import track

_FILES = ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "training.json")


class ModeratorSettings(CorpusJobSettings):
    corpus: CorpusSpec
    classifier: ClassifierOptions


def run_job(config: Config, folder: Path) -> dict[str, float | None]:
    """Train and save the moderator, and return its test scores."""
    settings = parse(ModeratorSettings, config)
    corpus = read_corpus(settings.corpus, settings.data_dir, settings.seed)
    with (
        claim(folder, "train_moderator", _FILES) as output,
        track(settings.logger, folder, f"moderator {settings.corpus.name}", None, config, output.staging) as tracker,
    ):
        logger = tracker.logger("moderator")
        model, results = train_classifier(corpus, settings.classifier, settings.trainer, settings.seed, logger)
        scores = {key: results["test"][key] for key in ("macro_f1", "auc")}
        logger.log_metrics({f"test_{key}": score for key, score in scores.items() if score is not None})
        logger.save()
        model.save(output.staging)
        rows = {part: len(table) for part, table in corpus.items()}
        write_json(output.staging / "training.json", {"format": 1, **results, "rows": rows, "config": config})
        output.commit()
    return scores
