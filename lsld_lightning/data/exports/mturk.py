"""A Mechanical Turk batch: a row per assignment, with the task's ``Input.`` and the worker's ``Answer.`` columns.

Its rows stop before the last two columns, Approve and Reject, which are there for the requester to fill in.
"""

from collections.abc import Sequence

import pandas as pd

from lsld_lightning.data.exports.base import Export, Table, exported, read, the_only
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.files import json_tables
from lsld_lightning.files.parsing import category_keys, header_key

_STATUS, _REVIEW, _FORM = "AssignmentStatus", ("Approve", "Reject"), "Answer.taskAnswers"


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    keys = [name for name in (spec.item, spec.rater) if name]
    tables = [_with_form(read(source, spec, keys, [_STATUS, _FORM, *_REVIEW], _REVIEW)) for source in sources]
    text = spec.text or (_usual(tables[0], "Input.", "text", "the text", sources[0]),)
    label = spec.label or _usual(tables[0], "Answer.", "label", "the label", sources[0])
    counts = {"rejected assignments dropped": sum(rejected(table).sum() for table in tables)}
    return exported(
        spec, sources, [_with_short_names(table[~rejected(table)]) for table in tables], counts, text=text, label=label
    )


def rejected(table: pd.DataFrame) -> pd.Series:
    """Marks the assignments that were rejected on the site, or in the file's Reject column."""
    if _STATUS not in table:
        return pd.Series(False, table.index)
    marked = table["Reject"].str.strip() != "" if "Reject" in table else False
    return (category_keys(table[_STATUS]) == "rejected") | marked


def _usual(table: pd.DataFrame, start: str, setting: str, what: str, source: Table) -> str:
    columns = [name for name in table if name.lower().startswith(start.lower())]
    named = [name for name in columns if header_key(name) == header_key(start + setting)]
    return the_only(named or columns, setting, what, source)


def _with_short_names(table: pd.DataFrame) -> pd.DataFrame:
    """So that ``age`` finds ``Answer.age``, wherever that is the only such column."""
    short = pd.Series({name: name.partition(".")[2] or name for name in table})
    unique = short[~short.map(header_key).duplicated(keep=False) & (short != short.index)]
    return table.assign(**{name: table[column] for column, name in unique.items()})


def _with_form(table: pd.DataFrame) -> pd.DataFrame:
    """Some batches hold a crowd-form's fields as JSON in one column. Each becomes the column that others have."""
    try:
        forms = pd.json_normalize([json_tables.loads(cell or "[{}]")[0] for cell in table[_FORM]])
    except (ValueError, LookupError, TypeError):
        return table
    fields = forms.astype("str").fillna("").add_prefix("Answer.").set_axis(table.index)
    return table.drop(columns=_FORM).assign(**fields)
