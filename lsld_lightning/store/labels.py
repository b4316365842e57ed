"""Short names for a configuration: what was trained, and under which protocol it was scored."""

from collections.abc import Mapping
from typing import Any

_PROTOCOL = ("split.", "evaluation.")


def model_label(model: str, departures: Mapping[str, Any]) -> str:
    """
    >>> model_label("lsld", {"model.lambda1": 0, "human_values.n": 1, "split.name": "raters"})
    'lsld (lambda1=0, n=1)'
    """
    words = [_word(key, value) for key, value in departures.items() if not key.startswith(_PROTOCOL)]
    return f"{model} ({', '.join(words)})" if words else model


def protocol_label(departures: Mapping[str, Any]) -> str:
    changed = {"split.name": "items"} | {key: value for key, value in departures.items() if key.startswith(_PROTOCOL)}
    return ", ".join(_word(key, value) for key, value in changed.items())


def _word(key: str, value: Any) -> str:
    name = key.removesuffix(".name").rpartition(".")[2]
    if isinstance(value, list) and name in ("scale", "classes", "parts"):
        return f"{name}=[{','.join(map(str, value))}]" if value else f"no {name}"
    return name if value is True else f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
