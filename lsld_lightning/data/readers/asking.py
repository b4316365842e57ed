"""Which questions the settings ask for, and what each of them inherits from the data set."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import pandas as pd

from lsld_lightning import limits
from lsld_lightning.data.readers.labels import NO, NO_ANSWER, YES, answer_key
from lsld_lightning.data.readers.spec import QuestionSpec, TableSpec
from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.files import parsing

PART = "(question)"
"""The column that names each row's question, where a row answers only one."""

OFFERED = "(offered)"
"""The column that lists the tags that each row's rater could tick, where a tool records them."""

UNNAMED = ""
"""Stands for the name of a data set's only question, if the settings give it none."""

NO_MAPPING: dict[str, Any] = {"scale": (), "classes": (), "threshold": None, "positive": (), "negative": ()}
_BARE = re.compile(r"(?!(?i:true|false|null|inf|nan)$)[A-Za-z_][\w.-]*", re.ASCII)


class Asked(NamedTuple):
    """One question on its way through an adapter and the reader.

    Attributes:
        given: Its settings, as the user gave them.
        spec: Those that read it from the adapter's tables.
        read: Where its answers came from, in the tool's own terms.
        blanks: How many of its empty answers were left out of the tables.
        offered: Tags that raters could tick, whether or not they did.
        is_tag: It is one such tag, so what a blank means has been settled.
        ticks: Where it is one option among several, the column that holds all that were ticked.
    """

    given: TableSpec
    spec: TableSpec
    read: str = ""
    blanks: int = 0
    offered: tuple[str, ...] = ()
    is_tag: bool = False
    ticks: str = ""

    def reading(self, read: str, **settled: Any) -> "Asked":
        return self._replace(spec=self.spec.model_copy(update=settled), read=read)


def question_key(name: str) -> str:
    """What two spellings of a question's name have in common. A minus sign is part of its number.

    >>> question_key(" Hate  speech") == question_key("hate_speech"), question_key("a.1") == question_key("a.-1")
    (True, False)
    """
    return re.sub(r"[\s_]+|-(?!\d)", "", parsing.category_key(name)) or name.strip()


def chosen(spec: TableSpec) -> dict[str, dict[str, Any]]:
    """The questions that the settings name, each with the settings that it has of its own."""
    known = {question_key(name): (name, own) for name, own in (spec.known_questions or {}).items()}
    names = list(spec.questions or ())
    if known and not names and not spec.multi_label:
        # A column of one's own choice is read alone. The default is no choice, and nor is a long table's one column.
        labels = () if spec.question or spec.label == "label" else spec.label_columns
        names = [name for name in labels if question_key(name) in known] if labels else list(spec.known_questions or ())
    check_names(names, "dataset.questions has")
    found = {}
    for given in names:
        name, usual = known.get(question_key(given), (given.strip(), None))
        own = spec.questions.get(given) if isinstance(spec.questions, dict) else None
        found[name] = {key: getattr(one, key) for one in (usual, own) if one for key in sorted(one.model_fields_set)}
    return found


def declared(spec: TableSpec) -> dict[str, Asked]:
    """What has to be read. The values of a question column and the tags in a cell are known only after that."""
    names = {} if spec.multi_label and not spec.question else chosen(spec)
    found = {}
    for name, own in names.items():
        with naming(name):
            alone = question_spec(spec, name, own)
            alone.space()
        found[name] = Asked(alone, alone)
    return found or {UNNAMED: Asked(spec, spec)}


