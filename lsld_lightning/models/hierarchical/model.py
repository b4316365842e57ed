"""The stages put together, and the last of them: gradient steps on all effects, under the priors that the others set.

A prediction averages over whatever is not known of the item and the rater. The share among n raters is beta-binomial
around it (see ``evaluation.beta_binomial``).
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from pydantic import Field
from scipy.special import expit
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.data.annotations import Annotations
from lsld_lightning.errors import InputError
from lsld_lightning.evaluation import beta_binomial
from lsld_lightning.evaluation.metrics import log_losses
from lsld_lightning.features.encoders import ItemEncoder
from lsld_lightning.features.item_features import ItemFeatures
from lsld_lightning.files.parsing import text_keys
from lsld_lightning.models.base import Context, ModelOptions, RaterModel
from lsld_lightning.models.batches import Cells
from lsld_lightning.models.hierarchical.crossed_effects import Effects, crossed_effects
from lsld_lightning.models.hierarchical.item_terms import ItemTerms
from lsld_lightning.models.hierarchical.kernel import View, ngram_counts
from lsld_lightning.models.hierarchical.rater_terms import RaterTerms
from lsld_lightning.models.hierarchical.residuals import fit_residuals
from lsld_lightning.models.raters import EncodedRaters, Reads

_POOL_WEIGHTS = (0.0, 0.25, 0.5, 0.75, 1.0)


class HierarchicalOptions(ModelOptions):
    rater_effects: bool = False
    interactions: bool = True
    second_encoder: str | None = None
    ngrams: bool = True
    landmarks: int = Field(default=1500, ge=2, le=5000)
    pool_weight: float | None = Field(default=None, ge=0, le=1)
    max_iterations: int = Field(default=40, ge=2)


class Hierarchical(RaterModel[HierarchicalOptions]):
    options_type = HierarchicalOptions
    uses_values = True

    item_terms: ItemTerms
    item_variance: Tensor  # of e for each training text, given its ratings; last, for any other text
    concentration: Tensor  # of the share's distribution: for each descriptor's groups and, last, for everyone

    def __init__(self, options: HierarchicalOptions, context: Context) -> None:
        super().__init__(options, context)
        self.rater_terms = RaterTerms(context.raters)
        self.gain = nn.Parameter(torch.ones(()))
        self.register_buffer("concentration", torch.ones(len(context.raters.descriptors) + 1))
        self.register_load_state_dict_pre_hook(_size_from_checkpoint)
        self.size_for(0)
        self.ratings = 1

    @property
    def reads(self) -> Reads:
        return "rater"  # in training. Without rater_effects, a prediction depends on the profile alone.

    @classmethod
    def check(cls, options: HierarchicalOptions, data: Annotations) -> None:
        if options.rater_effects and data.anonymous:
            raise InputError("model.rater_effects=true needs rater ids. Name their column with dataset.rater=.")

    @classmethod
    def embed(cls, options: HierarchicalOptions, features: ItemFeatures, encoder: ItemEncoder) -> None:
        _views(options, features, encoder)

    def size_for(self, texts: int) -> None:
        self.unexplained = nn.Parameter(torch.zeros(texts))
        self.register_buffer("item_variance", torch.ones(texts + 1))

    def prepare(self, features: ItemFeatures, encoded: EncodedRaters, train: pd.DataFrame) -> None:
        train = train.sort_values("item", kind="stable")
        text, keys = pd.factorize(_keys(features)[train["item"]])  # items with one text share their e
        rater, label = encoded.rater.numpy()[train["rater"]], train["label"].to_numpy()
        intercept, items, raters = crossed_effects(text, rater, label, self.options.max_iterations)
        self.rater_terms.prepare(intercept, raters, np.bincount(rater))
        rated = train.assign(text=text, fitted=expit(intercept + items.mean[text] + raters.mean[rater]))
        self._fit_item_terms(features, encoded, rated, keys, items)
        self._fit_residuals(items)
        self.ratings = len(train)
        self._fit_concentration(features, encoded, train)

    def _fit_item_terms(
        self,
        features: ItemFeatures,
        encoded: EncodedRaters,
        rated: pd.DataFrame,
        keys: NDArray[np.int64],
        items: Effects,
    ) -> None:
        """``rated`` has the training ratings, with the index of each one's ``text`` and its ``fitted`` probability."""
        fitted, codes = rated["fitted"], encoded.groups.numpy()[rated["rater"]]
        newton = pd.DataFrame(
            {"text": rated["text"], "gradient": rated["label"] - fitted, "precision": fitted * (1 - fitted)}
        )
        by_group = [
            [newton[codes[:, column] == code].groupby("text").sum() for code in range(1, groups + 1)]
            for column, groups in enumerate(self._group_counts())
        ]
        first_items = rated.drop_duplicates("text")["item"].to_numpy()
        views = [view[first_items] for view in _views(self.options, features, self.context.encoder)]
        self.item_terms = ItemTerms.fit(keys, views, items, by_group, self.options.landmarks)

    def _fit_residuals(self, items: Effects) -> None:
        errors = items.unshrunk - self.item_terms.held_out[:, 0].numpy()
        most = self.options.max_iterations * 5 // 4  # EM for one variance is slower to settle, and costs nothing
        found = fit_residuals(errors, items.precision, items.variance, most)
        self.size_for(len(errors))
        self.unexplained.data.copy_(torch.from_numpy(found.mean))
        self.item_variance.copy_(torch.from_numpy(np.append(found.posterior_variance, found.variance)))

    def _fit_concentration(self, features: ItemFeatures, encoded: EncodedRaters, train: pd.DataFrame) -> None:
        """From the training items, predicted out of fold and as if they were new."""
        as_new = self.item_inputs(features).index_fill(1, torch.tensor(0), -1)
        pairs = train.assign(
            rate=self.predict_pairs(as_new, encoded, train["item"].to_numpy(), train["rater"].to_numpy())
        )
        for index, group in enumerate(functional.pad(encoded.groups, (0, 1), value=1).numpy()[train["rater"]].T):
            cells = pairs[group > 0].groupby(["item", group[group > 0]])
            found = cells["rate"].mean(), cells["label"].sum(), cells.size()
            self.concentration[index] = beta_binomial.fit_concentration(*(column.to_numpy(float) for column in found))
        self.train()

    def item_inputs(self, features: ItemFeatures) -> Tensor:
        """An item's index among the training texts, or -1, and then its terms."""
        indices = self.item_terms.indices(_keys(features))
        terms = self.item_terms.of(indices, _views(self.options, features, self.context.encoder))
        return torch.column_stack([torch.from_numpy(indices).float(), terms])

    def _item_part(self, cells: Cells) -> Tensor:
        known = functional.pad(self.unexplained, (0, 1))[cells.inputs[:, 0].long()]
        part = cells.of_item(self.gain * cells.inputs[:, 1] + known)
        for index, by_group in enumerate(cells.inputs[:, 2:].split(self._group_counts(), dim=1)):
            part = part + cells.pick(functional.pad(by_group, (1, 0)), cells.raters.groups[:, index])
        return part

    def _group_counts(self) -> list[int]:
        return [len(one.levels) for one in self.context.raters.descriptors if self.options.interactions]

    def forward(self, cells: Cells) -> Tensor:
        return self._item_part(cells) + cells.of_member(self.rater_terms(cells.raters))

    def probability(self, cells: Cells) -> Tensor:
        pool_weight = 1.0 if self.options.pool_weight is None else self.options.pool_weight
        effect, variance = self.rater_terms.expected(cells.raters, self.options.rater_effects, pool_weight)
        unknown = cells.of_item(self.item_variance[cells.inputs[:, 0].long()]) + cells.of_member(variance)
        return self.likelihood.probability(self._item_part(cells) + cells.of_member(effect), unknown)

    def losses(self, cells: Cells) -> dict[str, Tensor]:
        fit = self.likelihood.loss(self(cells), cells)
        squares = self.rater_terms.prior_penalty() + self.unexplained.square().sum() / self.item_variance[-1]
        return {"loss": fit + squares / (2 * self.ratings), "cross_entropy": fit.detach()}

    def tune(self, features: ItemFeatures, encoded: EncodedRaters, validation: pd.DataFrame) -> dict[str, Any]:
        if self.options.pool_weight is not None or self.options.rater_effects:
            return {}
        inputs, losses = self.item_inputs(features), {}
        item, rater, label = (validation[name].to_numpy() for name in ("item", "rater", "label"))
        for weight in _POOL_WEIGHTS:
            self.options = self.options.model_copy(update={"pool_weight": weight})
            losses[weight] = log_losses(self.predict_pairs(inputs, encoded, item, rater), label).mean()
        chosen = {"pool_weight": min(losses, key=losses.__getitem__)}
        self.options = self.options.model_copy(update=chosen)
        return chosen

    def share_quantiles(
        self, features: ItemFeatures, rows: pd.DataFrame, descriptor: str | None, levels: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        names = [one.name for one in self.context.raters.descriptors]
        concentration = float(self.concentration[-1 if descriptor is None else names.index(descriptor)])
        # A training text's own ratings leave only part of the variance of e.
        variance = self.item_variance.cpu().double().numpy()
        remaining = variance[self.item_terms.indices(_keys(features)[rows["item"]])] / variance[-1]
        rate, n = rows["rate"].to_numpy(), rows["n"].to_numpy()
        return beta_binomial.share_quantiles(rate, n, (concentration + 1) / remaining - 1, levels)

    def recalls(self, features: ItemFeatures) -> NDArray[np.bool_]:
        return self.item_terms.indices(_keys(features)) >= 0

    def group_effects(self) -> pd.DataFrame | None:
        return self.rater_terms.group_effects

    def get_extra_state(self) -> dict[str, Any]:
        return self.item_terms.state()

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.item_terms = ItemTerms.from_state(state)


def _keys(features: ItemFeatures) -> NDArray[np.int64]:
    return features.derived("keys", lambda: text_keys(features.texts))


def _views(options: HierarchicalOptions, features: ItemFeatures, encoder: ItemEncoder) -> list[View]:
    texts = {"text": features.texts} | ({"last": features.last} if features.last else {})
    names: list[Any] = [*texts, *(("safe", "unsafe") if features.values else ())]
    encoders = dict.fromkeys(map(ItemEncoder.model_validate, filter(None, [encoder, options.second_encoder])))
    views = [features.embedding(name, one) for one in encoders for name in names]
    if options.ngrams:
        views += [features.derived(("ngrams", name), partial(ngram_counts, some)) for name, some in texts.items()]
    return views


def _size_from_checkpoint(model: Hierarchical, state: dict[str, Any], prefix: str, *_: Any) -> None:
    if len(model.unexplained) != len(state[f"{prefix}unexplained"]):
        model.size_for(len(state[f"{prefix}unexplained"]))
