"""A Mechanical Turk batch: a row per assignment, with the task's ``Input.`` and the worker's ``Answer.`` columns.

Its rows stop before the last two columns, Approve and Reject, which are there for the requester to fill in. A HIT may
hold several texts, in numbered columns. Such a *series* goes by its name with a star for the number: ``Input.text*``.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from lsld_lightning.data.readers.asking import declared
from lsld_lightning.data.readers.exports.base import Export, Table, all_of, exported, holdings, read, the_only
from lsld_lightning.data.readers.exports.crowd_form import FORM, with_form, with_ticks
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.parsing import category_keys, header_key
from lsld_lightning.files.tables import missing_column

_STATUS, _REVIEW = "AssignmentStatus", ("Approve", "Reject")
_INPUT, _ANSWER = "Input.", "Answer."
_OPTIONS_HINT = (
    " If they are the options of one question, list them all, and name the positive ones in dataset.positive. If "
    "workers could tick several, name their group and set dataset.multi_label=true."
)

Series = dict[str, dict[int, str]]
"""Each series' columns, by their number."""


class _Batch(NamedTuple):
    """A row per rating, with its columns under the names that the settings use. ``answers`` has the batch's own names
    for those, and ``texts`` counts a HIT's series.
    """

    table: pd.DataFrame
    answers: dict[str, str]
    unread: list[str]
    texts: int


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    batches = [
        with_form(read(source, spec, [], ["HITId", "WorkerId", _STATUS, FORM, *_REVIEW], _REVIEW)) for source in sources
    ]
    counts = {"rejected assignments dropped": sum(rejected(batch).sum() for batch in batches)}
    asked = declared(spec)
    for name, one in asked.items():
        offered: tuple[str, ...] = ()
        if one.spec.multi_label:
            batches, offered = with_ticks(batches, one.spec.label_columns)
        asked[name] = one._replace(spec=_settled(one.spec, batches[0], sources[0]), offered=offered)
    specs = [one.spec for one in asked.values()]
    whole = spec.model_copy(update={"text": specs[0].text})
    found = [
        _batch(batch[~rejected(batch)], own, source)
        for source, batch, own in zip(sources, batches, _as_asked(whole, specs, batches), strict=True)
    ]
    counts["texts in a HIT, each paired with the answer of its number"] = max(batch.texts for batch in found)
    for name, one in asked.items():
        columns = (
            batch.answers[label] for batch in found for label in one.spec.label_columns if label in batch.answers
        )
        asked[name] = one.reading(listing(dict.fromkeys(columns)))
    export = exported(spec, sources, [batch.table for batch in found], counts, text=whole.text, label=specs[0].label)
    unread = list(dict.fromkeys(name for batch in found for name in batch.unread))
    return export._replace(read=next(iter(asked.values())).read, asked=asked, unread=unread)


def _as_asked(whole: TableSpec, specs: Sequence[TableSpec], batches: Sequence[pd.DataFrame]) -> list[TableSpec]:
    """For each batch, the settings less the questions that only other batches have."""
    columns = [[*batch, *_series(list(batch))] for batch in batches]
    has = [[any(_matches(name, own, _ANSWER) for name in one.label_columns) for one in specs] for own in columns]
    nowhere, found = [not any(marks) for marks in zip(*has, strict=True)], []
    for marks in has:
        asked = [one for one, here, absent in zip(specs, marks, nowhere, strict=True) if here or absent] or specs
        labels = tuple(dict.fromkeys(name for one in asked for name in one.label_columns))
        guesses = {name: name for one in asked for name in (one.vicarious or {}).values()}
        found.append(whole.model_copy(update={"label": labels, "vicarious": guesses}))
    return found


def _batch(table: pd.DataFrame, spec: TableSpec, source: Table) -> _Batch:
    series = _series(list(table))
    texts = {name: _text_column(name, table, series, source) for name in spec.text}
    numbers = next((series[column].keys() for column in texts.values() if column in series), None)
    if shown := [series[column] for column in texts.values() if column in series]:
        _check_numbers(shown[0], spec.answer_columns, list(table), series, source)
    series = {name: own for name, own in series.items() if own.keys() == numbers}
    answers = {name: _answer_column(name, table, series, source) for name in spec.answer_columns}
    labels = [answers[name] for name in spec.label_columns]
    if series:
        _check_pairing(list(texts.values()), labels, series, source)
        table = _by_text(table, series, spec.item, list(texts.values()), list(answers.values()))
    used = [*answers.values(), *spec.rater_fields, *spec.rating_columns]
    taken = {column for name in used for column in _matches(name, list(table), _ANSWER)}
    unread = [name for name in _starting(_ANSWER, list(table)) if name not in taken]
    named = {name: table[column] for name, column in (texts | answers).items() if column}
    return _Batch(_with_short_names(table).assign(**named), answers, unread, len(numbers or ()))


