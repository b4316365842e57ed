"""Typed, checked settings from plain mappings."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from lsld_lightning.errors import InputError, suggestion

Config = dict[str, Any]
"""Settings as plain, nested dicts."""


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
    fault, path, level = faults[0], [group] if group else [], given
    for part in fault["loc"]:  # the place of a fault also names the members of a union, which are no keys
        if not isinstance(level, Mapping) or (part not in level and fault["type"] != "missing"):
            break
        path.append(str(part))
        inner: Any = kind.model_fields[str(part)].annotation if part in kind.model_fields else None
        kind, level = inner if hasattr(inner, "model_fields") else kind, level.get(str(part), {})
    key = ".".join(path)
    if fault["type"] == "extra_forbidden":
        raise InputError(f"{key} is not a setting.{suggestion(path[-1], kind.model_fields)}")
    if fault["type"] == "missing" or fault["input"] is None:
        raise InputError(f"{key} is required: pass {key}=...")
    if fault["type"] == "string_pattern_mismatch":  # not quoted, as it may be a secret put in the wrong place
        raise InputError(f"{key} takes the name of an environment variable, in capitals, and never the key itself.")
    depth = len(path) - bool(group)
    reasons = dict.fromkeys(one["msg"] for one in faults if one["loc"][:depth] == fault["loc"][:depth])
    raise InputError(f"{key}={fault['input']!r} is not valid. {', or: '.join(reasons)}.")


def flatten(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of a nested mapping, under its dotted key."""
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
