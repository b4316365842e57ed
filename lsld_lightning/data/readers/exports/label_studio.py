"""A Label Studio export. In its JSON form, a task has ``data`` and ``annotations``, and an annotation has a ``result``
for each control of the labelling interface. The JSON-MIN and CSV forms already have a row per annotation, in which
nothing marks a column as a control's or as the data's. Where the two share a name, CSV calls the field
``_data_NAME`` or, in older releases, keeps it in place of the control.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from lsld_lightning.data.readers.asking import declared, setting
from lsld_lightning.data.readers.exports.base import Export, Table, all_of, exported, holdings, read, the_only
from lsld_lightning.data.readers.labels import answer_key
from lsld_lightning.data.readers.provenance import never_differ
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import json_tables
from lsld_lightning.files.parsing import category_keys, header_key

_ANSWER_TYPES = ("choices", "rating", "number", "taxonomy")
_OWN = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history")


@dataclass
class _File:
    """A row per annotation.

    Attributes:
        fields: The columns that may be the task's data.
        controls: The columns that may hold one answer each. In a flat file, these are the fields too.
        others: The controls of other types, such as Labels and TextArea.
        several: For a control, the first row in which one annotation gives it several answers.
        regional: The controls that give those answers one by one, for regions of the text.
        entries: The answers in each cell that holds several.
        annotated: Marks the rows that are annotations, and not tasks that have none.
    """

    source: Table
    flat: bool
    table: pd.DataFrame = field(default_factory=pd.DataFrame)
    fields: dict[str, None] = field(default_factory=dict)
    controls: dict[str, None] = field(default_factory=dict)
    others: dict[str, None] = field(default_factory=dict)
    several: dict[str, object] = field(default_factory=dict)
    regional: set[str] = field(default_factory=set)
    entries: dict[str, list[str]] = field(default_factory=dict)
    annotated: list[bool] = field(default_factory=list)
    cancelled: int = 0


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    files = [_file(source, spec) for source in sources]
    fields = list(dict.fromkeys(name for file in files for name in file.fields if name != "id"))
    named = ["_data_text"] if "_data_text" in fields else [name for name in fields if header_key(name) == "text"]
    text = spec.text or (the_only(named or fields, "text", "the text", sources[0]),)
    item_fields = (*text, spec.item, spec.split, *spec.item_roles.values(), *spec.item_columns)
    used = {header_key(name) for name in (*item_fields, spec.question, spec.rater, *spec.rater_fields) if name}
    controls = list(dict.fromkeys(name for file in files for name in file.controls if header_key(name) not in used))
    others = list(dict.fromkeys(name for file in files for name in file.others))
    rows = pd.concat(file.table for file in files).fillna("")
    details = holdings(rows, controls) or f"Raters gave only spans or words, in {listing(others)}." * bool(others)
    counts = {"cancelled annotations dropped": sum(file.cancelled for file in files)}
    asked, tables, unread = declared(spec), [file.table for file in files], [*controls, *others]
    several = {name for file in files for name in file.several.keys() - file.regional}
    hint = all_of(controls, several, {name: rows[name].unique() for name in controls})
    for number, (question, one) in enumerate(asked.items()):
        label = one.spec.label or the_only(
            controls, "label", "the control that holds the label", sources[0], details + hint
        )
        control, option = _option(label, controls, files) if isinstance(label, str) else ("", "")
        own = one.spec.model_copy(update={"label": control or label})
        read_controls = _controls_of(own, controls, sources[0], details)
        _check_installations(files, spec, text)
        for name in read_controls:
            is_label = header_key(name) == header_key(own.label_columns[0])
            _check_control(name, files, by_option=name == control or (own.multi_label and is_label))
            _check_not_shown(name, [file for file in files if file.flat and name in file.table], spec, bool(question))
            control = name if own.multi_label and is_label else control
        unread = [name for name in unread if name not in read_controls]
        asked[question] = one.reading("", label=own.label)
        if control and len(own.label_columns) == 1:
            skips = "" in own.no_answer and (own.multi_label or bool(question))
            column, cells = f"(ticked {number})", [_ticked(file, control, option, skips) for file in files]
            tables = [table.assign(**{column: some}) for table, some in zip(tables, cells, strict=True)]
            origin = repr(control) + f", as yes where the option {option!r} is ticked" * bool(option)
            asked[question] = one.reading(origin, label=column)._replace(ticks=control)
            counts["annotations that tick no option, which count as no"] = sum(
                ((table[control] == "") & (table[column] == "no")).sum() for table in tables if control in table
            )
    first = next(iter(asked.values()))
    export = exported(spec, sources, tables, counts, text=text, label=first.spec.label)
    return export._replace(read=first.read, asked=asked, unread=unread)


def _controls_of(spec: TableSpec, controls: Sequence[str], source: Table, details: str) -> list[str]:
    answers = {header_key(name): name for name in spec.answer_columns}
    if unknown := [name for key, name in answers.items() if key not in map(header_key, controls)]:
        raise InputError(
            f"{source}: {unknown[0]!r} is not a Choices, Rating, Number or Taxonomy control that raters answered, "
            f"and a field of the task's data is never an answer. Name a control with dataset.label=. {details}".strip()
        )
    return [name for name in controls if header_key(name) in answers]


def _options(control: str, files: Sequence[_File]) -> list[str]:
    cells = [(file, cell) for file in files if control in file.controls for cell in file.table[control].unique()]
    return sorted({one for file, cell in cells for one in file.entries.get(cell, [cell]) if one.strip()})


def _option(label: str, controls: Sequence[str], files: Sequence[_File]) -> tuple[str, str]:
    """The control and its option, if ``label`` is OPTION or CONTROL:OPTION and no control's name."""
    if header_key(label) in map(header_key, controls):
        return "", ""
    found = {
        f"{control}:{option}": (control, option)
        for control in controls
        for option in _options(control, files)
        if answer_key(label) in (answer_key(option), answer_key(f"{control}:{option}"))
    }
    return found[the_only(list(found), "label", f"the option {label!r}", files[0].source)] if found else ("", "")


