"""What Prodigy's ``db-out`` writes: a JSON object for each task that a rater saw.

``answer`` is the button that the rater pressed: accept, reject or ignore. In a task with options, the chosen ones are
in ``accept``, and count only if the task was accepted. In a task without, ``label`` is the question that the rater was
shown, and the button is the answer.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from lsld_lightning.data.readers.asking import OFFERED, PART, UNNAMED, Asked, declared, naming
from lsld_lightning.data.readers.exports.base import Export, Table, all_of, exported, read, the_only, usual_answers
from lsld_lightning.data.readers.exports.choices import Option, answers_for, legend
from lsld_lightning.data.readers.labels import answer_key
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.readers.unpacking import list_entries
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import json_tables
from lsld_lightning.files.parsing import category_keys

_RATER, _SESSION, _CHOICE, _ANSWER = "_annotator_id", "_session_id", "accept", "(answer)"
_FIELDS = ("text", "label", _CHOICE, "options", "spans", "_view_id", "config", "meta", _RATER, _SESSION)
BUTTONS = ("accept", "reject", "ignore")
_OTHER_VIEWS = r".*manual|review|relations|text_input"
"""Views whose button confirms spans, typed words or a reviewer's ruling, and is no rating."""
_UNNAMED_SESSION = r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d$"


def adapt(spec: TableSpec, sources: Sequence[Table]) -> Export:
    files = [_tasks(source, spec) for source in sources]
    tasks = pd.concat(files).fillna("")
    asked, notes, chosen = _asked(spec, tasks), list[str](), set[str]()
    parts: list[list[pd.DataFrame]] = [[] for _ in files]
    for name, one in asked.items():
        with naming(name):
            question, option = _question(one.spec, tasks, sources[0])
            own = tasks[tasks["(question)"] == question]
            meanings = {} if option else answers_for(_offered(own[own["answer"] == "accept"]), one.spec, sources[0])
            for source, file, found in zip(sources, files, parts, strict=True):
                rows = _answered(file[file["(question)"] == question], one.spec, option, meanings, source)
                if option and name != UNNAMED:
                    rows = _offering(rows, option, notes)
                found.append(rows if name == UNNAMED else rows.assign(**{PART: name}))
        offered = tuple(sorted(set(meanings.values())))
        asked[name] = one.reading(_origin(own, question, option), label=_ANSWER)
        asked[name] = asked[name]._replace(offered=offered, ticks=_CHOICE * bool(option))
        notes += legend(meanings)
        chosen.add(question)
    tables = [
        (source, pd.concat(found).sort_index(kind="stable")) for source, found in zip(sources, parts, strict=True)
    ]
    if not (tables := [(source, table) for source, table in tables if len(table)]):
        raise InputError(f"{sources[0]}: every task was ignored or rejected. Export it once raters have answered.")
    own = tasks[tasks["(question)"].isin(chosen)]
    counts = {
        "tasks of other questions or views, which are not read": len(tasks) - len(own),
        "ignored tasks dropped": (own["answer"] == "ignore").sum(),
        "rejected tasks dropped, whatever option was ticked": (own["(has options)"] & own["answer"].eq("reject")).sum(),
    }
    unread = [name for name in tasks["(question)"].unique() if name and name not in chosen]
    unread += [name for name in ("spans", "user_input") if name in tasks and (~tasks[name].isin(["", "[]"])).any()]
    if spec.rater in (_RATER, _SESSION) and spec.rater in tasks and not spec.rater_per_file:
        sessions = tasks[spec.rater].drop_duplicates().str.contains(_UNNAMED_SESSION).sum()
        counts[
            "raters that are only a session's start time, and may be one person (if a file is one person's, set "
            "dataset.rater_per_file=true dataset.rater=null)"
        ] = sessions * (sessions > 1)
    settled = {"label": _ANSWER, "question": None}
    export = exported(spec, [source for source, _ in tables], [table for _, table in tables], counts, **settled)
    return export._replace(asked=asked, unread=unread, notes=[*dict.fromkeys(notes), *export.notes])


def _asked(spec: TableSpec, tasks: pd.DataFrame) -> dict[str, Asked]:
    """A task's ``label`` says which question it asks, and so serves as a question column."""
    if spec.question and spec.question != "label":
        raise InputError("In Prodigy, a task's label is its question. Set dataset.question=label, or leave it out.")
    if spec.question:
        names = dict.fromkeys(_short(name) for name in tasks["(question)"].unique() if name)
        spec = spec.model_copy(update={"question": None, "questions": spec.questions or tuple(names)})
    return declared(spec)


