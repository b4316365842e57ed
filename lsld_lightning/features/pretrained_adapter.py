"""An adapter that learnt toxicity from other corpora, with hashes of its texts. The settings call it a ``prior``."""

import html
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from lsld_lightning.errors import InputError
from lsld_lightning.features.adapters import Adapter
from lsld_lightning.files.parsing import text_identity, text_keys
from lsld_lightning.files.storage import atomic, file_stamps, write_json

FORMAT = 1
SHIPPED = {"toxicity": Path(__file__).parent / "shipped/toxicity"}
ABOUT, WEIGHTS, CARD = "prior.json", "prior.safetensors", "README.md"

_NOT_CONTENT = re.compile(r"(?:\bRT\s+)?(?:(?<!\w)@\w+|<user>):?|https?://\S+|www\.\S+|<url>|\bURL\b", re.IGNORECASE)


def tidied(text: str) -> str:
    """What the adapter reads of a text: corpora write mentions and links in their own ways, so it sees none.

    Stored adapters were trained and hashed on this, so the recipe must never change.

    >>> tidied("RT @someone: Salt &amp; pepper <url>")
    'Salt & pepper'
    """
    return " ".join(_NOT_CONTENT.sub(" ", html.unescape(text)).split())


def content_hashes(texts: Iterable[str]) -> NDArray[np.int64]:
    """Equal for two copies of a post, whatever their mentions, links, letter case, spacing and punctuation."""
    return text_keys(re.sub(r"[\W_]+", "", text_identity(tidied(text))) for text in texts)


@dataclass(frozen=True, eq=False)
class PretrainedAdapter:
    adapter: Adapter
    hashes: NDArray[np.int64]

    @classmethod
    def load(cls, name: str) -> "PretrainedAdapter":
        """One that ships, or a folder from ``train_prior``."""
        folder = SHIPPED.get(name) or Path(name).expanduser()
        return _read(folder, tuple(file_stamps(str(folder))))

    def save(self, folder: Path, about: dict[str, Any]) -> None:
        state = self.adapter.state()
        with atomic(folder / WEIGHTS) as partial:
            partial.write_bytes(save(state.pop("weights") | {"hashes": torch.tensor(self.hashes)}))
        write_json(folder / ABOUT, {"format": FORMAT, "adapter": state, **about})

    def state(self) -> dict[str, Any]:
        return {"adapter": self.adapter.state(), "hashes": torch.tensor(self.hashes)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(Adapter(**state["adapter"]), state["hashes"].numpy())

    def has_seen(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        return np.isin(content_hashes(texts), self.hashes)

    def states(self, texts: Sequence[str], *, store: bool = True, device: str = "auto") -> NDArray[np.float32]:
        return self.adapter.states([tidied(text) for text in texts], store=store, device=device)


@lru_cache(maxsize=2)
def _read(folder: Path, version: object) -> PretrainedAdapter:
    try:
        about, weights = json.loads((folder / ABOUT).read_bytes()), load_file(folder / WEIGHTS)
        if about["format"] <= FORMAT:
            hashes = weights.pop("hashes").numpy()
            return PretrainedAdapter(Adapter(**about["adapter"], weights=weights), hashes)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"model.prior={folder} is no whole prior: that is a folder with {ABOUT} and {WEIGHTS}, as train_prior "
            "writes it. Otherwise choose toxicity or null."
        ) from error
    raise InputError(f"{folder} has format {about['format']}, and this release reads up to {FORMAT}. Upgrade it.")
