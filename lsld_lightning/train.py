"""Train a model with cross-validation: ``python -m lsld_lightning.train dataset=dices350 model=lsld``."""

from lsld_lightning.cli import cores_a_job, is_multirun, quick_imports, run_command
from lsld_lightning.options import Config


def main(config: Config) -> None:
    with quick_imports():
        from lsld_lightning.jobs.train_job import run_job
        from lsld_lightning.reporting.runs.terminal import print_results

    folder = run_job(config, is_multirun(), cores_a_job())
    if folder is None:
        return
    metrics = folder.metrics()
    print_results(metrics)
    if metrics["folds"][0]["fold"] is None:
        print(f"Model: {folder.checkpoint(None)}")
    elif is_multirun():
        print(
            f"Run: {folder.path}\nFor one page on the sweep: python -m lsld_lightning.report runs={folder.path.parent}"
        )
    else:
        from lsld_lightning.reporting.runs.page import write_report

        print(f"Report: {write_report(folder.path, folder.path)}")


if __name__ == "__main__":
    run_command("train", main)
