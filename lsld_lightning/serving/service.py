"""One loaded model, and the answers to callers' questions. It knows nothing of HTTP, and keeps no text."""

import tempfile
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.groups import EVERYONE, in_order
from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.data.readers.text_file import text_columns
from lsld_lightning.errors import InputError, listing
from lsld_lightning.features.human_values import SIDES, value_columns
from lsld_lightning.files.parsing import header_key, ids, numbers
from lsld_lightning.files.tables import Frame, read_table
from lsld_lightning.models.core.checkpoint import Checkpoint
from lsld_lightning.prediction.jury import filled_in
from lsld_lightning.prediction.new_values import NewValues
from lsld_lightning.prediction.queries import Panel, Queries
from lsld_lightning.serving.messages import Audience, FileRequest, Item, PredictRequest
from lsld_lightning.serving.nearest import Nearest

_DELIMITED = (".csv", ".tsv", ".txt")
_TABLES = (*_DELIMITED, ".xlsx", ".xls", ".json", ".jsonl")
_VALUES_REMEDY = (
    'Send them with each text, as {"text": ..., "safe": [...], "unsafe": [...]}, or in a file\'s columns safe_1, '
    'unsafe_1 and so on. Or set "missing_values": "text", which is less accurate. Or start serve with '
    "generate_values=true."
)


class TooLarge(InputError):
    """A request that is past a stated limit."""


class Answer(NamedTuple):
    """``rows`` are those of predictions.csv, and ``raters`` has the number of people behind each of its groups.
    ``judged`` has each text's last segment, as ``passage_start`` counts its characters.
    """

    rows: pd.DataFrame
    notes: list[str]
    raters: dict[str, int]
    texts: list[str]
    judged: list[str]

    def passages(self) -> list[list[str]]:
        """For each question and text, the passage that drove the prediction, or "" where that is the whole text."""
        rows = self.rows[self.rows["group"] == EVERYONE]
        spans = rows[["passage_start", "passage_end"]].fillna(0).to_numpy(int).reshape(len(self.judged), -1, 2)
        return [
            [
                text[start:end] if end - start < len(text.strip()) else ""
                for text, (start, end) in zip(self.judged, own, strict=True)
            ]
            for own in spans.swapaxes(0, 1)
        ]


