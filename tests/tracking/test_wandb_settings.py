"""What the user told W&B through its own variables holds, unless the config says otherwise."""

import pytest

from lsld_lightning import InputError
from lsld_lightning.cli import compose_config
from lsld_lightning.tracking.trackers import LoggerOptions, track

TOLD = {"WANDB_PROJECT": "theirs", "WANDB_TAGS": "a,b", "WANDB_RUN_GROUP": "team", "WANDB_NAME": "mine"}


def started(folder, *overrides):
    options = LoggerOptions(**compose_config("train", *overrides)["logger"])
    with track(options, folder, "job", "sweep", {}, folder) as tracker:
        run = tracker.run
        return run.project, tuple(run.tags), run.group, run.name


@pytest.mark.parametrize(
    ("told", "overrides", "expected"),
    [
        (TOLD, [], ("theirs", ("a", "b"), "team", "mine")),
        (TOLD, ["logger.project=p", "logger.tags=[b,c]", "logger.group=g"], ("p", ("b", "c", "a"), "g", "mine")),
        (dict.fromkeys(TOLD, ""), [], ("lsld-lightning", (), "sweep", "job")),
    ],
)
def test_the_config_comes_first_and_then_the_environment(tmp_path, monkeypatch, told, overrides, expected):
    for name, value in told.items():
        monkeypatch.setenv(name, value)
    assert started(tmp_path, *overrides) == expected


def test_the_run_goes_where_wandb_dir_says(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_DIR", str(tmp_path / "scratch"))
    started(tmp_path / "run")
    assert [path.parts[-3] for path in tmp_path.glob("*/wandb/offline-run-*")] == ["scratch"]


def test_the_dashboard_is_for_the_same_project(monkeypatch):
    monkeypatch.setenv("WANDB_PROJECT", "theirs")
    assert compose_config("dashboard")["project"] == "theirs"


@pytest.mark.parametrize(
    ("told", "overrides", "message"),
    [
        ({}, [f"logger.tags=[{'x' * 65}]"], "64 characters.*under logger"),
        ({}, ["logger.project=a/b"], "cannot contain.*under logger"),
        ({"WANDB_TAGS": "x" * 65}, [], "64 characters.*WANDB_ variable"),
        ({"WANDB_PROJECT": "a/b"}, [], "cannot contain.*WANDB_ variable"),
        ({"WANDB_MODE": "of"}, [], "setting mode.*WANDB_ variable"),
    ],
)
def test_a_setting_that_wandb_refuses_gets_one_message(tmp_path, monkeypatch, told, overrides, message):
    for name, value in told.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=message):
        started(tmp_path, *overrides)
