"""What all surveys share: a row per rater, and a column per item among columns that ask other things."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.asking import setting
from lsld_lightning.data.readers.exports.base import Table, usual_answers
from lsld_lightning.data.readers.exports.spans import is_bare, span
from lsld_lightning.data.readers.exports.wording import Group, grouped, like_criteria, shared_wordings, without_question
from lsld_lightning.data.readers.labels import answer_key
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, counted, listing
from lsld_lightning.files.parsing import header_key, text_identity
from lsld_lightning.files.tables import as_typed

_ANY_QUESTION_HAS = re.compile(r"yes|no|true|false|[-\d.]+|.*agree.*")
"""Answers that say nothing of what was asked."""
_QUOTATION = re.compile('["\u201c\u00ab][^"]+ [^"]+["\u201d\u00bb]')
_WAYS = (
    "dataset.label takes a question's name or some of its wording, a list of columns, a pattern such as 'Q*.3', or a "
    "range such as Q1..Q12 or 2..13."
)


class Items(NamedTuple):
    """The columns that were chosen. ``texts`` is by column, and empty strings where the wording holds none."""

    texts: pd.Series
    read: str
    unread: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Questionnaire:
    """One file.

    Attributes:
        responses: All of the file's columns, in its order.
        wordings: The wording of each column that raters filled in, less those that are read as something else.
        closed: Those of them that offer one choice, and so may be taken for ratings without being named.
        families: The matrix or loop that the tool says a column belongs to.
        headed_by_wording: The columns have no names apart from their wording, which may hold a text.
    """

    source: Table
    spec: TableSpec
    responses: pd.DataFrame
    wordings: pd.Series
    closed: Sequence[str]
    families: dict[str, str]
    headed_by_wording: bool = False

    def items(self) -> Items:
        names = self.spec.wide if isinstance(self.spec.wide, tuple) else self.spec.label_columns
        chosen = {column for name in names for column in self._named(name)} or set(self._the_only(self._candidates))
        columns = [name for name in self.wordings.index if name in chosen]
        texts = self._texts(columns)
        if len(columns) > 1 and self.wordings[columns].map(text_identity).nunique() == 1:
            questions, texts = [self.wordings[columns[0]]], texts.str[:0]
        else:
            questions = shared_wordings(self.wordings[columns], texts)
        if like_criteria(texts) and not self.spec.items_file:
            if not names and any(map(_QUOTATION.search, questions)):
                raise InputError(
                    f"{self.source}: {listing(texts, 4)} look like criteria for the one text in {listing(questions)}, "
                    "and not like texts. Each question must be asked about several texts. If they are the texts, set "
                    f"{self._setting(columns)}."
                )
            questions = []  # it may be a text
        read = f"{counted(len(columns), 'column')} ({self._briefly(columns)})"
        if questions:
            read = f"the question{'s' * (len(questions) > 1)} {listing(questions, 4)}, in {read}"
        return Items(texts, read)

    def unread(self, chosen: set[str]) -> list[str]:
        others = [name for name in self.wordings.index if name not in chosen and self._answers[name]]
        return list(dict.fromkeys(self._label(name, chosen) for name in others))

    @cached_property
    def _answers(self) -> dict[str, set[str]]:
        missing = {"", *map(answer_key, self.spec.no_answer)}
        return {name: set(map(answer_key, self.responses[name].unique())) - missing for name in self.wordings.index}

    @cached_property
    def _groups(self) -> tuple[list[Group], list[str]]:
        return grouped(self.wordings[list(self.closed)].to_dict(), self.families)

    @cached_property
    def _candidates(self) -> list[Group]:
        """Each set of columns that could be the items: those worded alike, and those that only have answers alike."""
        groups, loose = self._groups
        found, clusters = [group for group in groups if self._answers_in(group.columns)], self._by_answers(loose)
        found += [Group("", cluster) for cluster in clusters if not found or self._is_rival(cluster, found)]
        return [group for group in found if self._answers_in(group.columns) & self.spec.listed_answers] or found

    def _is_rival(self, columns: list[str], groups: Sequence[Group]) -> bool:
        """Whether columns with wordings of their own could be items, beside the ``groups`` or in their place.

        A lone question is not, nor are several that everyone answers alike, as with consent; unless they seem to
        belong to a group, as an item does whose question was mistyped.
        """
        answers, families = self._answers_in(columns), {self.families.get(name) for name in columns} - {None}
        for group in groups:
            shared = answers & self._answers_in(group.columns)
            within = range(self._number(group.columns[0]), self._number(group.columns[-1]))
            among = self.families.get(group.columns[0]) in families or any(
                self._number(one) in within for one in columns
            )
            if shared and (among or not any(map(_ANY_QUESTION_HAS.fullmatch, shared))):
                return True
        return len(columns) > 1 and len(answers) > 1

    def _answers_in(self, columns: Sequence[str]) -> set[str]:
        return set[str]().union(*(self._answers[name] for name in columns))

    def _by_answers(self, columns: Sequence[str]) -> list[list[str]]:
        """Columns that share an answer, or that each have one of those that the settings list, are one cluster."""
        clusters: list[tuple[set[str], set[str]]] = []
        for name in columns:
            answers = self._answers[name]
            answers = answers.union(*(some for some in (self.spec.listed_answers, {"yes", "no"}) if some & answers))
            joined = [cluster for cluster in clusters if cluster[0] & answers]
            clusters = [cluster for cluster in clusters if not cluster[0] & answers]
            clusters.append((answers.union(*(one[0] for one in joined)), {name}.union(*(one[1] for one in joined))))
        return [[name for name in columns if name in names] for answers, names in clusters if answers]

    def _the_only(self, groups: Sequence[Group]) -> list[str]:
        if len(groups) != 1:
            fault = "several questions could be the one that rates" if groups else "no question seems to rate"
            raise InputError(f"{self.source}: {fault} the items. {self._described(groups)}")
        ((wording, columns),) = groups
        is_family = len({self.families.get(name, name) for name in columns}) == 1
        if not (wording or is_family) and any(map(_ANY_QUESTION_HAS.fullmatch, self._answers_in(columns))):
            raise InputError(
                f"{self.source}: these questions share no wording, so some may not rate an item: "
                f"{self._each(columns)}. Name those that do with dataset.label=. {_WAYS}"
            )
        return columns

    def _named(self, name: str) -> list[str]:
        """The columns that one entry of ``dataset.label`` stands for."""
        columns, key = list(self.wordings.index), header_key(name)
        for names in ({column: column for column in columns}, self.families):
            if found := [column for column in columns if header_key(names.get(column, "")) == key]:
                return found
        if namesakes := [column for column in columns if header_key(as_typed(column)) == key]:
            if self.wordings[namesakes].nunique() == 1:
                return namesakes
            raise InputError(
                f"{self.source} has more than one column named {name!r}: {self._each(namesakes)}. Name one by its "
                "number, or rename it."
            )
        if re.fullmatch(r"\[[\w.,-]+\]", name):  # a refusal's list, pasted into Python as one string
            return [column for one in name[1:-1].split(",") for column in self._named(one)]
        first, _, last = name.partition("..")
        if (start := self._place(first)) and (stop := self._place(last or first)):
            found = [column for column in self.responses.columns[start - 1 : stop] if column in self.wordings]
            found = found if start == stop else [column for column in found if column in self.closed]
        elif "*" in name:
            pattern = ".*".join(map(re.escape, key.split("*")))
            found = [column for column in self.closed if re.fullmatch(pattern, header_key(as_typed(column)))]
        else:
            found = self._worded(name)
        if not found:
            raise InputError(f"{self.source} has no question {name!r}. {self._described(self._candidates)}")
        return found

    def _place(self, name: str) -> int:
        """A column's number, from 1, given its name or that number; 0 if there is none."""
        keys = [header_key(column) for column in self.responses]
        if header_key(name) in keys:
            return keys.index(header_key(name)) + 1
        return int(name) if name.strip().isdecimal() and int(name) <= len(keys) else 0

    def _worded(self, phrase: str) -> list[str]:
        groups, key = self._groups[0], text_identity(phrase)
        found = [group for group in groups if text_identity(group.wording) == key]
        found = found or [group for group in groups if key in text_identity(group.wording)]
        return self._the_only(found) if found else []

    def _texts(self, columns: list[str]) -> pd.Series:
        family = pd.Series({name: self.families.get(name, name) for name in self.wordings.index})
        texts, together = self.wordings.copy(), family.duplicated(keep=False) & family.isin(family[columns])
        texts[together] = texts[together].groupby(family, sort=False).transform(without_question)
        texts = texts[columns]
        if not family[columns].is_unique:
            alone = [name for name in columns if name not in self.families]
            return texts.mask(texts.index.isin(alone), without_question(self.wordings[columns]))
        if self.headed_by_wording and without_question(texts).equals(texts.str.strip()):  # several questions
            for group in self._groups[0]:
                own = [name for name in group.columns if name in columns]
                texts[own] = without_question(texts[own])
            return texts
        # One row of each of several matrices is a criterion, and then a text can only be in what stands above it.
        return without_question(self.wordings[columns] if texts.nunique() == 1 < len(texts) else texts)

    def _label(self, column: str, chosen: set[str]) -> str:
        """What to call an unread column or its question in the summary, which must not show a text."""
        if self.headed_by_wording:
            group = next((group.columns for group in self._groups[0] if column in group.columns), [column])
            unread = [name for name in group if name not in chosen]
            return f"column{'s' * (len(unread) > 1)} {self._briefly(unread)}"
        return self.families.get(column, column)

    def _number(self, column: str) -> int:
        return int(self.responses.columns.get_loc(column)) + 1

    def _span(self, columns: Sequence[str]) -> str:
        """The value of ``dataset.label`` that reads just these columns."""
        family = self.families.get(columns[0], "")
        whole = list(columns) == [name for name, own in self.families.items() if own == family]
        if whole and is_bare(family) and family not in self.wordings:
            return family
        if not self.headed_by_wording and all(map(is_bare, columns)):
            places = {name: place for place, name in enumerate(self.closed)}
            return span(columns, [places.get(name, -2) for name in columns])
        numbers = list(map(self._number, columns))
        # A name is looked for before a number, so a number that is also a name gets a leading zero.
        taken = set(map(header_key, [*self.responses, *self.families.values()]))
        return span(["0" * (str(number) in taken) + str(number) for number in numbers], numbers)

    def _briefly(self, columns: Sequence[str]) -> str:
        whole = self._span(columns).strip("[]")
        return whole if whole.count(",") < 12 else f"some of {self._span(columns[:1])} to {self._span(columns[-1:])}"

    def _setting(self, columns: Sequence[str]) -> str:
        return f"'dataset.label={self._span(columns)}'"

    def _each(self, columns: Sequence[str], most: int = 30) -> str:
        shown = [f"{listing([self.wordings[name]])} (column {self._span([name])})" for name in columns[:most]]
        return ", ".join(shown) + f" and {len(columns) - most:,} more" * (len(columns) > most)

    def _described(self, groups: Sequence[Group]) -> str:
        lines = []
        for wording, columns in groups[:20]:
            asks = repr(wording[:200]) if wording else self._each(columns, 4)
            answers = usual_answers(pd.concat(self.responses[name] for name in columns))
            size = counted(len(columns), "column")
            lines.append(f"{self._setting(columns)} reads {size}, asking {asks}, answered {answers}.")
            lines[-1] += " Leave out any that rate no item." * (not wording and len(columns) > 1)
        return "\n  ".join([_WAYS, *lines, *self._all_at_once(groups)])

    def _all_at_once(self, groups: Sequence[Group]) -> list[str]:
        """The setting that reads the groups with the most columns, which may well be about the same items."""
        most = max((len(group.columns) for group in groups), default=0)
        alike = [group for group in groups if len(group.columns) == most > 1]
        if len(alike) < 2 or len(alike) > limits.QUESTIONS:
            return []
        labels: dict[str, str] = {}
        for number, (wording, columns) in enumerate(alike, 1):
            name = " ".join(wording.rpartition(" ... ")[2].split()[:8])
            labels[name if name and name not in labels else f"question_{number}"] = self._span(columns)
        return [
            f"{setting(labels, labels=labels)} reads {len(alike)} of them as questions, under names you may change."
        ]
