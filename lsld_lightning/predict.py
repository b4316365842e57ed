"""Predict how people will judge new texts: ``python -m lsld_lightning.predict checkpoint=FILE texts=FILE``."""

import os
import signal
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import pandas as pd
from pydantic import Field

from lsld_lightning.cli import command_folder, quick_imports, run_command
from lsld_lightning.data.groups import EVERYONE
from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.data.questions import QUESTION
from lsld_lightning.data.readers.text_file import TextFile, TextOptions
from lsld_lightning.data.readers.text_stream import STDIN, line_batches
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import guard_formulas, writing
from lsld_lightning.jobs.model_settings import ModelSettings
from lsld_lightning.options import CommandOptions, Config, Names, parse
from lsld_lightning.progress import Progress
from lsld_lightning.reporting.tables import print_table

if TYPE_CHECKING:
    from lsld_lightning.prediction.queries import Queries


class PredictSettings(TextOptions, ModelSettings, CommandOptions):
    by: Names
    population: str | None
    ratings: str | None = None
    scores: Names = ()
    seats: int | None = Field(default=None, ge=1)
    batch_size: int = Field(ge=1)


def main(config: Config) -> None:
    settings = parse(PredictSettings, config)
    if settings.texts != STDIN:
        _from_file(_query(settings), settings, command_folder(config, "predict") / "predictions.csv")
        return
    table = sys.stdout
    with redirect_stdout(sys.stderr):  # so that the pipe gets the table alone
        _through_pipe(_query(settings), settings, table)


def _query(settings: PredictSettings) -> "Queries":
    with quick_imports():
        from lsld_lightning.prediction.adaptation import adapted
        from lsld_lightning.prediction.queries import Panel, Queries

    trained, values = settings.load(settings.encoding)
    scores = JudgeScores(settings.scores, settings.encoding) if settings.scores else None
    if settings.ratings:
        trained = adapted(trained, settings.ratings, values, scores, settings.encoding)
    panel = Panel.of(trained, settings.population or None, settings.by, settings.seats, settings.encoding)
    return Queries(trained, values, panel, scores)


def _from_file(query: "Queries", settings: PredictSettings, path: Path) -> None:
    texts = TextFile(settings, query.lead.card.segments)
    if query.lead.card.values_n and not query.lead.values.generate:
        for batch in texts.batches(settings.batch_size):  # so that a lack of values is found before the slow work
            query.lead.values.of(batch)
    with claim(path.parent, "predict", [path.name]) as output, Progress("Predicting", texts.size, "text") as bar:
        for number, batch in enumerate(texts.batches(settings.batch_size)):
            answer = query.answer(batch)
            with writing(path):
                guard_formulas(answer).to_csv(output.staging / path.name, mode="a", header=not number, index=False)
            if not number:
                first = _shown(answer)
            bar.update(len(batch))
        output.commit()
    print_table(first, "The first predictions")
    print(*query.notes(), f"Predictions for {texts.size:,} texts: {path}", sep="\n")


def _shown(answer: pd.DataFrame) -> pd.DataFrame:
    """The first rows, in a terminal's width. With several questions, those are the first text's for everyone."""
    answer = answer.drop(columns=["passage_start", "passage_end", "unfamiliar_because"])
    answer = answer if answer["truncated"].any() else answer.drop(columns="truncated")
    if QUESTION not in answer:
        return answer.head(10).filter(regex="^(?!low_|high_)")
    first = answer[(answer["item_id"] == answer["item_id"].iloc[0]) & (answer["group"] == EVERYONE)]
    return first[[QUESTION, *first.filter(regex="^(?!low_|high_|p_|question$)")]]


def _through_pipe(query: "Queries", settings: PredictSettings, table: TextIO) -> None:
    header = True
    try:
        for batch in line_batches(settings.batch_size, settings.encoding):
            guard_formulas(query.answer(batch)).to_csv(table, header=header, index=False, lineterminator="\n")
            table.flush()
            header = False
        if header:
            pd.DataFrame(columns=query.columns).to_csv(table, index=False, lineterminator="\n")
    except BrokenPipeError:  # the reader has all that it wants, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), table.fileno())
        sys.exit(128 + getattr(signal, "SIGPIPE", 13))
    print(*query.notes(), sep="\n")


if __name__ == "__main__":
    run_command("predict", main)
