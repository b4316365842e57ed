"""Progress through a long stage: a bar on a terminal, and otherwise a line in the log now and then."""

import logging
import multiprocessing
import sys
import threading
import time
from types import TracebackType
from typing import Any, Self

from tqdm.auto import tqdm

log = logging.getLogger(__name__)

FIRST_SECONDS, THEN_SECONDS = 10.0, 30.0


class Progress:
    """A context manager. Its lines come from a thread, so they go on through a step that takes minutes.

    Args:
        total: How many of ``unit`` there are; None for a stage that can't be counted, which only says that it is alive.
        work: The summed cost of all units, where they differ in cost. ``update`` then takes each one's.
    """

    def __init__(
        self, title: str, total: int | None = None, unit: str = "step", done: int = 0, work: float | None = None
    ) -> None:
        self.title, self.total, self.unit, self.done = title, total, unit, done
        self._left, self._worked = (total or 0) - done if work is None else work, 0.0
        self._started = self._updated = time.monotonic()
        self._finished = threading.Event()
        self._bar: Any = None

    def __enter__(self) -> Self:
        # Processes that run side by side would draw over one another's bars.
        drawn = sys.stderr.isatty() and multiprocessing.parent_process() is None
        layout = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]"
        if drawn and self.total:
            self._bar = tqdm(desc=self.title, total=self.total, initial=self.done, leave=False, bar_format=layout)
        threading.Thread(target=self._report, daemon=True).start()
        return self

    def __exit__(self, *_: type[BaseException] | BaseException | TracebackType | None) -> None:
        self._finished.set()
        if self._bar is not None:
            self._bar.close()

    def update(self, count: int = 1, work: float | None = None) -> None:
        work = count if work is None else work
        self.done, self._worked, self._left = self.done + count, self._worked + work, self._left - work
        self._updated = time.monotonic()
        if self._bar is not None:
            self._bar.set_postfix_str(self._time_left(), refresh=False)
            self._bar.update(count)

    def __str__(self) -> str:
        count = f"{self.done:,} of {self.total:,} {self.unit}s in " if self.total else "still at work after "
        times = duration(time.monotonic() - self._started), self._time_left()
        return f"{self.title}: {count}{', '.join(filter(None, times))}"

    def _time_left(self) -> str:
        if not (self.total and self._worked):
            return ""
        seconds = self._left * (self._updated - self._started) / self._worked - (time.monotonic() - self._updated)
        return f"about {duration(max(1, seconds))} left"

    def _report(self) -> None:
        wait = FIRST_SECONDS if self._bar is None else 1
        while not self._finished.wait(wait):
            if self._bar is None:
                log.info("%s", self)
                wait = THEN_SECONDS
            else:
                self._bar.refresh()


def duration(seconds: float) -> str:
    """
    >>> duration(42), duration(200), duration(7500)
    ('42 s', '3 min', '2 h 5 min')
    """
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{seconds:.0f} s" if seconds < 100 else f"{hours} h {minutes} min" if hours else f"{minutes} min"
