import io
import os
import subprocess

import pandas as pd
import pytest

from lsld_lightning import InputError, Predictor
from lsld_lightning.data.readers.text_stream import line_batches
from tests.support import killed_afterwards, train


def test_each_line_is_answered_as_it_comes_and_the_pipe_gets_only_the_table(tmp_path):
    run, texts = train(tmp_path / "run", "fold=none", "human_values.n=0").path, ["You fool, é", "", "Thanks"]
    (tmp_path / "empty").mkdir()
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | {"encoding": "utf-8"}
    with killed_afterwards("predict", f"checkpoint={run}", "texts=-", cwd=tmp_path / "empty", **pipes) as process:
        print(texts[0], file=process.stdin, flush=True)
        first = process.stdout.readline() + process.stdout.readline()  # while the input is still open
        process.stdin.write("\r\n".join(texts[1:]))
        process.stdin.close()
        table = pd.read_csv(io.StringIO(first + process.stdout.read()))
        notes = process.stderr.read()
        assert process.wait() == 0 and "low and high" in notes and "1 text had nothing to read" in notes
    assert table["item_id"].tolist() == [1, 2, 3] and not list((tmp_path / "empty").iterdir())
    assert table["rate"].tolist() == pytest.approx(Predictor.load(run).predict(texts)["rate"].tolist(), abs=1e-5)


def read(tmp_path, content, **options):
    (tmp_path / "input").write_bytes(content)
    descriptor = os.open(tmp_path / "input", os.O_RDONLY)
    batches = list(line_batches(3, descriptor=descriptor, **options))
    os.close(descriptor)
    assert all(len(batch) <= 3 for batch in batches)
    return [tuple(row) for batch in batches for row in batch[["item_id", "text"]].to_numpy()]


def test_lines_as_other_programs_write_them(tmp_path):
    assert read(tmp_path, b"") == []
    assert read(tmp_path, b"\xef\xbb\xbfa\r\nb\nc\n\ne") == list(zip("12345", ["a", "b", "c", "", "e"], strict=True))
    assert read(tmp_path, b"caf\xe9\n", encoding="cp1252") == [("1", "café")]
    for content, options, message in [
        (b"caf\xe9\n", {}, "not in utf-8"),
        (b"a\n" + b"b" * 100_001, {}, "Line 2 of the input has more than 100,000"),
        (b"a", {"encoding": "nothing"}, "There is no encoding=nothing"),
    ]:
        with pytest.raises(InputError, match=message):
            read(tmp_path, content, **options)
