"""Loading models from Hugging Face or a folder."""

from collections.abc import Iterator
from contextlib import contextmanager

from lsld_lightning.errors import InputError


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
