"""The order in which callers are served. Batches are counted, and nothing is timed."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pandas as pd
import pytest

from lsld_lightning.features.embeddings import between_texts
from lsld_lightning.serving.batching import BATCH_CHARACTERS, Batcher, Unwanted, abandoned
from tests.serving.conftest import served
from tests.support import wait_for


class Stepped:
    """A batcher whose every batch, or pause in a long text, waits to be let through."""

    def __init__(self, pool):
        self.batcher, self.pool, self.batches, self.gate = Batcher(), pool, [], threading.Semaphore(0)

    def work(self, texts):
        self.batches.append(texts["text"].tolist())
        assert self.gate.acquire(timeout=60)
        for _ in range(3) if (pause := between_texts.get()) else ():
            pause()
        if "bad" in self.batches[-1]:
            raise ValueError("bad")
        return texts.loc[texts.index.repeat(2)]

    def ask(self, texts, gone=None):
        def waiting():
            abandoned.set(gone)
            return self.batcher.answer("", pd.DataFrame({"text": texts}), self.work)["text"].tolist()

        before, future = len(self.batcher._jobs), self.pool.submit(waiting)
        wait_for(lambda: len(self.batcher._jobs) > before and self.batches)
        return future


@pytest.fixture
def stepped():
    with ThreadPoolExecutor(8) as pool:
        yield (one := Stepped(pool))
        one.gate.release(1000)
        one.batcher.join()


MANY = [f"text {number}" for number in range(500)]


def test_newcomers_share_the_very_next_batch_and_a_fault_is_only_its_callers(stepped):
    large, small, bad = (stepped.ask(texts) for texts in (MANY, ["mine"], ["bad"]))
    stepped.gate.release(1000)
    assert large.result() == [text for text in MANY for _ in range(2)] and small.result() == ["mine"] * 2
    assert stepped.batches[1] == ["mine", "bad", MANY[len(stepped.batches[0])]] and len(stepped.batches[-2]) > 10
    assert isinstance(bad.exception(), ValueError)


def test_a_short_text_is_answered_in_the_middle_of_a_long_one(stepped):
    long, short = stepped.ask(["x" * 2 * BATCH_CHARACTERS]), stepped.ask(["mine"])
    stepped.gate.release()
    wait_for(lambda: len(stepped.batches) == 2)
    assert not long.done()
    stepped.gate.release()
    assert short.result() == ["mine"] * 2 and len(long.result()) == 2


@pytest.mark.parametrize("texts", [MANY, ["x" * 2 * BATCH_CHARACTERS]])
@pytest.mark.parametrize("stopping", [False, True])
def test_work_ends_when_its_caller_goes_or_the_server_stops(stepped, texts, stopping):
    asked = stepped.ask(texts, gone := threading.Event())
    stepped.batcher.close() if stopping else gone.set()
    stepped.gate.release(1000)
    assert isinstance(asked.exception(), Unwanted) and len(stepped.batches) == 1


def test_a_caller_who_hangs_up_is_noticed(scale_run, monkeypatch):
    with served(scale_run) as (address, service):
        batches, answer = [], service._answer

        def held(queries, texts):
            batches.append(len(texts))
            wait_for(lambda: service.batcher._jobs[0].gone.is_set())
            return answer(queries, texts)

        monkeypatch.setattr(service, "_answer", held)
        with pytest.raises(httpx.ReadTimeout):
            httpx.post(f"{address}/predict", json={"texts": MANY}, timeout=2, trust_env=False)
        wait_for(lambda: batches and not service.batcher._jobs)
        assert sum(batches) < 100
