"""Fetching public data sets on first use."""

import logging
from pathlib import Path

from lsld_lightning.data.spec import Download
from lsld_lightning.errors import InputError

log = logging.getLogger(__name__)


def fetch(path: Path, download: Download) -> Path:
    """``path`` as it is if it exists; otherwise download it there, checking its hash before it takes the name."""
    if path.is_file():
        return path
    import pooch

    log.info("Downloading %s", download.url)
    pooch.get_logger().setLevel(logging.WARNING)
    by_hand = f"Download {download.url} yourself and save it as {path}, or point data_dir= at a folder that has it."
    known_hash = f"sha256:{download.sha256}" if download.sha256 else None
    try:
        downloader = pooch.HTTPDownloader(progressbar=True, timeout=30)
        pooch.retrieve(download.url, known_hash, path.name, path.parent, downloader=downloader)
    except OSError as error:
        raise InputError(f"Can't download {path.name} ({error.strerror or type(error).__name__}). {by_hand}") from error
    except ValueError as error:
        raise InputError(
            f"The download of {path.name} was cut off or altered: its hash is wrong. Run again, or: {by_hand}"
        ) from error
    return path
