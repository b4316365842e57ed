"""Adapting a trained model to new people, from a few labels of theirs."""

import logging
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.data.questions import QUESTION
from lsld_lightning.data.readers.labels import read_answers, read_codes
from lsld_lightning.data.readers.text_file import text_columns
from lsld_lightning.errors import InputError, counted, listing
from lsld_lightning.files import parsing
from lsld_lightning.files.tables import Source, missing_column, read_table
from lsld_lightning.models.core.checkpoint import Checkpoint
from lsld_lightning.models.core.forecast import Forecast
from lsld_lightning.models.core.newcomers import PERSON, Newcomers
from lsld_lightning.models.core.trained import Trained
from lsld_lightning.prediction.jury import read_jury
from lsld_lightning.prediction.new_values import NewValues
from lsld_lightning.prediction.query import Query

log = logging.getLogger(__name__)

_MOST_RATINGS = 200_000


def adapted(
    checkpoint: Checkpoint,
    source: Source,
    values: NewValues,
    scores: JudgeScores | None = None,
    encoding: str = "utf-8",
) -> Checkpoint:
    """``source`` has ``rater_id``, the answers, the text and, where they are known, the raters' descriptors. A model
    that reads values or scores finds them by its ``item_id``. Earlier newcomers are replaced.
    """
    card, origin, schema = checkpoint.lead.card, str(source), checkpoint.raters
    names, asked = [one.name for one in schema.descriptors], ["label", QUESTION, *checkpoint.questions]
    optional = ["item_id", "text", *card.segments, *names, *asked]
    table = read_table(source, [PERSON], optional=optional, encoding=encoding, most_rows=_MOST_RATINGS)
    answers = _answers(table, checkpoint, origin)
    table[PERSON] = parsing.ids(table[PERSON], origin)
    ids = parsing.ids(table["item_id"], origin) if "item_id" in table else "row " + table.index.astype("str")
    texts = pd.DataFrame({"item_id": ids, **text_columns(table, card.segments, origin)}, table.index)
    item, person = texts.groupby("text", sort=False).ngroup().to_numpy(), pd.factorize(table[PERSON])[0]
    profiles = table.reindex(columns=[PERSON, *names]).replace("", None).groupby(PERSON, sort=False).first()
    people = read_jury(profiles.reset_index(), schema).raters
    features = Query(checkpoint.lead, values, scores=scores).features(texts.drop_duplicates("text"))
    questions, labels = {}, np.zeros(len(table), int)
    for name, trained in checkpoint.questions.items():
        model, codes = trained.model, _codes(trained, answers[name], origin)
        answered = (codes < model.space.size).to_numpy()
        used = answered & ~pd.DataFrame({"item": np.where(answered, item, -1), "who": person}).duplicated().to_numpy()
        strangers = Forecast(model.for_strangers(), features, people.assign(**{PERSON: ""}))
        expected = strangers.opinions(item[used], person[used]).answers
        newcomers = Newcomers.fit(model.space, people, person[used], codes[used].to_numpy(int), expected)
        questions[name], labels = replace(trained, newcomers=newcomers), labels + used
        if checkpoint.several and not used.any():
            log.info("%s has no answers to %r, so on that question the new raters count as strangers.", origin, name)
    log.info("Adapted to %s, from %s.", counted(len(people), "new rater"), counted(int(labels.sum()), "label"))
    if unused := (labels == 0).sum():
        log.info("Rows that give no answer, abstain, or repeat a rater's text, and are not used: %s", f"{unused:,}")
    return replace(checkpoint, questions=questions)


def _answers(table: pd.DataFrame, checkpoint: Checkpoint, origin: str) -> dict[str, pd.Series]:
    """Each question's cells: those of its own column, or the rows of ``label`` whose ``question`` it is."""
    names = checkpoint.questions
    if "label" in table and QUESTION in table and checkpoint.several:
        asked = parsing.category_keys(table[QUESTION]).map({parsing.category_key(name): name for name in names})
        if asked.isna().any():
            raise InputError(
                f"{origin}, row {asked.isna().idxmax()}: {table[QUESTION][asked.isna()].iloc[0]!r} is not a question "
                f"of this model, which answers {listing(names, 30)}. Correct it, or remove those rows."
            )
        return {name: table["label"].where(asked == name, "") for name in names}
    if "label" in table and not checkpoint.several:
        return dict.fromkeys(names, table["label"])
    if any(name in table for name in names):
        return {name: table.get(name, pd.Series("", table.index, "str")) for name in names}
    if not checkpoint.several:
        raise missing_column(origin, "label", list(table), list(table))
    raise InputError(
        f"{origin} doesn't say which question its answers are to. Give a column for each of {listing(names, 30)} that "
        "was answered, or the columns 'question' and 'label'."
    )


def _codes(trained: Trained, cells: pd.Series, origin: str) -> pd.Series:
    """Labels are spelled as in training. Plain ones may also be 0 and 1, or yes and no."""
    space, mapping = trained.model.space, trained.card.labels
    lists = {
        key: [str(one) for one in np.ravel(value)]
        for key, value in mapping.items()
        if key != "threshold" and value is not None
    }
    if not space.plain:
        return read_codes(cells, origin, space, lists.get("abstain", ()), lists.get("no_answer", ()))
    threshold = None if mapping.get("threshold") is None else float(mapping["threshold"])
    listed = {parsing.category_key(one) for some in lists.values() for one in some}
    if not listed & set(parsing.category_keys(cells)) and not 0 < (threshold or 2) <= 1:
        with suppress(InputError):
            return read_answers(cells, origin)
    remedy = f"Spell them as the training data did, or write 1 for {space.positive} and 0 for not."
    return read_answers(cells, origin, **lists, threshold=threshold, remedy=remedy)
