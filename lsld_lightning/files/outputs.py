"""A job's claim on its output folder, under which no result and no file of the user's is ever lost.

A job writes into a hidden staging folder. Only when it is complete are its files moved into place, and the earlier
job's removed. The hidden folder ``.lsld`` also holds the locks, and a manifest of the files that we wrote, each with
its hash and the command that wrote it. Any other file is the user's, and so is one of ours that was edited since.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lsld_lightning.errors import InputError, listing
from lsld_lightning.files.recognition import recognised
from lsld_lightning.files.storage import flush, is_damaged, write_json
from lsld_lightning.stopping import uninterrupted

STATE = ".lsld"
_WHOLE_FOLDER = "job"
_MARKERS = ("metrics.json", "config.json", "training.json", "report.html")
"""Files whose presence says that a result is whole. They go first and come last."""

Manifest = dict[str, dict[str, str]]


class Output:
    """Made by ``claim``. Write into ``staging``, and then ``commit``."""

    def __init__(
        self, folder: Path, command: str, holder: str, replaces: Sequence[str], inputs: Sequence[Path]
    ) -> None:
        self.folder, self.state, self.staging = folder, folder / STATE, folder / STATE / holder
        self._command, self._replaces, self._inputs = command, {command, *replaces}, inputs
        self.turn = FileLock(self.state / "turn")
        """Held for as long as the folder is being changed. Shards that share a folder wait for it."""

    def in_the_way(self, names: Collection[str]) -> list[str]:
        """The user's files among these."""
        taken = _foreign(self.folder, names, {})
        return _foreign(self.folder, names, _ours(self.folder)) if taken else []  # knowing ours hashes every model

    def commit(self) -> None:
        """Put the staged files in place of all that this command wrote here before."""
        with self.turn:
            staged = {
                name: {"by": self._command, "sha256": _hash(self.staging / name)} for name in _files(self.staging)
            }
            for name in staged:
                flush(self.staging / name)
            ours = _ours(self.folder)
            if foreign := _foreign(self.folder, staged, ours):
                aside = Path(tempfile.mkdtemp(prefix="unplaced-", dir=self.folder))
                self.staging.replace(aside)
                raise InputError(f"{in_the_way_error(self.folder, foreign)} The new results are in {aside}.")
            stale = {
                name: entry
                for name, entry in ours.items()
                if entry["by"] in self._replaces and (self.folder / name).resolve() not in self._inputs
            }
            kept = {name: entry for name, entry in (_manifest(self.folder) | ours).items() if name not in stale}
            remove = {name: _hash(self.folder / name) for name in stale if name not in staged}
            journal = self.staging.with_suffix(".json")
            with uninterrupted():
                write_json(journal, {"remove": remove, "files": kept | staged})
                _carry_out(journal)


@contextmanager
def claim(
    folder: Path,
    command: str,
    writes: Iterable[str] = (),
    *,
    replaces: Sequence[str] = (),
    inputs: Iterable[str | Path | None] = (),
    shard: int | None = None,
) -> Iterator[Output]:
    """Take ``folder`` for one job, or refuse at once if another has it. Whatever is not committed is discarded.

    Args:
        writes: Files that the job will write. If one of the user's is in their way, the job is refused before it works.
        replaces: Other commands whose files this job's results make stale.
        inputs: Files that the job reads, which are kept even if an earlier job of this command wrote them.
        shard: Shards of one job may have the folder together.
    """
    holder = _WHOLE_FOLDER if shard is None else f"shard-{shard}"
    output = Output(folder, command, holder, replaces, [Path(one).expanduser().resolve() for one in inputs if one])
    made = not folder.exists()
    output.state.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        with output.turn:
            if any(shard is None or other in (holder, _WHOLE_FOLDER) for other in _holders(output.state)):
                raise InputError(f"Another job is writing to {folder}. Wait for it, or choose another output_dir=.")
            held.callback(_leave_no_trace, output, made)
            held.enter_context(FileLock(output.state / f"{holder}.lock"))
            for journal in output.state.glob("*.json"):  # of a job that was killed as it moved its files
                if journal.name != "manifest.json":
                    _carry_out(journal)
            held.callback(_discard, output.staging)
            _discard(output.staging)
            if foreign := output.in_the_way(list(writes)):
                raise in_the_way_error(folder, foreign)
            output.staging.mkdir()
        yield output


