"""The LSLD paper's figures (its tables 2 and 3), to stand beside ours."""

from collections.abc import Mapping
from typing import Any

PAPER_METRICS = ("auc", "item_correlation", "calibration_slope", "calibration_intercept")

_TABLE_2: dict[str, dict[str, tuple[float, ...]]] = {
    "dices990": {
        "lsld": (0.74, 0.70, 0.99, 0.00),
        "irpm": (0.71, 0.60, 0.74, -0.06),
        "multi_task_demo": (0.68, 0.59, 0.32, 0.00),
        "multi_task": (0.66, 0.58, 1.04, 0.08),
        "single_task": (0.65, 0.56),
    },
    "dices350": {
        "lsld": (0.65, 0.51, 1.00, 0.00),
        "irpm": (0.64, 0.39, 0.50, -0.03),
        "multi_task_demo": (0.65, 0.47, 0.30, -0.01),
        "multi_task": (0.61, 0.43, 1.03, 0.01),
        "single_task": (0.60, 0.38),
    },
    "d3": {
        "lsld": (0.68, 0.53, 1.00, 0.00),
        "irpm": (0.62, 0.51, 0.31, 0.01),
        "multi_task_demo": (0.62, 0.48, 0.16, -0.01),
        "multi_task": (0.60, 0.46, 1.08, 0.02),
        "single_task": (0.59, 0.43),
    },
}
_TABLE_3 = {
    ("model.lambda1", 0): (0.74, 0.63, 0.89, -0.02),
    ("human_values.n", 1): (0.71, 0.60, 0.95, 0.01),
    ("human_values.n", 0): (0.74, 0.66, 1.00, 0.00),
}


def paper_figures(about: Mapping[str, Any]) -> dict[str, float]:
    """What the paper reports for this run's data set, model and settings; empty where it has no such row."""
    changed = [
        (key, value) for key, value in about["departures"].items() if key.split(".")[0] not in ("trainer", "seed")
    ]
    row = () if changed else _TABLE_2.get(about["dataset"], {}).get(about["model"], ())
    if (about["dataset"], about["model"]) == ("dices990", "lsld"):
        row = next((figures for key, figures in _TABLE_3.items() if changed == [key]), row)
    return {} if about["synthetic"] else dict(zip(PAPER_METRICS, row, strict=False))
