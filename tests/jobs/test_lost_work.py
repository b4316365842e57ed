"""No command loses a finished result or a file of the user's, however and whenever it ends."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import InputError, Predictor
from lsld_lightning.files.outputs import claim
from tests.llm_server import VALUES, chat_server
from tests.support import CASES, SMALL_DEMO, command, killed_afterwards, snapshot, train, wait_for

TABLE = "dataset=table", f"dataset.ratings_file={CASES}/clean.csv", "dataset.positive=[toxic]", "dataset.negative=[ok]"
QUICK_TRAIN = *SMALL_DEMO, "model=constant", "logger=csv"
BACKBONE = "classifier.backbone=sentence-transformers/all-MiniLM-L6-v2"

# Runs a command in copies of one process, which spares each the imports. Files get their places by being renamed, so
# each copy sends itself a signal as it is about to make a certain rename.
KILLER = """
import importlib, os, shutil, sys
from lsld_lightning.cli import run_command
name, number, folder, asked, *arguments = sys.argv[1:]
main = importlib.import_module(f"lsld_lightning.{name}").main
later = {"train": "lsld_lightning.jobs.train_job", "predict": "lsld_lightning.prediction.query",
         "report": "lsld_lightning.reporting.runs.page", "train_moderator": "lsld_lightning.jobs.moderator_job"}
importlib.import_module(later.get(name, "os"))
stages = {
    "writing": lambda source, target: True,
    "complete": lambda source, target: target.endswith(".lsld/job.json"),
    "moving": lambda source, target: ".lsld" not in target and ".lsld" in source,
    "moved": lambda source, target: target.endswith("manifest.json"),
}
for stage in asked.split():
    reached = stages[stage]
    shutil.copytree(folder, f"{folder}-{stage}")
    if not (child := os.fork()):
        def watch(event, paths):
            if event == "os.rename" and str(paths[1]).startswith(folder) and reached(*map(str, paths[:2])):
                os.kill(os.getpid(), int(number))
        sys.addaudithook(watch)
        sys.argv = [name, *arguments, f"output_dir={folder}-{stage}"]
        run_command(name, main)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status == (-9 if number == "9" else 128 + int(number)), (stage, status)
