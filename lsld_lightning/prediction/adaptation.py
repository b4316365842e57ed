"""Adapting a trained model to new people, from a few labels of theirs."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.data.readers.labels import read_answers, read_codes
from lsld_lightning.data.readers.text_file import text_columns
from lsld_lightning.errors import InputError
from lsld_lightning.files import parsing
from lsld_lightning.files.tables import Source, read_table
from lsld_lightning.models.core.checkpoint import Trained
from lsld_lightning.models.core.forecast import Forecast
from lsld_lightning.models.core.newcomers import PERSON, Newcomers
from lsld_lightning.prediction.jury import Jury, read_jury
from lsld_lightning.prediction.new_values import NewValues
from lsld_lightning.prediction.query import Query

log = logging.getLogger(__name__)

_MOST_RATINGS = 200_000


def adapted(
    trained: Trained, source: Source, values: NewValues, scores: JudgeScores | None = None, encoding: str = "utf-8"
) -> Trained:
    """``source`` has ``rater_id``, ``label``, the text and, where they are known, the raters' descriptors. A model
    that reads values or scores finds them by its ``item_id``. Earlier newcomers are replaced.
    """
    model, card, origin = trained.model, trained.card, str(source)
    names = [one.name for one in model.context.raters.descriptors]
    optional = ["item_id", "text", *card.segments, *names]
    table = read_table(source, [PERSON, "label"], optional=optional, encoding=encoding, most_rows=_MOST_RATINGS)
    table[PERSON], codes = parsing.ids(table[PERSON], origin), _codes(trained, table["label"], origin)
    ids = parsing.ids(table["item_id"], origin) if "item_id" in table else "row " + table.index.astype("str")
    texts = pd.DataFrame({"item_id": ids, **text_columns(table, card.segments, origin)}, table.index)
    item, person = texts.groupby("text", sort=False).ngroup().to_numpy(), pd.factorize(table[PERSON])[0]
    answered = (codes < model.space.size).to_numpy()
    used = answered & ~pd.DataFrame({"item": np.where(answered, item, -1), "person": person}).duplicated().to_numpy()
    profiles = table.reindex(columns=[PERSON, *names]).replace("", None).groupby(PERSON, sort=False).first()
    people = read_jury(profiles.reset_index(), model.context.raters).raters
    features = Query(trained, values, scores=scores).features(texts.drop_duplicates("text"))
    strangers = Forecast(model.for_strangers(), features, people.assign(**{PERSON: ""}))
    answers = strangers.opinions(item[used], person[used]).answers
    newcomers = Newcomers.fit(model.space, people, person[used], codes[used].to_numpy(int), answers)
    log.info("Adapted to %s new raters, from %s labels.", f"{len(people):,}", f"{used.sum():,}")
    if not used.all():
        log.info(
            "Rows that give no answer, abstain, or repeat a rater's text, and are not used: %s", f"{(~used).sum():,}"
        )
    return replace(trained, newcomers=newcomers)


def jury_and_grouping(
    trained: Trained,
    population: str | Path | pd.DataFrame | None,
    by: str | Sequence[str] | None,
    seats: int | None,
    encoding: str = "utf-8",
) -> tuple[Jury, list[str]]:
    """Unless others are asked for, an adapted model predicts for its newcomers, and for each of them."""
    names = [by] if isinstance(by, str) else list(by or ())
    if trained.newcomers and population is None:
        population, names = pd.DataFrame(trained.newcomers.people), names or [PERSON]
    return read_jury(population, trained.model.context.raters, encoding, seats), names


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
    remedy = "Spell them as the training data did, or write 1 for toxic and 0 for not."
    return read_answers(cells, origin, **lists, threshold=threshold, remedy=remedy)