def _short(question: str) -> str:
    return question.removeprefix(f"{_CHOICE}: ")


def _answered(
    tasks: pd.DataFrame, spec: TableSpec, option: str, meanings: dict[Option, str], source: Table
) -> pd.DataFrame:
    """Those of one question's tasks that give an answer, with it."""
    rows = tasks[(tasks["answer"] == "accept") | ((tasks["answer"] == "reject") & ~tasks["(has options)"])]
    if tasks["(has options)"].all():
        answers = _choices(rows, option, meanings, source, spec.multi_label)
    elif spec.listed_answers & set(BUTTONS):
        answers = rows["answer"]
    else:
        answers = rows["answer"].map({"accept": "yes", "reject": "no"})
    if spec.multi_label and meanings:
        shown = {cell: [meanings[one] for one in _options(cell).values()] for cell in rows["options"].unique()}
        rows = rows.assign(**{OFFERED: rows["options"].map({cell: json.dumps(some) for cell, some in shown.items()})})
    return rows.assign(**{_ANSWER: answers})


def _offering(tasks: pd.DataFrame, option: str, notes: list[str]) -> pd.DataFrame:
    """Less the tasks that list their options, and not this one."""
    shown = {cell: set(_options(cell).values()) for cell in tasks["options"].unique()}
    lacking = tasks["options"].isin([cell for cell, some in shown.items() if some and not _named(option, some)])
    notes += [f"tasks that don't offer {option!r}, and give it no rating: {lacking.sum():,}"] * bool(lacking.any())
    return tasks[~lacking]


def _origin(tasks: pd.DataFrame, question: str, option: str) -> str:
    if option:
        return f"'accept', as yes where the option {option!r} is ticked"
    if tasks["(has options)"].all():
        return f"{question!r}, in accepted tasks"
    return "'answer', which accepts or rejects " + ("the task" if question == "answer" else repr(question))


def _tasks(source: Table, spec: TableSpec) -> pd.DataFrame:
    """With each task's question, which is empty where it asks for no rating."""
    tasks = read(source, spec, ["answer"], _FIELDS)
    tasks["answer"] = category_keys(tasks["answer"])
    if (odd := ~tasks["answer"].isin(BUTTONS)).any():
        raise InputError(
            f"{source}, row {odd.idxmax()}: 'answer' is {tasks['answer'][odd].iloc[0]!r}, where Prodigy writes accept, "
            "reject or ignore. Export the data set again with db-out, or read the file with dataset=table."
        )
    given = tasks.reindex(columns=_FIELDS, fill_value="").astype("str")
    if spec.rater == _RATER and not spec.rater_per_file:
        tasks[_RATER] = given[_RATER].where(given[_RATER] != "", given[_SESSION])
        if (nobody := tasks[_RATER].str.strip() == "").any():
            raise InputError(
                f"{source}, row {nobody.idxmax()}: the task has no {_RATER} or {_SESSION}. If each file is one "
                "rater's, set dataset.rater_per_file=true. Otherwise set dataset.rater= to a field, or to null."
            )
    for name in (
        spec.item,
        spec.rater,
        spec.split,
        *spec.text,
        *spec.item_roles.values(),
        *spec.item_columns,
        *spec.rater_fields,
    ):
        if name and name.startswith("meta.") and name not in tasks:
            tasks[name] = given["meta"].map(
                lambda cell, key=name[5:]: json_tables.as_cell(json_tables.as_object(cell).get(key))
            )
    has_options, label = (given[_CHOICE] != "") | (given["options"] != ""), given["label"].str.strip()
    question = label.where(label != "", "answer").mask(has_options, (f"{_CHOICE}: " + label).str.removesuffix(": "))
    only_spans = (question == "answer") & (given["spans"] != "")
    question = question.mask(given["_view_id"].str.fullmatch(_OTHER_VIEWS) | only_spans, "")
    return tasks.assign(
        **given[[_CHOICE, "options", "config"]], **{"(question)": question, "(has options)": has_options}
    )


