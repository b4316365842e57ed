"""Files written in format 1, from the synthetic demo. They are never regenerated: every release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from lsld_lightning import Predictor
from lsld_lightning.cli import compose_config
from lsld_lightning.features.human_values import ItemValues, cached_values
from lsld_lightning.jobs.train_job import job_folder
from lsld_lightning.models.core.registry import model_class
from lsld_lightning.presets import preset
from tests.support import command

STORED = Path(__file__).parent / "format1"
EXPECTED = json.loads((STORED / "predictions.json").read_text())


@pytest.mark.parametrize("model", EXPECTED)
def test_checkpoints_predict_as_they_did(model):
    found = Predictor.load(STORED / f"{model}.ckpt").predict(["Your map is a sloppy mess."], by="region")
    expected = pd.DataFrame(EXPECTED[model], columns=["rate", "low", "high"])
    np.testing.assert_allclose(found["rate"], expected["rate"], atol=1e-5)
    np.testing.assert_allclose(found[["low", "high"]][:1], expected[["low", "high"]][:1], atol=1e-3)
    # Format 1's release drew a group's interval for the whole panel's size, which was too narrow.
    assert (found.eval("high - low") >= expected.eval("high - low") - 1e-3).all()


@pytest.mark.parametrize("model", EXPECTED)
def test_the_first_releases_class_paths_still_resolve(model):
    target = torch.load(STORED / f"{model}.ckpt", weights_only=True)["class"]
    assert model_class(target) is model_class(preset("model", model)["_target_"])


def test_a_sweep_of_the_first_release_is_not_run_again(tmp_path):
    config = yaml.safe_load((STORED / "run/config.yaml").read_text())
    today = compose_config("train", f"model={config['model']['name']}")
    upgraded = config | {key: today[key] | config[key] for key in ("dataset", "model", "human_values")}
    assert job_folder(upgraded, multirun=True) == job_folder(config, multirun=True)


def test_a_run_folder_is_reported(tmp_path):
    command("report", f"runs={STORED}/run", f"output_dir={tmp_path}")
    stored = json.loads((STORED / "run/metrics.json").read_text())
    assert pd.read_csv(tmp_path / "summary.csv")["auc"].tolist() == pytest.approx([stored["mean"]["auc"]])


def test_a_value_cache_is_read(empty_cache):
    empty_cache.mkdir()
    shutil.copy(STORED / "values.sqlite", empty_cache)
    found = cached_values(["A stored text"], "post", 2, "openai/test")
    assert found.by_item == [ItemValues(("Candour", "Humour"), ("Tact", "Kindness"))]
