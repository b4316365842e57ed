"""Moderators whose scores come from elsewhere: a column of the file, a Python function, or a model of ours."""

import logging
import pkgutil
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from lsld_lightning.data.readers.text_file import LAST_SEGMENT
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import parsing
from lsld_lightning.files.storage import file_stamps
from lsld_lightning.llm.options import LLMOptions
from lsld_lightning.moderators.base import Moderator, Scores
from lsld_lightning.options import Names

log = logging.getLogger(__name__)


class ColumnModerator(Moderator):
    """The default threshold is the one that the paper used for Perspective."""

    column: str
    threshold: float = 0.7

    @property
    def columns(self) -> Names:
        return (self.column,)

    def load(self, device: str) -> Callable[[pd.DataFrame], Scores]:
        return lambda texts: {self.name: parsing.numbers(texts[self.column], "The texts file").to_numpy()}


class CallableModerator(Moderator):
    """``function`` is ``module:name``. It takes a list of texts, and returns a score, or None, for each."""

    function: str

    def version(self) -> object:
        return file_stamps(getattr(sys.modules.get(getattr(self._function(), "__module__", "")), "__file__", None))

    def check(self) -> None:
        self._function()

    def load(self, device: str) -> Callable[[pd.DataFrame], Scores]:
        function = self._function()

        def score(texts: pd.DataFrame) -> Scores:
            returned = np.asarray(function(texts["text"].tolist()))
            if returned.shape != (len(texts),) or returned.dtype.kind in "US":
                raise InputError(
                    f"{self.function} gave {returned.dtype}{list(returned.shape)} for {len(texts)} texts. Return "
                    "one number a text."
                )
            return {self.name: returned.astype(float)}

        return score

    def _function(self) -> Any:
        try:
            return pkgutil.resolve_name(self.function)
        except (ImportError, AttributeError, ValueError) as error:
            if getattr(error, "name", None) == "profanity_check":
                raise InputError(
                    f'The moderator {self.name!r} needs the extra "profanity": run pip install ".[profanity]" in the '
                    "checkout, or pip install alt-profanity-check."
                ) from error
            raise InputError(
                f"The moderator {self.name!r} can't import {self.function} ({error}). Write module:name, and install "
                "the module or put it in the current folder."
            ) from error


class CheckpointModerator(Moderator):
    """The score is the predicted share of the training population, or of the jury in ``population``."""

    checkpoint: str
    models: Names = Field(default=(), exclude=True)  # no part of what identifies the stored verdicts
    question: str | None = Field(default=None, exclude=True)  # in `version`, so that earlier verdicts stay valid
    population: str | None = None
    values_file: str | None = None
    llm: LLMOptions = LLMOptions.usual()
    generate_values: bool = False
    text_for_values: bool = Field(default=False, exclude=True)  # for the probes, which have no values

    def version(self) -> object:
        return [*file_stamps(self.checkpoint, self.population, self.values_file), *filter(None, [self.question])]

    def check(self) -> None:
        self.load("cpu")

    def load(self, device: str) -> Callable[[pd.DataFrame], Scores]:
        from lsld_lightning.models.core.checkpoint import Checkpoint
        from lsld_lightning.prediction.new_values import NewValues
        from lsld_lightning.prediction.queries import Panel, Queries

        checkpoint = Checkpoint.load(self.checkpoint, device, self.models)
        if checkpoint.several and not self.question:
            raise InputError(
                f"{self.checkpoint} answers several questions ({listing(checkpoint.questions, 30)}), and a moderator "
                "gives one verdict. Choose one: question=NAME for `probe`, or question: in the panel file."
            )
        checkpoint = checkpoint.only([self.question]) if self.question else checkpoint
        trained = checkpoint.lead
        if not trained.model.space.has_label:
            raise InputError(
                f"{self.checkpoint} predicts answers, and not whether they are toxic, so it can't be a moderator. "
                "Train it with dataset.threshold= or dataset.positive=[...]."
            )
        if trained.card.judges:
            raise InputError(f"{self.checkpoint} reads other judges' scores, so it can't judge a text by itself.")
        remedy = "Give this moderator values_file: or generate_values: true in the panel file."
        values = NewValues(
            trained.card,
            self.values_file,
            self.llm,
            generate=self.generate_values,
            text_if_missing=self.text_for_values,
            remedy=remedy,
        )
        if self.text_for_values and trained.card.values_n and not self.generate_values:
            log.info("%s reads values, which these texts lack, so the texts are embedded in their place.", self.name)
        query = Queries(checkpoint, values, Panel.of(checkpoint, self.population, None, None))

        def score(texts: pd.DataFrame) -> Scores:
            if LAST_SEGMENT in texts and "last" not in texts and not trained.card.pair:
                texts = texts.assign(last=texts[LAST_SEGMENT])
            return {self.name: query.answer(texts).query("group == 'all'")["rate"].to_numpy()}

        return score
