"""Ticked tags: one cell holds all that a rater ticked, and each tag is a yes-or-no question."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.data.readers import asking, unasked
from lsld_lightning.data.readers.asking import NO_MAPPING, OFFERED, Asked, question_key
from lsld_lightning.data.readers.labels import NO_ANSWER, USUAL_ANSWERS
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.data.readers.unpacking import list_entries
from lsld_lightning.errors import InputError, listing
from lsld_lightning.files import json_tables

_NONE = re.compile(r"none(of(these|them|theabove|above)|appl(y|ies))?|nothing|neither")
_LIST = re.compile(r"\s*(\[|\{|\(\s*['\")]|set\(\))")
_LABEL, _SILENT, _UNSURE = "(ticked)", "(silent)", "unsure"
_NEVER_TICKED = (
    " If raters were offered it and nobody ticked it, leave it out: this file lists only what was ticked, so such a "
    "tag can't be told from a misspelt one."
)


class Tags(NamedTuple):
    """Each tag's question with its rows, the lines that say how they were read, and the tags that were not."""

    questions: dict[str, tuple[Asked, pd.DataFrame]]
    notes: list[str]
    unread: list[str]


def split(
    rows: pd.DataFrame,
    asked: Asked,
    wanted: Mapping[str, Mapping[str, Any]],
    withheld: NDArray[np.bool_],
    others: NDArray[np.bool_] | None,
    path: str,
) -> Tags:
    """The ``wanted`` tags, or else all. A blank in a row whose answer may be ``withheld`` is never an answer. Where the
    rows hold other questions, ``others`` marks those that answer one.
    """
    spec = asked.spec
    _check(spec, wanted)
    cells, source = rows[spec.label_columns[0]], asked.read or listing(spec.label_columns)
    tags = {name: str(own.get("label") or name) for name, own in wanted.items()}
    entries = _entries(cells, [*tags.values(), *spec.negative, *spec.abstain, *spec.no_answer], path)
    uses = Counter(dict.fromkeys(asked.offered, 0))
    for cell, count in cells.value_counts().items():
        uses.update(dict.fromkeys(entries[str(cell)], count))
    names = asking.spellings(uses.items())
    unsure, none = (set(map(question_key, some)) & names.keys() for some in (spec.abstain, spec.negative))
    missing = set(map(question_key, [*NO_ANSWER, *spec.no_answer])) - unsure - none
    asked_for = set(map(question_key, tags.values()))
    none |= {key for key in names if _NONE.fullmatch(key)} - unsure - missing - asked_for
    found = {key: names[key] for key in sorted(names.keys() - none - unsure - missing)}
    if not found or (len(found) <= 2 and found.keys() <= set(USUAL_ANSWERS) and not _has_lists(entries)):
        raise InputError(
            f"{path}: {source} holds {listing(names.values()) or 'nothing'}, and no tags. Check dataset.label. For a "
            "column of answers to each question, leave out dataset.multi_label and set dataset.questions=[...]."
        )
    asking.check_present(tags.values(), found.values(), f"{path}: {source}", "tag", _NEVER_TICKED * (not asked.offered))
    tags = tags or {name: name for name in found.values()}
    asking.check_names(tags, f"{path}: {source} has")

    keys = {cell: frozenset(map(question_key, some)) for cell, some in entries.items()}
    ticked = cells.map({cell: None if some and some <= missing else some - missing for cell, some in keys.items()})
    blank, notes = (cells.str.strip() == "").to_numpy(), [f"each tag in {source} is a question, and unticked is no"]
    withheld = withheld & blank[withheld].all()
    can_say_none, skipped = bool(none) or _has_lists(entries), np.zeros(len(rows), bool)
    is_no = _blanks(spec, can_say_none, 0)[0]
    ticked = ticked.where(~(blank & (withheld | (not is_no))), None)
    if others is not None and "" not in spec.negative:
        # These tools write the same for a rater who ticked nothing as for one who passed the item over.
        untouched = ticked.eq(frozenset()).to_numpy() & (blank | (spec.format in ("label_studio", "mturk")))
        skipped, lines = unasked.skipped(untouched, ticked.notna().to_numpy() & ~untouched, others)
        ticked, notes = ticked.where(~skipped, None), notes + lines
    silent = unasked.silences(rows, ticked.eq(frozenset()).to_numpy(), ticked.notna().to_numpy(), not spec.anonymous)
    dropped, warnings = unasked.settled(silent, spec, f"nothing is ticked in {source}", len(rows))
    explained = np.any([dropped, *(marks for marks, _ in silent.values())], axis=0)
    rows, ticked, blank = rows.assign(**{_SILENT: explained})[~dropped], ticked[~dropped], blank[~dropped]
    line = _blanks(spec, can_say_none, (blank & ~(withheld | skipped)[~dropped]).sum() + asked.blanks)[1]
    counts = {"empty lists, which count as nothing ticked": (ticked.eq(frozenset()) & ~blank).sum()}
    if none:
        notes.append(f"read as nothing ticked, and as no question: {listing(names[key] for key in sorted(none))}")
        mixed = [some for some in set(keys.values()) if some & none and some & found.keys()]
        counts["answers that tick a tag beside that, of which the tag counts"] = ticked.isin(mixed).sum()
    if spec.repeated_ratings == "auto" and not spec.anonymous and max(map(len, keys.values())) == 1:
        size, (rows, ticked) = len(rows), _merged(rows, ticked)
        counts["rows that add a tag to the same rater's answer on the same item"] = size - len(rows)
    notes += [*line, *(f"{what}: {count:,}" for what, count in counts.items() if count)]
    notes += [] if _has_lists(entries) else _inseparable(entries, tags.values())

    codes, distinct = pd.factorize(ticked.to_numpy())
    questions = {}
    for name, tag in tags.items():
        key = question_key(tag)
        said = ["yes" if key in some else _UNSURE if some & unsure else "no" for some in distinct]
        plain = NO_MAPPING | {"abstain": (_UNSURE,) * bool(unsure), "no_answer": (), "multi_label": False}
        given = asked.given.model_copy(update=plain | {"toxicity": False, "word": None, **wanted.get(name, {})})
        reading = spec.model_copy(update=plain | {"label": _LABEL})
        own = Asked(given.model_copy(update={"label": tag}), reading, f"the tag {found[key]!r}", is_tag=True)
        own_rows, lines = _where_offered(rows.assign(**{_LABEL: pd.array([*said, ""], "str").take(codes)}), tag, spec)
        questions[name], warnings = (own, own_rows), warnings + lines
    read = set(map(question_key, tags.values()))
    return Tags(questions, [*warnings, *notes], [name for key, name in found.items() if key not in read])


