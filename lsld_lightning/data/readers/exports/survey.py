"""A survey with a row per rater and one row of headers, as Google Forms, Microsoft Forms and LimeSurvey write it.

A column's header is its wording. In a grid it reads "question [text]".
"""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from lsld_lightning.data.readers.exports.base import Export, Table, read
from lsld_lightning.data.readers.exports.blocks import Survey, combined, lengthened
from lsld_lightning.data.readers.exports.questionnaire import Questionnaire
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.files.cache import digest
from lsld_lightning.files.parsing import header_key
from lsld_lightning.files.tables import as_typed

_NOT_ASKED = (
    "Timestamp",
    "Email Address",
    "Username",
    "Score",
    "Total score",
    "ID",
    "Start time",
    "Completion time",
    "Email",
    "Name",
    "Last modified time",
    "Response ID",
    "Date submitted",
    "Last page",
    "Start language",
    "Seed",
)
_MARKING = re.compile(r"^(?:Points|Feedback) - | \[(?:Score|Feedback)\]$")
"""What a quiz adds to a question's header, for the columns in which the form marks the answer."""


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    rater, surveys = spec.rater or "rater_id", list[Survey]()
    own = [*filter(None, [spec.rater]), *spec.rater_fields * (not spec.raters_file)]
    skipped = {header_key(name) for name in (*own, *_NOT_ASKED)}
    for source in sources:
        table = read(source, spec, own, [name for name in ("Timestamp",) if name not in own])
        wordings = pd.Series({name: as_typed(name) for name in table if header_key(name) not in skipped}, dtype="str")
        unmarked = wordings.map(lambda wording: _MARKING.sub("", wording))
        wordings = wordings[(unmarked == wordings) | ~unmarked.isin(wordings)]
        if not spec.rater:
            before = sum(len(survey.responses) for survey in surveys)
            table = table.assign(rater_id=[f"response-{before + number}" for number in range(1, len(table) + 1)])
        form = Questionnaire(source, spec, table, wordings, list(wordings.index), {}, headed_by_wording=True)
        surveys.append(lengthened(form, list(dict.fromkeys([rater, *own])), partial(_item_id, form)))
    return combined(spec, sources, surveys, {}, rater)


def _item_id(form: Questionnaire, column: str, text: str) -> str:
    """Another version of the form may put other texts in the same columns, so a text is its own id."""
    if not text:
        return f"column-{list(form.responses).index(column) + 1}"
    return text if form.spec.items_file else digest(text)[:12]
