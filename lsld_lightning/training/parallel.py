"""Folds side by side, in several processes.

The workers only compute. Their metrics and notices travel to the calling process, which alone has the W&B run and
writes the results, so a job stays one run and keeps its promises about its folder.

A fold's two halves are separate tasks. Five whole folds would leave one of two cores idle for a third of the time.
"""

import logging
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from logging.handlers import QueueHandler
from multiprocessing.queues import Queue, SimpleQueue
from typing import Any

import torch
from pytorch_lightning.loggers import Logger
from threadpoolctl import threadpool_limits

from lsld_lightning.errors import InputError
from lsld_lightning.stopping import check_not_stopped
from lsld_lightning.training.cross_validation import FoldResult
from lsld_lightning.training.folds import Fold, finish, select
from lsld_lightning.training.isolation import spawnable
from lsld_lightning.training.loop import StandIn

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""A fork needs no imports and shares the data, which saves seconds and memory. Only on Linux is it safe."""

_KILLED = "A fold's process was killed, most likely for lack of memory. Run again with jobs=1."
_NEVER_BEGAN = (
    "The folds' processes could not start; any fault of theirs is shown above. A script needs an "
    '`if __name__ == "__main__":` guard, and a model class of your own must be in a module. Or run again with jobs=1.'
)

Done = tuple[int, FoldResult | None]
"""A fold's place in the list, with its result; or with None, when it is half done."""
_PACKAGE_LOG = logging.getLogger("lsld_lightning")
_job: dict[str, Any] = {}  # in a worker


def run_folds(folds: Sequence[Fold], groups: Sequence[range], workers: int) -> Generator[Done, None, None]:
    """The results as they come. ``groups`` says which of the folds are trained in one pass."""
    if workers > 1:
        yield from _side_by_side(folds, groups, workers)
        return
    for group in groups:
        selected = select(some := [folds[place] for place in group])
        yield from ((place, None) for place in group)
        yield from zip(group, finish(some, selected), strict=True)


def _side_by_side(folds: Sequence[Fold], groups: Sequence[range], workers: int) -> Iterator[Done]:
    """However this ends, no worker outlives it."""
    # Neither OpenMP's threads nor CUDA survive a fork, and torch touches a GPU that is there even to train on the CPU.
    forkable = _threads(folds) == 1 and not torch.cuda.is_available()
    context: Any = multiprocessing.get_context(START_METHOD if forkable else "spawn")
    events, loggers, waiting = context.SimpleQueue(), dict[tuple[int, str], Logger](), iter(groups)
    job = [
        one._replace(attach=one.attach and replace(one.attach, logger=partial(_Relay, place)))
        for place, one in enumerate(folds)
    ]

    def relay() -> None:
        while not events.empty():
            if isinstance(event := events.get(), logging.LogRecord):
                logging.getLogger(event.name).handle(event)
                continue
            place, fit, method, arguments = event
            if attach := folds[place].attach:
                loggers[place, fit] = loggers.get((place, fit)) or attach.logger(fit)
                getattr(loggers[place, fit], method)(*arguments)

    with closing(events), spawnable(), _pool(context, workers, job, events) as pool:
        with warnings.catch_warnings():  # about other threads, W&B's and our progress's, which a worker never needs
            warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
            # Few folds are begun at a time, since each one's chosen model waits in memory for its second half.
            pending = {pool.submit(_select, one): (one, False) for one in islice(waiting, 2 * workers + 1)}
        while pending:
            finished, _ = wait(pending, 0.1, FIRST_COMPLETED)
            relay()
            done: list[Done] = []
            for future in finished:
                (group, is_whole), result = pending.pop(future), future.result()
                if is_whole:
                    pending |= {pool.submit(_select, one): (one, False) for one in islice(waiting, 1)}
                else:
                    pending[pool.submit(_finish, group, result)] = group, True
                done += zip(group, pickle.loads(result) if is_whole else [None] * len(group), strict=True)
            yield from done  # only now, so that the workers have their next tasks while the caller writes


@contextmanager
def _pool(context: Any, workers: int, job: list[Fold], events: "SimpleQueue[Any]") -> Iterator[ProcessPoolExecutor]:
    given: Any = job
    if context.get_start_method() == "spawn":
        # Starting a process waits until it has read its arguments, after seconds of imports. With the job in a queue,
        # the workers all import at once.
        given, content = context.Queue(), pickle.dumps(job)
        given.cancel_join_thread()
        for _ in range(workers):
            given.put(content)
    others, began = set(multiprocessing.active_children()), context.RawValue("b", False)
    pool = ProcessPoolExecutor(
        workers, context, _start_worker, (given, events, _PACKAGE_LOG.getEffectiveLevel(), began)
    )
    try:
        yield pool
    except BrokenProcessPool as error:
        check_not_stopped()
        raise InputError(_KILLED if began.value else _NEVER_BEGAN) from error
    finally:
        for child in set(multiprocessing.active_children()) - others:
            child.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(given: "list[Fold] | Queue[bytes]", events: "SimpleQueue[Any]", level: int, began: Any) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and is the parent's to act on
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # An open W&B run, ours or the caller's, reports the first import of a library such as peft. In a fork that raises.
    if import_hooks := sys.modules.get("wandb.sdk.lib.import_hooks"):
        import_hooks.unregister_all_post_import_hooks()
    folds = given if isinstance(given, list) else pickle.loads(given.get())
    threads = _threads(folds) or 1
    torch.set_num_threads(threads)
    threadpool_limits(threads)
    _PACKAGE_LOG.handlers, _PACKAGE_LOG.propagate = [_Notices(events)], False
    _PACKAGE_LOG.setLevel(level)
    _job.update(folds=folds, events=events)
    began.value = True


def _threads(folds: Sequence[Fold]) -> int | None:
    return max((one.validation.recipe.options.threads for one in folds), key=lambda count: count or math.inf)


def _end_with_parent() -> None:
    """A parent that is killed outright can't stop its workers."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _select(group: range) -> bytes:
    """Pickled here, since multiprocessing would send tensors through shared memory, of which containers have little."""
    return pickle.dumps(select([_job["folds"][place] for place in group]))


def _finish(group: range, selected: bytes) -> bytes:
    return pickle.dumps([*finish([_job["folds"][place] for place in group], pickle.loads(selected))])


class _Notices(QueueHandler):
    def __init__(self, events: Any) -> None:
        super().__init__(events)
        self._put: Callable[[logging.LogRecord], None] = events.put

    def enqueue(self, record: logging.LogRecord) -> None:
        self._put(record)


class _Relay(StandIn):
    """Stands in, in a worker, for the logger of one fit."""

    def __init__(self, place: int, fit: str) -> None:
        super().__init__(lambda call: _job["events"].put((place, *call)), fit)
