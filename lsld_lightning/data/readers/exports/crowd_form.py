"""The fields of a Mechanical Turk crowd-form, as the columns that a plain form would give."""

import json
import re
from collections.abc import Sequence

import pandas as pd

from lsld_lightning.files import json_tables
from lsld_lightning.files.parsing import category_keys, header_key

FORM, ANSWER = "Answer.taskAnswers", "Answer."
_TICKED, _UNTICKED = ["1", "true", "on"], ["", "0", "false"]


def with_form(table: pd.DataFrame) -> pd.DataFrame:
    """Some batches hold a crowd-form's fields as JSON in one column. Each becomes the column that others have."""
    try:
        forms = pd.json_normalize([json_tables.loads(cell or "[{}]")[0] for cell in table[FORM]])
    except (ValueError, LookupError, TypeError):
        return table
    fields = forms.astype("str").fillna("").add_prefix(ANSWER).set_axis(table.index)
    return table.drop(columns=FORM).assign(**fields)


def with_ticks(batches: Sequence[pd.DataFrame], names: Sequence[str]) -> tuple[list[pd.DataFrame], tuple[str, ...]]:
    """A group of checkboxes has a column for each, as in Answer.kinds.insult. Those of the groups ``names``, or of all,
    become one column that lists the ticked ones. The boxes' names come back too.
    """
    wanted = {header_key(name).removeprefix(ANSWER.lower()) for name in names}
    tables, offered = [], dict[str, None]()
    for batch in batches:
        groups: dict[str, dict[str, pd.Series]] = {}
        for column in batch:
            if parts := re.fullmatch(r"(?i)answer\.([^.]+)\.(.+)", column):
                key = header_key(parts[1])
                if not wanted or wanted & {key, re.sub(r"\d+", "", key)}:
                    groups.setdefault(column[: parts.end(1)], {})[parts[2]] = category_keys(batch[column])
        table = batch
        for group, boxes in groups.items():
            keys = pd.DataFrame(boxes)
            if len(boxes) > 1 and keys.isin([*_TICKED, *_UNTICKED]).all(axis=None):
                lists = [json.dumps(list(keys.columns[row])) for row in keys.isin(_TICKED).to_numpy()]
                cells = pd.Series(lists, batch.index, "str")
                if keys.isin(["0", "false"]).any(axis=None):  # then blanks are boxes that the HIT didn't show
                    cells = cells.where(keys.ne("").any(axis=1), "")
                table = table.drop(columns=[f"{group}.{box}" for box in boxes]).assign(**{group: cells})
                offered |= dict.fromkeys(boxes)
        tables.append(table)
    return tables, tuple(offered)
