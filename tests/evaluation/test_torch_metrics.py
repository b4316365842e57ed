import numpy as np
import pandas as pd
import pytest
import scoringrules
import torch
from scipy.stats import linregress, pearsonr

from lsld_lightning import CRPS, CalibrationSlope, ItemCorrelation
from lsld_lightning.evaluation.distributions import WIDTHS
from tests.support import run_script, train

KINDS = ItemCorrelation, CalibrationSlope, CRPS


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    item = rng.integers(40, size=600) * 1000
    preds = (item / 60_000 + rng.integers(5, size=600) / 16).astype(np.float32)
    return pd.DataFrame({"preds": preds, "target": 1 * (rng.random(600) < preds), "item": item})


def expected(rows):
    items = [(own["preds"].to_numpy(float), own["target"].mean()) for _, own in rows.groupby("item")]
    coverage = [
        np.mean([np.quantile(p, 0.5 - width / 2) <= y <= np.quantile(p, 0.5 + width / 2) for p, y in items])
        for width in WIDTHS
    ]
    return [
        pearsonr(*np.transpose([(p.mean(), y) for p, y in items]))[0],
        linregress(WIDTHS, coverage).slope,
        np.mean([scoringrules.crps_ensemble(y, p, estimator="nrg") for p, y in items]),
    ]


def computed(*batches):
    metrics = [kind() for kind in KINDS]
    for metric in metrics:
        for batch in batches:
            metric.update(*(torch.tensor(batch[name].to_numpy()) for name in batch))
    return [metric.compute().item() for metric in metrics]


def test_an_items_ratings_may_come_in_any_batches_or_as_counts(rows):
    assert computed(rows[:77], rows[77:]) == pytest.approx(expected(rows), abs=1e-6)
    cells = rows.groupby(["preds", "item"], as_index=False)["target"].agg(target="mean", count="size")
    empty = cells[:1].assign(item=-1, count=0)
    columns = ["preds", "target", "item", "count"]
    assert computed(cells[columns], empty[columns]) == pytest.approx(expected(rows), abs=1e-6)


def test_an_undefined_metric_is_nan(rows):
    assert np.isnan(computed(rows.assign(preds=0.5))[:2]).all()


def test_two_processes_with_unequal_parts_give_the_whole(rows, tmp_path):
    rows.to_parquet(tmp_path / "rows.parquet")
    script = """
import os, pandas as pd, torch
from lsld_lightning import CRPS, CalibrationSlope, ItemCorrelation
rank = int(bool(os.fork()))
torch.distributed.init_process_group("gloo", "file://" + os.path.abspath("meeting"), rank=rank, world_size=2)
rows = pd.read_parquet("rows.parquet").iloc[slice(100) if rank else slice(100, None)]
for metric in (ItemCorrelation(), CalibrationSlope(), CRPS()):
    metric.update(*(torch.tensor(rows[name].to_numpy()) for name in rows))
    value = metric.compute().item()
    if rank:
        print(value)
torch.distributed.destroy_process_group()
"""
    assert list(map(float, run_script(script, cwd=tmp_path).split()[-3:])) == pytest.approx(expected(rows), abs=1e-6)


@pytest.mark.parametrize("model", ["lsld", "irpm_reduced"])
def test_validation_logs_the_scores_that_the_run_reports(tmp_path, model):
    fold = train(tmp_path, "fold=0", model=model).metrics()["folds"][0]
    logged = pd.read_csv(tmp_path / "logs/fold_0/select0/metrics.csv").groupby("step").first()
    for name in ("item_correlation", "calibration_slope", "crps"):
        assert logged[f"validation_{name}"][fold["chosen"]["steps"]] == pytest.approx(
            fold["validation"][name], abs=2e-3
        )
