"""These tests need a CUDA GPU and no network: `make test-gpu`. Their data is simulated, and their encoder random."""

import pytest
import torch

from lsld_lightning.cli import compose_config
from lsld_lightning.jobs.train_job import run_job
from tests.support import QUICK, SMALL_DEMO, scale_table
from tests.tiny import tiny_model, tiny_prior


def pytest_runtest_setup():
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA GPU")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return tiny_model(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def prior(tmp_path_factory, encoder):
    return tiny_prior(tmp_path_factory.mktemp("prior"), encoder)


@pytest.fixture(scope="session")
def job(tmp_path_factory, encoder, prior):
    """A short job on the tiny encoder, with two answers, a ``scale`` or ``classes``."""
    table = tmp_path_factory.mktemp("data") / "ratings.csv"
    scale_table().to_csv(table, index=False)
    own = {
        "hierarchical": [f"model.prior={prior}"],
        "irpm_reduced": [
            f"model.backbone={encoder}",
            "model.steps=40",
            "model.text_tokens=16",
            "model.check_every=20",
            "model.grid.learning_rate=[0.003]",
        ],
    }

    def job(folder, *overrides, model="lsld", answers=None):
        simulated = "dataset=table", f"dataset.ratings_file={table}", "dataset.descriptors=[region]"
        data = (*simulated, f"dataset.{answers}=[1,2,3,4,5]") if answers else SMALL_DEMO
        quick = [one for one in QUICK[model] if one.startswith("model.")]
        settings = [
            f"encoder.name={encoder}",
            "human_values.n=0",
            "fold=0",
            "logger=csv",
            "jobs=1",
            f"output_dir={folder}",
        ]
        return run_job(
            compose_config("train", f"model={model}", *data, *quick, *own.get(model, []), *settings, *overrides)
        )

    return job
