"""A survey's chosen columns as a row for each answer. With several questions, an item has a column in each."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from lsld_lightning.data.readers import asking
from lsld_lightning.data.readers.asking import PART, UNNAMED
from lsld_lightning.data.readers.exports.base import Export, Table, exported
from lsld_lightning.data.readers.exports.questionnaire import Items, Questionnaire
from lsld_lightning.data.readers.exports.wording import like_criteria
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError
from lsld_lightning.files.parsing import header_key, text_identity

_BLOCK = re.compile(r"^\d+(?=_\D)|^[^\W\d]*\d+(?=\.\d)|\(\d+\)$")
"""The part of a column's name that Qualtrics takes from its turn of a loop or from its block: 3_Q1, Q3.1, Q1(3)."""
_PERSONAL = ("Email Address", "Email", "Username", "Name", "RecipientEmail", "ExternalReference")
"""Columns in which a tool records who responded."""


class Survey(NamedTuple):
    """One file's responses, and a row for each answer.

    ``items`` has each item's first column, and ``each`` every question's own. ``blanks`` counts their empty cells.
    """

    responses: pd.DataFrame
    items: Items
    long: pd.DataFrame
    each: dict[str, Items]
    blanks: dict[str, int]


def lengthened(form: Questionnaire, own: Sequence[str], item_id: Callable[[str, str], str]) -> Survey:
    """``own`` are the columns about raters, and ``item_id`` takes an item's first column and its text."""
    asked, each = asking.declared(form.spec), {}
    for name, one in asked.items():
        with asking.naming(name):
            each[name] = replace(form, spec=one.spec).items()
    keys = _item_keys(form, each)
    columns = pd.concat(pd.DataFrame({"key": keys[name], "text": one.texts}) for name, one in each.items())
    columns = columns.iloc[np.argsort(form.responses.columns.get_indexer(columns.index), kind="stable")]
    first = columns.drop_duplicates("key")
    texts = first["key"].map(columns[columns["text"] != ""].groupby("key")["text"].first()).astype("str").fillna("")
    ids = pd.array([item_id(str(column), text) for column, text in texts.items()], "str")
    parts, blanks = [], {}
    for name, items in each.items():
        # Most cells are empty where each rater saw a sample of the items.
        cells = form.responses[items.texts.index].to_numpy(object).T
        filled = (pd.Series(cells.ravel(), dtype="str").str.strip() != "") | ("" in asked[name].spec.listed_answers)
        column, row = filled.to_numpy().reshape(cells.shape).nonzero()
        item = pd.Index(first["key"]).get_indexer(pd.Index(keys[name]))[column]
        long = form.responses[list(own)].iloc[row]
        long = long.assign(item_id=ids.take(item), text=texts.array.take(item), label=cells[column, row])
        parts.append((item, long if name == UNNAMED else long.assign(**{PART: name})))
        blanks[name] = cells.size - len(row)
    order = np.argsort(np.concatenate([item for item, _ in parts]), kind="stable")
    whole = Items(texts, "", form.unread(set(columns.index)))
    return Survey(form.responses, whole, pd.concat(long for _, long in parts).iloc[order], each, blanks)


def _item_keys(form: Questionnaire, each: Mapping[str, Items]) -> dict[str, list[str]]:
    """What the columns about one item have in common: their text, their block, or else their turn in the survey."""
    columns = {name: list(items.texts.index) for name, items in each.items()}
    if len(each) == 1:
        return columns
    texts = {name: list(map(text_identity, items.texts)) for name, items in each.items()}
    blocks = {name: ["".join(_BLOCK.findall(one)[:1]) for one in own] for name, own in columns.items()}
    for keys in [texts] if form.headed_by_wording else [texts, blocks]:
        longest: set[str] = max(map(set, keys.values()), key=len)
        if all(all(own) and len(set(own)) == len(own) and not longest.isdisjoint(own) for own in keys.values()):
            return keys
    places = [form.responses.columns.get_indexer(pd.Index(own)) for own in columns.values()]
    written = [own for own in texts.values() if all(own)]
    if len(set(map(len, places))) == 1 and all(own == written[0] for own in written):
        turns = np.array(places)
        if (turns.max(0)[:-1] < turns.min(0)[1:]).all():
            return {name: list(map(str, range(len(own)))) for name, own in columns.items()}
    sizes = "; ".join(f"{name!r} is {items.read}" for name, items in list(each.items())[:6])
    raise InputError(
        f"{form.source}: the questions don't seem to be about the same items, as they share no texts or blocks, and "
        f"their columns don't take turns: {sizes}. Give each question one column for each item, or read them apart."
    )


def combined(
    spec: TableSpec, sources: Sequence[Table], surveys: Sequence[Survey], counts: dict[str, int], rater: str
) -> Export:
    """The files as long tables. ``counts`` are those of the notes."""
    found = [survey.items for survey in surveys]
    has_texts = any(items.texts.ne("").any() for items in found)
    counts = counts | {
        "responses that rate no item": sum(len(one.responses) - one.long.index.nunique() for one in surveys),
        "items whose wording holds no text (dataset.items_file can give them)": sum(
            items.texts.eq("").sum() for items in found if not spec.items_file
        ),
        "items of three words or fewer, which are misread if they are criteria for one text": sum(
            len(items.texts) for items in found if like_criteria(items.texts) and not spec.items_file
        ),
        **_returning(surveys, rater),
    }
    text = spec.text if spec.items_file else ("text",) * has_texts
    settled = {"item": spec.item and "item_id", "rater": rater, "text": text, "label": "label", "wide": False}
    asked = {
        name: one.reading(
            " and ".join(dict.fromkeys(survey.each[name].read for survey in surveys)), label="label", wide=False
        )._replace(blanks=sum(survey.blanks[name] for survey in surveys))
        for name, one in asking.declared(spec).items()
    }
    export = exported(spec, sources, [survey.long for survey in surveys], counts, **settled)
    return export._replace(asked=asked, unread=list(dict.fromkeys(name for items in found for name in items.unread)))


def _returning(surveys: Sequence[Survey], rater: str) -> dict[str, int]:
    """A note on those who responded more than once, and so count as several raters."""
    for name in _PERSONAL:
        people = [
            one.responses.loc[one.long.index.unique(), [rater, column]].set_axis(["rater", "person"], axis=1)
            for one in surveys
            for column in one.responses
            if header_key(column) == header_key(name)
        ]
        if people:
            person = pd.concat(people).drop_duplicates("rater")["person"].str.strip().str.casefold()
            if again := int(person[~person.isin(["", "anonymous"])].duplicated().sum()):
                remedy = f"unless you set 'dataset.rater={name}'"
                return {f"responses that repeat an earlier {name!r}, and count as new raters {remedy}": again}
    return {}
