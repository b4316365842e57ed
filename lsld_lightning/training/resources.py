"""How many folds this machine can run side by side."""

import multiprocessing
import os
from pathlib import Path

import joblib
import psutil
import torch

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Bounds on what `hierarchical` needs, which is the largest in benchmarks/model_scale.py.
_BYTES_A_FOLD, _BYTES_AN_ITEM, _BYTES_A_RATING = 0.9e9, 35_000, 900
# What a process that uses a GPU takes besides, for CUDA's libraries: in the machine's memory, and in the GPU's.
_BYTES_FOR_CUDA, _GPU_BYTES_A_FOLD, _GPU_BYTES_A_RATING = 1.5e9, 1.5e9, 300


def usable_cores() -> int:
    """Within the process's affinity, its container's quota and what Slurm gave it."""
    if multiprocessing.current_process().daemon:  # which may have no children
        return 1
    given = _number("SLURM_CPUS_PER_TASK") or _number("SLURM_CPUS_ON_NODE")
    return max(1, min(joblib.cpu_count(), given or joblib.cpu_count()))


def folds_that_fit(items: int, ratings: int, share: float = 1.0, device: str = "cpu") -> int:
    """In the free memory of the machine and of the ``device`` that they train on, or in this job's ``share`` of it."""
    used, limits = psutil.Process().memory_info().rss, [Path(path) for path in _CGROUP_LIMITS]
    stated = [int(text) for path in limits if path.is_file() and (text := path.read_text().strip()).isdecimal()]
    megabytes = _number("SLURM_MEM_PER_NODE") or _number("SLURM_MEM_PER_CPU") * usable_cores()
    free = min([psutil.virtual_memory().available, *(limit - used for limit in stated)]) * share
    free = min(free, megabytes * 2**20 - used) if megabytes else free
    needed = _BYTES_A_FOLD + _BYTES_AN_ITEM * items + _BYTES_A_RATING * ratings
    if torch.device(device).type != "cuda":
        return max(1, int(free // needed))
    on_gpu = torch.cuda.mem_get_info(device)[0] * share // (_GPU_BYTES_A_FOLD + _GPU_BYTES_A_RATING * ratings)
    return max(1, int(min(free // (needed + _BYTES_FOR_CUDA), on_gpu)))


def _number(variable: str) -> int:
    text = os.environ.get(variable, "")
    return int(text) if text.isdecimal() else 0
