"""Ending a command on Ctrl-C or SIGTERM, with the exit status that a shell or a scheduler expects."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_ECHO_SECONDS = 2  # a signal often comes twice, once for the process and once for its group


class Stopped(SystemExit):
    """Not a ``KeyboardInterrupt``, which Lightning turns into a silent exit with status 1."""

    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number

    def __reduce__(self) -> tuple[type["Stopped"], tuple[int]]:
        return Stopped, (self.number,)

    def __str__(self) -> str:
        return f"Stopped by {'Ctrl-C' if self.number == signal.SIGINT else signal.Signals(self.number).name}"


class _Handler:
    def __init__(self) -> None:
        self.received: int | None = None
        self.deferring, self._raised_at = False, -float("inf")

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.received = number
        if not self.deferring and time.monotonic() - self._raised_at > _ECHO_SECONDS:
            self._raised_at = time.monotonic()
            raise Stopped(number)


_handler = _Handler()


def stop_on_signals() -> None:
    """Raise ``Stopped`` from now on. A signal that is ignored, or that a launcher handles, is left as it is."""
    for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
        if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            signal.signal(number, _handler)


def check_not_stopped() -> None:
    """Raise ``Stopped`` if a signal has come: some libraries swallow it, or report it as a fault of their own."""
    if _handler.received is not None:
        raise Stopped(_handler.received)


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Around a short step that must not be left half done. A signal takes effect after it."""
    _handler.deferring = True
    try:
        yield
    finally:
        _handler.deferring = False
    check_not_stopped()
