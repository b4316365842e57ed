"""Predict how people will judge new texts: ``python -m lsld_lightning.predict checkpoint=FILE texts=FILE``."""

from pydantic import Field
from tqdm.auto import tqdm

from lsld_lightning.cli import command_folder, run_command
from lsld_lightning.data.judge_scores import JudgeScores
from lsld_lightning.data.text_file import TextFile, TextOptions
from lsld_lightning.errors import InputError
from lsld_lightning.features.human_values import ValueOptions
from lsld_lightning.files.outputs import claim
from lsld_lightning.files.storage import guard_formulas
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.options import Config, Names, parse
from lsld_lightning.reporting.tables import print_table


class PredictSettings(TextOptions):
    checkpoint: str
    models: Names = ()
    by: Names
    population: str | None
    ratings: str | None = None
    scores: Names = ()
    seats: int | None = Field(default=None, ge=1)
    human_values: ValueOptions
    llm: LLMOptions
    generate_values: bool
    batch_size: int = Field(ge=1)
    device: str
    data_dir: str | None
    output_dir: str


def main(config: Config) -> None:
    from lsld_lightning.models.checkpoint import Trained
    from lsld_lightning.prediction.adaptation import adapted, jury_and_grouping
    from lsld_lightning.prediction.new_values import NewValues
    from lsld_lightning.prediction.query import Query

    settings = parse(PredictSettings, config)
    trained, asked = Trained.load(settings.checkpoint, settings.device, settings.models), settings.human_values
    if asked.n not in ("auto", trained.card.values_n) or asked.missing == "drop":
        raise InputError(
            f"The model reads {trained.card.values_n} values a side, and every text gets a prediction. "
            "Leave out human_values.n and human_values.missing=drop."
        )
    values = NewValues(
        trained.card,
        asked.file,
        settings.llm,
        generate=settings.generate_values,
        text_if_missing=asked.missing == "text",
        encoding=asked.encoding or settings.encoding,
    )
    scores = JudgeScores(settings.scores, settings.encoding) if settings.scores else None
    if settings.ratings:
        trained = adapted(trained, settings.ratings, values, scores, settings.encoding)
    jury, by = jury_and_grouping(trained, settings.population or None, settings.by, settings.seats, settings.encoding)
    query, texts = Query(trained, values, jury, by, scores), TextFile(settings, trained.card.segments)
    if trained.card.values_n and not values.generate:
        for batch in texts.batches(settings.batch_size):  # so that a lack of values is found before the slow work
            values.of(batch)
    path = command_folder(config, "predict") / "predictions.csv"
    with (
        claim(path.parent, "predict", [path.name]) as output,
        tqdm(total=texts.size, desc="Predicting", unit="text", leave=False, disable=None) as bar,
    ):
        for number, batch in enumerate(texts.batches(settings.batch_size)):
            answer = query.answer(batch)
            guard_formulas(answer).to_csv(output.staging / path.name, mode="a", header=not number, index=False)
            if not number:
                first = answer.head(10).filter(regex="^(?!low_|high_)")
            bar.update(len(batch))
        output.commit()
    print_table(first, "The first predictions")
    print(*query.notes(), f"Predictions for {texts.size:,} texts: {path}", sep="\n")


if __name__ == "__main__":
    run_command("predict", main)
