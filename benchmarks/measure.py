"""Time and peak memory of a command, in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.gigabytes:.2f} GB"

    def against(self, baseline: "Cost") -> str:
        time, memory = self.seconds / baseline.seconds, self.gigabytes / baseline.gigabytes
        return f"{time:.1f} times the time, {memory:.2f} times the memory"


def measure(command: str, *arguments: str, cwd: str | None = None) -> Cost:
    """Run ``python -m lsld_lightning.COMMAND``. A child's peak starts at its parent's, so keep the caller small.

    Of a command with several processes, the memory is that of the largest. With ``cwd``, it is that folder's package.
    """
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", f"lsld_lightning.{command}", *arguments], stdout=subprocess.DEVNULL, cwd=cwd
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} {' '.join(arguments)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1e6)


def apart(function: Callable[..., None], *arguments: object) -> None:
    """Call a function that builds large inputs in another process, so that its memory is counted nowhere."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(function, *arguments).result()