def _ticked(file: _File, control: str, option: str, skips: bool) -> pd.Series:
    """For each annotation, yes or no; or, without an ``option``, the list of all that it ticks. A file in which nobody
    used the control may not have asked it. With ``skips``, an annotation that ticks nothing is no answer.
    """
    if control not in file.controls:
        return pd.Series("", file.table.index, "str")
    cells = file.table[control]
    ticks = {cell: file.entries.get(cell, [cell] * bool(cell.strip())) for cell in cells.unique()}
    said = {cell: ("yes" if option in some else "no") if option else json.dumps(some) for cell, some in ticks.items()}
    return cells.map(said).where(file.annotated, "").mask(cells.str.strip().eq("") & skips, "")


def _file(source: Table, spec: TableSpec) -> _File:
    tasks = read(source, spec, ["id"], ["data", "annotations", "completions", "annotator", "annotation_id"])
    if "data" in tasks and (key := next((name for name in ("annotations", "completions") if name in tasks), None)):
        return _nested(source, tasks.assign(annotations=tasks[key]))
    names = dict.fromkeys(name for name in tasks if header_key(name) not in map(header_key, _OWN))
    controls = dict.fromkeys(name for name in names if not name.startswith("_data_"))
    file, texts = _File(source, True, tasks, names, controls), {header_key(name) for name in (*spec.text, "text")}
    marks = tasks.filter(["annotator", "annotation_id"])
    file.annotated = list(marks.ne("").any(axis=1) | marks.columns.empty)
    for name in (name for name in controls if header_key(name) not in texts):
        wrapped = tasks[name][tasks[name].str.startswith(("[", "{"))].unique()
        answers = {cell: found for cell in wrapped if (found := _unwrapped(cell))}
        if (several := tasks[name].isin([cell for cell, found in answers.items() if len(found) > 1])).any():
            file.several[name] = several.idxmax()
            file.entries |= answers
            if any(map(_is_regional, tasks[name][several].unique())):
                file.regional.add(name)
        single = tasks[name].map({cell: found[0] for cell, found in answers.items() if len(found) == 1})
        tasks[name] = tasks[name].where(single.isna(), single)
    return file


def _unwrapped(cell: str) -> list[str]:
    """The answers in a flat file's cell. Only a single choice stands there bare: a rating is ``[{"rating": 5}]``."""
    with suppress(ValueError, RecursionError, TypeError, StopIteration):
        content = json_tables.loads(cell)
        if isinstance(content, list) and len(content) == 1 and isinstance(content[0], str):
            return []  # no control is written so
        return [
            answer
            for value in (content if isinstance(content, list) else [content])
            for answer in ([value] if isinstance(value, str) else _chosen(value))
        ]
    return []


def _is_regional(cell: str) -> bool:
    """A flat file's cell lists a value for each region. What was ticked together is in one value."""
    content = json_tables.loads(cell)
    return isinstance(content, list) and len(content) > 1


def _chosen(value: dict[str, Any]) -> list[str]:
    """The answers in a result's value. A taxonomy's answer is a path."""
    given = value[next(kind for kind in _ANSWER_TYPES if kind in value)]
    paths = [one if isinstance(one, list) else [one] for one in (given if isinstance(given, list) else [given])]
    return [" > ".join(map(json_tables.as_cell, path)) for path in paths]


