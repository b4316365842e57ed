"""The Python interface to a trained model."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import pandas as pd

from lsld_lightning.data.judges.scores import JudgeScores
from lsld_lightning.data.readers.text_file import text_columns
from lsld_lightning.errors import InputError
from lsld_lightning.files.outputs import claim, writers
from lsld_lightning.files.tables import Frame, text_cells
from lsld_lightning.llm.options import DEFAULT_MODEL, LLMOptions
from lsld_lightning.models.core.checkpoint import Checkpoint
from lsld_lightning.models.core.registry import ModelClass
from lsld_lightning.options import parse
from lsld_lightning.prediction.adaptation import adapted
from lsld_lightning.prediction.new_values import NewValues
from lsld_lightning.prediction.queries import Panel, Queries, columns_of

log = logging.getLogger(__name__)


class Predictor:
    """A trained model, which says how a population would judge new texts. It needs no training data.

    Get one from ``fit`` or ``Predictor.load``.

    >>> from tempfile import TemporaryDirectory
    >>> from lsld_lightning import fit, load_dataset
    >>> with TemporaryDirectory() as folder:
    ...     path = fit(load_dataset("demo", n_items=20), "constant").save(folder)
    ...     predictor = Predictor.load(folder)
    >>> list(predictor.predict(["What a waste of time."]))[:9]
    ['item_id', 'group', 'rate', 'low', 'high', 'majority', 'threshold', 'seen', 'unfamiliar']
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint

    @property
    def questions(self) -> tuple[str, ...]:
        """The names of those that it answers. Most models answer one."""
        return tuple(self._checkpoint.questions)

    def question(self, name: str) -> Self:
        """An ordinary predictor of that question alone."""
        return type(self)(self._checkpoint.only([name]))

    @classmethod
    def load(cls, checkpoint: str | Path, device: str = "auto", *, models: Iterable[str | ModelClass] = ()) -> Self:
        """Read a model that ``train`` or ``save`` wrote.

        Args:
            checkpoint: A ``model.ckpt``, or the folder that holds one.
            device: ``auto`` is a GPU if there is one.
            models: Your own model classes, or their paths. A checkpoint alone never causes an import.
        """
        return cls(Checkpoint.load(checkpoint, device, models))

    def save(self, path: str | Path) -> Path:
        """Write the model for ``load`` and the ``predict`` command, and return the checkpoint's path.

        Args:
            path: A folder, which gets a ``model.ckpt``; or the name of a file that ends in ``.ckpt``. A model that was
                saved there before is replaced, and no other file is.
        """
        path = Path(path).expanduser()
        file = path if path.suffix == ".ckpt" else path / "model.ckpt"
        with claim(file.parent, f"save {file.name}", [file.name]) as output:
            if writers(file.parent).get(file.name) == "train":
                raise InputError(
                    f"{file} belongs to a run, whose scores would no longer be its own. Save it elsewhere."
                )
            self._checkpoint.save(output.staging / file.name)
            output.commit()
        return file

    def adapt(
        self,
        ratings: pd.DataFrame | str | Path,
        *,
        values_file: str | Path | None = None,
        llm_model: str = DEFAULT_MODEL,
        generate_values: bool = False,
        scores: pd.DataFrame | str | Path | None = None,
    ) -> Self:
        """A predictor for new people, from a few labels of theirs. Nothing is trained again, and this one is unchanged.

        Its ``predict`` gives the row ``all`` for those people together, and then a row for each of them.

        Args:
            ratings: ``rater_id``, ``text`` and ``label``, spelled as in training; optionally ``item_id`` and the
                descriptors. With several questions, it has a column for each in place of ``label``, or a ``question``
                column too. The other arguments are those of ``predict``, for these texts.
        """
        source = Frame("ratings", ratings) if isinstance(ratings, pd.DataFrame) else ratings
        values = self._values(values_file, llm_model, generate_values)
        return type(self)(adapted(self._checkpoint, source, values, _judge_scores(scores)))

    def predict(
        self,
        texts: str | Sequence[str] | pd.DataFrame,
        *,
        by: str | Sequence[str] | None = None,
        population: str | Path | pd.DataFrame | None = None,
        seats: int | None = None,
        values_file: str | Path | None = None,
        llm_model: str = DEFAULT_MODEL,
        generate_values: bool = False,
        scores: pd.DataFrame | str | Path | None = None,
    ) -> pd.DataFrame:
        """``item_id, group, rate, low, high, majority, threshold, seen, unfamiliar``, as the command writes them.

        A model of a scale or classes adds each answer's share and its interval: ``p_ANSWER``, ``low_ANSWER`` and
        ``high_ANSWER``. It has ``rate`` to ``threshold`` only if it was trained with a binary question too. With
        several questions, each text has rows for each, and ``question`` names it.

        The last columns are ``truncated``, which marks a text that was read only in part; ``passage_start`` and
        ``passage_end``, the slice of the text that drove ``hierarchical``'s prediction; and ``unfamiliar_because``.

        Args:
            texts: Strings, whose ids are their places, or a table with ``item_id`` and ``text``.
            by: A descriptor, an intersection such as ``"gender+race"``, or several of those. Each text then gets a row
                for each of their groups, after the row for ``all``.
            population: A jury: a column for each descriptor, and optionally ``weight``. Default: the training raters.
            seats: How many raters the interval is for. Default: the sum of whole-number weights, or else as many as an
                item typically had in training.
            values_file: For a model trained on values. Without it, they come from the cache of ``llm_model``.
            generate_values: Call ``llm_model`` for the texts that the cache lacks.
            scores: For a model trained with ``scores``: the same judges' verdicts on these texts, by ``item_id``.
        """
        if not isinstance(texts, pd.DataFrame):
            texts = pd.DataFrame({"text": [texts] if isinstance(texts, str) else list(texts)}, dtype=object)
        table = text_cells(texts, "texts")
        columns = text_columns(table, self._checkpoint.lead.card.segments, "texts")
        values, panel = (
            self._values(values_file, llm_model, generate_values),
            Panel.of(self._checkpoint, population, by, seats),
        )
        if table.empty:
            return pd.DataFrame(columns=columns_of(self._checkpoint))
        item_ids = table["item_id"] if "item_id" in table else table.index.astype("str")
        query = Queries(self._checkpoint, values, panel, _judge_scores(scores))
        answer = query.answer(pd.DataFrame({"item_id": item_ids, **columns}))
        for note in query.notes():
            log.info(note)
        return answer

    def _values(self, file: str | Path | None, llm_model: str, generate: bool) -> NewValues:
        remedy = "Pass values_file= (item_id, safe_1, safe_2, unsafe_1, unsafe_2), or generate_values=True."
        path = str(file) if file else None
        return NewValues(
            self._checkpoint.lead.card, path, parse(LLMOptions, {"model": llm_model}), generate=generate, remedy=remedy
        )


def _judge_scores(scores: pd.DataFrame | str | Path | None) -> JudgeScores | None:
    if scores is None:
        return None
    return JudgeScores([Frame("scores", scores) if isinstance(scores, pd.DataFrame) else str(scores)])
