"""The first release's manual had users' models import ``Cells`` from here. It is now ``lsld_lightning.Cells``."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    if name != "Cells":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module("lsld_lightning").Cells
