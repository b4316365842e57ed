import json
import resource
import subprocess
import sys

import pandas as pd
import pytest
import torch
import yaml
from sklearn.metrics import roc_auc_score

from lsld_lightning import InputError, cross_validate, load_dataset
from lsld_lightning.cli import compose_config
from lsld_lightning.jobs.train_job import TrainSettings
from lsld_lightning.options import parse
from lsld_lightning.presets import CONF, EXPERIMENTS
from lsld_lightning.tracking import trackers as tracking
from lsld_lightning.training.fitting import Recipe
from lsld_lightning.training.settings import settled
from tests.support import SMALL_DEMO, command, run, train


def test_the_command_writes_the_run_folder_and_a_warm_run_imports_no_encoder(tmp_path):
    warm = train(tmp_path / "first")
    script = "import runpy, sys; runpy.run_module('lsld_lightning.train', run_name='__main__'); print(*sys.modules)"
    arguments = [*SMALL_DEMO, "model.steps=40", f"output_dir={tmp_path}/run"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert {"sentence_transformers", "litellm"}.isdisjoint(done.stdout.splitlines()[-1].split())
    for expected in ("demo (synthetic): 60 items", "wandb sync", "Item correlation", "run/report.html"):
        assert expected in done.stdout
    folder = tmp_path / "run"
    metrics = json.loads((folder / "metrics.json").read_text(), parse_constant=pytest.fail)
    assert (metrics["format"], metrics["dataset"], metrics["model"], metrics["values_n"]) == (1, "demo", "lsld", 2)
    assert metrics["mean"] == warm.metrics()["mean"]  # one seed gives one result, in any process
    assert all(fold["steps"] == 40 + fold["chosen"]["steps"] for fold in metrics["folds"])
    predictions = pd.read_parquet(folder / "predictions.parquet")
    assert list(predictions) == ["item_id", "rater_id", "fold", "label", "probability"]
    aucs = [roc_auc_score(rows["label"], rows["probability"]) for _, rows in predictions.groupby("fold")]
    assert [fold["auc"] for fold in metrics["folds"]] == pytest.approx(aucs, abs=1e-6)
    assert torch.load(folder / "fold_4/model.ckpt", weights_only=True)["format"] == 5
    assert yaml.safe_load((folder / "config.yaml").read_text())["model"]["steps"] == 40
    assert set(pd.read_csv(folder / "subgroups.csv")["descriptor"]) == {"all", "region", "handedness", "age"}
    assert list(folder.glob("figures/*curves.pdf"))
    assert not [path for path in folder.rglob("*") if "=" in path.name]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "run"]


def test_a_fold_alone_is_that_fold_of_the_whole_and_the_seed_matters(tmp_path):
    whole, alone, reseeded = (
        train(tmp_path / "run", *more).table("predictions").query("fold == 3")["probability"].tolist()
        for more in ([], ["fold=3"], ["fold=3", "seed=1"])
    )
    assert whole == alone != reseeded
    assert [path.parent.name for path in tmp_path.glob("run/*/model.ckpt")] == ["fold_3"]


def test_a_dry_run_shows_the_groups_and_writes_nothing(tmp_path, capsys):
    assert train(tmp_path / "run", "dry_run=true") is None
    assert "handedness" in capsys.readouterr().out
    assert not (tmp_path / "run").exists()


