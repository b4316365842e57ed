"""A Qualtrics export: a row per response and a column per item, under two or three rows of headers.

The second row has each column's question. In a matrix it reads "question - statement", in columns such as Q1_7; in a
loop it reads "field - question", in columns such as 7_Q1. The third row, which Excel exports lack, has import ids.
"""

from collections.abc import Sequence
from os.path import commonprefix

import pandas as pd

from lsld_lightning.data.exports.base import Export, Table, exported, read, the_only
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.parsing import category_keys, header_key

_NOT_REAL = ("survey preview", "survey test", "spam", "1", "2", "8", "9", "12", "17")
"""Values of Status, as words and as codes."""
_DASH = " - "


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    counts = {"previews, tests and spam dropped": 0, "unfinished responses, whose answers are kept": 0}
    tables = []
    for source in sources:
        own = [spec.rater or "ResponseId", *spec.rater_fields * (not spec.raters_file)]
        table = read(source, spec, own, ["Status", "Finished"])
        questions, import_ids, responses = _headers(table, own[0], source)
        keys = responses.reindex(columns=["Status", "Finished"], fill_value="").astype("str").apply(category_keys)
        real = ~keys["Status"].isin(_NOT_REAL)
        counts["previews, tests and spam dropped"] += (~real).sum()
        counts["unfinished responses, whose answers are kept"] += keys["Finished"][real].isin(["false", "0"]).sum()
        texts = _item_texts(spec, questions.drop(own), import_ids, source)
        tables.append(_long(responses[real], own, texts))
    settled = {"item": spec.item and "item_id", "text": ("text",), "label": "label", "wide": False}
    return exported(spec, sources, tables, counts, **settled, rater=spec.rater or "ResponseId")


def _headers(table: pd.DataFrame, rater: str, source: Table) -> tuple[pd.Series, pd.Series | None, pd.DataFrame]:
    """Each column's question and import id, and the responses."""
    if len(table) > 1 and table.iloc[1].str.contains("ImportId").any():
        return table.iloc[0], table.iloc[1], table.iloc[2:]
    if header_key(table[rater].iloc[0]) != header_key(rater) and not table.iloc[0].str.contains(_DASH).any():
        raise InputError(
            f"{source}, row {table.index[0]}: the row of questions is missing, and it holds the texts. Export the "
            "file again, and leave its header rows as they are."
        )
    return table.iloc[0], None, table.iloc[1:]


def _item_texts(spec: TableSpec, questions: pd.Series, import_ids: pd.Series | None, source: Table) -> pd.Series:
    """The text of each column that is an item."""
    if import_ids is None:
        asked = questions.index.str.fullmatch(r"(\d+_)?Q\d+([._]\d+)*", case=False)
    else:
        asked = import_ids[questions.index].str.contains(r'QID\d+(?:[_#]\d+)*"').to_numpy()
    question_of = pd.Series(questions.index.str.replace(r"^\d+_|_\d+$", "", regex=True), questions.index)
    texts = questions.groupby(question_of, sort=False).transform(_without_question)
    named = {header_key(name): name for name in (spec.wide if isinstance(spec.wide, tuple) else spec.label_columns)}
    if named:
        by_column, by_question = questions.index.map(header_key), question_of.map(header_key)
        if unknown := [name for key, name in named.items() if key not in {*by_column, *by_question}]:
            raise InputError(
                f"{source} has no question {unknown[0]!r}. Choose from {listing(question_of[asked].unique(), 25)}."
            )
        return _unframed(texts[by_column.isin(named) | by_question.isin(named)], question_of)
    several = question_of[asked & question_of.duplicated(keep=False)]
    if several.empty:  # a question for each item
        if not asked.any():
            the_only([], "label", "the question that rates the items", source)
        return _unframed(texts[asked], question_of)
    # The copies of one question, in several blocks, have one wording.
    wording = {name: questions[name].replace(texts[name], "") for name in several.index}
    the_only(list(several[~pd.Series(wording).duplicated()].unique()), "label", "the question that rates items", source)
    return texts[several.index]


def _unframed(texts: pd.Series, question_of: pd.Series) -> pd.Series:
    return _without_question(texts) if question_of[texts.index].is_unique else texts


def _without_question(wordings: pd.Series) -> pd.Series:
    """Less what all of them have before a dash or, in a loop, after one."""
    if len(wordings) < 2:
        return wordings
    wordings = wordings.str.strip()
    plain = wordings.str.replace("[\u2013\u2014]", "-", regex=True)  # an editor may have lengthened some dashes
    start = commonprefix(list(plain))  # noqa: RUF071 (these are no paths)
    if _DASH in start:
        return wordings.str[start.rindex(_DASH) + len(_DASH) :]
    end = commonprefix([wording[::-1] for wording in plain])[::-1]  # noqa: RUF071
    return wordings.str[: end.index(_DASH) - len(end)] if _DASH in end else wordings


def _long(responses: pd.DataFrame, own: list[str], texts: pd.Series) -> pd.DataFrame:
    """A row for each filled cell. Most are empty where each rater saw a sample of the items."""
    return pd.concat(
        responses.loc[filled, own].assign(item_id=name, text=text, label=responses.loc[filled, name])
        for name, text in texts.items()
        for filled in [responses[name].str.strip() != ""]
    )
