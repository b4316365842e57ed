"""A trained model with all that using it needs, and its file."""

import importlib
import pickle
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from lsld_lightning.data.cells import text_hashes
from lsld_lightning.errors import InputError
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.models.base import Context, RaterModel
from lsld_lightning.options import Options
from lsld_lightning.pretrained import pick_device
from lsld_lightning.storage import atomic

FORMAT = 1


class Card(Options):
    """How a model was trained, and what was settled after its weights.

    Attributes:
        thresholds: For majority labels, by descriptor and group; everyone's is under "all" and "all".
        concentration: Of the share distribution fitted on validation items, for a model that predicts a point.
    """

    dataset: str
    synthetic: bool
    segments: tuple[str, ...]
    values_n: int
    values_writer: str | None
    thresholds: dict[str, dict[str, float]]
    default_threshold: float
    concentration: float


@dataclass(frozen=True)
class Trained:
    """``text_hashes`` are those of the training texts. The first release's checkpoints lack them."""

    model: RaterModel[Any]
    card: Card
    text_hashes: NDArray[np.int64] | None = None

    def has_seen(self, features: ItemFeatures) -> NDArray[np.bool_] | None:
        """Which of these texts the model was trained on; None where that is not known."""
        if self.text_hashes is None:
            return self.model.recalls(features)
        return np.isin(text_hashes(features.texts), self.text_hashes)

    def save(self, path: Path) -> None:
        kind = type(self.model)
        content = {
            "format": FORMAT,
            "class": f"{kind.__module__}.{kind.__name__}",
            "options": self.model.options.model_dump(mode="json"),
            "context": self.model.context.model_dump(mode="json"),
            "card": self.card.model_dump(mode="json"),
            "state_dict": self.model.cpu().state_dict(),
            "text_hashes": None if self.text_hashes is None else torch.tensor(self.text_hashes),
        }
        with atomic(path) as partial, partial.open("wb") as file:
            try:
                torch.save(content, file)
            except RuntimeError as error:  # torch reports a failed write, such as on a full disk, as its own fault
                raise (error.__context__ or error) from None

    @classmethod
    def load(cls, path: str | Path, device: str = "cpu") -> "Trained":
        """Read a checkpoint, or the one in a run folder or a fold's folder."""
        path = Path(path).expanduser()
        file = path / "model.ckpt" if path.is_dir() else path
        if not file.is_file():
            raise InputError(
                f"{file}: no such checkpoint. Give a run's fold_K/model.ckpt, or the model.ckpt of a fold=none run."
            )
        try:
            content = torch.load(file, map_location="cpu", weights_only=True)
            version = int(content["format"])
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"{file} is cut off, or is not a checkpoint of lsld-lightning. Copy it again, or train again."
            ) from error
        if version > FORMAT:
            raise InputError(
                f"{file} has format {version}, and this release reads up to {FORMAT}. Upgrade lsld-lightning."
            )
        module = content["class"].rpartition(".")[0]
        if not module.startswith("lsld_lightning.models.") and module not in sys.modules:  # a file never picks imports
            raise InputError(f"{file} holds a model from the module {module}. Import that module, then load it again.")
        kind = model_class(content["class"])
        model = kind(kind.options_type.model_validate(content["options"]), Context.model_validate(content["context"]))
        model.load_state_dict(content["state_dict"])
        hashes = None if content.get("text_hashes") is None else content["text_hashes"].numpy()
        return cls(model.eval().to(pick_device(device)), Card.model_validate(content["card"]), hashes)


def model_class(target: str) -> type[RaterModel[Any]]:
    module, _, name = target.rpartition(".")
    try:
        kind = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Can't find the model class {target} ({error}). Check model._target_, or upgrade.") from error
    if not (isinstance(kind, type) and issubclass(kind, RaterModel)):
        raise InputError(f"{target} is not a model. Name a subclass of lsld_lightning.models.base.RaterModel.")
    return kind
