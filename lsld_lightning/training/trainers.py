"""Building a quiet Lightning Trainer."""

import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning import Trainer
from pytorch_lightning.utilities.exceptions import SIGTERMException
from torch.multiprocessing.spawn import ProcessRaisedException

from lsld_lightning.errors import InputError, describe
from lsld_lightning.options import Options
from lsld_lightning.stopping import Stopped

_MENDABLE = re.compile(r"\n(?:\S*InputError: (.*)|\w+Error: \[Errno \d+\] (.*?)(?:: '(.*)')?)\s*$")
"""A DDP process's fault comes back only as the text of its traceback."""


class TrainerOptions(Options):
    defaults_in = "trainer/auto"
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"]
    devices: int | list[int]
    precision: Literal["32-true", "bf16-mixed", "16-mixed", 32]
    strategy: Literal["auto", "ddp"]

    @property
    def distributed(self) -> bool:
        count = len(self.devices) if isinstance(self.devices, list) else self.devices
        return count != 1 or self.strategy == "ddp"


def make_trainer(options: TrainerOptions, **settings: Any) -> Trainer:
    """A fresh Trainer. Several devices train by DDP in processes that last for one ``fit``, so that the rest of a
    job (scoring, files, the W&B run) happens once.
    """
    cuda = options.accelerator != "cpu" and torch.cuda.is_available()
    defaults: dict[str, Any] = {
        # Apple's MPS lacks some of the operations used here, so it is never picked unasked.
        "accelerator": ("cuda" if cuda else "cpu") if options.accelerator == "auto" else options.accelerator,
        "devices": options.devices,
        "precision": options.precision,
        "strategy": "ddp_spawn" if options.distributed else "auto",
        "plugins": [LightningEnvironment()],  # under Slurm each job is on its own, not a rank of one run
        "deterministic": "warn" if cuda else None,  # scattered sums are otherwise unordered on a GPU
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
    }
    try:
        return Trainer(**(defaults | settings))
    except MisconfigurationException as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The trainer settings don't fit this machine: {reason} Try trainer=cpu.") from error


def device_of(options: TrainerOptions) -> str:
    """The device that was chosen, or the first of several. Hardware that is not there is refused."""
    return str(make_trainer(options).strategy.root_device)


@contextmanager
def stoppable(trainer: Trainer) -> Iterator[None]:
    """Around a Trainer's work. Left alone, Lightning exits with status 0 on SIGTERM and 1 on Ctrl-C, and lets
    DDP's processes train on.
    """
    try:
        yield
    except BaseException as error:
        for process in getattr(trainer.strategy.launcher, "procs", ()):
            process.kill()
        if isinstance(error, SIGTERMException):
            raise Stopped(signal.SIGTERM) from None
        if isinstance(error, SystemExit) and isinstance(error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        if isinstance(error, ProcessRaisedException) and (fault := _MENDABLE.search(error.msg)):
            raise InputError(describe(OSError(0, *fault.group(2, 3))) if fault[2] else fault[1]) from error
        raise
