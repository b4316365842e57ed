import re

import numpy as np
import pytest

from lsld_lightning import progress
from lsld_lightning.features.embeddings import cached_rows
from tests.support import wait_for


def test_a_log_gets_lines_through_a_slow_step_and_an_interruption_keeps_what_is_done(empty_cache, notices, monkeypatch):
    monkeypatch.setattr(progress, "FIRST_SECONDS", 0.01)
    monkeypatch.setattr(progress, "THEN_SECONDS", 0.01)
    texts, encoded, stop_at = [f"Text {n}" for n in range(200)], [], 128

    def encode(some):
        if len(encoded) == stop_at:
            wait_for(lambda: re.search(r"Embedding: 128 of 200 texts in \d+ s, about \d+ s left", notices.text), 30)
            raise KeyboardInterrupt
        encoded.extend(some)
        return np.array([[float(text[5:])] for text in some], np.float32)

    with pytest.raises(KeyboardInterrupt):
        cached_rows(texts, ["one"], encode, True, "Embedding")
    stop_at = None
    assert cached_rows(texts, ["one"], encode, True, "Embedding")[:, 0].tolist() == list(range(200))
    assert sorted(encoded) == sorted(texts)


def test_the_time_left_weighs_each_unit_by_its_cost(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": staticmethod(lambda: now[0])}))
    stage = progress.Progress("Embedding", 100, "text", done=40, work=1000)
    now[0] = 60
    stage.update(30, 100)
    assert str(stage) == "Embedding: 70 of 100 texts in 60 s, about 9 min left"
