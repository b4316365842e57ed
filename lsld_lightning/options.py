"""Typed, checked settings from plain mappings."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from lsld_lightning.errors import InputError, suggestion


def _names(value: Any) -> tuple[str, ...]:
    if value is None:
        return ()
    return tuple(str(one) for one in (value if isinstance(value, list | tuple) else [value]))


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
"""A list of strings that also accepts one bare value, numbers and null, as they come from a command line."""


class Options(BaseModel):
    """An immutable group of settings that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


T = TypeVar("T", bound=Options)


def parse(kind: type[T], given: Mapping[str, Any], group: str = "") -> T:
    """Build settings, and word the first fault by its config key (``group.key``)."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        faults = error.errors()
    path = [str(part) for part in faults[0]["loc"] if isinstance(part, str)]
    key = ".".join(filter(None, [group, *path[:1]]))
    if faults[0]["type"] == "extra_forbidden":
        key = ".".join(filter(None, [group, *path]))
        raise InputError(f"{key} is not a setting.{suggestion(path[-1], kind.model_fields)}")
    if faults[0]["type"] == "missing" or faults[0]["input"] is None:
        raise InputError(f"{key} is required: pass {key}=...")
    reasons = dict.fromkeys(fault["msg"] for fault in faults if fault["loc"][:1] == faults[0]["loc"][:1])
    raise InputError(f"{key}={faults[0]['input']!r} is not valid. {', or: '.join(reasons)}.")
