"""The answers that raters could give: two, the points of a scale, or unordered classes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lsld_lightning.options import Options

Floats = NDArray[np.float64]

TOXIC = "toxic"
"""The event that an answer counts as toxic."""


class LabelSpace(Options):
    """An answer's *code* is its place in ``names``. The default is a plain binary label.

    An *event* is a yes-or-no question about an answer, given as the mask of the answers that say yes. What is known
    of binary labels, from calibration to LSLD's loss, carries over to each event.

    Attributes:
        answers: The scale, from its first point to its last, or the classes. Empty for a plain binary label.
        labels: The binary label of each answer, or None for one that takes neither side; None if none was asked for.

    >>> space = LabelSpace(answers=("low", "mid", "high"), labels=(0, 0, 1))
    >>> list(space.cuts), space.likeliest(np.array([[0.4, 0.2, 0.4]])).tolist()
    (['from mid', 'from high'], [1])
    """

    answers: tuple[str, ...] = ()
    ordered: bool = True
    labels: tuple[int | None, ...] | None = (0, 1)

    @property
    def plain(self) -> bool:
        return not self.answers

    @property
    def names(self) -> tuple[str, ...]:
        return self.answers or ("0", "1")

    @property
    def size(self) -> int:
        return len(self.names)

    @property
    def ordinal(self) -> bool:
        """Whether distances between answers differ, which takes an order and three answers."""
        return self.ordered and self.size > 2

    @property
    def has_label(self) -> bool:
        return self.labels is not None

    @property
    def values(self) -> Floats:
        """What a mean is taken of: a scale's own numbers or, for words, their places from 1."""
        numbers = pd.to_numeric(pd.Series(self.names), errors="coerce").to_numpy(float)
        return numbers if np.isfinite(numbers).all() else np.arange(1.0, self.size + 1)

    @property
    def cuts(self) -> dict[str, NDArray[np.bool_]]:
        """The events that together describe a distribution: each point or a later one; or each class."""
        codes = np.arange(self.size)
        if self.ordered:
            return {f"from {name}": codes >= code for code, name in enumerate(self.names) if code}
        return dict(list(self.singles.items())[self.size == 2 :])

    @property
    def singles(self) -> dict[str, NDArray[np.bool_]]:
        return {f"is {name}": np.arange(self.size) == code for code, name in enumerate(self.names)}

    @property
    def events(self) -> dict[str, NDArray[np.bool_]]:
        """All but ``TOXIC``. A plain binary label has no other."""
        return {} if self.plain else self.cuts | self.singles

    def columns(self, prefix: str = "p") -> list[str]:
        """The name of a column for each answer, such as ``p_3``."""
        return [f"{prefix}_{name}" for name in self.answers]

    def label_of(self, codes: pd.Series) -> pd.Series:
        """1.0, 0.0, or NaN where there is no answer, no side or no binary question."""
        return codes.map(dict(enumerate(self.labels or ()))).astype(float)

    def toxic_share(self, distribution: Floats) -> Floats:
        """From [..., answers]: the chance of a toxic answer, among those that take a side."""
        labels = np.array(self.labels, float)
        toxic = distribution @ (labels == 1)
        if np.isfinite(labels).all():
            return toxic.clip(0, 1)
        return toxic / np.maximum(toxic + distribution @ (labels == 0), 1e-12)

    def likeliest(self, distribution: Floats) -> NDArray[np.int64]:
        """The code of the best guess at one rater's answer: the median on a scale, and otherwise the mode."""
        if self.ordered:
            return (distribution.cumsum(-1)[..., :-1] < 0.5).sum(-1)
        return distribution.argmax(-1)

    def describe(self, codes: pd.Series) -> str:
        shares = np.bincount(codes, minlength=self.size) / max(1, len(codes))
        listed = ", ".join(f"{name} ({share:.1%})" for name, share in zip(self.names, shares, strict=True))
        line = f"{'scale' if self.ordered else 'classes'}: {listed}"
        for side, label in {"counted as toxic": 1, "on neither side": None}.items():
            if some := [name for name, own in zip(self.names, self.labels or (), strict=False) if own == label]:
                line += f"; {side}: {', '.join(some)}"
        return line


def codes_of(ratings: pd.DataFrame) -> pd.Series:
    """The codes of a table like ``Annotations.labelled``, in which a plain binary label is its own."""
    return ratings["answer" if "answer" in ratings else "label"].astype(int)
