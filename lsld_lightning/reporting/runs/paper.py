"""Published figures to stand beside ours: the LSLD paper's (its tables 2 and 3), and those of LeWiDi 2025."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from lsld_lightning.presets import preset
from lsld_lightning.store.results import Result

PAPER_METRICS = ("auc", "item_correlation", "calibration_slope", "calibration_intercept")
_PAPER = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
_LEWIDI = yaml.safe_load(Path(__file__).with_name("lewidi.yaml").read_bytes())


def paper_figures(about: Mapping[str, Any]) -> dict[str, float]:
    """What the paper reports for this run's data set, model and settings; empty where it has no such row."""
    changed = {key: value for key, value in about["departures"].items() if key.split(".")[0] not in ("trainer", "seed")}
    figures = () if changed else _PAPER["table_2"].get(about["dataset"], {}).get(about["model"], ())
    for row in _PAPER["table_3"]:
        if (row["dataset"], row["model"], row["departures"]) == (about["dataset"], about["model"], changed):
            figures = row["figures"]
    return {} if about["synthetic"] else dict(zip(PAPER_METRICS, figures, strict=False))


def paper_order(result: Result) -> tuple[Any, ...]:
    """A sort key that puts the paper's protocol first, and its models in its order."""
    model, order = result.about["model"], _PAPER["order"]
    family = next((index for index, name in enumerate(order) if model.startswith(name)), len(order))
    return result.dataset, result.protocol != "split=items", result.protocol, family, model, result.label


def lewidi_figures(result: Result) -> list[dict[str, Any]]:
    """Each published ``system`` with its ``source`` and measures, if this result is on the same test ratings."""
    dataset = result.about["settings"]["dataset"]
    usual = preset("dataset", result.about["dataset"])
    same = all(dataset.get(key) == usual.get(key) for key in ("prefix", "parts", "threshold", "exclude_raters"))
    same &= (dataset.get("scale") or []) == usual.get("scale") and not dataset.get("classes")
    return _LEWIDI.get(result.about["dataset"], []) if same and result.is_fixed else []
