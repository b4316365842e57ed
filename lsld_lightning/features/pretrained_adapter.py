"""An adapter that learnt toxicity from other corpora, with hashes of its texts. The settings call it a ``prior``."""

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
from lsld_lightning.features.spelling import emoji_as_words, undisguised, without_links
from lsld_lightning.files.parsing import text_identity, text_keys
from lsld_lightning.files.storage import atomic, file_stamps, write_json
from lsld_lightning.presets import preset

FORMAT = 2
"""A format fixes how a text is read and hashed. Format 1 drops emoji from both, and leaves disguised spellings."""

SHIPPED = {name: Path(__file__).parent / "shipped" / name for name in ("toxicity", "toxicity_mpnet")}
_MPNET = preset("encoder", "mpnet")["name"]
ABOUT, WEIGHTS, CARD = "prior.json", "prior.safetensors", "README.md"

_RESTRICTED = "c62403b86502c0c0bec00f31eac24a6ade898c54872a7fa70492f0060468934e"
"""The fingerprint of the prior that shipped in format 1, of which checkpoints hold copies."""
_RESTRICTED_TERMS = (
    "It holds the earlier toxicity prior, which learnt from HatEval (CC BY-NC 4.0), MD-Agreement (non-commercial "
    "research only, and no profiling or targeting of individuals) and OLID (no licence found). It predicts as before, "
    "but is not for commercial use. Train it again to get the present prior, whose corpora allow that."
)
_PLACEHOLDERS = re.compile(r"\[(?:USER|URL)]")
_NOT_HASHED = {1: re.compile(r"[\W_]+"), 2: re.compile("[^\\w\u2190-\u2bff\U0001f000-\U0001faff]+|_+")}


def tidied(text: str, version: int = FORMAT) -> str:
    """Stored adapters were trained and hashed on this, so a format's recipe must never change."""
    return without_links(_PLACEHOLDERS.sub(" ", text) if version > 1 else text)


def as_read(text: str, version: int = FORMAT) -> str:
    """What the adapter reads of a text."""
    return undisguised(emoji_as_words(tidied(text))) if version > 1 else tidied(text, version)


def content_hashes(texts: Iterable[str], version: int = FORMAT) -> NDArray[np.int64]:
    """Equal for two copies of a post, whatever their mentions, links, letter case, spacing and punctuation."""
    return text_keys(_NOT_HASHED[version].sub("", text_identity(tidied(text, version))) for text in texts)


@dataclass(frozen=True, eq=False)
class PretrainedAdapter:
    adapter: Adapter
    hashes: NDArray[np.int64]
    version: int = FORMAT

    @classmethod
    def load(cls, name: str, encoders: Iterable[str | None] = ()) -> "PretrainedAdapter":
        """One that ships, or a folder from ``train_prior``. ``toxicity`` is the larger one for a model that has the
        larger one's backbone among its ``encoders``, and so takes its time in any case.
        """
        name = "toxicity_mpnet" if name == "toxicity" and _MPNET in encoders else name
        folder = SHIPPED.get(name) or Path(name).expanduser()
        return _read(folder, tuple(file_stamps(str(folder))))

    def save(self, folder: Path, about: dict[str, Any]) -> None:
        state = self.adapter.state()
        with atomic(folder / WEIGHTS) as partial:
            partial.write_bytes(save(state.pop("weights") | {"hashes": torch.tensor(self.hashes)}))
        write_json(folder / ABOUT, {"format": self.version, "adapter": state, **about})

    def state(self) -> dict[str, Any]:
        return {"adapter": self.adapter.state(), "hashes": torch.tensor(self.hashes), "format": self.version}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(Adapter(**state["adapter"]), state["hashes"].numpy(), state.get("format", 1))

    @property
    def restrictions(self) -> str:
        """What its terms forbid, where that is known and its card is no longer at hand."""
        return _RESTRICTED_TERMS if self.version == 1 and self.adapter.fingerprint == _RESTRICTED else ""

    def has_seen(self, texts: Iterable[str]) -> NDArray[np.bool_]:
        return np.isin(content_hashes(texts, self.version), self.hashes)

    def states(self, texts: Sequence[str], *, store: bool = True, device: str = "auto") -> NDArray[np.float32]:
        return self.adapter.states([as_read(text, self.version) for text in texts], store=store, device=device)


@lru_cache(maxsize=2)
def _read(folder: Path, version: object) -> PretrainedAdapter:
    try:
        about, weights = json.loads((folder / ABOUT).read_bytes()), load_file(folder / WEIGHTS)
        if about["format"] <= FORMAT:
            hashes = weights.pop("hashes").numpy()
            return PretrainedAdapter(Adapter(**about["adapter"], weights=weights), hashes, about["format"])
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(
            f"prior={folder} is no whole prior: that is a folder with {ABOUT} and {WEIGHTS}, as train_prior "
            "writes it. Otherwise choose toxicity or null."
        ) from error
    raise InputError(f"{folder} has format {about['format']}, and this release reads up to {FORMAT}. Upgrade it.")
