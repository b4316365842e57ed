"""Whichever file a full disk stops, the message names it, and the next run goes on."""

import errno
import resource
import sys
from contextlib import contextmanager

import pandas as pd
import pytest
from pytorch_lightning import Trainer
from torch.multiprocessing.spawn import ProcessRaisedException

from lsld_lightning import InputError
from lsld_lightning.errors import describe
from lsld_lightning.features.pretrained import loading
from lsld_lightning.models.lsld import LSLD
from lsld_lightning.tracking.trackers import CSVTracker
from lsld_lightning.training.trainers import stoppable
from tests.support import command, train

RESUMABLE = "fold=0", "+model.checkpoint_every=10"


@contextmanager
def disk_of(size):
    """Gives what limits every file to ``size`` bytes, until the block ends. Python would leave cut-off bytecode."""
    before, sparing, sys.dont_write_bytecode = resource.getrlimit(resource.RLIMIT_FSIZE), sys.dont_write_bytecode, True
    try:
        yield lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        sys.dont_write_bytecode = sparing


def stopped_at_a_checkpoint(folder, monkeypatch):
    with disk_of(20_000) as fill, monkeypatch.context() as patch, pytest.raises(OSError) as caught:
        patch.setattr(LSLD, "on_train_batch_end", lambda model, *_: model.global_step == 15 and fill())
        train(folder, *RESUMABLE)
    (path,) = (one for one in (folder / "resume").rglob("*") if one.is_file())
    assert describe(caught.value).startswith(f"{path}: File too large")
    return path


@pytest.mark.parametrize(("cut", "notice"), [(False, "Resuming from"), (True, "starts again")])
def test_a_fit_goes_on_from_its_last_whole_checkpoint(tmp_path, monkeypatch, notices, cut, notice):
    whole = train(tmp_path / "whole", *RESUMABLE).table("predictions")
    path = stopped_at_a_checkpoint(tmp_path / "full", monkeypatch)
    if cut:  # as an earlier release left it
        path.write_bytes(path.read_bytes()[:10_000])
    pd.testing.assert_frame_equal(train(tmp_path / "full", *RESUMABLE).table("predictions"), whole)
    assert notice in notices.text


def test_the_log_of_losses_is_named(tmp_path):
    logger = CSVTracker(tmp_path).logger("fit")
    logger.log_metrics({"loss": 1.0}, 1)
    with pytest.raises(OSError, match=r"fit/metrics\.csv"), disk_of(1) as fill:
        fill()
        logger.save()


def test_predictions_are_named(tmp_path):
    model = train(tmp_path / "run", "fold=none", model="constant").path
    pd.DataFrame({"item_id": range(100), "text": "Fine"}).to_csv(tmp_path / "texts.csv")
    with pytest.raises(OSError, match=r"out/predictions\.csv"), disk_of(1000) as fill:
        fill()
        command("predict", f"checkpoint={model}", f"texts={tmp_path}/texts.csv", f"output_dir={tmp_path}/out")
    assert not (tmp_path / "out").exists()


def test_a_download_does_not_blame_the_connection():
    with pytest.raises(InputError, match=r"no room.*HF_HOME"), loading("model"):
        raise OSError("Can't load the model.") from OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize(
    ("last_line", "message"),
    [
        ("OSError: [Errno 28] No space left on device: '/a/progress.ckpt'", r"^/a/progress\.ckpt: No space left"),
        ("lsld_lightning.errors.InputError: Mend this.", r"^Mend this\.$"),
    ],
)
def test_a_fault_in_a_ddp_process_is_one_message(last_line, message):
    with pytest.raises(InputError, match=message), stoppable(Trainer(accelerator="cpu", logger=False)):
        raise ProcessRaisedException(f"Traceback (most recent call last):\n  ...\n{last_line}\n", 0, 0)
