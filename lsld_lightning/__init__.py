"""Predict how a population will judge a text, and audit whom a classifier agrees with.

The names in ``__all__`` are the public Python interface, and keep working from one release to the next.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lsld_lightning.api.auditing import AuditResult, run_audit
    from lsld_lightning.api.reviewing import ReviewResult, run_review
    from lsld_lightning.api.training import CrossValidationResult, cross_validate, fit
    from lsld_lightning.data.annotations import Annotations
    from lsld_lightning.data.datasets import load_dataset
    from lsld_lightning.errors import InputError
    from lsld_lightning.evaluation.torch_metrics import CRPS, CalibrationSlope, ItemCorrelation
    from lsld_lightning.models.base import Context, ModelOptions, RaterModel
    from lsld_lightning.models.batches import Cells
    from lsld_lightning.prediction.predictor import Predictor

__all__ = [
    "CRPS",
    "Annotations",
    "AuditResult",
    "CalibrationSlope",
    "Cells",
    "Context",
    "CrossValidationResult",
    "InputError",
    "ItemCorrelation",
    "ModelOptions",
    "Predictor",
    "RaterModel",
    "ReviewResult",
    "cross_validate",
    "fit",
    "load_dataset",
    "run_audit",
    "run_review",
]

_HOMES = {
    "Annotations": "data.annotations",
    "AuditResult": "api.auditing",
    "CRPS": "evaluation.torch_metrics",
    "CalibrationSlope": "evaluation.torch_metrics",
    "Cells": "models.batches",
    "Context": "models.base",
    "CrossValidationResult": "api.training",
    "InputError": "errors",
    "ItemCorrelation": "evaluation.torch_metrics",
    "ModelOptions": "models.base",
    "Predictor": "prediction.predictor",
    "RaterModel": "models.base",
    "ReviewResult": "api.reviewing",
    "cross_validate": "api.training",
    "fit": "api.training",
    "load_dataset": "data.datasets",
    "run_audit": "api.auditing",
    "run_review": "api.reviewing",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that a command pays only for the libraries that it needs."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
