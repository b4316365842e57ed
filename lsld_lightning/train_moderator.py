"""Fine-tune a machine moderator: ``python -m lsld_lightning.train_moderator corpus=olid``."""

from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.options import Config
from lsld_lightning.reporting.tables import format_cell


def main(config: Config) -> None:
    from lsld_lightning.jobs.moderator_job import run_job

    folder = command_folder(config, config["corpus"]["name"])
    scores = run_job(config, folder)
    print(f"Test macro F1 {format_cell(scores['macro_f1'])}, AUC {format_cell(scores['auc'])}\nModel: {folder}")


if __name__ == "__main__":
    run_command("train_moderator", main)
