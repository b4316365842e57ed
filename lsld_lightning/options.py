"""Typed, checked settings from plain mappings."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from lsld_lightning.errors import InputError, suggestion
from lsld_lightning.presets import defaults_at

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
    defaults_in: ClassVar[str] = ""
    """The file in conf/ that alone states the defaults, as in "model/lsld", or "review:text_prior" for a part."""

    @classmethod
    def usual(cls) -> Self:
        return cls.model_validate({})

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        if not (cls.defaults_in and isinstance(given, Mapping)):
            return given
        return {key: value for key, value in defaults_at(cls.defaults_in).items() if key in cls.model_fields} | {
            **given
        }


class CommandOptions(Options):
    data_dir: str | None
    output_dir: str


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


def as_settings(value: Any) -> Any:
    """A Python caller's arguments as a config has them: lists for any sequence, and strings for paths."""
    if isinstance(value, Mapping):
        return {key: as_settings(one) for key, one in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_settings(one) for one in value]
    return str(value) if isinstance(value, Path) else value


def flatten(config: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each leaf of a nested mapping, under its dotted key."""
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
