"""Options that have both an id and a wording, either of which the settings may name."""

from collections.abc import Collection
from typing import NamedTuple

from lsld_lightning.data.readers.exports.base import Table
from lsld_lightning.data.readers.labels import USUAL_ANSWERS, answer_key
from lsld_lightning.data.readers.spec import TableSpec
from lsld_lightning.errors import InputError, listing


class Option(NamedTuple):
    """``wording`` is what raters saw, or the id again where the file doesn't say."""

    id: str
    wording: str


def answers_for(options: Collection[Option], spec: TableSpec, source: Table) -> dict[Option, str]:
    """What each option is read as. A number is only a place in a list, so it counts only if the settings ask for it."""
    sides = [set(map(answer_key, side)) for side in (spec.positive, spec.negative, spec.abstain, spec.no_answer)]
    listed = spec.listed_answers.union(*sides)
    keys = {option: (answer_key(option.id), answer_key(option.wording)) for option in options}
    differing = [pair for pair in keys.values() if pair[0] != pair[1]]
    ids, wordings = {own for own, _ in differing}, {wording for _, wording in differing}
    if crossed := listed & ids & wordings:  # as with the ids 0 to 4 for the points 1 to 5
        by_id, by_wording = (all(pair[place] in listed for pair in differing) for place in (0, 1))
        if by_id and not by_wording:
            return {option: option.id for option in options}
        if by_wording or not listed & (ids - wordings):
            return {option: option.wording for option in options}
        raise InputError(
            f"{source}: {listing(sorted(crossed))} is one option's id and another's wording. Name all of them by "
            f"their wording: {listing(sorted(wordings), 12)}."
        )

    def answer(option: Option) -> str:
        own, wording = keys[option]
        if own in listed and wording in listed and any((own in side) != (wording in side) for side in sides):
            raise InputError(
                f"{source}: {option.id!r} is the id of the option {option.wording!r}, and the settings give the two "
                "different meanings. Name it once."
            )
        if wording in listed or own in listed:
            return option.wording if wording in listed else option.id
        if isinstance(spec.threshold, float):
            return option.wording if _is_number(wording) else option.id
        return option.wording if _is_number(own) or wording in USUAL_ANSWERS else option.id

    return {option: answer(option) for option in options}


def legend(answers: dict[Option, str]) -> list[str]:
    """A line on the numbers that were read as answers. Wordings that change with the task are texts, and stay out."""
    coded = sorted(one for one, answer in answers.items() if answer != one.wording and _is_number(answer))
    if not coded or len({option.id for option in answers}) < len(answers):
        return []
    return ["options read by their ids: " + ", ".join(f"{one.id} is {listing([one.wording])}" for one in coded[:12])]


def _is_number(key: str) -> bool:
    return key.removeprefix("-").replace(".", "", 1).isdecimal()