def _nested(source: Table, tasks: pd.DataFrame) -> _File:
    file, rows, places = _File(source, False), [], []
    for place, task in zip(tasks.index, tasks.to_dict("records"), strict=True):
        try:
            data, annotations = json_tables.loads(task["data"]), json_tables.loads(task["annotations"] or "[]")
            done = [one for one in annotations if not (one.get("was_cancelled") or one.get("skipped"))]
            found = [(_rater(one), _answers(one, file, place)) for one in done]
            cells = {name: json_tables.as_cell(value) for name, value in data.items()}
        except (LookupError, AttributeError, TypeError, StopIteration, json_tables.NotJSON) as error:
            raise InputError(
                f"{source}, row {place}: this is not a task with data and annotations, as Label Studio writes "
                "them. Export the project again, as JSON."
            ) from error
        file.cancelled += len(annotations) - len(done)
        file.fields |= dict.fromkeys(cells)
        for rater, answers in found or [("", {})]:
            file.controls |= dict.fromkeys(answers)
            rows.append(({**cells, "id": task["id"], "annotator": rater}, answers))
            places.append(place)
            file.annotated.append(bool(found))
    # A field of the data may share a control's name, and is then most often a label from elsewhere.
    blank, taken = dict.fromkeys(file.controls, ""), set(map(header_key, file.controls))
    table = pd.DataFrame([own | blank | answers for own, answers in rows], places)
    file.table = table[[name for name in table if name in blank or header_key(name) not in taken]]
    return file


def _rater(annotation: dict[str, Any]) -> str:
    """A user's number, which some exports wrap in an object with their address. The oldest name nobody."""
    user = annotation.get("completed_by")
    return str(user.get("id") or user["email"]) if isinstance(user, dict) else json_tables.as_cell(user)


def _answers(annotation: dict[str, Any], file: _File, place: object) -> dict[str, str]:
    given: dict[str, list[str]] = {}
    for result in annotation.get("result") or ():
        if result.get("type") in _ANSWER_TYPES:
            if result["from_name"] in given:
                file.regional.add(result["from_name"])
            given.setdefault(result["from_name"], []).extend(_chosen(result["value"]))
        elif "from_name" in result:
            file.others[result["from_name"]] = None
    file.several = {name: place for name, answers in given.items() if len(answers) > 1} | file.several
    file.entries |= {" + ".join(answers): answers for answers in given.values() if len(answers) > 1}
    return {name: " + ".join(answers) for name, answers in given.items()}


def _check_control(name: str, files: Sequence[_File], by_option: bool) -> None:
    for file in files:
        if name in file.regional:
            raise InputError(
                f"{file.source}, row {file.several.get(name, 1)}: {name!r} has several answers, one for each of "
                "several regions. A label is one answer about the whole text, so it needs a control that is not per "
                "region. If the project has one, name it with dataset.label=."
            )
        if name in file.several and not by_option:
            raise InputError(
                f"{file.source}, row {file.several[name]}: {name!r} has several choices at once, so each is a question "
                f"of its own. Name one of {listing(_options(name, files), 20)} with dataset.label=, to read it as yes "
                "or no. To read them all, set dataset.multi_label=true or, beside other controls, "
                f"{setting([name], [name])} with those added."
            )
        if name in file.fields and name not in file.controls:
            raise InputError(f"{file.source}: {name!r} is a field of the task's data here. Leave this file out.")


def _check_not_shown(name: str, files: Sequence[_File], spec: TableSpec, is_named: bool) -> None:
    """In flat files, a field of the task's data gives itself away by not depending on the rater. A named question may
    be so rare that it has one answer only.
    """
    if not files:
        return
    rows = pd.concat(file.table for file in files).fillna("")
    rows = rows if spec.rater_per_file else rows.drop_duplicates()
    varies = (rows[name].str.strip() == "").groupby(rows["id"].array).nunique().gt(1).any()  # as a lone checkbox does
    rows = rows[rows[name].str.strip() != ""]
    unannotated = {"annotator", "annotation_id"} <= set(rows) and (
        rows["annotator"] + rows["annotation_id"] == ""
    ).any()
    varies |= is_named and category_keys(rows[name]).nunique() == 1
    if unannotated or (not varies and never_differ(rows["id"], category_keys(rows[name]))):
        sign = "is filled in for tasks that nobody annotated" if unannotated else "is the same for all raters of a task"
        raise InputError(
            f"{files[0].source}: {name!r} {sign}, so it looks like a field of the task's data, and not like an answer. "
            "Name the control with dataset.label=, or export the project as JSON, which keeps the two apart. If all "
            "raters did agree, read the file with dataset=table dataset.item=id dataset.rater=annotator."
        )


def _check_installations(files: Sequence[_File], spec: TableSpec, text: Sequence[str]) -> None:
    """Whoever installs Label Studio is its user 1, so the same number in several files may be several people."""
    if len(files) < 2 or spec.rater_per_file or spec.rater != "annotator" or spec.repeated_ratings != "auto":
        return
    if not all({"annotator", *text} <= set(file.table) for file in files):
        return
    rows = pd.concat(file.table[["annotator", *text]].drop_duplicates() for file in files)
    rows = rows[rows["annotator"] != ""]
    if rows["annotator"].nunique() == 1 and rows.duplicated().any():
        raise InputError(
            f"{files[0].source} and {len(files) - 1} more: all of the work is user {rows['annotator'].iloc[0]}'s, on "
            "texts that the files share. If each rater exported from their own installation, set "
            "dataset.rater_per_file=true. If it is one person's, set dataset.repeated_ratings=first, last or keep."
        )
