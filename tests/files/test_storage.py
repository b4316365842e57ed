import errno
import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsld_lightning import InputError
from lsld_lightning.files.cache import Cache
from lsld_lightning.files.storage import atomic, guard_formulas, unguard_formulas
from tests.support import SMALL_DEMO, run, snapshot, train


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="file"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_disk_that_fills_during_a_run(tmp_path, monkeypatch):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    train(tmp_path, "fold=0")
    before = snapshot(tmp_path)
    arguments = *SMALL_DEMO, "model.steps=20", "fold=0", "logger=csv", f"output_dir={tmp_path}"
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or it would be cut off too, and break later imports
    done = run("train", *arguments, ok=False, preexec_fn=small_disk)
    assert "model.ckpt: File too large" in done.stderr
    assert snapshot(tmp_path) == before


@given(st.lists(st.text("=+-@' \t1a."), min_size=1))
def test_no_cell_becomes_a_formula_and_the_guard_can_be_undone(texts):
    guarded = guard_formulas(pd.DataFrame({"text": texts}))["text"]
    assert unguard_formulas(guarded).tolist() == texts
    assert pd.to_numeric(guarded[guarded.str.match(r"\s*[=+\-@]")]).notna().all()  # only plain numbers are left


def test_writers_that_share_a_cache_agree_on_every_entry(empty_cache):
    keys = [str(number) for number in range(30)]

    def write(writer):
        return [Cache("c").put({key: bytes([writer])}) or Cache("c").get([key])[key] for key in keys]

    with ThreadPoolExecutor(4) as pool:
        assert len({tuple(seen) for seen in pool.map(write, range(4))}) == 1


def test_caches_that_can_not_be_used(empty_cache):
    cache = Cache("c")
    cache.put({str(number): b"x" * 1000 for number in range(50)})
    whole = cache.path.read_bytes()
    with closing(sqlite3.connect(cache.path)) as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Upgrade"):
        cache.get(["1"])
    cache.path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(InputError, match="cut off"):
        cache.get(["1"])