def _where_offered(rows: pd.DataFrame, tag: str, spec: TableSpec) -> tuple[pd.DataFrame, list[str]]:
    """Less the rows whose raters could not tick this tag, as when it was added to the others later."""
    shown = {cell: list_entries(cell) for cell in rows[OFFERED].unique()} if OFFERED in rows else {}
    if any(shown.values()):
        keys = {cell: set(map(question_key, some)) for cell, some in shown.items() if some}
        lacking = rows[OFFERED].isin([cell for cell, some in keys.items() if question_key(tag) not in some]).to_numpy()
        lacking = lacking & (rows[_LABEL] != "yes").to_numpy()
        lines = [f"tasks that don't offer {tag!r}, and give it no rating: {lacking.sum():,}"] * bool(lacking.any())
    else:
        answered = (rows[_LABEL].isin(["yes", "no"]) & ~rows[_SILENT]).to_numpy()
        found = list(unasked.silences(rows, (rows[_LABEL] == "no").to_numpy(), answered, by_rater=False).values())
        joined = {"tags": (np.any([one[0] for one in found], axis=0), " and ".join(one[1] for one in found))}
        lacking, lines = unasked.settled(joined if found else {}, spec, f"nobody ticks {tag!r}", len(rows))
    return rows[~lacking].drop(columns=_SILENT), lines


def _check(spec: TableSpec, wanted: Mapping[str, Mapping[str, Any]]) -> None:
    odd = [key for key in ("positive", "scale", "classes", "vicarious") if getattr(spec, key)]
    odd += ["threshold"] * (spec.threshold is not None)
    odd += [key for own in wanted.values() for key in own if key not in ("label", "toxicity", "word")]
    if odd:
        raise InputError(
            f"With dataset.multi_label=true each tag is answered yes or no, so {odd[0]!r} has no use. Leave it out "
            "or make it empty. To read tags beside other questions, set "
            "'dataset.questions={COLUMN:{multi_label:true},OTHER:{...}}' in place of dataset.multi_label."
        )
    if len(spec.label_columns) > 1:
        raise InputError(
            "dataset.multi_label=true reads one column, whose cells list the tags. For a 0/1 column to each tag, leave "
            f"it out and set {asking.setting(spec.label_columns)}."
        )


