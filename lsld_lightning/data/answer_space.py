"""The answers that raters could give. ``answer_space`` chooses the kind once, and others ask it for what they need."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.arrays import Floats
from lsld_lightning.data.words import TOXIC, Words, each_answer, on_a_scale, several_classes, unordered, yes_or_no
from lsld_lightning.options import Options

CODE = "answer_code"
Events = dict[str, NDArray[np.bool_]]


def answer_space(**fields: Any) -> "AnswerSpace":
    """From an ``AnswerSpace``'s fields, as settings give them and files store them.

    >>> space = answer_space(answers=("low", "mid", "high"), labels=(0, 0, 1))
    >>> type(space).__name__, list(space.cuts), space.likeliest(np.array([[0.4, 0.2, 0.4]])).tolist()
    ('Scale', ['from mid', 'from high'], [1])
    """
    answers, ordered = fields.get("answers", ()), fields.get("ordered", True)
    return (Binary if not answers else Classes if not ordered else Scale if len(answers) > 2 else AnswerSpace)(**fields)


class AnswerSpace(Options):
    """A rating is a *code*: its answer's place in ``names``. This class itself is two named answers in order.

    An *event* is a yes-or-no question about an answer, given as the mask of the answers that say yes. What is known
    of binary labels, from calibration to LSLD's loss, carries over to each event.

    Attributes:
        answers: The scale, from its first point to its last, or the classes. Empty for a plain binary label.
        labels: The binary label of each answer, or None for one that takes neither side; None if none was asked for.
        positive: The word for the label 1 in a sentence: toxic, or the question's own name or answer, in quotes.
        column: The one of ``Annotations.ratings`` that holds the codes. A plain binary label is its own code.
    """

    answers: tuple[str, ...] = ()
    ordered: bool = True
    labels: tuple[int | None, ...] | None = (0, 1)
    positive: str = Field(default=TOXIC, exclude=True)
    column: ClassVar[str] = CODE
    kind: ClassVar[str] = "scale"
    plain: ClassVar[bool] = False
    ordinal: ClassVar[bool] = False  # whether the distances between answers differ

    @property
    def names(self) -> tuple[str, ...]:
        return self.answers or ("0", "1")

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def has_label(self) -> bool:
        return self.labels is not None

    @property
    def sides(self) -> Floats:
        """``labels``, with NaN for no side."""
        return np.array(self.labels or [None] * self.size, float)

    @property
    def main(self) -> "AnswerSpace":
        """What a majority is taken of: the binary question if there is one, and otherwise these answers."""
        return Binary(positive=self.positive) if self.labels else self

    @property
    def main_column(self) -> str:
        """The one of ``Annotations.labelled`` that holds the codes of ``main``."""
        return "label" if self.labels else "answer"

    @property
    def values(self) -> Floats:
        """What a mean is taken of: a scale's own numbers or, for words, their places from 1."""
        numbers = pd.to_numeric(pd.Series(self.names), errors="coerce").to_numpy(float)
        return numbers if np.isfinite(numbers).all() else np.arange(1.0, self.size + 1)

    @property
    def means(self) -> dict[str, Floats]:
        """The further means that a table of ratings shows beside the rate, with what each answer counts as in them."""
        return {}

    @property
    def traits(self) -> dict[str, NDArray[np.int64]]:
        """Each latent dimension of the answers, with their ranks on it. A single one has no name."""
        return {"": np.arange(self.size)}

    @property
    def contrasts(self) -> dict[str, Floats]:
        """What groups are compared on: one mean, or under an answer's name that answer's share."""
        return {"": self.sides} if self.labels else {self.names[1]: np.arange(2.0)}

    @property
    def cuts(self) -> Events:
        """The events that together describe a distribution."""
        return {f"from {name}": np.arange(self.size) >= code for code, name in enumerate(self.names) if code}

    @property
    def named_cuts(self) -> Events:
        """Those that are scored beside the binary question."""
        return self.cuts if self.answers else {}

    @property
    def singles(self) -> Events:
        return {f"is {name}": np.arange(self.size) == code for code, name in enumerate(self.answers)}

    @property
    def events(self) -> Events:
        """All but the binary question."""
        return self.named_cuts | self.singles

    @property
    def words(self) -> Words:
        return yes_or_no(self.positive) if self.labels else each_answer(self.names)

    def stored(self) -> dict[str, Any]:
        """What a run says of it, and ``answer_space`` reads."""
        named = {} if self.positive == TOXIC else {"positive": self.positive}
        return (self.model_dump(mode="json") if self.answers else {}) | named

    def columns(self, prefix: str = "p") -> list[str]:
        """The name of a column for each of ``answers``, such as ``p_3``."""
        return [f"{prefix}_{name}" for name in self.answers]

    def label_of(self, codes: pd.Series) -> pd.Series:
        """1.0, 0.0, or NaN where there is no answer, no side or no binary question."""
        return codes.map(dict(enumerate(self.sides))).astype(float)

    def toxic_share(self, distribution: Floats) -> Floats:
        """From [..., answers]: the chance of the label 1, among the answers that take a side. NaN if none does."""
        yes, no = (distribution @ (self.sides == label) for label in (1, 0))
        if np.isfinite(self.sides).all():
            return yes.clip(0, 1)
        return yes / np.maximum(yes + no, 1e-12) if self.labels else yes * np.nan

    def likeliest(self, distribution: Floats) -> NDArray[np.int64]:
        """The code of the best guess at one rater's answer: the median, where there is an order."""
        return (distribution.cumsum(-1)[..., :-1] < 0.5).sum(-1)

    def summaries(self, distribution: Floats) -> dict[str, np.ndarray]:
        """The columns that sum up predicted [rows, answers]."""
        best = {"answer": np.array(self.names)[self.likeliest(distribution)]} if self.answers else {}
        return best | {"mean_answer": distribution @ self.values} if best and self.ordered else best

    def typical(self, counts: NDArray[np.int64]) -> Floats:
        """From [items, answers], the code of each item's most common answer; NaN for a tie."""
        return np.where((counts == counts.max(1, keepdims=True)).sum(1) > 1, np.nan, counts.argmax(1))

    def disagreement(self, steps: np.ndarray) -> np.ndarray:
        """How much it weighs that two codes differ by ``steps``."""
        return steps != 0

    def describe(self, codes: pd.Series) -> list[str]:
        """The load summary's line on how often each of ``answers`` was given."""
        shares = np.bincount(codes, minlength=self.size) / max(1, len(codes))
        parts = [", ".join(f"{name} ({share:.1%})" for name, share in zip(self.names, shares, strict=True))]
        for side, label in {f"counted as {self.positive}": 1, "on neither side": None}.items():
            if some := [name for name, own in zip(self.names, self.labels or (), strict=False) if own == label]:
                parts.append(f"{side}: {', '.join(some)}")
        return [f"{self.kind}: {'; '.join(parts)}"] if self.answers else []


