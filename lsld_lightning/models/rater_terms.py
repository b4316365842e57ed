"""The hierarchical model's terms that come from the rater: descriptor, profile and rater effects."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.data.profiles import Panel, Schema
from lsld_lightning.models.leanings import Effects, LeaningModel

_Z_95 = 1.959964
_HASH_BASE = 1_000_003


class RaterTerms(nn.Module):
    """A profile here is a rater's groups, with a continuous descriptor taken by thirds. Whatever is unseen adds 0."""

    columns: Tensor
    owner: Tensor
    powers: Tensor
    profile_keys: Tensor
    profile_of_rater: Tensor
    scales: Tensor
    rater_variance: Tensor
    pool_share: Tensor

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema, self.training_panel = schema, schema.encode(schema.raters())
        self.group_effects: pd.DataFrame | None = None
        descriptors, raters = list(enumerate(schema.descriptors)), len(schema.rater_ids)
        # The design has a column for each category, and then one for each continuous descriptor.
        owner = [place for place, one in descriptors if not one.continuous for _ in one.levels]
        categorical = [not one.continuous for _, one in descriptors for _ in one.levels]
        fixed = {
            "columns": torch.tensor(categorical, dtype=torch.bool).nonzero()[:, 0],
            "owner": torch.tensor(owner + [place for place, one in descriptors if one.continuous], dtype=torch.long),
            "powers": torch.full((len(descriptors),), _HASH_BASE).cumprod(0),
        }
        keys = (self.training_panel.groups * fixed["powers"]).sum(1)
        fixed["profile_keys"], fixed["profile_of_rater"] = keys.unique(return_inverse=True)
        for name, tensor in fixed.items():
            self.register_buffer(name, tensor, persistent=False)
        self.effects = nn.Parameter(torch.zeros(len(self.owner) + 1))  # the last is the intercept
        self.profiles = nn.Parameter(torch.zeros(len(self.profile_keys)))
        self.raters = nn.Parameter(torch.zeros(raters))
        self.register_buffer("scales", torch.ones(2 + len(descriptors)))
        self.register_buffer("rater_variance", torch.ones(raters))
        self.register_buffer("pool_share", torch.ones(raters))

    def prepare(self, intercept: float, leanings: Effects, ratings: NDArray[np.int64]) -> None:
        """Start from the mixed model's estimates, given each training rater's leaning and number of ratings."""
        design = self._design(self.training_panel)
        model = LeaningModel(leanings, design, self.owner, self.profile_of_rater, len(self.schema.descriptors))
        for parameter, estimate in zip((self.effects, self.profiles, self.raters), model.shrunk(), strict=True):
            parameter.data.copy_(estimate)
        self.effects.data[-1] += intercept
        self.scales.copy_(model.scales)
        self.rater_variance.copy_(1 / (torch.from_numpy(leanings.precision) + model.scales[0] ** -2))
        counts = torch.from_numpy(ratings).float()
        self.pool_share.copy_(counts / self._by_profile(counts)[self.profile_of_rater])
        self.group_effects = self._report(model, design) if self.schema.descriptors else None

    def forward(self, panel: Panel) -> Tensor:
        """Each member's leaning, their own effect included."""
        return self._shared(panel)[0] + functional.pad(self.raters, (0, 1))[panel.rater]

    def expected(self, panel: Panel, own_effects: bool, pool_weight: float) -> tuple[Tensor, Tensor]:
        """The mean and variance of each member's leaning.

        Without ``own_effects`` only the profile is known. A rater is then, with the chance ``pool_weight``, one of the
        training raters of that profile, and otherwise someone new.
        """
        shared, profile = self._shared(panel)
        new = self.scales[0] ** 2
        if own_effects:
            return self(panel), torch.cat([self.rater_variance, new[None]])[panel.rater]
        mean = pool_weight * self._by_profile(self.pool_share * self.raters)
        square = pool_weight * self._by_profile(self.pool_share * (self.raters**2 + self.rater_variance))
        variance = torch.cat([square + (1 - pool_weight) * new - mean**2, (new + self.scales[1] ** 2)[None]])
        return shared + functional.pad(mean, (0, 1))[profile], variance[profile]

    def squares(self) -> Tensor:
        """Twice the negative log prior."""
        pairs = (
            (self.raters, self.scales[0]),
            (self.profiles, self.scales[1]),
            (self.effects[:-1], self.scales[2:][self.owner]),
        )
        return torch.stack([(effects / scale).square().sum() for effects, scale in pairs]).sum()

    def _design(self, panel: Panel) -> Tensor:
        return torch.cat([self.schema.memberships(panel)[:, self.columns], panel.numbers], dim=1)

    def _by_profile(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.profile_keys)).index_add(0, self.profile_of_rater, values)

    def _shared(self, panel: Panel) -> tuple[Tensor, Tensor]:
        """What the descriptors say of each member's leaning, and their profile's place, or -1."""
        keys = (panel.groups * self.powers).sum(1)
        place = torch.searchsorted(self.profile_keys, keys).clamp(max=len(self.profile_keys) - 1)
        profile = place.where(self.profile_keys[place] == keys, -1)
        leaning = (self._design(panel) * self.effects[:-1]).sum(1) + self.effects[-1]
        return leaning + functional.pad(self.profiles, (0, 1))[profile], profile

    def _report(self, model: LeaningModel, design: Tensor) -> pd.DataFrame:
        """Each group against the average rater, other descriptors being equal, with a 95% interval."""
        descriptors, panel = self.schema.descriptors, self.training_panel
        rows = [(one.name, level) for one in descriptors if not one.continuous for level in one.levels]
        categories = len(rows)
        rows += [(one.name, f"per {one.deviation:.3g} more") for one in descriptors if one.continuous]
        sizes = torch.cat([design[:, :categories].sum(0), (panel.groups > 0).sum(0)[self.owner[categories:]]])
        siblings = (self.owner[:, None] == self.owner) * sizes * (torch.arange(len(rows)) < categories)
        effect, error = model.contrasts(torch.eye(len(rows)) - siblings / siblings.sum(1, keepdim=True).clamp(min=1))
        return pd.DataFrame(rows, columns=["descriptor", "group"]).assign(
            raters=None if self.schema.anonymous else sizes.long().numpy(),
            effect=effect.numpy(),
            low=(effect - _Z_95 * error).numpy(),
            high=(effect + _Z_95 * error).numpy(),
        )
