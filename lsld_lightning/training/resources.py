"""How many folds this machine can run side by side."""

import multiprocessing
import os
from pathlib import Path

import joblib
import psutil

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Bounds on what `hierarchical` needs, which is the largest in benchmarks/model_scale.py.
_BYTES_A_FOLD, _BYTES_AN_ITEM, _BYTES_A_RATING = 0.9e9, 35_000, 900


def usable_cores() -> int:
    """Within the process's affinity, its container's quota and what Slurm gave it."""
    if multiprocessing.current_process().daemon:  # which may have no children
        return 1
    given = _number("SLURM_CPUS_PER_TASK") or _number("SLURM_CPUS_ON_NODE")
    return max(1, min(joblib.cpu_count(), given or joblib.cpu_count()))


def folds_that_fit(items: int, ratings: int, share: float = 1.0) -> int:
    """In the free memory, or in this job's ``share`` of it."""
    used, limits = psutil.Process().memory_info().rss, [Path(path) for path in _CGROUP_LIMITS]
    stated = [int(text) for path in limits if path.is_file() and (text := path.read_text().strip()).isdecimal()]
    megabytes = _number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * usable_cores()
    free = min([psutil.virtual_memory().available, *(limit - used for limit in stated)]) * share
    free = min(free, megabytes * 2**20 - used) if megabytes else free
    return max(1, int(free // (_BYTES_A_FOLD + _BYTES_AN_ITEM * items + _BYTES_A_RATING * ratings)))


def _number(variable: str) -> int:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else 0