def rejected(table: pd.DataFrame) -> pd.Series:
    """Marks the assignments that were rejected on the site, or in the file's Reject column."""
    if _STATUS not in table:
        return pd.Series(False, table.index)
    marked = table["Reject"].str.strip() != "" if "Reject" in table else False
    return (category_keys(table[_STATUS]) == "rejected") | marked


def _settled(spec: TableSpec, table: pd.DataFrame, source: Table) -> TableSpec:
    """With the text and the label filled in, where the file leaves no choice."""
    series = _series(list(table))
    text, label = spec.text, spec.label
    listed = _as_series(text, _INPUT, table, series), _as_series(spec.label_columns, _ANSWER, table, series)
    if all(listed) and not _is_one_hot(table[list(series[listed[1]].values())]):
        text, label = (listed[0],), listed[1]
    if not text:
        answered = [set(series[name]) for name in _starting(_ANSWER, list(series))]
        if any(_matches(name, list(table), _ANSWER) for name in spec.label_columns):
            answered = []  # one answer to a HIT goes with no series of texts
        paired = {name: own for name, own in series.items() if set(own) in answered}
        if answered and not _starting(_INPUT, list(paired)):
            _check_offset(list(table), series, source)
        text = (_usual(_INPUT, "text", table, paired, source, []),)
    if not label:
        shown = [
            set(series[name]) for one in text for name in _matches(one, [*table, *series], _INPUT) if name in series
        ]
        paired = {name: own for name, own in series.items() if set(own) in shown}
        label = _usual(_ANSWER, "label", table, paired, source, spec.rater_fields)
    return spec.model_copy(update={"text": text, "label": label})


def _check_numbers(
    texts: dict[int, str], answers: Sequence[str], columns: Sequence[str], series: Series, source: Table
) -> None:
    for name in answers:
        found = [series[one] for one in _matches(name, _starting(_ANSWER, list(series)), _ANSWER)]
        if found and not _matches(name, columns, _ANSWER) and all(own.keys() != texts.keys() for own in found):
            raise InputError(f"{source}: {_mismatch(texts, found[0])}")


def _check_offset(columns: Sequence[str], series: Series, source: Table) -> None:
    """Where no series pair up, but all inputs are one series that is as long as the only one of answers."""
    texts, answers = ([series[name] for name in _starting(start, list(series))] for start in (_INPUT, _ANSWER))
    if len(texts) == len(answers) == 1 and len(texts[0]) == len(answers[0]) == len(_starting(_INPUT, columns)):
        raise InputError(f"{source}: {_mismatch(texts[0], answers[0])}")


def _mismatch(texts: dict[int, str], answers: dict[int, str]) -> str:
    return (
        f"the numbers of the texts ({listing(texts.values())}) don't match those of the answers "
        f"({listing(answers.values())}). Rename the columns so that each answer has its text's number, or name one "
        "text and its answer with dataset.text= and dataset.label=."
    )


def _is_one_hot(answers: pd.DataFrame) -> bool:
    """Then they say which of the texts was chosen, and are not an answer about each."""
    keys = answers.apply(category_keys)
    marked = keys.isin(["1", "yes", "true"])
    return bool((marked | keys.isin(["", "0", "no", "false"])).all(axis=None) and marked.sum(axis=1).max() <= 1)


def _usual(start: str, setting: str, table: pd.DataFrame, series: Series, source: Table, used: Sequence[str]) -> str:
    table = _first_of_series(table, series)
    taken = {column for name in used for column in _matches(name, list(table), start)}
    columns = [name for name in _starting(start, list(table)) if name not in taken]
    named = [name for name in columns if _key(name) == _key(start + setting)]
    found = named or columns
    stems = [name.rpartition(".")[0] for name in found if start == _ANSWER and name.count(".") > 1]
    hint = _OPTIONS_HINT * (len(set(stems)) < len(stems))
    if start == _ANSWER:
        names = {_question_name(name, list(table)): name for name in found}
        tags = [name for name, own in names.items() if table[own].str.contains(r'\S\|\S|^\["').any()]
        hint += all_of(list(names), tags, {name: table[own].unique() for name, own in names.items()})
    return the_only(found, setting, f"the {setting}", source, holdings(table, found) + hint)


def _question_name(column: str, columns: Sequence[str]) -> str:
    """The shortest name that stands for just that column."""
    whole = column[len(_ANSWER) :].replace("*", "").strip("_-")
    return next(
        (name for name in (whole.partition(".")[0], whole) if _matches(name, columns, _ANSWER) == [column]), column
    )


