"""A trained model with all that using it needs, and its file."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.errors import InputError, check_format
from lsld_lightning.features.encoders import CrossFitted, ItemEncoder
from lsld_lightning.features.familiarity import Familiarity
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.pretrained import pick_device
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.files.storage import write_with
from lsld_lightning.models.core.base import Context, RaterModel
from lsld_lightning.models.core.newcomers import Newcomers
from lsld_lightning.models.core.registry import ModelClass, class_path, stored_class
from lsld_lightning.options import Options

FORMAT = 3
"""Format 1 has binary labels only, which the defaults of the later fields describe. In format 2, ``hierarchical`` has
no calibration.
"""


class Card(Options):
    """How a model was trained, and what was settled after its weights.

    Attributes:
        thresholds: For majority labels, by descriptor and group; everyone's is under "all" and "all".
        concentration: Of the share distribution fitted on validation items, for a model that predicts a point.
        answer_concentrations: The same for the share of each answer of a scale, or of each class.
        pair: Whether it reads how alike an item's two texts are.
        judges: The machine judges whose scores it reads.
        labels: The ``dataset.*`` settings that gave the training labels their meaning, for reading further ones.
    """

    dataset: str
    synthetic: bool
    segments: tuple[str, ...]
    values_n: int
    values_writer: str | None
    thresholds: dict[str, dict[str, float]]
    default_threshold: float
    concentration: float
    answer_concentrations: tuple[float, ...] = ()
    pair: bool = False
    judges: tuple[str, ...] = ()
    labels: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Trained:
    """``text_hashes`` are those of the training texts. The first release's checkpoints lack them, and
    ``familiarity``, as do models that read no embeddings. ``newcomers`` are those that it was adapted to.
    """

    model: RaterModel[Any]
    card: Card
    text_hashes: NDArray[np.int64] | None = None
    familiarity: Familiarity | None = None
    newcomers: Newcomers | None = None

    def has_seen(self, features: ItemFeatures) -> NDArray[np.bool_] | None:
        """Which of these texts the model was trained on; None where that is not known."""
        if self.text_hashes is None:
            return self.model.recalls(features)
        return np.isin(text_hashes(features.texts), self.text_hashes)

    def save(self, path: Path) -> None:
        device, tuned = self.model.device, self.model.context.encoder.tuned
        content = {
            "format": FORMAT,
            "class": class_path(type(self.model)),
            "options": self.model.options.model_dump(mode="json"),
            "context": self.model.context.model_dump(mode="json"),
            "card": self.card.model_dump(mode="json"),
            "state_dict": self.model.cpu().state_dict(),
            "text_hashes": None if self.text_hashes is None else torch.tensor(self.text_hashes),
            "tuned_encoder": tuned and tuned.state(),
            "familiarity": self.familiarity and self.familiarity.state(),
            "newcomers": self.newcomers and self.newcomers.model_dump(mode="json"),
        }
        self.model.to(device)
        write_with(torch.save, path, content)

    @classmethod
    def load(cls, path: str | Path, device: str = "cpu", models: Iterable[str | ModelClass] = ()) -> "Trained":
        """Read a checkpoint, or the one in a run folder or a fold's folder. ``models`` are the user's own classes."""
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
        check_format(file, version, FORMAT)
        kind = stored_class(content["class"], file, models)
        added = {"prior": None} if version == 1 and "prior" in kind.options_type.model_fields else {}
        options, context = kind.options_type.model_validate(added | content["options"]), content["context"]
        if tuned := content.get("tuned_encoder"):
            context["encoder"] = ItemEncoder(name=context["encoder"], tuned=CrossFitted.from_state(tuned))
        with torch.random.fork_rng([]):  # the random first weights are replaced at once
            model = kind(options, Context.model_validate(context))
            model.load_state_dict(content["state_dict"])
        hashes = None if content.get("text_hashes") is None else content["text_hashes"].numpy()
        familiarity = Familiarity(**content["familiarity"]) if content.get("familiarity") else None
        newcomers = Newcomers.model_validate(content["newcomers"]) if content.get("newcomers") else None
        return cls(
            model.eval().to(pick_device(device)), Card.model_validate(content["card"]), hashes, familiarity, newcomers
        )