def writers(folder: Path) -> dict[str, str]:
    """The command that wrote each file of ours in ``folder``."""
    return {name: entry["by"] for name, entry in _manifest(folder).items()} or dict(recognised(folder))


def is_as_written(folder: Path, names: Iterable[str]) -> bool:
    """Whether these files are there and whole: by their hashes or, if the manifest lacks them, by opening them."""
    manifest = _manifest(folder)
    return all(
        (folder / name).is_file()
        and (_hash(folder / name) == manifest[name]["sha256"] if name in manifest else not is_damaged(folder / name))
        for name in names
    )


def _carry_out(journal: Path) -> None:
    """Each step can be done twice, so that the next job can finish what a kill cut short."""
    plan, staging, folder = json.loads(journal.read_text("utf-8")), journal.with_suffix(""), journal.parents[1]
    staged = sorted(_files(staging), key=_MARKERS.__contains__)
    removed = [
        name for name, digest in plan["remove"].items() if (folder / name).is_file() and _hash(folder / name) == digest
    ]
    for name in [*(name for name in staged if name in _MARKERS), *removed]:
        (folder / name).unlink(missing_ok=True)
    for name in staged:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staging / name, folder / name)
    for name in removed:
        with suppress(OSError):  # a folder that still holds something stays
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()
    write_json(folder / STATE / "manifest.json", {"format": 1, "files": plan["files"]})
    journal.unlink()


def _manifest(folder: Path) -> Manifest:
    try:
        files: Manifest = json.loads((folder / STATE / "manifest.json").read_text("utf-8"))["files"]
    except (OSError, ValueError, KeyError):
        return {}
    inside = {
        name: entry for name, entry in files.items() if not Path(name).is_absolute() and ".." not in Path(name).parts
    }
    return {name: entry for name, entry in inside.items() if (folder / name).is_file()}


def _ours(folder: Path) -> Manifest:
    """The files that we may replace. One of ours that no longer opens was damaged, and not edited."""
    if not (manifest := _manifest(folder)):
        return {name: {"by": by, "sha256": _hash(folder / name)} for name, by in recognised(folder)}
    return {
        name: entry
        for name, entry in manifest.items()
        if _hash(folder / name) == entry["sha256"] or is_damaged(folder / name)
    }


def _foreign(folder: Path, names: Collection[str], ours: Manifest) -> list[str]:
    """The user's files that have one of these names, or the name of a folder above one."""
    taken = [name for name in names if name not in ours and ((folder / name).exists() or (folder / name).is_symlink())]
    return taken + sorted({str(up) for name in names for up in Path(name).parents if (folder / up).is_file()})


def in_the_way_error(folder: Path, names: Sequence[str]) -> InputError:
    return InputError(
        f"{folder} holds {listing(names)}, which lsld-lightning didn't write, or which was changed since. It would be "
        "overwritten: move it away, or choose another output_dir=."
    )


def _holders(state: Path) -> Iterator[str]:
    for path in state.glob("*.lock"):
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            yield path.stem


def _discard(staging: Path) -> None:
    if not staging.with_suffix(".json").exists():  # with a journal, these files are finished results
        shutil.rmtree(staging, ignore_errors=True)


def _leave_no_trace(output: Output, made: bool) -> None:
    with suppress(OSError), output.turn:
        if not any(output.state.glob("*.json")) and not any(_holders(output.state)):
            shutil.rmtree(output.state)
            if made:
                output.folder.rmdir()


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file()]


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