def _question(spec: TableSpec, tasks: pd.DataFrame, source: Table) -> tuple[str, str]:
    """The question to read, and the one option of it that ``dataset.label`` names, if it does."""
    asked = tasks[tasks["(question)"] != ""]
    if asked.empty:
        raise InputError(
            f"{source} holds spans, typed words or reviews, and no ratings. Export a data set that was made with the "
            "choice or the classification view."
        )
    answers = asked[_CHOICE].where(asked["(has options)"], asked["answer"]).groupby(asked["(question)"], sort=False)
    details = " ".join(f"{name!r} holds {usual_answers(cells)}." for name, cells in list(answers)[:20])
    kinds = dict(zip(asked["(question)"], asked["(has options)"], strict=True))
    if len(spec.label_columns) > 1:
        raise InputError(
            "With dataset=prodigy, dataset.label names one question or one option. List several in dataset.questions."
        )
    key, found = answer_key(spec.label_columns[0]) if spec.label_columns else "", list(kinds)
    if key:
        found = [name for name in kinds if key in (answer_key(name), answer_key(_short(name)))]
        found = found or [name for name, has in kinds.items() if key == (_CHOICE if has else "answer")]
    if found:
        tags = [_short(name) for name, cells in answers if any(len(list_entries(one) or ()) > 1 for one in set(cells))]
        own = (asked[asked["(question)"] == name] for name in found) if len(found) > 1 else ()
        shown = {_short(some["(question)"].iloc[0]): [one.wording for one in _offered(some)] for some in own}
        hint = all_of(list(map(_short, found)), tags, shown)
        return the_only(found, "label", "the question", source, details + hint), ""
    options = {
        name: spec.label_columns[0]
        for name, own in asked.groupby("(question)", sort=False)
        if _named(spec.label_columns[0], _offered(own))
    }
    if not options:
        raise InputError(
            f"{source} has no question or option {spec.label!r}, and a field that raters were shown is never an "
            f"answer. Name one with dataset.label=, or leave that out. {details}"
        )
    question = the_only(list(options), "label", f"the question with the option {spec.label!r}", source, details)
    return question, options[question]


def _options(cell: str) -> dict[str, Option]:
    """A task's options, by the keys of their ids."""
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        pairs = [map(json_tables.as_cell, (one["id"], one.get("text"))) for one in json_tables.loads(cell)]
        return {answer_key(own): Option(own, wording.strip() or own) for own, wording in pairs}
    return {}


def _ticked(tasks: pd.DataFrame) -> list[list[Option]]:
    pairs = list(zip(tasks["options"], tasks[_CHOICE], strict=True))
    offered = {cell: _options(cell) for cell in tasks["options"].unique()}
    found = {
        (options, cell): [offered[options].get(answer_key(one), Option(one, one)) for one in list_entries(cell) or ()]
        for options, cell in set(pairs)
    }
    return [found[pair] for pair in pairs]


def _offered(tasks: pd.DataFrame) -> set[Option]:
    offered = {one for cell in tasks["options"].unique() for one in _options(cell).values()}
    return offered.union(*_ticked(tasks[["options", _CHOICE]].drop_duplicates()))


def _named(name: str, options: set[Option]) -> set[Option]:
    """The options with that wording or, failing that, with that id."""
    worded = {one for one in options if answer_key(one.wording) == answer_key(name)}
    return worded or {one for one in options if answer_key(one.id) == answer_key(name)}


def _choices(tasks: pd.DataFrame, option: str, meanings: dict[Option, str], source: Table, as_tags: bool) -> pd.Series:
    cut = [cell for cell in tasks[_CHOICE].unique() if list_entries(cell) is None]
    if (broken := tasks[_CHOICE].isin(cut)).any():
        raise InputError(f"{source}, row {broken.idxmax()}: the list in 'accept' is cut short. Export the file again.")
    ticked = _ticked(tasks)
    if option:
        named = _named(option, _offered(tasks))
        return pd.Series(["no" if named.isdisjoint(some) else "yes" for some in ticked], tasks.index, "str")
    if as_tags:
        return pd.Series([json.dumps([meanings[one] for one in some]) for some in ticked], tasks.index, "str")
    # Where several may be ticked, ticking none is an answer too.
    count = pd.Series(map(len, ticked), tasks.index)
    if (several := (count > 1) | ((count == 0) & tasks["config"].str.contains("multiple"))).any():
        raise InputError(
            f"{source}, row {several.idxmax()}: raters could tick several options or none, so each is a question of "
            f"its own. Name one of {listing(sorted({meanings[one] for one in _offered(tasks)}), 20)} with "
            "dataset.label=, or read them all with dataset.multi_label=true."
        )
    return pd.Series(["".join(meanings[one] for one in some) for some in ticked], tasks.index, "str")
