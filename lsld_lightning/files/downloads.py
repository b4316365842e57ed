"""Fetching public data sets on first use."""

import logging
from collections.abc import Mapping
from pathlib import Path

from lsld_lightning.errors import InputError
from lsld_lightning.files import storage
from lsld_lightning.options import Options

log = logging.getLogger(__name__)


class Download(Options):
    url: str
    sha256: str | None = None


def locate(downloads: Mapping[str, Download] | None, file: str, data_dir: str | Path | None) -> Path:
    """A file that a preset can download lives in the data directory; any other name is a plain path."""
    download = (downloads or {}).get(file)
    return fetch(storage.data_dir(data_dir) / file, download) if download else Path(file)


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