class Service:
    def __init__(self, checkpoint: Checkpoint, values: NewValues, path: Path, nearest: int) -> None:
        self.checkpoint, self.card, self._values = checkpoint, checkpoint.lead.card, copy(values)
        self.raters = checkpoint.raters
        self._values.remedy = _VALUES_REMEDY
        self.nearest = Nearest.beside(path, checkpoint.lead, nearest)
        # So that the encoders are loaded, or found to be missing, before the first caller waits for them.
        said, some = "A first text, before any caller's.", ["Being ready"] * self.card.values_n
        segments, scores = [said] * len(self.card.segments), dict.fromkeys(self.card.judges, 0.5)
        self.predict(PredictRequest(texts=[Item(segments=segments, safe=some, unsafe=some, scores=scores)]))

    def about(self) -> dict[str, Any]:
        """What a caller needs to know to ask. It names no rater."""
        model, card, schema = self.checkpoint.lead.model, self.card, self.raters
        spaces = {name: one.model.space for name, one in self.checkpoint.questions.items()}
        return {
            "model": model.options.name,
            "dataset": card.dataset,
            "synthetic": card.synthetic,
            "raters": None if schema.anonymous else len(schema.rater_ids),
            "descriptors": [
                {
                    "name": one.name,
                    "is_number": one.continuous,
                    "groups": in_order(() if one.continuous else one.levels),
                }
                for one in schema.descriptors
            ],
            "segments": card.segments,
            "answers": model.space.answers,
            "has_label": model.space.has_label,
            "values": card.values_n,
            "generates_values": self._values.generate,
            "values_optional": self._values.text_if_missing,
            "judges": card.judges,
            "limits": {"texts": limits.REQUEST_TEXTS, "bytes": limits.REQUEST_BYTES},
            "questions": [
                {"name": name, "answers": space.answers, "has_label": space.has_label, "positive": space.positive}
                | {"learnt": name not in self.checkpoint.unlearnt, "caveat": self.checkpoint.caveats.get(name, "")}
                for name, space in spaces.items()
            ],
            "restrictions": model.restrictions(),
        }

    def predict(self, request: PredictRequest, like_the_raters: bool = False) -> Answer:
        """With ``like_the_raters``, what is left open of a juror varies as it does among such training raters."""
        if len({item.segments is None for item in request.texts}) > 1:
            raise InputError("Some texts have `segments` and some `text`. Send all of them in one form.")
        table = pd.DataFrame([self._row(item, place) for place, item in enumerate(request.texts)])
        scores = pd.DataFrame([item.scores for item in request.texts], table.index)
        return self._answer(self._with_texts(table, "texts"), scores, request, like_the_raters)

    def predict_file(self, request: FileRequest) -> Answer:
        """The texts' values and judges' scores are further columns of it."""
        name, suffix = Path(request.name).name, Path(request.name).suffix.lower()
        if suffix not in _TABLES:
            raise InputError(f"{name} is not a table that the page reads. Choose one of {listing(_TABLES)}.")
        columns = ["item_id", "text", *self.card.segments, *value_columns(self.card.values_n), *self.card.judges]
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, f"upload{suffix}")).write_bytes(request.content)
            try:
                table = read_table(path, optional=columns, most_rows=limits.REQUEST_TEXTS, exact=True)
            except InputError as error:
                raise InputError(str(error).replace(str(path), name)) from error
        table["item_id"] = ids(table["item_id"], name) if "item_id" in table else table.index.astype("str")
        scores = pd.DataFrame({one: numbers(table[one], name) for one in self.card.judges if one in table}, table.index)
        return self._answer(self._with_texts(table, name, suffix in _DELIMITED), scores, request)

    def _with_texts(self, table: pd.DataFrame, origin: str, delimited: bool = False) -> pd.DataFrame:
        if (again := table["item_id"].duplicated()).any():
            raise InputError(f"{origin}: the item_id {listing(table['item_id'][again][:1])} is used twice. Change one.")
        return table.filter(["item_id", *value_columns(2)]).assign(
            **text_columns(table, self.card.segments, origin, delimited)
        )

    def _row(self, item: Item, place: int) -> dict[str, Any]:
        if item.segments is not None and len(item.segments) != len(self.card.segments):
            raise InputError(f"texts[{place}].segments needs one string for each of {listing(self.card.segments)}.")
        row: dict[str, Any] = {"item_id": str(place if item.item_id is None else item.item_id)}
        row |= (
            {"text": item.text} if item.segments is None else dict(zip(self.card.segments, item.segments, strict=True))
        )
        for side in SIDES:
            given = [one.strip() for one in getattr(item, side)]
            if (item.safe or item.unsafe) and sum(map(bool, given)) < self.card.values_n:
                raise InputError(f"texts[{place}].{side} needs {self.card.values_n} values, as in training.")
            row |= {f"{side}_{number}": one for number, one in enumerate(filter(None, given), 1)}
        return row

    def _answer(self, texts: pd.DataFrame, scores: pd.DataFrame, audience: Audience, mixed: bool = False) -> Answer:
        values = copy(self._values)
        if audience.missing_values:
            values.text_if_missing = audience.missing_values == "text"
        population = None if audience.population is None else self._population(audience.population)
        panel = Panel.of(self.checkpoint, population, audience.by, audience.seats)
        people = {EVERYONE: panel.jury.size or int(panel.jury.weights.sum())} if panel.jury else {}
        if mixed and population is not None and panel.jury:
            panel = panel._replace(jury=filled_in(panel.jury, self.raters))
        query = Queries(self.checkpoint, values, panel, self._scores(scores, texts["item_id"]))
        jury = query.lead.jury
        sizes = {EVERYONE: int(jury.weights.sum())} | query.lead.by.sizes(jury) | people
        if len(texts) * len(sizes) * len(query.each) > limits.REQUEST_ROWS:
            raise TooLarge(f"The answer would have over {limits.REQUEST_ROWS:,} rows. Send fewer texts at a time.")
        rows = query.answer(texts.reset_index(drop=True))
        known = jury.is_chosen or not self.raters.anonymous
        return Answer(rows, query.notes(), sizes if known else {}, texts["text"].tolist(), texts["written"].tolist())

    def _population(self, members: list[dict[str, str | float | None]]) -> pd.DataFrame:
        """A misspelt key would otherwise stand for an unknown value, and a rater's id would show that person."""
        names = [one.name for one in self.raters.descriptors]
        known = {header_key(name): name for name in [*names, "weight"]}
        for place, member in enumerate(members):
            if unknown := [key for key in member if header_key(key) not in known]:
                raise InputError(f"population[{place}] has {listing(unknown)}. It takes {listing(known.values(), 30)}.")
        rows = [{"weight": 1} | {known[header_key(key)]: _cell(one) for key, one in own.items()} for own in members]
        return pd.DataFrame(rows).reindex(columns=[*names, "weight"])

    def _scores(self, scores: pd.DataFrame, item_ids: pd.Series) -> JudgeScores | None:
        judges = list(self.card.judges)
        if (lacking := scores.reindex(columns=judges).isna().any()).any():
            raise InputError(
                f"This model reads the scores of {listing(lacking.index[lacking])}. Send each text's with it, as "
                '{"text": ..., "scores": {JUDGE: SCORE}}, or in a file\'s column for each judge.'
            )
        rows = scores[judges].assign(item_id=item_ids).melt("item_id", var_name="judge", value_name="score")
        return JudgeScores([Frame("scores", rows.assign(verdict=0))]) if judges else None


def _cell(value: str | float | None) -> str:
    return f"{value:.15g}" if isinstance(value, float) else value or ""
