"""A key-value store on disk that many processes can share, and that a kill can't leave half-written."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager

from lsld_lightning.errors import InputError
from lsld_lightning.files.storage import cache_dir

FORMAT = 1
_KEYS_PER_QUERY = 500


def digest(*parts: object) -> str:
    """A stable hash of JSON-like parts."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


class Cache:
    """One SQLite file in the cache folder. Each call opens its own connection, so threads can share an instance."""

    def __init__(self, name: str) -> None:
        self.path = cache_dir() / f"{name}.sqlite"

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        """The entries that exist among ``keys``."""
        found: dict[str, bytes] = {}
        if not self.path.exists():
            return found
        with self._connect() as connection:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                some = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(some))
                found.update(connection.execute(f"SELECT key, value FROM entries WHERE key IN ({marks})", some))
        return found

    def put(self, entries: Mapping[str, bytes]) -> None:
        """Store all of the entries or none. The first writer of a key wins, so an entry never changes."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._connect() as connection:
            connection.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?)", entries.items())

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as connection, connection:
                version = connection.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise InputError(f"The cache {self.path} has format {version}. Upgrade lsld-lightning to read it.")
                if version == 0:
                    connection.execute("CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)")
                    connection.execute(f"PRAGMA user_version = {FORMAT}")
                yield connection
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Can't use the cache {self.path}: {error}. Free some space, or set LSLD_CACHE_DIR to a writable "
                "folder."
            ) from error
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"The cache {self.path} is cut off or damaged ({error}). Restore it, or delete it to start a new one."
            ) from error
