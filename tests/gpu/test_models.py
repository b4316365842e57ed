"""Every model on a GPU: against the CPU, in each precision, and side by side."""

from functools import partial

import joblib
import numpy as np
import pandas as pd
import pytest
import torch

from lsld_lightning import Predictor
from lsld_lightning.errors import describe
from lsld_lightning.models.core.base import RaterModel
from tests.support import QUICK
from tests.tiny import tiny_model

pytestmark = pytest.mark.cuda

FLOAT32 = "trainer=gpu", "trainer.precision=32-true"
TEXTS = ["Well, your essay is a delight.", "Frankly, your map is rubbish, like you.", ""]


def chances(run):
    return run.table("predictions").filter(regex="^(probability|p_.*)$").to_numpy(float)


@pytest.fixture
def steps(monkeypatch):
    """The device and the precision of every training step."""
    seen, step = set(), RaterModel.training_step

    def watched(self, batch, batch_idx):
        kind = batch.count.device.type
        seen.add((kind, torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32))
        return step(self, batch, batch_idx)

    monkeypatch.setattr(RaterModel, "training_step", watched)
    return seen


@pytest.mark.parametrize("answers", [None, "scale", "classes"])
@pytest.mark.parametrize("model", QUICK)
def test_it_agrees_with_the_cpu_in_every_precision(tmp_path, job, steps, model, answers):
    # Dropout draws other numbers on a GPU, and the sharp step in lsld's loss magnifies any rounding.
    steady = tiny_model(tmp_path / "backbone", hidden_dropout_prob=0, attention_probs_dropout_prob=0)
    own = {"irpm_reduced": [f"model.backbone={steady}"], "lsld": ["model.sharpness=5"]}.get(model, [])
    run = partial(job, model=model, answers=answers)
    expected = chances(run(tmp_path / "cpu", "trainer=cpu", *own))
    for precision, dtype, within in [
        ("32-true", torch.float32, 1e-3),
        ("bf16-mixed", torch.bfloat16, 0.05),
        ("16-mixed", torch.float16, 0.05),
    ]:
        steps.clear()
        found = chances(run(tmp_path / precision, "trainer=gpu", f"trainer.precision={precision}", *own))
        assert steps == (set() if "constant" in model else {("cuda", dtype)})
        gap = np.abs(found - expected).mean()
        assert gap < within, precision


@pytest.mark.parametrize("answers", [None, "scale", "classes"])
@pytest.mark.parametrize("model", QUICK)
def test_a_gpus_checkpoint_predicts_the_same_on_a_cpu(tmp_path, job, model, answers):
    path, places = job(tmp_path, "trainer=gpu", model=model, answers=answers).checkpoint(0), set()
    torch.load(path, weights_only=True, map_location=lambda storage, place: places.add(place) or storage)
    assert places == {"cpu"}
    on_cpu, on_gpu = (Predictor.load(path, device).predict(TEXTS, by="region") for device in ("cpu", "cuda"))
    pd.testing.assert_frame_equal(on_cpu.select_dtypes("float"), on_gpu.select_dtypes("float"), atol=1e-3)


def test_new_raters_are_fitted_alike(tmp_path, job):
    path = job(tmp_path, "trainer=gpu", model="hierarchical_raters").checkpoint(0)
    ratings = pd.DataFrame({"rater_id": "new", "text": TEXTS[:2], "label": [1, 1]})
    on_cpu, on_gpu = (Predictor.load(path, device).adapt(ratings).predict(TEXTS) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_cpu["rate"], on_gpu["rate"], atol=1e-3)


def test_a_batch_of_many_cells_agrees_too(tmp_path, job):
    """From this size on, a CPU takes its own path through lsld's hidden layer."""
    size = "dataset.n_items=600", "dataset.n_raters=300", "dataset.ratings_per_item=150", "model.lambda1=0"
    on_cpu, on_gpu = job(tmp_path / "cpu", "trainer=cpu", *size), job(tmp_path / "gpu", *FLOAT32, *size)
    assert np.abs(chances(on_cpu) - chances(on_gpu)).mean() < 1e-3


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize(("model", "trainer"), [("hierarchical", "auto"), ("lsld", "gpu")])
def test_folds_side_by_side_give_the_results_of_one_at_a_time(tmp_path, job, notices, model, trainer):
    settings = "fold=all", "split.folds=3", f"trainer={trainer}"
    alone, together = (job(tmp_path / jobs, *settings, f"jobs={jobs}", model=model) for jobs in ("1", "auto"))
    assert notices.text.count("folds at a time") == 1
    pd.testing.assert_frame_equal(alone.table("predictions"), together.table("predictions"), check_exact=True)


def test_a_full_gpu_gets_one_message():
    with pytest.raises(torch.OutOfMemoryError) as caught:
        torch.empty(10**13, device="cuda")
    assert describe(caught.value).startswith("The GPU is out of memory")
