"""Whether a text is like those that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.files.parsing import text_hashes

_REFERENCES, _NEIGHBOURS, _FEWEST = 1000, 5, 10
_UNFAMILIAR_SHARE = 0.05


@dataclass(frozen=True)
class Familiarity:
    """A text's closeness is its mean cosine with its five nearest ``references``, a sample of the training texts. It is
    unfamiliar below the ``cutoff``, which one training text in twenty is too.
    """

    references: Tensor
    cutoff: float

    @classmethod
    def fit(cls, texts: Sequence[str], encoder: ItemEncoder, device: str) -> Self | None:
        """None where there are too few texts to say what is usual."""
        sample = np.unique(text_hashes(texts), return_index=True)[1][:_REFERENCES]  # as good as a random one
        if len(sample) < _FEWEST:
            return None
        vectors = normalize(torch.tensor(encoder.encode([texts[row] for row in sample], device=device).vectors))
        closeness = _closeness((vectors @ vectors.T).fill_diagonal_(-1))
        return cls(vectors.half(), float(closeness.quantile(_UNFAMILIAR_SHARE)))

    def is_unfamiliar(self, vectors: NDArray[np.float32]) -> NDArray[np.bool_]:
        return (_closeness(normalize(torch.tensor(vectors)) @ self.references.float().T) < self.cutoff).numpy()

    def state(self) -> dict[str, Any]:
        return dict(vars(self))


def _closeness(cosines: Tensor) -> Tensor:
    return cosines.topk(_NEIGHBOURS, dim=1).values.mean(1)
