"""Modules that have moved, and that users' programs, configs and checkpoints may name as they were."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_BASELINES = ("constant", "irpm", "multi_task", "multi_task_demo", "single_task")
_MOVED = {"data.batches": "models.core.batches"} | {f"models.{name}": f"models.baselines.{name}" for name in _BASELINES}
_MOVED |= {f"models.{name}": f"models.core.{name}" for name in ("base", "batches")}


def as_first_named(target: str) -> str:
    """A model's class path as the first release had it, which is a part of what identifies a job."""
    return target.replace("lsld_lightning.models.baselines.", "lsld_lightning.models.")


class FormerNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        package, _dot, within = name.partition(".")
        return ModuleSpec(name, self) if package == __package__ and within in _MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(f"{__package__}.{_MOVED[module.__name__.partition('.')[2]]}")
