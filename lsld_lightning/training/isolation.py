"""Training seeds torch and quietens Lightning. Neither may outlast it, since the process may be a user's notebook."""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

_LOGGERS = ("pytorch_lightning", "lightning_fabric")
_VARIABLES = ("CUBLAS_WORKSPACE_CONFIG", "MASTER_PORT", "MASTER_ADDR", "PL_GLOBAL_SEED", "TOKENIZERS_PARALLELISM")


@contextmanager
def isolated() -> Iterator[None]:
    """Silence Lightning's notices, and afterwards put back all process-wide state that it or we change."""
    with ExitStack() as undo:
        undo.enter_context(
            torch.random.fork_rng(range(torch.cuda.device_count()) if torch.cuda.is_initialized() else [])
        )
        undo.enter_context(warnings.catch_warnings())
        undo.enter_context(spawnable())
        undo.callback(setattr, torch.backends.cudnn, "benchmark", torch.backends.cudnn.benchmark)
        undo.callback(
            torch.use_deterministic_algorithms,
            torch.are_deterministic_algorithms_enabled(),
            warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
        )
        for name in _VARIABLES:
            undo.callback(_restore_variable, name, os.environ.get(name))
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            if (handler := signal.getsignal(number)) is not None:
                undo.callback(signal.signal, number, handler)
        for name in _LOGGERS:
            undo.callback(logging.getLogger(name).setLevel, logging.getLogger(name).level)
            logging.getLogger(name).setLevel(logging.ERROR)
            warnings.filterwarnings("ignore", module=name)
        yield


@contextmanager
def spawnable() -> Iterator[None]:
    """A spawned process takes over its parent's default start method. Under the joblib launcher that is "loky", which
    a fresh process doesn't know.
    """
    before = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("spawn" if before == "loky" else before, force=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(before, force=True)


def _restore_variable(name: str, value: str | None) -> None:
    os.environ.pop(name, None)
    os.environ.update({} if value is None else {name: value})
