"""Files in formats 2 to 5, from simulated ratings. They are never regenerated: every release must open them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Predictor
from lsld_lightning.cli import compose_config
from lsld_lightning.jobs.train_job import job_folder
from lsld_lightning.presets import choices
from tests.support import command

STORED = Path(__file__).parent / "format2"
LONG = "".join(f"Your map of zone {zone} is fine work. " for zone in range(9)) + "Your map is a sloppy mess 🤬"
EXPECTED = {
    f"{file.parent.name}/{name}": rows
    for file in sorted(STORED.parent.glob("format[2-5]/predictions.json"))
    for name, rows in json.loads(file.read_text()).items()
}


@pytest.mark.parametrize("name", EXPECTED)
def test_checkpoints_predict_as_they_did(name):
    texts = pd.DataFrame(
        {"first": "It is fine.", "text": [LONG if "passages" in name else "Your map is a sloppy mess."]}
    )
    scores = pd.DataFrame({"item_id": [0], "judge": "filter", "verdict": 1, "score": 0.9}) if "judged" in name else None
    found = Predictor.load(STORED.parent / f"{name}.ckpt").predict(texts, by="region", scores=scores)
    expected = pd.DataFrame(EXPECTED[name])
    np.testing.assert_allclose(found[list(expected)].astype(float), expected.astype(float), atol=1e-3)


def test_every_model_has_a_stored_checkpoint():
    assert set(choices("model")) <= {path.stem for path in STORED.parent.glob("format*/*.ckpt")}


def test_a_run_folder_is_reported(tmp_path):
    command("report", f"runs={STORED}/run", f"output_dir={tmp_path}")
    stored = json.loads((STORED / "run/metrics.json").read_text())["mean"]
    assert pd.read_csv(tmp_path / "summary.csv")["wasserstein"].tolist() == pytest.approx([stored["wasserstein"]])


def test_a_run_folder_of_several_questions_is_reported(tmp_path):
    run = STORED.parent / "format4/run"
    command("report", f"runs={run}", f"output_dir={tmp_path}")
    stored = json.loads((run / "metrics.json").read_text())["questions"]
    found = pd.read_csv(tmp_path / "summary.csv").set_index("question")["log_loss"].to_dict()
    assert found == pytest.approx({name: own["mean"]["log_loss"] for name, own in stored.items()})


@pytest.mark.parametrize("name", ["table-constant-77a0fe9a", "dices350-hierarchical-2dd34ad4"])
def test_a_sweep_finds_the_jobs_that_the_release_of_format_2_finished(name):
    dataset, model, _ = name.split("-")
    own = ["dataset.ratings_file=r.csv"] * (dataset == "table")
    assert job_folder(compose_config("train", f"dataset={dataset}", f"model={model}", *own), True).name == name
