"""Stages 1 to 4 for one latent trait: how toxic a text is, how far up a scale, or how much it belongs to one class."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.arrays import Floats
from lsld_lightning.data import sentences
from lsld_lightning.models.core.batches import Cells
from lsld_lightning.models.core.raters import EncodedRaters, Schema
from lsld_lightning.models.hierarchical.anchors import Anchors
from lsld_lightning.models.hierarchical.calibration import Calibration
from lsld_lightning.models.hierarchical.rater_terms import RaterTerms
from lsld_lightning.models.hierarchical.text_terms import TextTerms
from lsld_lightning.models.hierarchical.views import Views
from lsld_lightning.stats.crossed_effects import fit_crossed, slope_and_curvature
from lsld_lightning.stats.group_effects import Comparisons
from lsld_lightning.stats.residuals import fit_residuals


class Trait(nn.Module):
    """Its ``inputs`` are an item's index among the training texts, or -1, and then its terms."""

    text_terms: TextTerms
    gain: Tensor  # of f. It is 1, but for checkpoints from before there was a calibration
    item_variance: Tensor  # of e for each training text, given its ratings; last, for any other text

    def __init__(self, schema: Schema, interactions: bool) -> None:
        super().__init__()
        self.group_counts = [len(one.levels) for one in schema.descriptors if interactions]
        self.rater_terms = RaterTerms(schema)
        self.calibration = Calibration()
        self.queued = False  # whether the training raters were given texts of different severity
        self.group_effects: pd.DataFrame | None = None
        self.register_buffer("gain", torch.ones(()))
        self.register_load_state_dict_pre_hook(_as_in_checkpoint)
        self.size_for(0)

    def size_for(self, texts: int) -> None:
        self.unexplained = nn.Parameter(torch.zeros(texts))
        self.register_buffer("item_variance", torch.ones(texts + 1))

    def prepare(
        self,
        text: NDArray[np.int64],
        raters: EncodedRaters,
        rank: NDArray[np.int64],
        keys: NDArray[np.int64],
        views: Views,
        anchors: Views | None,
        sides: Floats,
        landmarks: int,
        max_iterations: int | None,
    ) -> None:
        """``text``, ``raters`` and ``rank`` have a row for each rating; ``keys`` and ``views``, for each text.

        ``sides`` has each rank's share of the answers that are toxic, for placing the ``anchors``.
        """
        rater = raters.rater.numpy()
        fit = fit_crossed(text, rater, rank, max_iterations=max_iterations)
        (intercept, items, strictness, cuts, *_), self.queued = fit, fit.queued
        self.rater_terms.prepare(intercept, strictness, np.bincount(rater))
        if len(self.rater_terms.descriptor_of):
            self.group_effects = self.rater_terms.report(Comparisons.of(text, rater, rank, fit))
        slope, curvature = slope_and_curvature(cuts, intercept + items.mean[text] + strictness.mean[rater], rank)
        newton, codes = pd.DataFrame({"text": text, "gradient": slope, "precision": curvature}), raters.groups.numpy()
        by_group = [
            [newton[codes[:, column] == code].groupby("text").sum() for code in range(1, groups + 1)]
            for column, groups in enumerate(self.group_counts)
        ]
        held, steps = None, np.diff(sides)[: len(cuts)]
        if anchors and np.nansum(np.abs(steps)):
            turn = np.nanargmax(np.abs(steps))
            held = Anchors.around(
                anchors.all, sentences.anchors()["toxic"].to_numpy(), cuts[turn] - intercept, np.sign(steps[turn])
            )
        self.text_terms = TextTerms.fit(keys, views, items, by_group, landmarks, held)
        errors = items.unshrunk - self.text_terms.of(keys, views)[:, 0].numpy()
        self.size_for(len(errors))
        # The texts that are predicted as a new one will be come last, since theirs is the variance that it gets.
        apart = self.text_terms.unseen is not None and views.seen.any()
        for rows in (views.seen, ~views.seen) if apart else (np.ones(len(errors), bool),):
            most = max_iterations and max_iterations * 5 // 4  # EM for one variance is slower, and costs nothing
            found = fit_residuals(errors[rows], items.precision[rows], items.variance, most)
            self.unexplained.data[torch.from_numpy(rows)] = torch.tensor(found.mean).float()
            self.item_variance[:-1][torch.from_numpy(rows)] = torch.tensor(found.posterior_variance).float()
            self.item_variance[-1] = found.variance

    def forward(self, cells: Cells, inputs: Tensor) -> Tensor:
        return self._item_part(cells, inputs) + cells.of_member(self.rater_terms(cells.raters))

    def expected(self, cells: Cells, inputs: Tensor, own_effects: bool, pool_weight: float) -> tuple[Tensor, Tensor]:
        """Each cell's mean and variance, over whatever is not known of the item and the rater."""
        effect, variance = self.rater_terms.expected(cells.raters, own_effects, pool_weight)
        unknown = cells.of_item(self.item_variance[inputs[:, 0].long()]) + cells.of_member(variance)
        return self._item_part(cells, inputs) + cells.of_member(effect), unknown

    def prior_penalty(self) -> Tensor:
        """Twice the negative log prior of e."""
        return self.unexplained.square().sum() / self.item_variance[-1]

    def _item_part(self, cells: Cells, inputs: Tensor) -> Tensor:
        known = functional.pad(self.unexplained, (0, 1))[inputs[:, 0].long()]
        part = cells.of_item(self.gain * inputs[:, 1] + known)
        for index, by_group in enumerate(inputs[:, 2:].split(self.group_counts, dim=1)):
            part = part + cells.pick(functional.pad(by_group, (1, 0)), cells.raters.groups[:, index])
        return self.calibration(part, cells.of_item(inputs[:, 0] >= 0))

    def get_extra_state(self) -> dict[str, Any]:
        return self.text_terms.state()

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.text_terms = TextTerms.from_state(state)


def _as_in_checkpoint(trait: Trait, state: dict[str, Any], prefix: str, *_: Any) -> None:
    """Take its number of texts. One that has no calibration predicts as it always did."""
    for name, neutral in Calibration().state_dict().items():
        state.setdefault(f"{prefix}calibration.{name}", neutral)
    if len(trait.unexplained) != len(state[f"{prefix}unexplained"]):
        trait.size_for(len(state[f"{prefix}unexplained"]))