def test_two_processes_train_one_model_with_few_open_files(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))  # fewer than there are tensors in the batches

    model = "model=irpm_reduced", "model.steps=2", "model.check_every=2", "model.text_tokens=8", "model.batch_cells=1"
    data = "dataset.n_items=24", "dataset.ratings_per_item=4", "fold=0"
    run("train", *model, *data, "trainer=cpu", "trainer.devices=2", f"output_dir={tmp_path}", preexec_fn=few_files)
    assert json.loads((tmp_path / "metrics.json").read_text())["folds"][0]["chosen"]["steps"] == 2
    assert (
        pd.read_parquet(tmp_path / "predictions.parquet")["probability"].nunique() > 1
    )  # the trained weights came back


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("model.lamda1=1", "Did you mean 'model.lambda1'"),
        ("dataset=dices35", "Did you mean 'dices350'"),
        ("modle=lsld", "Did you mean 'model'"),
        ("dataset=table", "dataset.ratings_file is required"),
        ("seed=[1", "Can't read an argument"),
        ("model.lambda1=-1", "model.lambda1=-1 is not valid"),
    ],
)
def test_a_mistake_on_the_command_line_gets_one_line(tmp_path, argument, message):
    done = run("train", argument, ok=False, cwd=tmp_path)
    assert message in done.stderr
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fold=5"], "There is no fold=5"),
        (["+model.lamda1=1"], "Did you mean 'lambda1'"),
        (["trainer.precision=bf16-true"], "bf16-mixed"),
        (["split.folds=1"], "split.folds=1"),
        (["llm.api_key_env=sk-secret"], "^llm.api_key_env takes the name"),
        (["+trainer.precisoin=32"], "trainer.precisoin is not a setting. Did you mean .precision"),
        (["model.steps=0"], "model.steps=0"),
        (["dataset=voiced_posts"], "no ratings"),
        (["model.grid={hidden:[5]}", "model.hidden=7"], "is chosen from model.grid"),
    ],
)
def test_bad_settings(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, *arguments)


def test_every_config_composes():
    choices = [
        f"{path.parent.name}={path.stem}"
        for group in ("model", "trainer", "split", "encoder", "llm")
        for path in CONF.glob(f"{group}/*.yaml")
    ]
    for choice in [*choices, *(f"experiment={path.stem}" for path in EXPERIMENTS.glob("*.yaml"))]:
        settings = parse(TrainSettings, settled(compose_config("train", choice)))
        assert Recipe.from_settings(settings.model).options.name == (choice[6:] if choice[:6] == "model=" else "lsld")


def test_wandb_follows_what_its_own_commands_stored(tmp_path, monkeypatch):
    for name in ("WANDB_MODE", "WANDB_API_KEY", "WANDB_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    def mode(*command, **options):
        if command:
            subprocess.run([sys.executable, "-m", "wandb", *command], check=True, capture_output=True)
        return tracking._mode(tracking.LoggerOptions(name="wandb", **options))

    assert mode() == "offline"
    with pytest.raises(InputError, match="wandb login"):
        mode(mode="online")
    assert mode("login", "--no-verify", "0" * 40) == "online"
    assert mode("offline") == "offline"
    assert mode(mode="online") == "online"


def test_gradients_can_be_clipped_in_mixed_precision(tmp_path):
    folder = train(tmp_path, "fold=0", "+model.clip_gradients=1", "trainer.precision=bf16-mixed")
    assert folder.table("predictions")["probability"].between(0, 1).all()


def test_a_grid_of_lambdas_is_chosen_by_validation_crps(tmp_path):
    def fold(*settings):
        smooth = "model.sharpness=10"  # at the paper's 10,000, the winner depends on the processor's rounding
        folder = train(tmp_path, "fold=0", "dataset.item_noise=1.5", "model.steps=100", smooth, *settings)
        return folder.metrics()["folds"][0]

    alone = {value: fold(f"model.lambda1={value}")["validation"] for value in (0, 1, 30)}
    chosen = fold("model.grid={lambda1:[30,1,0]}")["chosen"]["lambda1"]
    assert chosen == min(alone, key=lambda value: alone[value]["crps"]) == 1  # by its own loss, 0 always wins


def test_a_model_that_is_worse_than_the_base_rate_says_so(tmp_path, capsys):
    for model, worse in ((["model.steps=40", "model.lambda1=30"], True), (["model=constant"], False)):
        command("train", *SMALL_DEMO, *model, "fold=0", "logger=csv", f"output_dir={tmp_path}")
        mean = json.loads((tmp_path / "metrics.json").read_text())["mean"]
        assert (mean["log_loss"] > mean["base_rate_log_loss"] + 0.001) == worse
        for summary in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
            assert ("worse log loss" in summary) == worse


@pytest.mark.parametrize(
    ("model", "more", "least"), [("lsld", {}, 0.62), ("multi_task", {"grid": {"penalty": [0.003]}}, 0.715)]
)
def test_dices350_reaches_its_auc(real_data, model, more, least):
    """On the first fold. LSLD's moves by 0.03 with a machine's rounding."""
    assert cross_validate(load_dataset("dices350"), model, fold=0, **more).metrics["mean"]["auc"] >= least
