"""Annotation tools' exports. Each tool has a small adapter, which turns a file into a long table for the one reader."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

import pandas as pd

from lsld_lightning.data.readers.asking import setting
from lsld_lightning.data.readers.exports import label_studio, lewidi, mturk, prodigy, qualtrics, survey
from lsld_lightning.data.readers.exports.base import Export, Table, read
from lsld_lightning.data.readers.labels import NO_ANSWER, USUAL_ANSWERS
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.formats import Reading
from lsld_lightning.files.parsing import category_keys, header_key
from lsld_lightning.files.tables import Frame

__all__ = ["Export", "adapt", "naming_the_setting", "read", "unread_notes"]

_ADAPTERS: dict[str, Callable[[TableSpec, Sequence[Table]], Export]] = {
    "mturk": mturk.adapt,
    "qualtrics": qualtrics.adapt,
    "label_studio": label_studio.adapt,
    "lewidi": lewidi.adapt,
    "prodigy": prodigy.adapt,
    "survey": survey.adapt,
}
_MARKS = {
    ("HITId", "WorkerId"): "a Mechanical Turk batch: read it with dataset=mturk",
    ("ResponseId", "StartDate"): "a Qualtrics export: read it with dataset=qualtrics",
    ("ResponseId", "Finished"): "a Qualtrics export: read it with dataset=qualtrics",
    ("data", "annotations"): "a Label Studio export: read it with dataset=label_studio",
    ("annotator", "annotation_id"): "a Label Studio export: read it with dataset=label_studio",
    ("annotators", "annotations"): "a LeWiDi file: read it with dataset=lewidi dataset.prefix=FOLDER/NAME",
}


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    if spec.format == "table":
        return Export(spec, sources)
    if not spec.question or spec.format == "prodigy":
        return _ADAPTERS[spec.format](spec, sources)
    if spec.format in ("qualtrics", "survey"):
        raise InputError(
            "A survey has columns for each question, and no dataset.question. Set dataset.questions=[...]."
        )
    # The tool has one answer, and a field of each task says which question that was.
    named = {"questions": spec.questions, "known_questions": spec.known_questions}
    export = _ADAPTERS[spec.format](spec.model_copy(update={"questions": (), "known_questions": None}), sources)
    return export._replace(spec=export.spec.model_copy(update=named), asked={})


@contextmanager
def naming_the_setting(spec: TableSpec, source: Table) -> Iterator[None]:
    """Where a file can't be read as a plain table, add to the message the setting that its form calls for."""
    try:
        yield
    except InputError as error:
        advice = _advice(spec, _head(spec, source)) if spec.format in ("table", "survey") else ""
        if not advice:
            raise
        raise InputError(f"{error} {advice}") from error


def unread_notes(spec: TableSpec, rows: pd.DataFrame) -> list[str]:
    """A plain table that reads well may still be an export whose rejected work nobody meant to keep."""
    if spec.format != "table":
        return []
    counts = {"rejected assignments that are kept, and that dataset=mturk drops": mturk.rejected(rows).sum()}
    if _is_prodigys(rows) and "answer" not in spec.label_columns:
        counts["ignored or rejected tasks that are kept, and that dataset=prodigy drops"] = (
            rows["answer"].ne("accept").sum()
        )
    return [f"{what}: {count:,}" for what, count in counts.items() if count]


def _is_prodigys(rows: pd.DataFrame) -> bool:
    return "answer" in rows and len(rows) > 0 and bool(rows["answer"].isin(prodigy.BUTTONS).all())


def _head(spec: TableSpec, source: Table) -> pd.DataFrame:
    if isinstance(source, Frame):
        return source.as_text().head(50)
    head = pd.DataFrame()
    with suppress(ValueError, OSError):  # whatever is wrong with it has its own message
        wanted = [name for names in _MARKS for name in names]
        for part in islice(Reading(source, wanted, spec.encoding).parts(50), 2):
            head = part
    return head


def _advice(spec: TableSpec, head: pd.DataFrame) -> str:
    head = head.loc[:, ~head.columns.duplicated()]
    columns = {header_key(str(name)): head[name] for name in head}
    for names, advice in _MARKS.items():
        if all(header_key(name) in columns for name in names):
            return f"This looks like {advice}."
    if spec.format != "table":
        return ""
    if _is_prodigys(head):
        return "This looks like a Prodigy export: read it with dataset=prodigy."
    labels = [columns[key] for key in map(header_key, spec.label_columns) if key in columns]
    if spec.multi_label or (spec.questions and not spec.question) or spec.known_questions:
        return ""
    if not spec.lists and any(column.str.match(r"\s*\[").any() for column in labels):
        return (
            "Its labels look like lists: read them with dataset.lists=true if they hold each rater's answer, or with "
            "dataset.multi_label=true if they hold the tags that one rater ticked."
        )
    if any(column.str.contains(r"[^\W\d]\s*[;|,]\s*[^\W\d]").any() for column in labels) and not spec.lists:
        return "If a cell lists the tags that a rater ticked, set dataset.multi_label=true."
    if not labels and not spec.wide and ("timestamp" in columns or sum("?" in name for name in columns) > 1):
        return "If this is a survey with a row for each rater, read it with dataset=survey."
    flags = [name for name in head if head[name].str.lower().isin(["0", "1", "true", "false"]).all()]
    if not labels and len(flags) > 1 and len(head):
        return (
            f"If one answer is spread over 0/1 columns, name them all: dataset.label=[{','.join(map(str, flags))}]. "
            f"If each is a question, set {setting(map(str, flags))}."
        )
    return "" if labels or spec.wide else _answer_columns(spec, head)


def _answer_columns(spec: TableSpec, head: pd.DataFrame) -> str:
    """Where several columns hold only yes, no or the points of a scale."""
    used = {header_key(name) for name in (spec.item, spec.rater, *spec.text, *spec.rater_fields) if name}
    given = {str(name): set(category_keys(head[name])) - set(NO_ANSWER) for name in head}
    points = {*USUAL_ANSWERS, *map(str, range(-5, 11))}
    found = [name for name, keys in given.items() if keys and keys <= points and header_key(name) not in used]
    if len(found) < 2:
        return ""
    advice = f"If {listing(found, 3)} are questions, name them in dataset.questions, as in {setting(found[:2])}."
    has_raters = header_key(spec.rater or "") in map(header_key, given)
    return advice + " If each is a rater's, set dataset.wide=true." * (not has_raters)