def _text_column(name: str, table: pd.DataFrame, series: Series, source: Table) -> str:
    """Empty where the batch has none, as when the texts are in a file of their own."""
    found = _matches(name, list(table), _INPUT) or _matches(name, list(series), _INPUT)
    return the_only(found, "text", f"the text {name!r}", source) if found else ""


def _answer_column(name: str, table: pd.DataFrame, series: Series, source: Table) -> str:
    columns, table = list(table), _first_of_series(table, series)
    answers, found = _starting(_ANSWER, list(table)), _matches(name, list(table), _ANSWER)
    if not found and len(numbered := _starting(_ANSWER, _matches(name, columns, _ANSWER))) == 1:
        return numbered[0]  # one of a series, which _check_pairing refuses
    if found and not _starting(_INPUT, found):
        return the_only(found, "label", f"the answer {name!r}", source, holdings(table, found) + _OPTIONS_HINT)
    if found or _matches(name, list(table), _INPUT):
        raise InputError(
            f"{source}: {name!r} is an Input column, which the requester filled in and the workers did not. Name an "
            f"Answer column. {holdings(table, answers)}".strip()
        )
    raise missing_column(source, name, answers, answers or list(table))


def _check_pairing(texts: Sequence[str], labels: Sequence[str], series: Series, source: Table) -> None:
    if odd := [name for name in labels if name not in series]:
        raise InputError(
            f"{source}: a HIT has several texts in {listing(texts)}, and {odd[0]!r} is not numbered as they "
            "are. Name answers that are, with dataset.label=; or name one text with dataset.text=."
        )


def _starting(start: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if name.lower().startswith(start.lower())]


def _key(name: str) -> str:
    return header_key(name.replace("*", ""))


def _matches(name: str, columns: Sequence[str], start: str) -> list[str]:
    """The columns that a name may stand for. It may lack ``start``, and what a crowd-form adds, as in tone.label."""
    own, key = _starting(start, columns), _key(name)
    return (
        [column for column in columns if _key(column) == key]
        or [column for column in own if _key(column) == _key(start) + key]
        or [column for column in own if _key(column).startswith((f"{key}.", f"{_key(start)}{key}."))]
    )


def _series(columns: Sequence[str]) -> Series:
    found: Series = {}
    for name in (*_starting(_INPUT, columns), *_starting(_ANSWER, columns)):
        for number in re.finditer(r"\d+", name):
            found.setdefault(f"{name[: number.start()]}*{name[number.end() :]}", {})[int(number[0])] = name
    return {name: dict(sorted(own.items())) for name, own in found.items() if len(own) > 1}


def _as_series(names: Sequence[str], start: str, table: pd.DataFrame, series: Series) -> str:
    """The series whose columns are just those named, if there is one."""
    columns = {column for name in names for column in _matches(name, list(table), start)}
    return next((name for name, own in series.items() if set(own.values()) == columns), "")


def _first_of_series(table: pd.DataFrame, series: Series) -> pd.DataFrame:
    """With one column for each series, in place of its numbered ones."""
    numbered = {column for own in series.values() for column in own.values()}
    first = {name: table[next(iter(own.values()))] for name, own in series.items()}
    return pd.concat([table.drop(columns=list(numbered)), pd.DataFrame(first, table.index)], axis=1)


def _by_text(
    table: pd.DataFrame, series: Series, item: str | None, texts: Sequence[str], answers: Sequence[str]
) -> pd.DataFrame:
    """A row for each text of each assignment. A batch's last HIT may have places with no text and no answer."""
    parts, numbered = [], [name for name in (*texts, *answers) if name in series]
    ids = _matches(item, list(table), _INPUT) if item else []
    for number in next(iter(series.values())):
        part = _first_of_series(table, {name: {number: own[number]} | own for name, own in series.items()})
        part = part.assign(**{name: part[name].str.strip() + f"-{number}" for name in ids if name in part})
        parts.append(part[part[numbered].apply(lambda cells: cells.str.strip() != "").any(axis=1)])
    return pd.concat(parts).sort_index(kind="stable")


def _with_short_names(table: pd.DataFrame) -> pd.DataFrame:
    """So that ``age`` finds ``Answer.age``, wherever that is the only such column, and ``id`` finds ``Input.id*``."""
    short = pd.Series({name: name.partition(".")[2] or name for name in table})
    short = short.map(lambda name: name.replace("*", "").strip("_-") or name)
    unique = short[~short.map(header_key).duplicated(keep=False) & (short != short.index)]
    return table.assign(**{name: table[column] for column, name in unique.items()})