def question_spec(spec: TableSpec, name: str, own: Mapping[str, Any]) -> TableSpec:
    """The data set's settings, less those that would contradict the question's ``own``."""
    wide = own.get("wide", spec.wide if spec.format == "table" else False)
    label = own.get("label") or (spec.label if spec.question or wide else name)
    usual: dict[str, Any] = {"toxicity": False, "word": None, "wide": wide}
    usual["vicarious"] = spec.vicarious if label == spec.label else None
    listed = {answer_key(one) for key in ("positive", "negative") for one in own.get(key, ())}
    usual["abstain"] = tuple(one for one in spec.abstain if answer_key(one) not in listed)
    if own.get("multi_label") or own.keys() & {"scale", "classes"}:
        usual |= NO_MAPPING
    elif own.get("threshold") is not None:
        usual |= NO_MAPPING | {"scale": spec.scale}
    elif listed:
        usual |= _with_own_sides(spec, listed, one_hot=isinstance(label, tuple))
    return spec.model_copy(update=usual | dict(own) | {"label": label})


def _with_own_sides(spec: TableSpec, listed: set[str], one_hot: bool) -> dict[str, Any]:
    if answers := spec.scale or spec.classes:
        kept = {"scale": spec.scale, "classes": spec.classes} if listed <= set(map(answer_key, answers)) else {}
        return NO_MAPPING | kept
    # The side that the question leaves out keeps the data set's words for it, beside the usual ones.
    sides = {"positive": (spec.positive, YES, NO), "negative": (spec.negative, NO, YES)}
    return NO_MAPPING | {
        side: tuple(one for one in dict.fromkeys([*words, *usual]) if answer_key(one) not in listed)
        for side, (words, usual, opposite) in sides.items()
        if words and not one_hot and not set(map(answer_key, words)) & {*listed, *opposite}
    }


def own_settings(spec: TableSpec) -> dict[str, Any]:
    """Those in which one question may differ from another, as a config has them."""
    return spec.model_dump(mode="json", include=set(QuestionSpec.model_fields))


def by_value(
    cells: pd.Series, answered: pd.Series, asked: Mapping[str, Asked], path: str
) -> tuple[pd.Series, dict[str, Asked], list[str]]:
    """From a long table's question column: each row's question, the questions, and the values that are not read."""
    if (nameless := (cells.str.strip() == "") & answered).any():
        raise InputError(f"{path}, row {nameless.idxmax()}: {cells.name!r} is empty. Fill it in, or remove the row.")
    keys = cells.map({cell: question_key(cell) for cell in cells.unique()})
    names = spellings(cells.value_counts().items())
    found = {key: names[key] for key in keys.unique() if key}
    if UNNAMED in asked:
        check_names(found.values(), f"{path}: {cells.name!r} has")
        whole = asked[UNNAMED]
        asked = {
            name: whole._replace(given=question_spec(whole.given, name, {}), spec=question_spec(whole.spec, name, {}))
            for name in found.values()
        }
    check_present(asked, found.values(), f"{path}: {cells.name!r}", "question")
    wanted = {question_key(name): name for name in asked}
    return keys.map(wanted).fillna(""), dict(asked), [name for key, name in found.items() if key not in wanted]


def spellings(counts: Iterable[tuple[Any, int]]) -> dict[str, str]:
    """The most common spelling of each name, by its key."""
    found: dict[str, str] = {}
    for name, _ in sorted(counts, key=lambda pair: (-pair[1], pair[0])):
        found.setdefault(question_key(name), parsing.single_spaced(unicodedata.normalize("NFC", name)))
    return found


def check_present(wanted: Iterable[str], found: Collection[str], where: str, kind: str, more: str = "") -> None:
    keys = set(map(question_key, found))
    if absent := [name for name in wanted if question_key(name) not in keys]:
        raise InputError(
            f"{where} has no {kind} {absent[0]!r}.{suggestion(absent[0], list(found)[:1000])} It has "
            f"{listing(found, 30) or 'none'}. Correct dataset.questions.{more}"
        )


