import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """Keep tests out of the user's cache. Embeddings are shared between the tests of one process."""
    os.environ["LSLD_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LSLD_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("LSLD_DATA_DIR"):
        pytest.skip("needs the public data sets: set LSLD_DATA_DIR")
    return Path(os.environ["LSLD_DATA_DIR"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def wandb_folders(tmp_path_factory):
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp("wandb"))


@pytest.fixture
def notices(caplog):
    caplog.set_level("INFO", "lsld_lightning")
    return caplog
