"""What a run keeps of a fold: a trained model for each question, in one file."""

import hashlib
import logging
import pickle
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch

from lsld_lightning.errors import InputError, check_format, listing, suggestion
from lsld_lightning.files.storage import write_with
from lsld_lightning.models.core.raters import Schema
from lsld_lightning.models.core.registry import ModelClass, stored_class
from lsld_lightning.models.core.trained import Trained

log = logging.getLogger(__name__)

FORMAT = 5
"""Format 1 has binary labels only, which the defaults of the later fields describe. In format 2, ``hierarchical`` has
no calibration. Format 4 adds `questions`, which holds a state for each of several. Before format 5, a model drops
emoji, reads only the end of a long text, and doesn't know its languages.
"""
_WORTH_SHARING = 1000  # numbers in a tensor


@dataclass(frozen=True)
class Checkpoint:
    """
    Attributes:
        questions: The model of each, by its name. They read the same texts, values and scores.
        unlearnt: The questions that had too few positives and are predicted at their base rate, each with the reason.
        conditions: For each question that was asked only after another's answer, a sentence that says so.
    """

    questions: Mapping[str, Trained]
    unlearnt: Mapping[str, str] = field(default_factory=dict)
    conditions: Mapping[str, str] = field(default_factory=dict)

    @property
    def several(self) -> bool:
        return len(self.questions) > 1

    @property
    def lead(self) -> Trained:
        """A model that stands for all in what they share."""
        return self.questions[min(self.questions, key=self.unlearnt.__contains__)]

    @property
    def raters(self) -> Schema:
        """Those who answered any of the questions."""
        return Schema.pooled([one.model.context.raters for one in self.questions.values()])

    @cached_property
    def caveats(self) -> dict[str, str]:
        """For each question whose rate is not what everyone would say of a text, the reasons in sentences."""
        found, everyone = {}, self.raters.descriptors
        for name, trained in self.questions.items():
            pairs = zip(trained.model.context.raters.descriptors, everyone, strict=True)
            absent = [
                f"{own.name} {level}" for own, pooled in pairs for level in pooled.levels if level not in own.levels
            ]
            silent = f"No rater with {listing(absent, 4)} answered it, so it says nothing of them." * bool(absent)
            found[name] = " ".join(filter(None, [self.unlearnt.get(name), self.conditions.get(name), silent]))
        return {name: said for name, said in found.items() if said}

    def only(self, names: Iterable[str]) -> "Checkpoint":
        for name in (names := list(names)):
            if name not in self.questions:
                known = f"{suggestion(name, self.questions)} It answers {listing(self.questions, 30)}."
                raise InputError(f"This model has no question {name!r}.{known}")
        notes = ({name: said[name] for name in names if name in said} for said in (self.unlearnt, self.conditions))
        return Checkpoint({name: self.questions[name] for name in names}, *notes)

    def save(self, path: Path) -> None:
        states = {name: one.state() for name, one in self.questions.items()}
        (name, first), *_ = states.items()
        own = {"format": FORMAT} | ({"questions": _shared(states, {})} if self.several else {**first, "asks": name})
        write_with(torch.save, path, own | {"unlearnt": dict(self.unlearnt), "conditions": dict(self.conditions)})

    @classmethod
    def load(cls, path: str | Path, device: str = "cpu", models: Iterable[str | ModelClass] = ()) -> "Checkpoint":
        """Read a checkpoint, or the one in a run folder or a fold's folder. ``models`` are the user's own classes."""
        path, models = Path(path).expanduser(), list(models)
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
        questions = {
            name: Trained.from_state(state, stored_class(state["class"], file, models), device)
            for name, state in content.get("questions", {content.get("asks", "label"): content}).items()
        }
        for terms in filter(None, {one.model.restrictions() for one in questions.values()}):
            log.warning("Warning: %s has terms of use. %s", file, terms)
        return cls(questions, content.get("unlearnt", {}), content.get("conditions", {}))


def _shared(state: Any, seen: dict[object, torch.Tensor]) -> Any:
    """With one tensor for all equal ones, which is then stored once. The questions' models each hold the pretrained
    adapter and the landmarks' embeddings, and those are nearly all of a checkpoint's size.
    """
    if isinstance(state, dict):
        state = copy(state)  # which keeps a state dict's metadata
        state.update({key: _shared(value, seen) for key, value in state.items()})
    elif isinstance(state, list):
        return [_shared(value, seen) for value in state]
    elif isinstance(state, torch.Tensor) and state.numel() >= _WORTH_SHARING:
        content = hashlib.sha256(state.detach().contiguous().view(torch.uint8).numpy().tobytes()).digest()
        return seen.setdefault((state.dtype, state.shape, content), state)
    return state
