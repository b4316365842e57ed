"""A fit's progress on disk, from which an interrupted job resumes."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.plugins.io import TorchCheckpointIO

from lsld_lightning.files.storage import write_with


class _AtomicIO(TorchCheckpointIO):
    """Lightning's own writes to the system's temporary folder, and copies from there over the earlier checkpoint."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: str | Path, storage_options: Any = None) -> None:
        write_with(torch.save, Path(path), checkpoint)


class Resumable(Callback):
    """Saves a checkpoint every ``every`` steps, from which a fit goes on exactly as an unbroken one would.

    It is saved as the next step begins, when the validation that was due has been done. Lightning's own is saved
    before that validation, which a resumed fit then skips, and it lacks the state of the random generators.
    """

    def __init__(self, path: Path, every: int) -> None:
        self.path, self.every = path, every
        self._saved_step = 0
        self._generators: list[list[torch.Tensor]] = []  # for each process

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._saved_step, trainer.strategy.checkpoint_io = trainer.global_step, _AtomicIO()

    def on_train_batch_start(self, trainer: Trainer, pl_module: LightningModule, *_: Any) -> None:
        device = pl_module.device
        if self._generators:
            on_cpu, *on_gpu = self._generators[trainer.global_rank % len(self._generators)]
            torch.set_rng_state(on_cpu.cpu())
            if on_gpu and device.type == "cuda":
                torch.cuda.set_rng_state(on_gpu[0].cpu(), device)
        elif trainer.global_step > self._saved_step and trainer.global_step % self.every == 0:
            own = [torch.get_rng_state(), *([torch.cuda.get_rng_state(device)] if device.type == "cuda" else [])]
            self._generators = [trainer.strategy.broadcast(own, rank) for rank in range(trainer.world_size)]
            trainer.save_checkpoint(self.path, weights_only=False)
            self._saved_step = trainer.global_step
        self._generators = []

    def on_save_checkpoint(self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]) -> None:
        """Lightning has already counted the batch that is about to start, and would then validate one batch early."""
        progress = checkpoint["loops"]["fit_loop"]["epoch_loop.batch_progress"]
        for counts in (progress["total"], progress["current"]):
            counts["ready"] = counts["started"] = counts["completed"]

    def state_dict(self) -> dict[str, Any]:
        return {"generators": self._generators}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._generators = state_dict["generators"]