def check_names(names: Collection[str], holder: str) -> None:
    if len(names) > limits.QUESTIONS:
        raise InputError(
            f"{holder} {len(names):,} questions ({listing(names, 4)}), past the limit of {limits.QUESTIONS}. Check "
            "that these are questions, and name those to read in dataset.questions=[...]."
        )
    seen: dict[str, str] = {}
    for name in names:
        if not (key := question_key(name)):
            raise InputError(f"{holder} a question without a name. Give it one.")
        if any(unicodedata.category(mark) == "Cc" for mark in name):  # it would reach terminals and file names
            raise InputError(f"{holder} the question {name!r}, with a control character in its name. Remove that.")
        if key in seen:
            raise InputError(
                f"{holder} both {seen[key]!r} and {name!r}. Give each question a name that differs from the others in "
                "more than case and spacing."
            )
        seen[key] = name


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Add to a message which question it is about, and how that one gets settings of its own."""
    try:
        yield
    except InputError as error:
        if name == UNNAMED:
            raise
        own = f" One question's own settings go under its name, as in 'dataset.questions={{{_key(name)}:{{...}},...}}'."
        is_mapping = re.search(r"dataset\.(positive|negative|scale|classes|threshold|label)", str(error))
        raise InputError(f"Question {name!r}: {error}{own * bool(is_mapping)}") from error


def _key(name: str) -> str:
    return name if _BARE.fullmatch(re.sub(r"[ /?]", "_", name)) else "NAME"


def quoted(name: str) -> str:
    """As a value in an argument that stands between single quotes."""
    return name if _BARE.fullmatch(name) else '"' + name.replace('"', '\\"').replace("'", "'\\''") + '"'


def mapping_for(answers: Iterable[str]) -> str:
    """The setting that keeps these answers as they are; empty if they need none, or are too many to be options.

    >>> mapping_for(["Yes", "no"]), mapping_for(["4", "1", "2", ""]), mapping_for(["Polite", "very blunt"])
    ('', 'scale:[1,2,3,4]', 'classes:[Polite,"very blunt"]')
    """
    names = {key: one.strip() for one in answers if (key := answer_key(one)) not in NO_ANSWER}
    if names.keys() <= {*YES, *NO} or not 2 <= len(names) <= limits.ANSWERS:
        return ""
    if not all(re.fullmatch(r"-?\d+(\.\d+)?", key, re.ASCII) for key in names):
        return f"classes:[{','.join(map(quoted, sorted(names.values())))}]"
    points = sorted(names, key=float)
    if (
        "." not in "".join(points)
        and len(whole := range(int(points[0]), int(points[-1]) + 1)[: limits.ANSWERS + 1]) <= limits.ANSWERS
    ):
        points = list(map(str, whole))
    return f"scale:[{','.join(points)}]"


def setting(
    names: Iterable[str],
    tags: Collection[str] = (),
    labels: Mapping[str, str] | None = None,
    answers: Mapping[str, Iterable[str]] | None = None,
) -> str:
    """The argument that reads these questions, ready to paste. Those in ``tags`` hold ticked tags, and the others may
    need a mapping for their ``answers``.

    >>> print(setting(["tone", "Is it rude?"]), setting(["tone", "kinds"], tags=["kinds"]))
    'dataset.questions=[tone,"Is it rude?"]' 'dataset.questions={tone:{},kinds:{multi_label:true}}'
    """
    extra = {name: mapping_for(some) for name, some in (answers or {}).items()} | dict.fromkeys(
        tags, "multi_label:true"
    )
    if not (labels or any(extra.values())):
        return f"'dataset.questions=[{','.join(map(quoted, names))}]'"
    entries = {}
    for number, name in enumerate(names, 1):
        key = name if _BARE.fullmatch(name) else "_".join(re.findall(r"[a-z\d]+", name.lower()))
        key = key if _BARE.fullmatch(key) and key not in entries else f"question_{number}"
        label = labels[name] if labels else quoted(name) * (key != name)
        entries[key] = ",".join(filter(None, [label and f"label:{label}", extra.get(name)]))
    return "'dataset.questions={" + ",".join(f"{key}:{{{own}}}" for key, own in entries.items()) + "}'"
