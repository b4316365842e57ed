"""From a model's name to its class and settings, whether it is ours or a user's.

A config may name any class, since the user wrote it. A checkpoint may come from anyone, so it can never cause an import
outside this package: the user must have imported or registered its class, or installed it as an entry point.
"""

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from lsld_lightning.errors import InputError, listing, suggestion
from lsld_lightning.models.core.base import RaterModel
from lsld_lightning.presets import choices, installed_models, preset

ModelClass = type[RaterModel[Any]]

_OURS = "lsld_lightning.models."
_given: dict[str, ModelClass] = {}  # by class path, as one defined in a notebook or a function can't be imported


def model_settings(model: str | ModelClass) -> dict[str, Any]:
    """The keys of a file in conf/model, for a built-in or installed model's name, or for a class."""
    if not isinstance(model, str):
        return {"_target_": class_path(register(model)), "name": model.__name__.lower()}
    installed = installed_models()
    if not (settings := preset("model", model) or installed.get(model)):
        known = [*choices("model"), *installed]
        raise InputError(f"There is no model {model!r}.{suggestion(model, known)} Choose {listing(known, 30)}.")
    return settings


def register(model: str | ModelClass) -> ModelClass:
    """Make a class, or the one at a path such as ``my_models.Additive``, known to this process."""
    kind = model_class(model) if isinstance(model, str) else _checked(model, repr(model))
    _given[class_path(kind)] = kind
    return kind


def class_path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__name__}"


def model_class(target: str) -> ModelClass:
    """The class that the user named, imported if need be."""
    module, _, name = target.replace(":", ".").rpartition(".")
    try:
        return _given.get(target) or _checked(getattr(importlib.import_module(module), name), target)
    except InputError:
        raise
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Can't find the model class {target} ({error}). Check its name, and that its module is installed, on "
            "PYTHONPATH or in the current folder."
        ) from error


def stored_class(target: str, file: Path, given: Iterable[str | ModelClass] = ()) -> ModelClass:
    """The class that a checkpoint names. ``given`` are those that the user offers for it."""
    module, _, name = target.rpartition(".")
    # By the class's own name too, as one that was trained in a notebook has since moved out of __main__.
    offered = {key: kind for kind in map(register, given) for key in (kind.__name__, class_path(kind))}
    if kind := offered.get(target) or offered.get(name):
        return kind
    if not target.startswith(_OURS) and target not in _given and module not in sys.modules:
        for settings in installed_models().values():
            register(settings["_target_"])
    if target.startswith(_OURS) or target in _given or (module in sys.modules and name in vars(sys.modules[module])):
        return model_class(target)
    raise InputError(
        f"{file} holds a model of the class {target}, which is not loaded unasked. Import that module first, or name "
        f"the class if you trust it: models=[{target}]."
    )


def _checked(kind: object, name: str) -> ModelClass:
    if not (isinstance(kind, type) and issubclass(kind, RaterModel)):
        raise InputError(f"{name} is not a model. Name a subclass of lsld_lightning.RaterModel.")
    return kind