class Binary(AnswerSpace):
    """A plain label, 0 or 1. It is the binary question itself, and has no ``answers`` to add to files."""

    column, plain = "label", True


class Scale(AnswerSpace):
    ordinal = True

    @property
    def means(self) -> dict[str, Floats]:
        return {"mean_answer": self.values}

    @property
    def contrasts(self) -> dict[str, Floats]:
        return {"": self.values}

    @property
    def words(self) -> Words:
        return on_a_scale(self.names, self.values.tolist() == pd.to_numeric([*self.names], "coerce").tolist())

    def typical(self, counts: NDArray[np.int64]) -> Floats:
        """The median, which may lie between two points."""
        votes, reached = counts.sum(1, keepdims=True), 2 * counts.cumsum(1)
        return np.where(votes[:, 0] > 0, ((reached < votes).sum(1) + (reached <= votes).sum(1)) / 2, np.nan)

    def disagreement(self, steps: np.ndarray) -> np.ndarray:
        return steps**2


class Classes(AnswerSpace):
    """Of two, the second says all that there is to say, so they are one trait with one cut."""

    kind = "classes"

    @property
    def traits(self) -> dict[str, NDArray[np.int64]]:
        each = dict(zip(self.names, np.eye(self.size, dtype=np.int64), strict=True))
        return each if self.size > 2 else super().traits

    @property
    def contrasts(self) -> dict[str, Floats]:
        return {name: ranks.astype(float) for name, ranks in self.traits.items() if name} or super().contrasts

    @property
    def cuts(self) -> Events:
        return dict([*self.singles.items()][-len(self.traits) :])

    @property
    def words(self) -> Words:
        return unordered(several_classes(self.names) if self.size > 2 else super().words)

    def likeliest(self, distribution: Floats) -> NDArray[np.int64]:
        return distribution.argmax(-1)
