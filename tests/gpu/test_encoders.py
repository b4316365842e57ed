"""Encoders on a GPU: embedding, fine-tuning, resuming, and moderators."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

from lsld_lightning import Predictor, load_dataset
from lsld_lightning.features.embeddings import embed
from lsld_lightning.features.pretrained_adapter import PretrainedAdapter
from lsld_lightning.models.baselines.irpm import IRPM
from lsld_lightning.moderators.huggingface import HuggingFaceModerator
from lsld_lightning.training.adapter_tuning import AdaptedEncoder
from tests.support import command

pytestmark = pytest.mark.cuda

PRECISIONS = ["32-true", "bf16-mixed", "16-mixed"]
TUNING = [f"encoder.{one}" for one in ("fine_tune=true", "parts=2", "batch_size=8", "epochs=10", "learning_rate=0.01")]


@pytest.fixture(scope="module")
def corpus():
    items = load_dataset("demo", n_items=200).items
    return items[["item_id", "text"]].assign(label=items["safe_1"].isin(["Freedom to mock", "Tolerating insults"]) * 1)


def test_embeddings_agree_with_the_cpus(tmp_path, monkeypatch, encoder, corpus):
    found = []
    for device in ("cpu", "cuda"):
        monkeypatch.setenv("LSLD_CACHE_DIR", str(tmp_path / device))
        found.append(embed(corpus["text"].tolist(), encoder, device=device).vectors)
    np.testing.assert_allclose(*found, atol=1e-5)


def test_an_adapter_on_a_gpu_changes_no_later_result_on_a_cpu(tmp_path, monkeypatch, empty_cache, prior, corpus):
    states, texts = PretrainedAdapter.load(prior).states, corpus["text"].tolist()
    on_gpu, afterwards = states(texts, device="cuda"), states(texts, device="cpu")
    monkeypatch.setenv("LSLD_CACHE_DIR", str(tmp_path / "other"))
    np.testing.assert_array_equal(afterwards, states(texts, device="cpu"))
    np.testing.assert_allclose(on_gpu, afterwards, atol=1e-5)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("model", ["single_task", "hierarchical"])
def test_fine_tuning_learns_and_predicts_on_a_cpu(tmp_path, job, corpus, model, precision):
    run = job(tmp_path, *TUNING, "dataset.n_items=150", "trainer=gpu", f"trainer.precision={precision}", model=model)
    assert run.metrics()["mean"]["item_correlation"] > 0.5
    on_cpu, on_gpu = (Predictor.load(run.checkpoint(0), device).predict(corpus[-5:]) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(on_cpu["rate"], on_gpu["rate"], atol=1e-3)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    ("model", "module", "settings"),
    [
        ("single_task", AdaptedEncoder, [*TUNING, "encoder.epochs=3", "encoder.checkpoint_every=4"]),
        ("irpm_reduced", IRPM, ["model.checkpoint_every=4"]),
    ],
)
def test_an_interrupted_fit_resumes_to_the_same_result(tmp_path, monkeypatch, job, model, module, settings, precision):
    def run(folder):
        return job(tmp_path / folder, *settings, "trainer=gpu", f"trainer.precision={precision}", model=model)

    whole, steps, step = run("whole").table("predictions"), [], module.training_step

    def failing(self, *batch):
        steps.append(self.global_step)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return step(self, *batch)

    monkeypatch.setattr(module, "training_step", failing)
    with pytest.raises(KeyboardInterrupt):
        run("cut")
    resumed = run("cut").table("predictions")
    assert steps[:7] == [0, 1, 2, 3, 4, 5, 4]
    pd.testing.assert_frame_equal(resumed, whole)


def test_ddp_on_the_gpus_that_are_there(tmp_path, job):
    run = job(tmp_path, "trainer=ddp", model="irpm_reduced")
    assert run.metrics()["mean"]["log_loss"] < 0.8


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_moderator_learns_and_scores_as_on_a_cpu(tmp_path, encoder, corpus, precision):
    corpus.to_csv(tmp_path / "corpus.csv")
    recipe = f"backbone={encoder}", "learning_rate=3e-3", "batch_size=16", "epochs=10", "checks_per_epoch=1"
    command(
        "train_moderator",
        *(f"classifier.{one}" for one in recipe),
        *(f"corpus.train_file={tmp_path}/corpus.csv", "trainer=gpu", f"trainer.precision={precision}"),
        *("logger=csv", f"output_dir={tmp_path}/model"),
    )
    assert json.loads((tmp_path / "model/training.json").read_text())["test"]["auc"] > 0.9
    moderator = HuggingFaceModerator(name="judge", kind="huggingface", model=str(tmp_path / "model"))
    np.testing.assert_allclose(*(moderator.load(device)(corpus)["judge"] for device in ("cpu", "cuda")), atol=0.03)


def test_a_prior_learns(tmp_path, encoder, corpus):
    corpus.to_csv(tmp_path / "corpus.csv")
    command(
        "train_prior",
        *("~data.heads", f"+data.heads={{rude:{{corpus:{{train_file:{tmp_path}/corpus.csv}}}}}}", "data.held_out=[]"),
        *("data.sentences=0", "data.check_share=0.2", "adapter.epochs=20", "adapter.learning_rate=0.01"),
        *(f"backbone={encoder}", "trainer=gpu", "logger=csv", f"output_dir={tmp_path}/prior"),
    )
    assert json.loads((tmp_path / "prior/prior.json").read_text())["auc"]["rude"] > 0.9


def test_training_leaves_the_gpus_settings_and_generator_as_they_were(tmp_path, job):
    before = torch.cuda.get_rng_state()
    job(tmp_path, "trainer=gpu", model="irpm_reduced")
    assert torch.equal(torch.cuda.get_rng_state(), before) and not torch.are_deterministic_algorithms_enabled()
