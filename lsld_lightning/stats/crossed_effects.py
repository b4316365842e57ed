"""Stage 1: how toxic each training item is, and how strict each rater, from the ratings alone.

The model is a logistic regression with crossed random effects, for rating n of item i by rater j:

    y_n ~ Bernoulli(sigmoid(m + a_i + r_j)),    a_i ~ N(0, V_a),    r_j ~ N(0, V_r)

Posterior modes would be simpler to find, but understate effects by a fifth at ten ratings for each rater. So the
posterior is approximated by expectation propagation (Minka 2001; Rasmussen and Williams 2006, section 3.6), with an
independent Gaussian for each effect. A rating's likelihood is replaced, for each of its two effects, by a Gaussian
*site* with a precision t and a precision-weighted mean s. A sweep updates all sites at once:

1. The *cavity* is an effect's posterior without this rating: its variance is v = 1 / (1/V + the other sites' t), and
   its mean is c = v x (the other sites' s).
2. With k = (1 + PROBIT x (v_a + v_r)) ^ -1/2, the rating's probability under the cavities is
   p = sigmoid(k (m + c_a + c_r)). Its log-likelihood has the gradient g = k (y - p) and the curvature
   h = k^2 p (1 - p).
3. Matching moments gives t = h / (1 - v h) and s = (g + h c) / (1 - v h). The update is damped.

After each sweep, m takes over the effects' common part, and an EM step sets V = mean(posterior mean^2 + variance).
Against quadrature at eight ratings an item, the means are within 0.04 and V is about 6% too small.

On a scale, P(y_n <= r) = sigmoid(d_r - m - a_i - r_j). With F and G that probability at the cuts above and below the
answer, step 2 has g = k (F + G - 1) and h = k^2 (F (1 - F) + G (1 - G)). Each sweep also moves the cuts d until the
cavities predict as many answers between them as there are. Two answers have one cut, which stays at 0.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from lsld_lightning.stats.convergence import iterate, next_variance
from lsld_lightning.stats.links import PROBIT, Floats

_DAMPING = 0.6  # the share of each update that is taken; parallel updates would otherwise oscillate
_LATE_DAMPING = 0.35  # sparse data, which needs further sweeps, oscillates more readily
_VARIANCE_RANGE = (0.01, 25.0)


class Effects(NamedTuple):
    """Random effects: their posterior means, the precision that the ratings give each, and their prior variance."""

    mean: Floats
    precision: Floats
    variance: float

    @property
    def unshrunk(self) -> Floats:
        """The posterior with the prior divided out: an observation of each effect, with that ``precision``."""
        return self.mean * (1 + 1 / (self.variance * self.precision))


def crossed_effects(
    item: NDArray[np.int64], rater: NDArray[np.int64], rank: np.ndarray, max_iterations: int | None = None
) -> tuple[float, Effects, Effects, Floats]:
    """The intercept, the items' effects [items], the raters' [raters], and the cuts.

    ``item``, ``rater`` and ``rank`` are [ratings]. The indices run from 0 without a gap, and ``rank`` is a binary label
    or an answer's place on a scale.

    >>> item, rater = np.repeat(np.arange(40), 2), np.tile([0, 1], 40)
    >>> _, _, raters, _ = crossed_effects(item, rater, 1.0 * (item % 4 <= 2 * rater))
    >>> bool(raters.mean[0] < 0 < raters.mean[1])
    True
    """
    sites = Sites(item, rater, rank.astype(int)).settle(max_iterations)
    return float(sites.intercept), *sites.effects, sites.cuts


def slope_and_curvature(
    cuts: Floats, score: Floats, rank: NDArray[np.int64], k: Floats | float = 1.0
) -> tuple[Floats, Floats]:
    """g and h of each rating's log-likelihood, in its score."""
    edges = np.concatenate([[-np.inf], cuts, [np.inf]])
    above, below = expit(k * (edges[rank + 1] - score)), expit(k * (edges[rank] - score))
    return k * (above + below - 1), k**2 * (above * (1 - above) + below * (1 - below))


