"""The files of the shared tasks on learning with disagreements (LeWiDi 2023 and 2025).

NAME_train.json, NAME_dev.json and NAME_test.json are objects keyed by item id. In 2023 an item's ``annotations`` are
one comma-separated string, and in 2025 an object by rater. NAME_annotators_meta.json, if there is one, has descriptors.
The same raters' answers to further tasks are in ``other_info``, under "other annotations".
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from lsld_lightning.data.readers.asking import declared
from lsld_lightning.data.readers.exports.base import Export, Table, exported, read
from lsld_lightning.data.readers.fixed_split import side_in_name
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import json_tables
from lsld_lightning.files.json_tables import KEY, as_object
from lsld_lightning.files.parsing import header_key
from lsld_lightning.files.tables import sources_in

_GROUP, _TASK = "annotator_group", "annotation task"
_MISSING = ["nan", "DATA_EXPIRED", "CONSENT_REVOKED"]


def with_files(spec: TableSpec) -> TableSpec:
    """With the files that ``prefix`` stands for, unless ``ratings_file`` names them."""
    if spec.ratings_files:
        return spec
    if not spec.prefix:
        raise InputError("dataset.prefix is required: for FOLDER/NAME_train.json, pass dataset.prefix=FOLDER/NAME.")

    def found(part: str) -> str | None:
        names = (f"{spec.prefix}_{part}.json{packed}" for packed in ("", ".gz", ".zip"))
        return next(
            (name for name in names if name in (spec.downloads or {}) or Path(name).expanduser().is_file()), None
        )

    if absent := [part for part in spec.parts if not found(part)]:
        raise InputError(
            f"{spec.prefix}_{absent[0]}.json: no such file. dataset.prefix is the path up to that underscore, and "
            f"relative ones start from {Path.cwd()}. To read only some files, list them: dataset.parts=[train,test]."
        )
    raters = spec.raters_file or found("annotators_meta")
    return spec.model_copy(update={"ratings_file": tuple(map(found, spec.parts)), "raters_file": raters})


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    files = [
        read(source, spec, [KEY, "text"], ["annotators", "annotations", "other_info", _TASK]) for source in sources
    ]
    restarting = pd.concat(file[KEY] for file in files).duplicated().any()
    tables, segments, asked = [], dict[str, None](), declared(spec)
    tasks = _tasks(files, [name for one in asked.values() for name in one.spec.label_columns], sources[0])
    for source, file in zip(sources, files, strict=True):
        rows, places = [], []
        for place, item in zip(file.index, file.to_dict("records"), strict=True):
            side = side_in_name(source) or item.get("split", "")
            text = as_object(item["text"]) or {"text": item["text"]}
            about = as_object(item.get("other_info", ""))
            own = {name: value for name, value in about.items() if isinstance(value, str)}
            own |= {"item_id": f"{side}-{item[KEY]}" if restarting else item[KEY], "split": side}
            own |= {"lang": item.get("lang", "")} | {name: json_tables.as_cell(part) for name, part in text.items()}
            segments |= dict.fromkeys(text)
            where = f"{source}, item {item[KEY]!r}"
            ratings = list(_ratings(item, about, where))
            for name, task in tasks.items():
                answers = json_tables.as_cell(_other_tasks(about).get(task)) if task else item.get("annotations", "")
                given = {one["rater_id"]: one["label"] for one in _ratings(item | {"annotations": answers}, {}, where)}
                ratings = [rating | {name: given.get(rating["rater_id"], "")} for rating in ratings]
            rows += [own | rating for rating in ratings]
            places += [place] * len(ratings)
        tables.append(pd.DataFrame(rows, places).fillna(""))
    settled: dict[str, Any] = {"text": spec.text or tuple(segments)}
    if spec.raters_file and spec.raters_file.endswith(("meta.json", "meta.json.gz", "meta.json.zip")):
        tables, settled["raters_file"] = [_described(table, spec) for table in tables], None
    origins = {name: repr(task or "annotations") for name, task in ({"label": ""} | tasks).items()}
    asked = {name: one.reading(origins.get(str(one.spec.label), "")) for name, one in asked.items()}
    return exported(spec, sources, tables, {}, **settled)._replace(asked=asked)


def _other_tasks(about: dict[str, Any]) -> dict[str, Any]:
    found = about.get("other annotations", about.get("other_annotations"))
    return found if isinstance(found, dict) else {}


def _tasks(files: Sequence[pd.DataFrame], names: Sequence[str], source: Table) -> dict[str, str]:
    """The task that each name stands for, or "" for the files' main one. A name need only begin as its task does, so
    that "offensive" and "offensiveness" both stand for "offensive language detection".
    """
    if not (names := [name for name in names if name != "label"]):
        return {}
    items = pd.concat(files).reindex(columns=[_TASK, "other_info"]).fillna("")
    about = [as_object(cell) for cell in items["other_info"].unique()]
    tasks = {task: "" for task in ("annotations", *items[_TASK].unique()) if task}
    tasks |= {task: task for one in about for task in _other_tasks(one)}
    found = {}
    for name in names:
        key = header_key(name)
        like = [task for task in tasks if header_key(task) == key] or [
            task for task in tasks if header_key(task).startswith(key) or key.startswith(header_key(task.split()[0]))
        ]
        if len({tasks[task] for task in like}) == 1:
            found[name] = tasks[like[0]]
        elif like or not any(header_key(field) == key for one in about for field in one):
            raise InputError(
                f"{source} has {'more than one' if like else 'no'} task {name!r}. Name one of {listing(tasks, 20)}."
            )
    return found


def _ratings(item: dict[str, str], about: dict[str, Any], place: str) -> Iterator[dict[str, str]]:
    """A test item may name its raters without their answers, or name neither."""
    raters, answers = item.get("annotators", "").split(","), item.get("annotations", "")
    if answers.startswith("{"):
        pairs = list(as_object(answers).items()) or [(rater, "") for rater in raters]
    else:
        given = answers.split(",") if answers else [""] * len(raters)
        if len(given) != len(raters):
            raise InputError(
                f"{place} has {len(raters)} annotators and {len(given)} annotations. Give each one answer."
            )
        pairs = list(zip(raters, given, strict=True))
    groups = dict(zip(raters, about.get("annotators group", "").split(","), strict=False))
    for rater, answer in pairs:
        group = groups.get(rater) or rater  # other_info says what a group's code, or a rater's id, stands for
        described = json_tables.as_cell(about.get(group, groups.get(rater)))
        yield {"rater_id": rater.strip(), "label": json_tables.as_cell(answer), _GROUP: described}


def _described(ratings: pd.DataFrame, spec: TableSpec) -> pd.DataFrame:
    """With the raters' file joined on. It lacks some raters, and may say 0 where the ratings say Ann0."""
    if not spec.rater_fields:
        return ratings
    (source,) = sources_in(str(spec.raters_file))
    raters = read(source, spec, [KEY, *(name for name in spec.rater_fields if name not in ratings)])
    raters = raters.replace(_MISSING, "").set_index(raters[KEY].str.removeprefix("Ann"))
    fields = raters[[name for name in spec.rater_fields if name not in ratings]]
    return ratings.assign(**fields.reindex(ratings["rater_id"].str.removeprefix("Ann"), fill_value="").to_dict("list"))
