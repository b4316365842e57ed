"""Files written in format 1, from the synthetic demo. They are never regenerated: every release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lsld_lightning import Predictor
from lsld_lightning.features.values import ItemValues, cached_values
from tests.support import command

STORED = Path(__file__).parent / "format1"
EXPECTED = json.loads((STORED / "predictions.json").read_text())


@pytest.mark.parametrize("model", EXPECTED)
def test_checkpoints_predict_as_they_did(model):
    found = Predictor.load(STORED / f"{model}.ckpt").predict(["Your map is a sloppy mess."], by="region")
    np.testing.assert_allclose(found[["rate", "low", "high"]], EXPECTED[model], atol=1e-3)


def test_a_run_folder_is_reported(tmp_path):
    command("report", f"runs={STORED}/run", f"output_dir={tmp_path}")
    stored = json.loads((STORED / "run/metrics.json").read_text())
    assert pd.read_csv(tmp_path / "summary.csv")["auc"].tolist() == pytest.approx([stored["mean"]["auc"]])


def test_a_value_cache_is_read(empty_cache):
    empty_cache.mkdir()
    shutil.copy(STORED / "values.sqlite", empty_cache)
    found = cached_values(["A stored text"], "post", 2, "openai/test")
    assert found.by_item == [ItemValues(("Candour", "Humour"), ("Tact", "Kindness"))]
