"""Folds in processes of their own."""

import json
import logging
import multiprocessing
import os
import signal
import subprocess
import time

import joblib
import psutil
import pytest
from omegaconf import OmegaConf

from lsld_lightning import InputError, cli
from lsld_lightning.training import parallel, resources
from lsld_lightning.training.cross_validation import CrossValidation
from tests.jobs.test_sweeps import wandb_records
from tests.support import SMALL_DEMO, killed_afterwards, run_script, snapshot, train, wait_for

pytestmark = pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")


def results(folder):
    files = {name: content for name, content in snapshot(folder.path).items() if name.endswith((".parquet", ".csv"))}
    metrics = json.loads((folder.path / "metrics.json").read_text())
    for fold in metrics["folds"]:
        del fold["fit_seconds"]
    return metrics, files


@pytest.fixture
def under_the_joblib_launcher():
    """Its processes have this for their default start method."""
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("loky", force=True)
    yield
    multiprocessing.set_start_method(before, force=True)


@pytest.mark.usefixtures("under_the_joblib_launcher")
@pytest.mark.parametrize(("model", "start"), [("lsld", "spawn"), ("hierarchical", "fork")])
def test_the_results_and_the_logs_are_those_of_one_fold_at_a_time(tmp_path, monkeypatch, notices, model, start):
    monkeypatch.setattr(parallel, "START_METHOD", start)
    alone, together = (train(tmp_path / jobs, "split.folds=3", f"jobs={jobs}", model=model) for jobs in ("1", "auto"))
    assert notices.text.count("folds at a time") == 1
    assert results(alone) == results(together) and "logs/fold_2/refit/metrics.csv" in results(alone)[1]


def test_they_remain_one_wandb_run(tmp_path):
    train(tmp_path, "split.folds=2", "jobs=2", "logger=wandb")
    records = wandb_records(tmp_path)
    assert len(list(tmp_path.glob("wandb/offline-run-*"))) == 1
    assert all(key in records for key in ("fold_0/select0/kl", "fold_1/refit/loss", "test/auc"))


FIRST_IMPORT_IN_A_FOLD = """
import sys
from lsld_lightning.training.cross_validation import CrossValidation
from tests.support import train

def select(*arguments, original=CrossValidation.select):
    import peft
    return original(*arguments)

CrossValidation.select = select
train("{}", "split.folds=2", "jobs=2", "logger=wandb", model="constant")
assert "peft" not in sys.modules
"""


def test_a_fold_may_be_the_first_to_import_a_library_that_wandb_watches(tmp_path):
    run_script(FIRST_IMPORT_IN_A_FOLD.format(tmp_path))
    assert "test/auc" in wandb_records(tmp_path)


def refuse(*_):
    logging.getLogger("lsld_lightning.models").warning("A notice from a fold.")
    raise InputError("A fault in a fold.")


@pytest.mark.parametrize(
    ("fault", "message"), [(refuse, "A fault in a fold"), (lambda *_: os.kill(os.getpid(), 9), "jobs=1")]
)
def test_a_fold_that_fails_or_is_killed_stops_the_others_and_keeps_the_old_run(tmp_path, monkeypatch, fault, message):
    train(tmp_path, model="constant")
    before, children = snapshot(tmp_path), set(psutil.Process().children())
    monkeypatch.setattr(CrossValidation, "select", lambda _, fold, __: fault() if fold == 1 else time.sleep(600))
    with pytest.raises(InputError, match=message):
        train(tmp_path, "jobs=2", "seed=1", model="constant")
    assert snapshot(tmp_path) == before and set(psutil.Process().children()) <= children


@pytest.mark.parametrize(
    ("number", "send", "status"),
    [(signal.SIGINT, os.killpg, 130), (signal.SIGTERM, os.kill, 143), (signal.SIGKILL, os.kill, -9)],
)
def test_a_signal_leaves_no_child_behind(tmp_path, number, send, status):
    train(tmp_path, "fold=0", "model.steps=1")
    before = snapshot(tmp_path)
    arguments = *SMALL_DEMO, "model.steps=1000000", "logger=csv", f"output_dir={tmp_path}"
    options = {"stderr": subprocess.PIPE, "text": True, "preexec_fn": lambda: signal.signal(2, signal.SIG_DFL)}
    with killed_afterwards("train", *arguments, **options) as process:
        wait_for(lambda: sum(one.cpu_times().user > 0.5 for one in psutil.Process(process.pid).children()) >= 2)
        children = psutil.Process(process.pid).children(recursive=True)
        send(process.pid, number)
        assert process.wait(60) == status and "Traceback" not in process.stderr.read()
        wait_for(lambda: not any(one.is_running() and one.status() != "zombie" for one in children), 10)
    assert snapshot(tmp_path) == before


def test_it_keeps_to_what_slurm_gave_it(tmp_path, monkeypatch, notices):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    assert resources.folds_that_fit(100, 1000) == 1
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "1")
    train(tmp_path, "jobs=2", model="constant")
    assert "so it runs 1" in notices.text and "at a time" not in notices.text


@pytest.mark.parametrize(
    ("launcher", "cores"),
    [
        ({"_target_": "hydra.BasicLauncher"}, None),
        ({"_target_": "JoblibLauncher", "n_jobs": 3}, 2),
        ({"_target_": "JoblibLauncher", "n_jobs": -1}, 1),
        ({"_target_": "SlurmLauncher", "cpus_per_task": 4}, 4),
        ({"_target_": "LocalLauncher", "cpus_per_task": None}, 1),
    ],
)
def test_a_launchers_jobs_share_the_cores(monkeypatch, launcher, cores):
    monkeypatch.setattr(cli, "is_multirun", lambda: True)
    monkeypatch.setattr(cli.HydraConfig, "get", lambda: OmegaConf.create({"launcher": launcher}))
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    assert cli.cores_a_job() == cores


def test_workers_that_never_start_are_not_blamed_on_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(parallel, "_start_worker", lambda *_: os._exit(1))
    with pytest.raises(InputError, match=r"could not start.*guard"):
        train(tmp_path, "jobs=2", model="constant")
