"""Fine-tune a machine moderator: ``python -m lsld_lightning.train_moderator corpus=olid``."""

from lsld_lightning.cli import Config, command_folder, run_command
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.recognition import MODERATOR_FILES
from lsld_lightning.options import parse
from lsld_lightning.reporting.tables import format_cell
from lsld_lightning.storage import write_json


def main(config: Config) -> None:
    from lsld_lightning.moderators.classifier import ModeratorSettings, train_classifier
    from lsld_lightning.moderators.corpus import read_corpus
    from lsld_lightning.runs.tracking import track

    settings = parse(ModeratorSettings, config)
    name, folder = settings.corpus.name, command_folder(config, settings.corpus.name)
    corpus = read_corpus(settings.corpus, settings.data_dir, settings.seed)
    with (
        claim(folder, "train_moderator", MODERATOR_FILES) as output,
        track(settings.logger, folder, f"moderator {name}", None, config, output.staging) as tracker,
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
    print(f"Test macro F1 {format_cell(scores['macro_f1'])}, AUC {format_cell(scores['auc'])}\nModel: {folder}")


if __name__ == "__main__":
    run_command("train_moderator", main)
