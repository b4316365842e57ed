"""Stage 2, the result: the effects b of groups, c of profiles and u of raters, and their report."""

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from lsld_lightning.models.core.raters import EncodedRaters, Schema
from lsld_lightning.stats.crossed_effects import Effects
from lsld_lightning.stats.group_effects import Comparisons
from lsld_lightning.stats.mixed_model import fit_mixed

_HASH_BASE = 1_000_003


class RaterTerms(nn.Module):
    """A profile here is a rater's groups, with a continuous descriptor taken by thirds. Whatever is unseen adds 0."""

    columns: Tensor
    descriptor_of: Tensor
    powers: Tensor
    profile_keys: Tensor
    profile_of_rater: Tensor
    scales: Tensor
    rater_variance: Tensor
    pool_share: Tensor

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.schema, self.training_raters = schema, schema.encode(schema.raters())
        descriptors, raters = list(enumerate(schema.descriptors)), len(schema.rater_ids)
        # The design has a column for each category, and then one for each continuous descriptor.
        descriptor_of = [index for index, one in descriptors if not one.continuous for _ in one.levels]
        categorical = [not one.continuous for _, one in descriptors for _ in one.levels]
        fixed = {
            "columns": torch.tensor(categorical, dtype=torch.bool).nonzero()[:, 0],
            "descriptor_of": torch.tensor(
                descriptor_of + [index for index, one in descriptors if one.continuous], dtype=torch.long
            ),
            "powers": torch.full((len(descriptors),), _HASH_BASE).cumprod(0),
        }
        keys = (self.training_raters.groups * fixed["powers"]).sum(1)
        fixed["profile_keys"], fixed["profile_of_rater"] = keys.unique(return_inverse=True)
        for name, tensor in fixed.items():
            self.register_buffer(name, tensor, persistent=False)
        self.effects = nn.Parameter(torch.zeros(len(self.descriptor_of) + 1))  # the last is the intercept
        self.profiles = nn.Parameter(torch.zeros(len(self.profile_keys)))
        self.raters = nn.Parameter(torch.zeros(raters))
        self.register_buffer("scales", torch.ones(2 + len(descriptors)))
        self.register_buffer("rater_variance", torch.ones(raters))
        self.register_buffer("pool_share", torch.ones(raters))

    def prepare(self, intercept: float, raters: Effects, ratings: NDArray[np.int64]) -> None:
        """Take the mixed model's estimates, given each training rater's effect and number of ratings."""
        given = self._design(self.training_raters), self.descriptor_of, self.profile_of_rater
        design, descriptor, profile = (one.numpy() for one in given)
        fit = fit_mixed(raters, design, descriptor, profile, len(self.schema.descriptors))
        for tensor, estimate in zip((self.effects, self.profiles, self.raters, self.scales), fit[:4], strict=True):
            tensor.data.copy_(torch.from_numpy(estimate))
        self.effects.data[-1] += intercept
        self.rater_variance.copy_(torch.from_numpy(1 / (raters.precision + fit.scales[0] ** -2)))
        counts = torch.from_numpy(ratings).float()
        self.pool_share.copy_(counts / self._by_profile(counts)[self.profile_of_rater])

    def forward(self, encoded: EncodedRaters) -> Tensor:
        """Each member's b + c + u."""
        return self._shared(encoded)[0] + functional.pad(self.raters, (0, 1))[encoded.rater]

    def expected(self, encoded: EncodedRaters, own_effects: bool, pool_weight: float) -> tuple[Tensor, Tensor]:
        """The mean and variance of each member's b + c + u.

        Without ``own_effects`` only the profile is known. A rater is then, with the chance ``pool_weight``, one of the
        training raters of that profile, and otherwise someone new.
        """
        shared, profile = self._shared(encoded)
        new = self.scales[0] ** 2
        if own_effects:
            return self(encoded), torch.cat([self.rater_variance, new[None]])[encoded.rater]
        mean = pool_weight * self._by_profile(self.pool_share * self.raters)
        square = pool_weight * self._by_profile(self.pool_share * (self.raters**2 + self.rater_variance))
        variance = torch.cat([square + (1 - pool_weight) * new - mean**2, (new + self.scales[1] ** 2)[None]])
        return shared + functional.pad(mean, (0, 1))[profile], variance[profile]

    def report(self, comparisons: Comparisons) -> pd.DataFrame:
        """Each group against the average rater, other descriptors being equal, with a 95% interval."""
        descriptors, encoded = self.schema.descriptors, self.training_raters
        rows = [(one.name, level) for one in descriptors if not one.continuous for level in one.levels]
        categories, design = len(rows), self._design(encoded)
        rows += [(one.name, f"per {one.deviation:.3g} more") for one in descriptors if one.continuous]
        sizes = torch.cat([design[:, :categories].sum(0), (encoded.groups > 0).sum(0)[self.descriptor_of[categories:]]])
        siblings = (self.descriptor_of[:, None] == self.descriptor_of) * sizes * (torch.arange(len(rows)) < categories)
        contrasts = torch.eye(len(rows)) - siblings / siblings.sum(1, keepdim=True).clamp(min=1)
        # Raters are the sample, and profiles are not: with one descriptor, a profile is the very group asked about. So
        # the spread among profiles counts here as spread among raters.
        spread = float(self.scales[:2].norm())
        found = comparisons.contrasts(design.double().numpy(), spread, contrasts.double().numpy())
        raters = None if self.schema.anonymous else sizes.long().numpy()
        return pd.DataFrame(rows, columns=["descriptor", "group"]).assign(raters=raters).join(found)

    def _design(self, encoded: EncodedRaters) -> Tensor:
        return torch.cat([self.schema.memberships(encoded)[:, self.columns], encoded.numbers], dim=1)

    def _by_profile(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(self.profile_keys)).index_add(0, self.profile_of_rater, values)

    def _shared(self, encoded: EncodedRaters) -> tuple[Tensor, Tensor]:
        """Each member's b + c, and their profile's index, or -1."""
        keys = (encoded.groups * self.powers).sum(1)
        index = torch.searchsorted(self.profile_keys, keys).clamp(max=len(self.profile_keys) - 1)
        # Someone whose values are merely not known has nothing in common with a training rater who left them blank.
        described = (encoded.groups > 0).all(1) | (encoded.rater >= 0)
        profile = index.where((self.profile_keys[index] == keys) & described, -1)
        effect = (self._design(encoded) * self.effects[:-1]).sum(1) + self.effects[-1]
        return effect + functional.pad(self.profiles, (0, 1))[profile], profile
