"""The groups of a jury that a prediction has rows for: by descriptors, their intersections, or new raters' ids."""

from collections.abc import Sequence

import pandas as pd

from lsld_lightning.data.groups import EVERYONE, FEWEST_RATERS, intersection, parts_of
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files.parsing import header_key
from lsld_lightning.models.core.newcomers import PERSON
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.prediction.jury import Jury

POOLED = "(small groups)"


class Grouping:
    """Crossing descriptors soon leaves cells of one or two training raters, whose rows would describe those people.
    So such cells share one row, unless the user chose the jury.

    Attributes:
        groups: Each member's group, or "" for none, under each name in ``by``.
    """

    def __init__(self, schema: Schema, jury: Jury, by: Sequence[str], by_person: bool = False) -> None:
        self.groups: dict[str, pd.Series] = {}
        self.notes: list[str] = []
        descriptors = {one.name: one for one in schema.descriptors}

        def refusal(name: str) -> InputError:
            known = f"It has {listing(descriptors, 30)}." if descriptors else "It has none, so leave by= out."
            return InputError(f"by={name} is not a descriptor of this model.{suggestion(name, descriptors)} {known}")

        for name in by:
            if by_person and header_key(name) == header_key(PERSON):
                self.groups[PERSON] = jury.raters[PERSON]
                continue
            parts = [descriptors[part] for part in parts_of(name, descriptors, refusal)]
            named = intersection([one.group_names(jury.raters[one.name]).rename(one.name) for one in parts])
            self.groups[str(named.name)] = named if len(parts) == 1 or jury.is_chosen else self._pooled(named, jury)
            self.notes += [
                f"{one.name} is in thirds: low is up to {one.edges[0]:g}, high is over {one.edges[1]:g}."
                for one in parts
                if one.edges
            ]
        self.notes = list(dict.fromkeys(self.notes))

    def labels(self, descriptor: pd.Series, group: pd.Series) -> pd.Series:
        """A group's name, after its descriptor's wherever it could be taken for another's."""
        unclear = (descriptor != EVERYONE) & ((group == EVERYONE) | (len(self.groups) > 1))
        return group.mask(unclear, descriptor + ": " + group)

    def sizes(self, jury: Jury) -> dict[str, int]:
        """How many people each group has, by its label."""
        sizes: dict[str, int] = {}
        for name, named in self.groups.items():
            people = pd.Series(jury.weights).groupby(named.to_numpy()).sum().drop("", errors="ignore")
            labels = self.labels(pd.Series(name, people.index, "str"), people.index.to_series())
            sizes |= dict(zip(labels, map(int, people), strict=True))
        return sizes

    def _pooled(self, named: pd.Series, jury: Jury) -> pd.Series:
        small = (pd.Series(jury.weights).groupby(named.to_numpy()).transform("sum") < FEWEST_RATERS) & (named != "")
        if small.any():
            self.notes.append(
                f"Groups by {named.name} that have fewer than {FEWEST_RATERS} training raters, and share the row "
                f"{POOLED}: {named[small].nunique():,}."
            )
        return named.mask(small, POOLED)
