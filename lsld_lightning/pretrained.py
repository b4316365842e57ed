"""Loading models from Hugging Face or a folder, and placing them."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsld_lightning.errors import InputError


def pick_device(name: str) -> str:
    """``auto`` is a CUDA GPU if there is one."""
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(0, device=name)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device={name} can't be used here. Choose auto, cpu, or a GPU such as cuda:0.") from error
    return name


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Around a load of the model ``name``: no progress chatter, and one message if it can't be had."""
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Can't load the model {name!r}: {reason} Check the name and the connection to huggingface.co, "
            "or give the path of a model folder."
        ) from error
