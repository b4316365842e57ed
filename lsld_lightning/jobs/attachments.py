"""What a job adds to each of its fits: a logger, and checkpoints to resume from."""

import logging
from functools import partial
from pathlib import Path

from lsld_lightning.files.storage import is_damaged
from lsld_lightning.store.progress import Resumable
from lsld_lightning.tracking.trackers import CSVTracker, WandbTracker
from lsld_lightning.training.loop import Attach, Attachments

log = logging.getLogger(__name__)


def attachments_for(tracker: CSVTracker | WandbTracker, progress: Path) -> Attach:
    """``progress`` is a folder that only this very job uses."""
    return Attach(tracker.logger, partial(_resuming, progress))


def _resuming(progress: Path, fit: str, checkpoint_every: int) -> Attachments:
    path = progress / fit / "progress.ckpt"
    if path.exists() and is_damaged(path):
        log.warning("%s is cut off, so this fit starts again.", path)
        path.unlink()
    if resume_from := path if path.exists() else None:
        log.info("Resuming from %s", path)
    return Attachments(None, [Resumable(path, checkpoint_every)], resume_from)
