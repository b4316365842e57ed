"""A data set as users and the other layers hold it."""

import logging
from dataclasses import dataclass, fields
from typing import Any, Self

import pandas as pd

from lsld_lightning.data.readers.labels import unticked_remedy
from lsld_lightning.data.readers.reader import read_frames
from lsld_lightning.data.summary import group_sizes, summary
from lsld_lightning.data.tables import Tables
from lsld_lightning.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Annotations(Tables):
    """Rater-level labels: the tables ``items``, ``raters`` and ``ratings``, as ``Tables`` describes them."""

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
                other column names.

        Raises:
            InputError: If a column is missing, a label is not mapped, or the tables contradict each other.

        >>> frame = pd.DataFrame({"item_id": [1, 1], "rater_id": ["a", "b"], "text": "Dull.", "label": ["bad", "ok"]})
        >>> print(Annotations.from_frame(frame, positive=["bad"], negative=["ok"]).summary())
        table: 1 items, 2 raters, no descriptors, 2 ratings (50.0% toxic)
          answers read from 'label'
          for example, row 0 gives item '1' the answer 'bad', which counts as toxic
        """
        return cls.loaded(read_frames({"ratings": ratings, "items": items, "raters": raters}, settings))

    @classmethod
    def loaded(cls, tables: Tables, seed: int = 0) -> Self:
        """The last step of every reading: the control that the settings ask for, and the summary."""
        data = cls(**{one.name: getattr(tables, one.name) for one in fields(Tables)})
        if data.settings.get("shuffle_descriptors"):
            if not data.descriptors:
                raise InputError(
                    "dataset.shuffle_descriptors needs descriptors. Name them in dataset.descriptors=[...]."
                )
            data = data.shuffle_descriptors(seed)
        log.info(data.summary())
        return data

    summary, group_sizes = summary, group_sizes

    def check_answers_vary(self) -> None:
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
