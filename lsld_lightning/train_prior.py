"""Train a prior for ``model.prior=FOLDER``: ``python -m lsld_lightning.train_prior``."""

from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.options import Config
from lsld_lightning.reporting.tables import format_cell


def main(config: Config) -> None:
    from lsld_lightning.jobs.prior_job import run_job

    folder = command_folder(config, "prior")
    scores = ", ".join(f"{head} {format_cell(auc)}" for head, auc in run_job(config, folder).items())
    print(f"AUC on the texts kept for checking: {scores}\nUse it with model=hierarchical model.prior={folder}")


if __name__ == "__main__":
    run_command("train_prior", main)
