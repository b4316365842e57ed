"""What depends on a GPU, as far as it can be checked without one. tests/gpu has the rest."""

import numpy as np
import pytest
import torch

from lsld_lightning import cli, load_dataset
from lsld_lightning.models.core.base import Context
from lsld_lightning.models.core.datamodule import collapsed
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.models.lsld import LSLD, LSLDOptions
from lsld_lightning.training.resources import folds_that_fit


def test_a_gpu_that_was_not_chosen_leaves_lslds_batches_alone(monkeypatch):
    data = load_dataset("demo", n_items=1500, n_raters=120, ratings_per_item=30)  # a grid about half full
    schema = Schema.fit(data, data.labelled)
    model = LSLD(LSLDOptions(name="lsld"), Context(raters=schema, encoder="unused", width=1))
    cells = collapsed(model, torch.zeros(1500, 1), schema.encode(data.raters), data.labelled)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    (batch,) = model.batches(cells, np.random.default_rng(0))
    assert batch.item is not None and cells.gridded().item is None


def test_a_gpu_that_is_nearly_full_takes_one_fold_at_a_time(monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (2e9, 8e9))
    assert folds_that_fit(100, 1000, device="cuda:0") == 1


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."), "out of memory. Set jobs=1"),
        (RuntimeError("CUDA error: CUDA-capable device(s) is/are busy or unavailable\nMore."), "set jobs=1"),
    ],
)
def test_a_gpu_that_is_full_or_taken_gets_one_message(capsys, error, message):
    with pytest.raises(SystemExit, match="1"), cli._one_message("train"):
        raise error
    assert message in capsys.readouterr().err
