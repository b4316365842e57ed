"""One question's trained model, with all that using it needs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.features.encoders import CrossFitted, ItemEncoder
from lsld_lightning.features.familiarity import Familiarity
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.pretrained import pick_device
from lsld_lightning.files.parsing import text_hashes
from lsld_lightning.models.core.base import Context, RaterModel
from lsld_lightning.models.core.newcomers import Newcomers
from lsld_lightning.models.core.registry import ModelClass, class_path
from lsld_lightning.options import Options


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
    ``languages`` are those of the training texts, which checkpoints have from format 5 on.
    """

    model: RaterModel[Any]
    card: Card
    text_hashes: NDArray[np.int64] | None = None
    familiarity: Familiarity | None = None
    newcomers: Newcomers | None = None
    languages: tuple[str, ...] = ()

    def has_seen(self, features: ItemFeatures) -> NDArray[np.bool_] | None:
        """Which of these texts the model was trained on; None where that is not known."""
        if self.text_hashes is None:
            return self.model.recalls(features)
        return np.isin(text_hashes(features.texts), self.text_hashes)

    def state(self) -> dict[str, Any]:
        model, tuned = self.model, self.model.context.encoder.tuned
        context, device = model.context.model_dump(mode="json"), model.device
        context["space"] |= model.space.stored()
        weights = model.cpu().state_dict()
        model.to(device)
        return {
            "class": class_path(type(model)),
            "options": model.options.model_dump(mode="json"),
            "context": context,
            "card": self.card.model_dump(mode="json"),
            "state_dict": weights,
            "text_hashes": None if self.text_hashes is None else torch.tensor(self.text_hashes),
            "tuned_encoder": tuned and tuned.state(),
            "emoji": model.context.encoder.emoji,
            "languages": list(self.languages),
            "familiarity": self.familiarity and self.familiarity.state(),
            "newcomers": self.newcomers and self.newcomers.model_dump(mode="json"),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any], kind: ModelClass, device: str) -> "Trained":
        # Format 1 had no pretrained adapter, which is now a default.
        added = {"prior": None} if state.get("format") == 1 and "prior" in kind.options_type.model_fields else {}
        options, context = kind.options_type.model_validate(added | state["options"]), state["context"]
        tuned = CrossFitted.from_state(state["tuned_encoder"]) if state.get("tuned_encoder") else None
        context["encoder"] = ItemEncoder(name=context["encoder"], tuned=tuned, emoji=state.get("emoji", False))
        with torch.random.fork_rng([]):  # the random first weights are replaced at once
            model = kind(options, Context.model_validate(context))
            model.load_state_dict(state["state_dict"])
        hashes = None if state.get("text_hashes") is None else state["text_hashes"].numpy()
        familiarity = Familiarity(**state["familiarity"]) if state.get("familiarity") else None
        newcomers = Newcomers.model_validate(state["newcomers"]) if state.get("newcomers") else None
        card, languages = Card.model_validate(state["card"]), tuple(state.get("languages", ()))
        return cls(model.eval().to(pick_device(device)), card, hashes, familiarity, newcomers, languages)
