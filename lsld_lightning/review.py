"""Review the ratings themselves: ``python -m lsld_lightning.review dataset=crehate budget=400``."""

from typing import Any

from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.datasets import read_dataset
from lsld_lightning.options import CommandOptions, Config, parse
from lsld_lightning.progress import Progress
from lsld_lightning.reporting.review.findings import findings
from lsld_lightning.reporting.review.page import review_folder
from lsld_lightning.reviewing.analysis import review
from lsld_lightning.reviewing.options import ReviewOptions


class ReviewSettings(ReviewOptions, CommandOptions):
    dataset: dict[str, Any]


def main(config: Config) -> None:
    settings = parse(ReviewSettings, config)
    data = read_dataset(settings.dataset, settings.data_dir, settings.seed, needs_texts=False)
    folder = command_folder(config, data.name)
    with review_folder(folder) as write, Progress("Reviewing"):
        write(found := review(data, settings))
    print(*found.notes, *(f"- {line}" for line in findings(found)), f"Report: {folder / 'report.html'}", sep="\n")


if __name__ == "__main__":
    run_command("review", main)
