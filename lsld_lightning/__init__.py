"""Predict how a population will judge a text, and audit whom a classifier agrees with.

The names in ``__all__`` are the public Python interface, and keep working from one release to the next.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsld_lightning.data.annotations import Annotations
    from lsld_lightning.data.datasets import load_dataset
    from lsld_lightning.errors import InputError
    from lsld_lightning.prediction.predictor import Predictor

__all__ = ["Annotations", "InputError", "Predictor", "load_dataset"]

_HOMES = {
    "Annotations": "data.annotations",
    "InputError": "errors",
    "Predictor": "prediction.predictor",
    "load_dataset": "data.datasets",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command pays only for the libraries that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
