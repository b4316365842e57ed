"""A Qualtrics export: a row per response and a column per item, under two or three rows of headers.

The second row has each column's question. In a matrix it reads "question - statement", in columns such as Q1_7; in a
loop it reads "field - question", in columns such as 7_Q1. The third row, which Excel exports lack, has import ids.
The legacy format lacks it too, and calls its own columns V1 to V10, with their names in the second row.
"""

import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from lsld_lightning.data.readers.exports.base import Export, Table, read
from lsld_lightning.data.readers.exports.blocks import combined, lengthened
from lsld_lightning.data.readers.exports.questionnaire import Questionnaire
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError
from lsld_lightning.files.parsing import category_keys, header_key
from lsld_lightning.files.tables import as_typed, missing_column

_ID, _STATUS, _FINISHED, _CHANNEL = "ResponseId", "Status", "Finished", "DistributionChannel"
_LEGACY = [f"V{number}" for number in range(1, 11)]
_OWN = re.compile(
    r"responseid|(start|end|recorded)date|status|ipaddress|progress|duration\(inseconds\)|finished|recipient\w+"
    r"|external(data)?reference|location(latitude|longitude|accuracy)|distributionchannel|userlanguage"
)
_NOT_REAL = r".*\b(preview|test|spam|synthetic)\b.*|1|2|8|9|12|17|40|256"
"""Values of Status, as words and as codes, and of DistributionChannel."""
_RECORDED = (
    r"(?:^|[_-])DO(?:[_'\"-]|$)|_(?i:(?:First|Last)[ _]Click|Page[ _]Submit|Click[ _]Count)"
    r"|_(?:Browser|BROWSER|Version|VERSION|Operating System|OS|Resolution|RESOLUTION)\b"
)
"""In the name or import id of a column that Qualtrics fills in itself: display order, timing and the browser."""


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    rater, counts, surveys = spec.rater or _ID, Counter[str](), []
    own = list(dict.fromkeys([rater, *spec.rater_fields * (not spec.raters_file)]))
    for source in sources:
        questions, import_ids, responses = _headers(_table(source, spec, own), rater, source)
        keys = responses.reindex(columns=[_STATUS, _CHANNEL, _FINISHED], fill_value="").astype("str")
        keys = keys.apply(category_keys)
        real = ~keys[_STATUS].str.fullmatch(_NOT_REAL) & ~keys[_CHANNEL].isin(["preview", "test"])
        if not real.any():
            raise InputError(
                f"{source} has no responses but previews, tests and spam. Export it once raters have answered."
            )
        counts["previews, tests and spam dropped"] += (~real).sum()
        counts["unfinished responses, whose answers are kept"] += keys[_FINISHED][real].isin(["false", "0"]).sum()
        asked, closed = _asked(questions.drop(own), import_ids)
        form = Questionnaire(source, spec, responses[real], questions[asked], closed, _families(asked))
        surveys.append(lengthened(form, own, lambda column, _: column))
        items = surveys[-1].items
        cut = items.texts.str.endswith("...") & (questions[items.texts.index].str.len() >= 100)
        counts["texts that end in '...', which Qualtrics may have cut short"] += cut.sum() * (not spec.items_file)
    return combined(spec, sources, surveys, counts, rater)


def _table(source: Table, spec: TableSpec, own: Sequence[str]) -> pd.DataFrame:
    """With the legacy format's columns under the names that its second row gives them."""
    wanted = {header_key(name): name for name in (_ID, _STATUS, _FINISHED, _CHANNEL, *own)}
    table = read(source, spec, [], [*wanted.values(), *_LEGACY])
    if "V1" in table and header_key(table["V1"].iloc[0]) == header_key(_ID):
        names = {name: table[name].iloc[0] for name in _LEGACY if name in table and name not in own}
        names = {old: wanted.get(header_key(new), new) for old, new in names.items()}
        table = table.rename(columns={old: new for old, new in names.items() if new not in table})
    if absent := [name for name in own if name not in table]:
        raise missing_column(source, absent[0], list(table), list(table))
    return table


def _headers(table: pd.DataFrame, rater: str, source: Table) -> tuple[pd.Series, pd.Series | None, pd.DataFrame]:
    """Each column's question and import id, and the responses."""
    if len(table) > 1 and table.iloc[1].str.contains("ImportId", case=False).any():
        return table.iloc[0], table.iloc[1], table.iloc[2:]
    first = table.iloc[0]
    repeats_a_name = any(header_key(first[name]) == header_key(name) for name in (rater, _ID) if name in table)
    if first.str.contains("ImportId").any() or not (repeats_a_name or first.str.contains(" - ").any()):
        raise InputError(
            f"{source}, row {table.index[0]}: the row of questions is missing, and it holds the texts. Export the "
            "file again, and leave its header rows as they are."
        )
    return first, None, table.iloc[1:]


def _asked(questions: pd.Series, import_ids: pd.Series | None) -> tuple[list[str], list[str]]:
    """The columns that raters filled in, and those of them that hold one choice. Embedded data is neither."""
    names = pd.Series(questions.index.map(as_typed), questions.index)
    if import_ids is None:
        embedded = (questions.map(header_key) == names.map(header_key)) & ~names.str.match(r"(?i)(\d+_)?Q\d")
        asked = ~embedded & ~names.map(header_key).str.fullmatch(_OWN.pattern) & ~questions.str.startswith("Timing")
        marks, closed = names, ~names.str.contains("_TEXT", case=False)
    else:
        marks = import_ids[questions.index]
        asked = marks.str.contains(r"QID\d", case=False)
        closed = marks.str.contains(r"""(?i)QID\d+(?:[-_#]x?\d+|\(\d+\))*["']""") & ~marks.str.contains("choiceId")
    asked &= ~marks.str.contains(_RECORDED)
    return list(names.index[asked]), list(names.index[asked & closed])


def _families(columns: Sequence[str]) -> dict[str, str]:
    """Each column's matrix or loop. Where a loop holds a matrix, each of its rows is a question of its own."""
    unlooped = {name: re.sub(r"^\d+_|\(\d+\)$", "", name) for name in columns}
    stems = {name: re.sub(r"_\d+$", "", own) for name, own in unlooped.items()}
    rows = Counter(re.sub(r"_\d+$", "", own) for own in set(unlooped.values()))
    found = {name: own if own != name and rows[stems[name]] > 1 else stems[name] for name, own in unlooped.items()}
    return {name: family for name, family in found.items() if family != name}
