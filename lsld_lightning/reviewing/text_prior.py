"""What an item's text says of its level, before any of its own ratings are seen."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.data.judge_scores import JudgeScores
from lsld_lightning.evaluation.distributions import Floats
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.human_values import ValueSet
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.features.prior import Prior
from lsld_lightning.files.parsing import text_keys
from lsld_lightning.models.hierarchical.text_terms import TextTerms
from lsld_lightning.models.hierarchical.views import JudgeScale, Viewer, Views
from lsld_lightning.options import Names, Options
from lsld_lightning.presets import preset
from lsld_lightning.stats.crossed_effects import Effects
from lsld_lightning.training.settings import usual_encoder

FEWEST_TEXTS = 30
"""Below this, a regression on the texts has nothing to learn from."""


class TextPriorOptions(Options):
    """conf/review.yaml explains each key."""

    use: bool = True
    encoder: str = "auto"
    second_encoder: str | None = None
    prior: str | None = "toxicity"
    scores: Names = ()
    landmarks: int = Field(default=1500, ge=2, le=5000)


@dataclass(frozen=True)
class TextPrior:
    """The text regression of ``hierarchical``, with the same views."""

    keys: NDArray[np.int64]
    views: Views = field(repr=False)
    landmarks: int
    seed: int

    @classmethod
    def of(cls, data: Annotations, values: ValueSet, options: TextPriorOptions, seed: int = 0) -> "TextPrior":
        first = usual_encoder(dict(data.settings))["name"] if options.encoder == "auto" else options.encoder
        names = [str(preset("encoder", name).get("name", name)) for name in (first, options.second_encoder) if name]
        judges = JudgeScores(options.scores).of(data.items["item_id"]) if options.scores else {}
        viewer = Viewer(
            [ItemEncoder(name=name) for name in dict.fromkeys(names)],
            ngrams=True,
            prior=Prior.load(options.prior) if options.prior else None,
            judges={name: JudgeScale.fit(scores) for name, scores in judges.items()},
        )
        views = viewer(ItemFeatures.of_items(data, values, judges=judges))
        return cls(text_keys(data.texts), views, options.landmarks, seed)

    def predict(self, rated: NDArray[np.int64], effects: Effects) -> Floats:
        """Every item's effect, from the ``effects`` of the ``rated`` ones. No item's own ratings have a part in its
        prediction, and neither have those of another item with the same text.
        """
        # In random order, so that the blocks which are left out in turn are not whole sources or topics.
        order = np.random.default_rng(self.seed).permutation(len(rated))
        text, keys = pd.factorize(self.keys[rated[order]])
        precision = np.bincount(text, effects.precision[order]).astype(float)
        observed = np.bincount(text, (effects.precision * effects.unshrunk)[order]) / precision
        pooled = Effects(observed / (1 + 1 / (effects.variance * precision)), precision, effects.variance)
        first = rated[order][np.unique(text, return_index=True)[1]]
        with torch.random.fork_rng([]):
            torch.manual_seed(self.seed)
            terms = TextTerms.fit(keys, self.views.rows(first), pooled, [], self.landmarks, None)
        return terms.of(self.keys, self.views)[:, 0].double().numpy()
