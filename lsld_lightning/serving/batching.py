"""One worker answers all callers, in small batches that they share.

A model can't be used by two threads, and has a cost for each call that dwarfs that of one short text. So requests are
cut into their texts, and a batch takes texts in turn from all who ask the same of them, starting with whoever has had
least. A newcomer thus waits for the batch in hand and no more. One text that is longer than a batch can't be cut here,
but the encoders pause every few passages, and short texts are answered in those pauses.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count

import pandas as pd

from lsld_lightning.features.embeddings import between_texts

BATCH_CHARACTERS, _OF_ANY_TEXT = 2400, 40
_LONGEST_PASSED_OVER = 5.0  # seconds, after which a large request gets a turn however many small ones come

abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
"""Set once the caller whose request this is has gone."""

Work = Callable[[pd.DataFrame], pd.DataFrame]
"""From a table with ``text`` to as many rows for each text, in the same order."""


class Unwanted(Exception):
    """The caller has gone, or the server is stopping."""


@dataclass(eq=False)
class _Job:
    kind: Hashable
    texts: pd.DataFrame
    work: Work
    gone: threading.Event
    costs: list[int]
    parts: list[pd.DataFrame] = field(default_factory=list)
    answered: int = 0
    last_turn: float = field(default_factory=time.monotonic)
    result: Future[pd.DataFrame] = field(default_factory=Future)

    @property
    def is_at_a_long_text(self) -> bool:
        return self.costs[self.answered] > BATCH_CHARACTERS


class Batcher:
    def __init__(self) -> None:
        self._jobs: list[_Job] = []
        self._changed, self._closed = threading.Condition(), False
        self._worker = threading.Thread(target=self._run, daemon=True)
        self._worker.start()

    def answer(self, kind: Hashable, texts: pd.DataFrame, work: Work) -> pd.DataFrame:
        """Blocks until ``work`` has been done on all texts. Requests of one ``kind`` must have the same ``work``."""
        costs = (texts["text"].str.len() + _OF_ANY_TEXT).tolist()
        job = _Job(kind, texts, work, abandoned.get() or threading.Event(), costs)
        with self._changed:
            if self._closed:
                raise Unwanted
            self._jobs.append(job)
            self._changed.notify()
        return job.result.result()

    def close(self) -> None:
        """All that is unanswered is refused, after the batch in hand. A signal handler may call it."""
        self._closed = True

    def join(self) -> None:
        self.close()
        self._worker.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                if not self._wanted():
                    if self._closed:
                        return
                    self._changed.wait(0.2)
            self._take_turn()

    def _wanted(self) -> list[_Job]:
        with self._changed:
            for job in self._jobs:
                if (self._closed or job.gone.is_set()) and not job.result.done():
                    job.result.set_exception(Unwanted())
            self._jobs = [job for job in self._jobs if not job.result.done()]
            return list(self._jobs)

    def _take_turn(self, in_a_pause: bool = False) -> None:
        overdue = time.monotonic() - _LONGEST_PASSED_OVER
        jobs = [job for job in self._wanted() if not (in_a_pause and job.is_at_a_long_text)]
        jobs.sort(key=lambda job: (min(job.last_turn, overdue), job.answered))
        if jobs:
            self._serve(_batch([job for job in jobs if job.kind == jobs[0].kind]))

    def _serve(self, batch: dict[_Job, int]) -> None:
        first = next(iter(batch))

        def pause() -> None:
            if first not in self._wanted():
                raise Unwanted
            self._take_turn(in_a_pause=True)

        texts = pd.concat(job.texts[job.answered : job.answered + size] for job, size in batch.items())
        before = between_texts.set(pause if first.is_at_a_long_text else None)
        try:
            rows = first.work(texts.reset_index(drop=True))
        except Exception as error:
            if len(batch) > 1:  # so that only the request at fault fails
                for job, size in batch.items():
                    self._serve({job: size})
            elif not first.result.done():
                first.result.set_exception(error)
            return
        finally:
            between_texts.reset(before)
        each, start = len(rows) // len(texts), 0
        for job, size in batch.items():
            job.parts.append(rows[start : (start := start + each * size)])
            job.answered, job.last_turn = job.answered + size, time.monotonic()
            if job.answered == len(job.texts) and not job.result.done():
                job.result.set_result(pd.concat(job.parts, ignore_index=True))


def _batch(jobs: list[_Job]) -> dict[_Job, int]:
    """How many texts each gives. The first gives one at least.

    Filling a newcomer's batch from a large request would double its wait, so those who have had a turn then give one.
    """
    batch, room = {jobs[0]: 1}, BATCH_CHARACTERS - jobs[0].costs[jobs[0].answered]
    most = {job: 1 if job.answered and not jobs[0].answered else len(job.costs) - job.answered for job in jobs}
    for turn in count():
        size = sum(batch.values())
        for job in (job for job in jobs if batch.get(job, 0) == turn < most[job]):
            if (cost := job.costs[job.answered + turn]) <= room:
                batch[job], room = turn + 1, room - cost
        if turn and sum(batch.values()) == size:
            break
    return batch
