"""Loading models from Hugging Face or a folder, placing them, and batching their inputs."""

import errno
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import MethodType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from lsld_lightning.errors import InputError

if TYPE_CHECKING:
    import torch

_BATCHES_PER_POOL = 20
_GPU_TEXTS, _CPU_TOKENS = 32, 512
_FEED_THEIR_DECODER = ("bart", "bigbird_pegasus", "led", "mbart", "mvp", "plbart")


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


def with_padding(tokenizer: Any) -> Any:
    """A decoder's tokenizer, such as GPT-2's, has no token to pad with. Padding is masked, so any will do."""
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
    return tokenizer


def never_empty(tokenizer: Any, texts: Sequence[str]) -> list[str]:
    """A model needs a token to read, and a decoder's tokenizer adds none to a blank text."""
    return [text if text.strip() or tokenizer(text)["input_ids"] else tokenizer.pad_token for text in texts]


def text_reader(model: Any, name: str) -> Any:
    """The part of an ``AutoModel`` that gives a state for each token of a text, from that text alone."""
    inputs = inspect.signature(model.forward).parameters
    if "decoder_input_ids" in inputs and model.config.model_type not in _FEED_THEIR_DECODER:
        model = model.get_encoder()
    if model.main_input_name != "input_ids" or not hasattr(model.config, "hidden_size"):
        raise InputError(f"{name} is no model of text alone. Name one that is, such as FacebookAI/roberta-base.")
    if getattr(model, "pooler", None) is not None:
        model.pooler = None  # unused, and DDP refuses parameters that get no gradient
    return model


def token_limit(tokenizer: Any, model: Any) -> int:
    """The most tokens that a model reads. Many tokenizers state no limit, so its position table is asked too."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    unused = 0 if getattr(table, "padding_idx", None) is None else cast(Any, table).padding_idx + 1  # as in RoBERTa
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    return int(min(tokenizer.model_max_length, positions - unused) if positions > 0 else tokenizer.model_max_length)


def half_precision(device: "torch.device") -> "torch.dtype":
    """bfloat16, unless a GPU can only emulate it, which is slow."""
    import torch

    if device.type != "cuda":
        return torch.bfloat16
    with torch.cuda.device(device):
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def for_inference(model: Any) -> Any:
    """Send a frozen model's matrix products on a CPU through oneDNN, which PyTorch includes.

    They take most of an encoder's time, and PyTorch's default library uses AVX-512 on Intel's processors alone. The
    results differ only in their rounding.
    """
    import torch

    def product(layer: torch.nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(inputs.to_mkldnn(), layer.weight, layer.bias).to_dense()

    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        for layer in model.modules():
            if type(layer) is torch.nn.Linear and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
                vars(layer)["forward"] = MethodType(product, layer)
    return model.eval()


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Around a load of the model ``name``: no progress chatter, and one message if it can't be had."""
    from transformers.utils import logging as chatter

    showing = chatter.is_progress_bar_enabled()
    chatter.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        if any(getattr(one, "errno", None) in (errno.ENOSPC, errno.EDQUOT) for one in (error, error.__cause__)):
            raise InputError(
                f"There is no room to download the model {name!r}. Free some space, or set HF_HOME to another disk."
            ) from error
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Can't load the model {name!r}: {reason} Check the name and the connection to huggingface.co, "
            "or give the path of a model folder."
        ) from error
    finally:
        if showing:
            chatter.enable_progress_bar()


def length_sorted_batches(
    lengths: NDArray[np.int64], size: int, rng: np.random.Generator | None = None
) -> list[NDArray[np.int64]]:
    """Indices in batches that need little padding. With ``rng``, sorting is within random pools, so they stay mixed.

    >>> length_sorted_batches(np.array([9, 1, 8, 2]), 2)
    [array([1, 3]), array([2, 0])]
    """
    order = rng.permutation(len(lengths)) if rng else np.arange(len(lengths))
    step = size * _BATCHES_PER_POOL if rng else max(1, len(lengths))
    pools = (order[start : start + step] for start in range(0, len(order), step))
    ranked = (pool[np.argsort(lengths[pool], kind="stable")] for pool in pools)
    return [pool[start : start + size] for pool in ranked for start in range(0, len(pool), size)]


def inference_batches(tokens: Sequence[Sequence[int]], device: "torch.device") -> list[NDArray[np.int64]]:
    """A CPU is fastest on a few hundred tokens at a time, which need little padding and stay in its cache."""
    lengths = np.array([len(one) for one in tokens])
    size = max(1, round(_CPU_TOKENS / max(1, lengths.mean()))) if device.type == "cpu" else _GPU_TEXTS
    return length_sorted_batches(lengths, size)
