"""A Label Studio export. In its JSON form, a task has ``data`` and ``annotations``, and an annotation has a ``result``
for each control of the labelling interface. The JSON-MIN and CSV forms already have a row per annotation.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from lsld_lightning.data.exports.base import Export, Table, exported, read, the_only
from lsld_lightning.data.spec import TableSpec
from lsld_lightning.errors import InputError
from lsld_lightning.files import json_tables
from lsld_lightning.files.parsing import header_key

_ANSWER_TYPES = ("choices", "rating", "number")
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    cancelled, tables = "cancelled annotations dropped", []
    counts, fields, controls = {cancelled: 0}, dict[str, None](), dict[str, None]()
    for source in sources:
        tasks = read(source, spec, ["id"], ["data", "annotations", "annotator"])
        if "annotations" not in tasks:
            fields |= dict.fromkeys(name for name in tasks if name not in _OWN)
            tables.append(tasks)
            continue
        rows, places = [], []
        for place, task in zip(tasks.index, tasks.to_dict("records"), strict=True):
            try:
                data, annotations = json_tables.loads(task["data"]), json_tables.loads(task["annotations"] or "[]")
                done = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
                found = [(_rater(one), dict(_answers(one, spec, f"{source}, row {place}"))) for one in done]
                cells = {name: json_tables.as_cell(value) for name, value in data.items()}
            except (LookupError, AttributeError, TypeError, json_tables.NotJSON) as error:
                raise InputError(
                    f"{source}, row {place}: this is not a task with data and annotations, as Label Studio writes "
                    "them. Export the project again, as JSON."
                ) from error
            counts[cancelled] += len(annotations) - len(done)
            fields |= dict.fromkeys(cells)
            for rater, answers in found or [("", {})]:
                controls |= dict.fromkeys(answers)
                # A field of the data may share a control's name, and is then most often a label from elsewhere.
                rows.append(({**cells, "id": task["id"], "annotator": rater}, answers))
                places.append(place)
        blank = dict.fromkeys(controls, "")
        tables.append(pd.DataFrame([own | blank | answers for own, answers in rows], places))
    named = [name for name in fields if header_key(name) == "text"]
    text = spec.text or (the_only(named or [name for name in fields if name != "id"], "text", "the text", sources[0]),)
    others = [name for name in controls or fields if name not in (*text, *spec.rater_fields, spec.split)]
    label = spec.label or the_only(others, "label", "the control that holds the label", sources[0])
    return exported(spec, sources, tables, counts, text=text, label=label)


def _rater(annotation: dict[str, Any]) -> str:
    """A user's number, which some exports wrap in an object with their address."""
    user = annotation["completed_by"]
    return str(user.get("id") or user["email"]) if isinstance(user, dict) else json_tables.as_cell(user)


def _answers(annotation: dict[str, Any], spec: TableSpec, place: str) -> Iterator[tuple[str, str]]:
    for result in annotation.get("result") or ():
        if result.get("type") in _ANSWER_TYPES:
            name, value = result["from_name"], result["value"][result["type"]]
            chosen = value if isinstance(value, list) else [value]
            if len(chosen) > 1 and header_key(name) in map(header_key, spec.label_columns):
                raise InputError(
                    f"{place}: {name!r} has several choices at once. A label takes a single-choice control."
                )
            yield name, " + ".join(map(json_tables.as_cell, chosen))
