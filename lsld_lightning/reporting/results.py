"""One run's scores, for the terminal."""

from typing import Any

import pandas as pd

from lsld_lightning.evaluation.names import TITLES, over_folds, worse_than_base_rate
from lsld_lightning.reporting.tables import print_table
from lsld_lightning.store.labels import model_label


def print_results(metrics: dict[str, Any]) -> None:
    folds = metrics["folds"]
    tested = folds[0]["fold"] is not None
    scored = folds if tested else [fold["validation"] for fold in folds]
    mean, std = over_folds(scored)
    reasons = {key: reason for fold in scored for key, reason in fold["undefined"].items()}
    rows = [(title, mean[key], std[key], reasons.get(key, "")) for key, title in TITLES.items()]
    table = pd.DataFrame(rows, columns=["Metric", "Mean", "SD", "Undefined where"])
    scope = f"{len(folds)} test fold{'s' * (len(folds) > 1)}" if tested else "validation items"
    dataset = metrics["dataset"] + (" (synthetic)" if metrics["synthetic"] else "")
    title = f"{model_label(metrics['model'], metrics['departures'])} on {dataset}, {scope}"
    print_table(table if reasons else table.iloc[:, :-1], title)
    if fault := worse_than_base_rate(mean):
        print(f"Warning: this model has {fault}.")
    if not tested and folds[0]["group_effects"]:  # such a run has no page to show them on
        print_table(pd.DataFrame(folds[0]["group_effects"]), "Group effects in log-odds, with 95% intervals")
