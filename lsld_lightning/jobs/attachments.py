"""What a job adds to each of its fits: a logger, and checkpoints to resume from."""

import logging
from pathlib import Path

from lsld_lightning.store.progress import Resumable
from lsld_lightning.tracking.trackers import CSVTracker, WandbTracker
from lsld_lightning.training.loop import Attach, Attachments

log = logging.getLogger(__name__)


def attachments_for(tracker: CSVTracker | WandbTracker, progress: Path) -> Attach:
    """``progress`` is a folder that only this very job uses."""

    def attach(fit: str, checkpoint_every: int | None) -> Attachments:
        if not checkpoint_every:
            return Attachments(tracker.logger(fit))
        path = progress / fit / "progress.ckpt"
        if resume_from := path if path.exists() else None:
            log.info("Resuming from %s", path)
        return Attachments(tracker.logger(fit), [Resumable(path, checkpoint_every)], resume_from)

    return attach
