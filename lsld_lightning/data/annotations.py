"""A data set as users and the other layers hold it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd

from lsld_lightning.data.questions import QUESTION, Question, joined, stacked
from lsld_lightning.data.readers.labels import unticked_remedy
from lsld_lightning.data.readers.reader import read_frames
from lsld_lightning.data.summary import group_sizes, summary, summary_of_several
from lsld_lightning.data.tables import Tables
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files.cache import digest

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Annotations(Tables):
    """Rater-level labels: the tables ``items``, ``raters`` and ``ratings``, as ``Tables`` describes them.

    With several ``questions``, ``ratings`` has a row for each answer and a ``question`` column. Whatever depends on the
    answers, such as ``space`` and ``labelled``, then belongs to ``question(name)``.
    """

    asked: Mapping[str, Question] = field(default_factory=dict, repr=False)

    @classmethod
    def from_frame(
        cls,
        ratings: pd.DataFrame,
        *,
        items: pd.DataFrame | None = None,
        raters: pd.DataFrame | None = None,
        **settings: Any,
    ) -> "Annotations":
        """Read ratings from a DataFrame, exactly as ``dataset=table`` reads them from a file.

        Args:
            ratings: A row for each rating, by default with ``item_id``, ``rater_id``, ``text`` and ``label``.
            items: A row for each item, if the texts are not in ``ratings``.
            raters: A row for each rater, if the descriptors are not in ``ratings``.
            **settings: The ``dataset.*`` keys of the commands, such as ``descriptors``, ``continuous``, ``positive``,
                ``negative``, ``abstain``, ``scale``, ``classes``, and ``item``, ``rater``, ``text`` and ``label`` for
                other column names; and ``questions``, ``question`` or ``multi_label`` for several questions.

        Raises:
            InputError: If a column is missing, a label is not mapped, or the tables contradict each other.

        >>> frame = pd.DataFrame({"item_id": [1, 1], "rater_id": ["a", "b"], "text": "Dull.", "label": ["bad", "ok"]})
        >>> print(Annotations.from_frame(frame, positive=["bad"], negative=["ok"]).summary())
        table: 1 items, 2 raters, no descriptors, 2 ratings (50.0% toxic)
          answers read from 'label'
          for example, row 0 gives item '1' the answer 'bad', which counts as toxic
        """
        return cls.loaded(*read_frames({"ratings": ratings, "items": items, "raters": raters}, settings))

    @classmethod
    def of_questions(cls, parts: Mapping[str, Tables]) -> Self:
        """Each of ``parts`` is the ratings of one question, under its name."""
        name, first = next(iter(parts.items()))
        tables, asked = joined(parts) if len(parts) > 1 else (replace(first, asks=name), {})
        return cls(**{one.name: getattr(tables, one.name) for one in fields(Tables)}, asked=asked)

    @classmethod
    def loaded(
        cls, parts: Mapping[str, Tables], settings: Mapping[str, Any], data_dir: str | None = None, seed: int = 0
    ) -> Self:
        """The last step of every reading: the control that the settings ask for, and the summary."""
        data = cls.of_questions(parts)
        data = replace(data, settings={**settings, **({} if data.asked else data.settings)}, data_dir=data_dir)
        if data.settings.get("shuffle_descriptors"):
            if not data.descriptors:
                raise InputError(
                    "dataset.shuffle_descriptors needs descriptors. Name them in dataset.descriptors=[...]."
                )
            data = data.shuffle_descriptors(seed)
        log.info(data.summary())
        return data

    @property
    def questions(self) -> tuple[str, ...]:
        """Their names, in order. Most data sets have one."""
        return tuple(self.asked) or (self.asks,)

    def question(self, name: str) -> "Annotations":
        """An ordinary data set with that question's ratings alone. It keeps all of the items and raters."""
        if name not in self.questions:
            known = f"{suggestion(str(name), self.questions)} Its questions are {listing(self.questions, 30)}."
            raise InputError(f"{self.name} has no question {name!r}.{known}")
        return self._each[name] if self.asked else self

    @cached_property
    def _each(self) -> dict[str, "Annotations"]:
        each = {}
        for name, (space, columns, notes, settings) in self.asked.items():
            own = self.ratings.loc[self.ratings[QUESTION] == name, columns.index].astype(columns)
            shared = replace(self, settings={**self.settings, **settings}, notes=notes + self.notes, asked={})
            each[name] = replace(shared, ratings=own.reset_index(drop=True), space=space, asks=name)
            vars(each[name]).update(texts=self.texts, first_with_text=self.first_with_text)
        return each

    def _one_question(self) -> None:
        if self.asked:
            raise InputError(f"{self.name} has several questions. Choose one, as in .question({self.questions[0]!r}).")

    def fingerprint(self, descriptors: bool = True) -> str:
        if not self.asked:
            return super().fingerprint(descriptors)
        return digest({name: self.question(name).fingerprint(descriptors) for name in self.questions})[:16]

    def summary(self) -> str:
        """The numbers of items, raters and ratings, where the answers came from, and what was dropped or merged."""
        return summary_of_several(self, self._each) if self.asked else summary(self)

    def group_sizes(self) -> pd.DataFrame:
        """Raters, ratings and the share of toxic labels in each group; on a scale, also its mean answer."""
        return (
            stacked({name: group_sizes(one) for name, one in self._each.items()}) if self.asked else group_sizes(self)
        )

    def check_answers_vary(self) -> None:
        """Of several questions, it is enough that one's do."""
        if self.asked:
            if not any(one.labelled["answer"].nunique() > 1 for one in self._each.values()):
                raise InputError(f"Every question of {self.name} has one answer only. Check dataset.questions.")
            return
        if (codes := self.labelled["answer"]).nunique() > 1:
            return
        code, space, blanks = codes.iloc[0], self.space, len(self.ratings) > len(self.answered)
        named = f"answer only: all {len(codes):,} are {space.names[code]!r}. Check dataset.label."
        sided = (
            f"class only: all {len(codes):,} labels are {'' if code else 'not '}{space.positive}. Check dataset.label, "
        )
        sided += (
            "dataset.positive, dataset.negative and dataset.threshold." + f" {unticked_remedy(bool(code))}" * blanks
        )
        raise InputError(f"{self.name} has one {named if space.answers else sided}")


def checked(data: object) -> Annotations:
    """For the Python API, whose callers may well pass the DataFrame itself."""
    if not isinstance(data, Annotations):
        raise InputError(f"data is a {type(data).__name__}. Make it with Annotations.from_frame() or load_dataset().")
    return data
