"""Telling, by their wording, which of a survey's columns ask the same question, and of which text.

A wording is cut into pieces at dashes, line breaks, brackets and the ends of sentences. The pieces that several columns
share at its start or its end are their question, and the rest is each one's text.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

import pandas as pd

from lsld_lightning.files.parsing import single_spaced, text_identity

_DASH = " - "
_BREAK = re.compile(r"(\s+[-\u2013\u2014]\s+|\s*\n\s*|\s+\[|(?<=[?:.!])(?:\s+(?![-\u2013\u2014\[\s])|-))")


class Group(NamedTuple):
    """Columns that ask one question, with the wording that they share, if any."""

    wording: str
    columns: list[str]


def grouped(wordings: Mapping[str, str], families: Mapping[str, str]) -> tuple[list[Group], list[str]]:
    """The groups of columns that share a question, and the columns that share none.

    The columns of one of the ``families``, such as a matrix, are known to belong together.

    >>> grouped({"a": "Rude? [Hi.]", "b": "Rude? [Go.]", "c": "Your age?"}, {})
    ([Group(wording='Rude?', columns=['a', 'b'])], ['c'])
    """
    return _grouped({name: _pieces(wording)[::2] for name, wording in wordings.items()}, families)


def _grouped(pieces: Mapping[str, list[str]], families: Mapping[str, str]) -> tuple[list[Group], list[str]]:
    frames = {name: list(_frames(own)) for name, own in pieces.items()}
    counts = Counter(frame for own in frames.values() for frame in own)
    members: dict[tuple[int, tuple[str, ...]], list[str]] = {}
    for name, own in frames.items():
        best = max(own, key=lambda frame: (counts[frame], len(frame[1])), default=None)
        members.setdefault(best if best and counts[best] > 1 else (0, (families.get(name, name),)), []).append(name)
    groups, loose = [], []
    for (side, frame), names in members.items():
        if len(names) == 1:
            loose += names
            continue
        size = len(frame) * bool(side)
        shared, rest = (slice(-size, None), slice(-size)) if side < 0 else (slice(size), slice(size, None))
        wording = " ".join(pieces[names[0]][shared]).removesuffix("]")
        # What they share may be a mere preamble, or the question above a list of criteria.
        divisible = side and len({families.get(name, name) for name in names}) > 1
        inner, left = _grouped({name: pieces[name][rest] for name in names}, {}) if divisible else ([], names)
        if len(left) < len(names) / 2:
            inner += [Group(" ".join(pieces[name][rest]), [name]) for name in left]
            groups += [Group(f"{wording} ... {group.wording}", group.columns) for group in inner]
        else:
            groups.append(Group(wording, names))
    return groups, loose


def _pieces(wording: str) -> list[str]:
    """With the break between each two, and without a question's number."""
    return _BREAK.split(re.sub(r"^\d+[.)]\s+", "", wording.strip()))


def _key(piece: str) -> str:
    """The same for "Post 1:" and "post 12:"."""
    return re.sub(r"\d+", "0", text_identity(piece))


def _frames(pieces: list[str]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Each run of pieces from the start (1) and from the end (-1)."""
    keys = tuple(map(_key, pieces))
    for size in range(1, len(keys) + 1):
        yield 1, keys[:size]
        if size < len(keys):
            yield -1, keys[-size:]


def without_question(wordings: pd.Series) -> pd.Series:
    """Less what all of them begin or end with. A dash, as Qualtrics writes it, takes precedence over other breaks.

    >>> without_question(pd.Series(["Post 1: Go. Now.\\nIs it rude?", "Post 2: Hi.\\nIs it rude?"])).tolist()
    ['Go. Now.', 'Hi.']
    """
    if len(wordings) < 2:
        return wordings
    wordings = wordings.str.strip()
    if rows := _grid_rows(list(wordings)):
        return pd.Series(rows, wordings.index, "str")
    plain = wordings.str.replace("[\u2013\u2014]", "-", regex=True)  # an editor may have lengthened some dashes
    start = commonprefix(list(plain))  # noqa: RUF071 (these are no paths)
    if _DASH in start:
        return wordings.str[start.rindex(_DASH) + len(_DASH) :]
    end = commonprefix([wording[::-1] for wording in plain])[::-1]  # noqa: RUF071
    if _DASH in end:
        return wordings.str[: end.index(_DASH) - len(end)]
    if texts := _inner_pieces([_pieces(wording) for wording in wordings]):
        return pd.Series(texts, wordings.index, "str")
    question = start[: start.rfind("-") + 1]  # older exports put no spaces around their dash
    return wordings.str[len(question) :] if " " in question else wordings


def _grid_rows(wordings: list[str]) -> list[str]:
    """Each text, if all read "heading [text]" under a few headings; otherwise nothing.

    >>> _grid_rows(["Rude? [Hi [name].]", "Rude? [Go.]", "Rude? (2) [No.]"])
    ['Hi [name].', 'Go.', 'No.']
    """
    headings, rows = set(), []
    for wording in wordings:
        depths = accumulate((mark == "]") - (mark == "[") for mark in reversed(wording))
        start = len(wording) - 1 - next((place for place, depth in enumerate(depths) if not depth), 0)
        heading = wording[:start]
        if not (wording.endswith("]") and heading[-1:].isspace() and wording[start] == "["):
            return []
        if heading.count("[") != heading.count("]"):
            return []
        headings.add(heading)
        rows.append(wording[start + 1 : -1])
    return rows if len(headings) < len(set(rows)) == len(rows) else []


def _inner_pieces(split: list[list[str]]) -> list[str]:
    """What is left of each wording without the outer pieces that all share; nothing if they share none."""
    whole = len(split[0])
    for outer, rest in ((0, slice(2, None)), (-1, slice(-2))):
        while min(map(len, split)) > 1 and len({_key(pieces[outer]) for pieces in split}) == 1:
            opens_row = outer == 0 and all("[" in pieces[1] and pieces[-1].endswith("]") for pieces in split)
            split = [pieces[rest] for pieces in split]
            opens_row &= any("]" not in pieces[0] or len(pieces) == 1 for pieces in split)  # and not "Rate [1-5] ..."
            if opens_row:  # all within the brackets is the text
                return ["".join(pieces)[:-1] for pieces in split]
    return ["".join(pieces) for pieces in split] if len(split[0]) < whole else []


def shared_wordings(wordings: pd.Series, texts: pd.Series) -> list[str]:
    """The questions that the columns ask about their texts; none if one of several is asked only once."""
    frames = [wording.replace(text, " ", 1) for wording, text in zip(wordings, texts, strict=True)]
    frames = [single_spaced(re.sub(r"\[\s*\]\s*$", "", frame)).strip("-\u2013\u2014 ") for frame in frames]
    counts, first = Counter(map(_key, frames)), {_key(frame): frame for frame in reversed(frames)}
    return [first[key] for key in counts if first[key]] if len(counts) == 1 or min(counts.values()) > 1 else []


def like_criteria(texts: pd.Series) -> bool:
    """Whether these could be what one text was rated for.

    >>> like_criteria(pd.Series(["Rude", "Hate speech"])), like_criteria(pd.Series(["Rude", "Go away."]))
    (True, False)
    """
    return len(texts) > 1 and all(re.fullmatch(r"[^\W\d]+(?:[ /-][^\W\d]+){0,2}\??", text) for text in texts)