def _has_lists(cells: Collection[str]) -> bool:
    return any(map(_LIST.match, cells))


def _entries(cells: pd.Series, whole: Collection[str], path: str) -> dict[str, list[str]]:
    """Each distinct cell's tags. A tag's own commas are kept in brackets, in those that are named as ``whole``, and
    where the column has another separator.
    """
    distinct = list(cells.unique())
    typed = {cell: [one.strip() for one in re.split(r"[;|\n]", cell)] for cell in distinct if not _LIST.match(cell)}
    has_other = any(len(parts) > 1 for parts in typed.values())
    alone = {question_key(one) for parts in typed.values() for one in parts}
    named = [re.escape(name) for name in sorted(whole, key=len, reverse=True) if "," in name]
    piece = re.compile("(?:" + "|".join([*named, r"\([^()]*\)", "[^,]"]) + ")+", re.IGNORECASE)

    def at_commas(part: str) -> list[str]:
        pieces = [one.strip() for one in piece.findall(part)]
        return pieces if not has_other or alone.issuperset(map(question_key, pieces)) else [part]

    found = {}
    for cell in distinct:
        some = [one for part in typed[cell] for one in at_commas(part)] if cell in typed else _listed(cell.strip())
        if some is None:
            raise InputError(
                f"{path}, row {cells.eq(cell).idxmax()}: {cells.name!r} holds no whole list of tags. Write it as in "
                "['a', 'b'], or as a;b."
            )
        found[cell] = [one for one in some if one.strip()]
    return found


def _listed(cell: str) -> list[str] | None:
    if cell == "set()":
        return []
    if choices := json_tables.as_object(cell).get("choices"):  # as Label Studio writes them
        cell = json_tables.as_cell(choices)
    elif cell.startswith("{"):  # a set of Python's, or an array of PostgreSQL's
        if not cell.endswith("}") or re.search(r"""['"]\s*:""", cell):
            return None
        cell = f"[{cell[1:-1]}]"
    entries = list_entries(cell)
    return None if entries is None or _has_lists(entries) else entries


def _blanks(spec: TableSpec, can_say_none: bool, count: int) -> tuple[bool, list[str]]:
    """Whether a blank cell ticks nothing, and the line that says so. It does where the file has no other way to say
    that, unless it has a cell for every rater and item, seen or not.
    """
    is_sparse = bool(spec.wide) or spec.format in ("qualtrics", "survey")
    is_no = "" in spec.negative or not ("" in spec.no_answer or can_say_none or is_sparse)
    if is_no:
        line = """blank cells, which count as nothing ticked (if they were skipped, set 'dataset.no_answer=[""]')"""
    else:
        line = """blank cells, which count as skipped (if nothing was ticked, set 'dataset.negative=[""]')"""
    return is_no, [f"{line}: {count:,}"] * bool(count)


def _merged(rows: pd.DataFrame, ticked: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """One row for each rater and item, where the file has one for each tag that they ticked."""
    pair = rows.groupby(["item_id", "rater_id"], sort=False).ngroup().to_numpy()
    first = ~pd.Index(pair).duplicated()
    union = ticked.to_numpy()[first]
    for number, some in zip(pair[~first], ticked.to_numpy()[~first], strict=True):
        if isinstance(some, frozenset):
            union[number] = some | union[number] if isinstance(union[number], frozenset) else some
    return rows[first], pd.Series(union, rows.index[first])


def _inseparable(entries: Mapping[str, list[str]], tags: Collection[str]) -> list[str]:
    """A line on tags that may be the halves of one, which was cut at its comma."""
    places: dict[str, set[str]] = {question_key(tag): set() for tag in tags}
    for cell, some in entries.items():
        for tag in some:
            places.get(question_key(tag), set()).add(cell)
    for pair in combinations(tags, 2):
        first, second = (places[question_key(tag)] for tag in pair)
        if first and first == second and all("," in cell for cell in first):
            remedy = "if they are one tag with a comma in it, list the tags in dataset.questions"
            return [f"{pair[0]!r} and {pair[1]!r} are only ever ticked together: {remedy}"]
    return []