class Sites:
    """Arrays of two rows hold the items' side and then the raters'. ``offset`` is a known part of each rating's score,
    such as what the item's text predicts.
    """

    effects: tuple[Effects, Effects]

    def __init__(
        self, item: NDArray[np.int64], rater: NDArray[np.int64], rank: NDArray[np.int64], offset: Floats | float = 0.0
    ) -> None:
        self.indices, self.rank, self.offset = (item, rater), rank, offset
        self.intercept, self.prior_variance = 0.0, np.ones(2)
        self.weighted_mean, self.precision = np.zeros((2, 2, len(rank)))  # s and t, each [2, ratings]
        counts = np.bincount(rank, minlength=2) + 0.5  # so that the cuts around an unused answer stay apart
        self.below = counts.cumsum()[:-1] / counts.sum()
        self.cuts = logit(self.below) - logit(self.below).mean()

    def settle(self, max_iterations: int | None = None, key: str = "model.max_iterations") -> Self:
        iterate(self.sweep, max_iterations, "the items' and raters' effects", key=key)
        return self

    def cavities(self) -> tuple[Floats, Floats]:
        """The mean and the variance, each [2, ratings], of a rating's two effects as the other ratings show them."""
        variance = 1 / (1 / self.prior_variance[:, None] + self._of_other_ratings(self.precision))
        return self._of_other_ratings(self.weighted_mean) * variance, variance

    def sweep(self, hurry: bool) -> Floats:
        """One iteration. Returns all estimates."""
        self._update_sites(_LATE_DAMPING if hurry else _DAMPING)
        self.effects = self._update_side(0, hurry), self._update_side(1, hurry)
        means = (one.mean for one in self.effects)
        return np.concatenate([[self.intercept], self.cuts, np.sqrt(self.prior_variance), *means])

    def _update_sites(self, damping: float) -> None:
        cavity_mean, cavity_variance = self.cavities()
        score, unknown = self.intercept + self.offset + cavity_mean.sum(0), cavity_variance.sum(0)
        attenuation = 1 / np.sqrt(1 + PROBIT * unknown)
        if len(self.cuts) > 1:
            self._update_cuts(score, attenuation)
        gradient, curvature = slope_and_curvature(self.cuts, score, self.rank, attenuation)
        # No answer says more than a reading of the score with variance 2. The approximation can, for a narrow one.
        curvature = np.minimum(curvature, 1 / (2 + unknown))
        remaining = 1 - cavity_variance * curvature
        self.weighted_mean += damping * ((gradient + curvature * cavity_mean) / remaining - self.weighted_mean)
        self.precision += damping * (curvature / remaining - self.precision)

    def _update_cuts(self, score: Floats, attenuation: Floats) -> None:
        predicted = np.array([expit(attenuation * (cut - score)).mean() for cut in self.cuts])
        gaps = np.diff(self.cuts) * (np.diff(logit(self.below)) / np.diff(logit(predicted))) ** _DAMPING
        places = np.append(0, gaps.cumsum())
        self.cuts = places - places.mean()  # where they lie together is the intercept's part

    def _update_side(self, side: int, hurry: bool) -> Effects:
        weighted_mean, precision = (self._summed(one, side) for one in (self.weighted_mean, self.precision))
        posterior_variance = 1 / (precision + 1 / self.prior_variance[side])
        common = weighted_mean @ posterior_variance / (precision @ posterior_variance)
        self.intercept += common
        self.weighted_mean[side] -= common * self.precision[side]
        mean = (weighted_mean - common * precision) * posterior_variance
        effects = Effects(mean, precision + 1e-6, float(self.prior_variance[side]))
        variance = next_variance(mean, posterior_variance, effects.variance, hurry)
        self.prior_variance[side] = np.clip(variance, *_VARIANCE_RANGE)
        return effects

    def _summed(self, sites: Floats, side: int) -> Floats:
        return np.bincount(self.indices[side], sites[side]).astype(float)

    def _of_other_ratings(self, sites: Floats) -> Floats:
        return np.array([self._summed(sites, side)[index] for side, index in enumerate(self.indices)]) - sites