"""


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """For each command, the arguments of an earlier job, and of a later one that writes other or fewer files."""
    root, rng = tmp_path_factory.mktemp("inputs"), np.random.default_rng(0)
    train(root / "one", "fold=0", model="constant")
    train(root / "two", "fold=0", model="constant_by_rater")
    texts = pd.DataFrame({"item_id": range(300), "text": [f"Remark {n}" for n in range(300)], "score": rng.random(300)})
    texts.assign(label=texts["score"].round())[:30].to_csv(root / "few.csv", index=False)
    texts.to_csv(root / "texts.csv", index=False)
    flags = {f"m{k}": 1 * (texts["score"] > k / 6) for k in range(1, 6)}
    pd.DataFrame({"item_id": texts["item_id"], **flags}).to_csv(root / "verdicts.csv", index=False)
    (root / "panel.yaml").write_text("moderators: [{name: a, kind: column, column: score}]")
    many, few, panel = f"texts={root}/texts.csv", f"texts={root}/few.csv", f"panel_file={root}/panel.yaml"
    sample = f"verdicts={root}/verdicts.csv", many
    corpus = "corpus=table", f"corpus.train_file={root}/few.csv", BACKBONE, "classifier.epochs=1", "logger=csv"
    with chat_server(lambda *_: VALUES) as server:
        values = "dataset=demo", "llm.model=openai/lost-work", f"llm.api_base={server.url}"
        yield {
            "train": ([*QUICK_TRAIN, "fold=1"], [*QUICK_TRAIN, "fold=none"]),
            "audit": ([*TABLE, "dataset.descriptors=[region]", "permutations=0"], [*TABLE, "dataset.rater=null"]),
            "review": ([*TABLE, "budget=9"], [*TABLE, "dataset.rater=null", "budget=0"]),
            "report": ([f"runs={root}"], [f"runs={root}/one"]),
            "predict": ([f"checkpoint={root}/one/fold_0", many], [f"checkpoint={root}/one/fold_0", few]),
            "moderate": ([many, panel], [few, panel, "chunk_size=20"]),
            "sample": ([*sample, "size=60"], [*sample, "size=30"]),
            "values": ([*values, "dataset.n_items=6"], [*values, "dataset.n_items=3"]),
            "train_moderator": ([*corpus], [*corpus, "seed=1"]),
            "dashboard": (["dry_run=true"], ["dry_run=true"]),
        }


SLOW = ("review", "report", "predict", "values", "train_moderator", "dashboard")
STALE = {"train": "fold_1/model.ckpt", "audit": "tables/match_scores.csv", "report": "differences.csv"}
COMMANDS = [
    "train",
    "audit",
    "review",
    "report",
    "predict",
    "moderate",
    "sample",
    "values",
    "train_moderator",
    "dashboard",
]


@pytest.mark.parametrize(
    ("name", "number"),
    [*((name, signal.SIGKILL) for name in COMMANDS), ("sample", signal.SIGTERM)],
)
def test_a_job_leaves_the_old_results_or_the_new_and_never_touches_the_users_files(jobs, tmp_path, name, number):
    folder, (first, second) = tmp_path / "out", jobs[name]
    command(name, *first, f"output_dir={folder}")
    (folder / "notes.txt").write_text("mine")
    old = snapshot(folder)
    # The stages between these two are in code that all commands share, so the slow ones leave them out.
    stages = "writing moving" if name in SLOW else "writing complete moving moved"
    killer = [sys.executable, "-c", KILLER, name, str(int(number)), str(folder), stages, *second]
    done = subprocess.run(killer, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    assert snapshot(tmp_path / "out-writing") == old
    assert done.stderr.count("To resume, run the same command again") == (0 if number == signal.SIGKILL else 4)
    if number == signal.SIGKILL:
        assert name in SLOW or snapshot(tmp_path / "out-complete") == old
        with claim(tmp_path / "out-moving", "next"):  # whichever job comes next finishes a move that was cut short
            pass
    new = snapshot(tmp_path / "out-moving")
    assert new["notes.txt"] == b"mine"
    assert STALE.get(name) not in new and (STALE.get(name) in old) == (name in STALE)
    assert name in SLOW or set(snapshot(tmp_path / "out-moved")) == set(new)

    shutil.rmtree(folder / ".lsld")  # as in a folder of the first release's
    command(name, *second, f"output_dir={folder}")
    unbroken = snapshot(folder)
    assert set(unbroken) == set(new)
    assert all(new[file] != old.get(file) for file in new if unbroken[file] != old.get(file) and "logs" not in file)

    edited = max(file for file in new if file.endswith((".csv", ".yaml", ".json", ".parquet")) and "/" not in file)
    (pd.DataFrame({"a": [1]}).to_parquet if edited.endswith("parquet") else pd.Series([1]).to_json)(folder / edited)
    before = snapshot(folder)
    for _ in ("with the manifest", "without"):
        with pytest.raises(InputError, match=f"'{edited}', .*which lsld-lightning didn't write"):
            command(name, *second, f"output_dir={folder}")
        assert snapshot(folder) == before
        shutil.rmtree(folder / ".lsld", ignore_errors=True)


def test_a_folder_with_someone_elses_config_and_model(tmp_path):
    (tmp_path / "config.yaml").write_text("model: mine")
    (tmp_path / "model.ckpt").write_text("weights")
    with pytest.raises(InputError, match=r"'config\.yaml'.*another output_dir"):
        train(tmp_path, "fold=0", model="constant")
    assert sorted(os.listdir(tmp_path)) == ["config.yaml", "model.ckpt"]  # noqa: PTH208
    (tmp_path / "config.yaml").unlink()
    for fold in (0, 1):
        train(tmp_path, f"fold={fold}", model="constant")
    assert (tmp_path / "model.ckpt").read_text() == "weights"


def test_a_file_that_appears_during_a_job_costs_neither_it_nor_the_results(tmp_path):
    with pytest.raises(InputError, match="The new results are in"), claim(tmp_path, "job") as output:
        (output.staging / "result").write_text("ours")
        (tmp_path / "result").write_text("theirs")
        output.commit()
    assert sorted(path.read_text() for path in tmp_path.rglob("result")) == ["ours", "theirs"]


def test_the_first_releases_run_is_replaced_whole(tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/format1/run", tmp_path, dirs_exist_ok=True)
    train(tmp_path, "fold=none", model="constant")
    assert {name for name in snapshot(tmp_path) if not name.startswith("logs")} == {
        "config.yaml",
        "items.parquet",
        "metrics.json",
        "model.ckpt",
    }


def test_shards_share_a_folder_only_with_each_other(tmp_path):
    with claim(tmp_path, "moderate", shard=0), claim(tmp_path, "moderate", shard=1):
        for shard in (1, None):
            with pytest.raises(InputError, match="Another job"), claim(tmp_path, "moderate", shard=shard):
                pass


@pytest.mark.parametrize(
    ("number", "more"),
    [(signal.SIGINT, ["logger=wandb"]), (signal.SIGTERM, ["-m", "seed=0,1", "logger=csv"])],
)
def test_a_signal_during_a_fit_and_a_second_job_meanwhile(tmp_path, number, more):
    train(tmp_path, "fold=none", model="constant")
    old = snapshot(tmp_path)
    endless = *more, *SMALL_DEMO, "model.steps=1000000", "+model.checkpoint_every=20", f"output_dir={tmp_path}"
    with killed_afterwards("train", *endless, stderr=subprocess.PIPE, text=True, preexec_fn=default_ctrl_c) as process:
        wait_for(lambda: any(tmp_path.rglob("progress.ckpt")))
        if "-m" not in more:
            with pytest.raises(InputError, match="Another job is writing"):
                train(tmp_path, "fold=0", model="constant")
        os.killpg(process.pid, number)
        (said,) = process.communicate(timeout=60)[1].splitlines()
    assert process.returncode == 128 + number
    assert "To resume, run the same command again" in said
    assert old.items() <= snapshot(tmp_path).items()
    assert len(Predictor.load(tmp_path).predict("New")) == 1


def default_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it as ignored
