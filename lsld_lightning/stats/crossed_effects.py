"""How toxic each item is, and how strict each rater, from the ratings alone.

The model is a logistic regression with crossed random effects, for rating n of item i by rater j:

    y_n ~ Bernoulli(sigmoid(m + a_i + r_j)),    a_i ~ N(0, V_a),    r_j ~ N(0, V_r)

Posterior modes would be simpler to find, but understate effects by a fifth at ten ratings for each rater. So the
posterior is approximated by expectation propagation (Minka 2001; Rasmussen and Williams 2006, section 3.6), with an
independent Gaussian for each effect. A rating's likelihood is replaced, for each of its two effects, by a Gaussian
*site* with a precision t and a precision-weighted mean s. A sweep updates all sites at once:

1. The *cavity* is an effect's posterior without this rating: its variance is v = 1 / (1/V + the other sites' t), and
   its mean is c = v x (the other sites' s).
2. The rating's probability under the cavities is that of a score with the mean m + c_a + c_r and the variance
   v_a + v_r. Its log has the gradient g and the curvature h in that mean.
3. Matching moments gives t = h / (1 - v h) and s = (g + h c) / (1 - v h). The update is damped.

After each sweep, m takes over the effects' common part, and an EM step sets V = mean(posterior mean^2 + variance).

On a scale, P(y_n <= r) = sigmoid(d_r - m - a_i - r_j). Each sweep also moves the cuts d until the cavities predict as
many answers between them as there are. Two answers have one cut, which stays at 0.

All this takes the items to have been dealt to the raters at random. Where the ratings show that they were not, each
item's prior is centred on what its raters' queues are like (see ``queues``), and the fit is made again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.convergence import Convergence, iterate, next_variance
from lsld_lightning.stats.follow_up import in_tiers
from lsld_lightning.stats.links import below, density, edges_of
from lsld_lightning.stats.queues import QueueModel

_DAMPING = 0.6  # the share of each update that is taken; parallel updates would otherwise oscillate
_LATE_DAMPING = 0.35  # sparse data, which needs further sweeps, oscillates more readily
_VARIANCE_RANGE = (0.01, 25.0)
_USUAL_VARIANCE = 2.0  # of items, which only those that were rated twice can show
_QUEUE_ROUNDS, _SWEEPS_A_ROUND = 5, 10
_SLIGHT = 0.15  # log-odds: queues that differ by less change nothing
_TAIL = 40.0  # log-odds: a margin whose chance is still a number


class Gaussian(NamedTuple):
    mean: Floats
    variance: Floats

    def at(self, rows: np.ndarray | slice) -> "Gaussian":
        return Gaussian(self.mean[rows], self.variance[rows])


class Effects(NamedTuple):
    """Random effects: their posterior means, the precision that the ratings give each, and their prior's variance and
    ``centre``. An item's centre is what its raters' other items are like, and is 0 if items were dealt at random.
    """

    mean: Floats
    precision: Floats
    variance: float
    centre: Floats | float = 0.0

    @property
    def unshrunk(self) -> Floats:
        """The posterior with the prior divided out: an observation of each effect, with that ``precision``."""
        return self.mean + (self.mean - self.centre) / (self.variance * self.precision)


class Crossed(NamedTuple):
    """
    Attributes:
        others: For each rating, the mean and the variance of its item's effect, as all other ratings show it.
        givers: The same for its rater's.
        queued: Whether the raters' items differ by more than a random deal would give.
    """

    intercept: float
    items: Effects
    raters: Effects
    cuts: Floats
    others: Gaussian
    givers: Gaussian
    queued: bool
    convergence: Convergence


def fit_crossed(
    item: NDArray[np.int64],
    rater: NDArray[np.int64],
    rank: NDArray[np.int64],
    known: Floats | float = 0.0,
    max_iterations: int | None = None,
    key: str = "model.max_iterations",
) -> Crossed:
    """``item``, ``rater`` and ``rank`` are [ratings]. The indices run from 0 without a gap, and ``rank`` is a binary
    label or an answer's place on a scale. ``known`` is a part of each rating's score that is no part of the effects,
    such as what the text predicts. ``key`` is the user's name for ``max_iterations``.

    >>> item, rater = np.repeat(np.arange(40), 2), np.tile([0, 1], 40)
    >>> fit = fit_crossed(item, rater, 1 * (item % 4 <= 2 * rater))
    >>> bool(fit.raters.mean[0] < 0 < fit.raters.mean[1]), fit.convergence.converged
    (True, True)
    """
    convergence = (sites := Sites(item, rater, rank := rank.astype(int), known)).settle(max_iterations, key)
    model = sites.queue_model(known)
    # Who gave a second look says nothing of an item that its first answers don't say already.
    variance = 0.0 if in_tiers(item, rater, rank) else model.evident_variance()
    if not variance or (queues := model.queues(variance)).centre.std() < _SLIGHT:
        (others, givers), (items, raters) = map(Gaussian, *sites.cavities()), sites.effects
        return Crossed(float(sites.intercept), items, raters, sites.cuts, others, givers, False, convergence)
    sites = Sites(item, rater, rank)
    for turn in range(_QUEUE_ROUNDS):  # each reads the ratings about the last one's fit
        if turn:
            for _ in range(_SWEEPS_A_ROUND):
                sites.sweep(hurry=False)
            queues = (model := sites.queue_model(known)).queues(queues.variance)
        givers = Gaussian(*model.givers())
        sites.offset, sites.blur = known + queues.centre[item] + givers.mean, givers.variance
    convergence = sites.settle(max_iterations, key)
    items = sites.effects[0]._replace(mean=sites.effects[0].mean + queues.centre, centre=queues.centre)
    raters, (mean, unknown) = Effects(model.strictness, model.precision, model.variance), sites.cavities()
    others = Gaussian(mean[0] + queues.centre[item], unknown[0])
    return Crossed(float(sites.intercept), items, raters, sites.cuts, others, givers, True, convergence)


def slope_and_curvature(
    cuts: Floats, score: Floats, rank: NDArray[np.int64], variance: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """g and h of each rating's log-likelihood, in the mean of a score that has this ``variance``."""
    edges = edges_of(cuts)
    upper, lower = edges[rank + 1] - score, edges[rank] - score
    side = np.where(upper + lower > 0, -1.0, 1.0)  # mirrored into the left tail, where small chances keep their digits
    near, far = np.maximum(side * upper, side * lower).clip(-_TAIL), np.minimum(side * upper, side * lower)
    chance, (first, second) = below(near, variance), density(near, variance)
    if len(cuts) > 1:
        far = np.minimum(far, near - 1e-6)
        chance, (first, second) = chance - below(far, variance), np.subtract((first, second), density(far, variance))
    slope = -side * first / chance
    return slope, np.clip(slope**2 - second / chance, 1e-12, 1 / (2 + variance))


class Sites:
    """Arrays of two rows hold the items' side and then the raters'. ``offset`` is a known part of each rating's score,
    such as what the item's text predicts. With ``blur``, it also holds the rater's effect, up to that variance, and
    only the items' effects are estimated.
    """

    effects: tuple[Effects, ...]
    blur: Floats | None = None

    def __init__(self, item: np.ndarray, rater: np.ndarray, rank: np.ndarray, offset: Floats | float = 0.0) -> None:
        self.indices, self.rank, self.offset = (item, rater), rank, offset
        self.intercept, self.prior_variance = 0.0, np.array([_USUAL_VARIANCE, 1])
        self.weighted_mean, self.precision = np.zeros((2, 2, len(rank)))  # s and t, each [2, ratings]
        counts = np.bincount(rank, minlength=2) + 0.5  # so that the cuts around an unused answer stay apart
        self.below = counts.cumsum()[:-1] / counts.sum()
        self.cuts = logit(self.below) - logit(self.below).mean()

    def settle(self, max_iterations: int | None, key: str) -> Convergence:
        return iterate(self.sweep, max_iterations, "the items' and raters' effects", key=key)

    def cavities(self) -> tuple[Floats, Floats]:
        """The mean and the variance, each [2, ratings], of a rating's two effects as the other ratings show them."""
        variance = 1 / (1 / self.prior_variance[:, None] + self._of_other_ratings(self.precision))
        mean = self._of_other_ratings(self.weighted_mean) * variance
        if self.blur is not None:
            mean[1], variance[1] = 0, self.blur
        return mean, variance

    def queue_model(self, known: Floats | float) -> QueueModel:
        """With each rating as a Gaussian reading of its score, less the ``known`` part."""
        mean, variance = (part.sum(0) for part in self.cavities())
        score = self.intercept + self.offset + mean
        gradient, curvature = slope_and_curvature(self.cuts, score, self.rank, variance)
        reading, precision = score + gradient / curvature - known, curvature / (1 - variance * curvature)
        return QueueModel(*self.indices, reading, precision, self.effects[0].variance)

    def sweep(self, hurry: bool) -> Floats:
        """One iteration. Returns all estimates."""
        self._update_sites(_LATE_DAMPING if hurry else _DAMPING)
        self.effects = tuple(self._update_side(side, hurry) for side in range(2 if self.blur is None else 1))
        means = (one.mean for one in self.effects)
        return np.concatenate([[self.intercept], self.cuts, np.sqrt(self.prior_variance), *means])

    def _update_sites(self, damping: float) -> None:
        cavity_mean, cavity_variance = self.cavities()
        score, unknown = self.intercept + self.offset + cavity_mean.sum(0), cavity_variance.sum(0)
        if len(self.cuts) > 1:
            self._update_cuts(score, unknown)
        gradient, curvature = slope_and_curvature(self.cuts, score, self.rank, unknown)
        remaining = 1 - cavity_variance * curvature
        self.weighted_mean += damping * ((gradient + curvature * cavity_mean) / remaining - self.weighted_mean)
        self.precision += damping * (curvature / remaining - self.precision)

    def _update_cuts(self, score: Floats, unknown: Floats) -> None:
        predicted = np.array([below(cut - score, unknown).mean() for cut in self.cuts])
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
        variance = next_variance(mean, posterior_variance, effects.variance, hurry, None if side else _USUAL_VARIANCE)
        self.prior_variance[side] = np.clip(variance, *_VARIANCE_RANGE)
        return effects

    def _summed(self, sites: Floats, side: int) -> Floats:
        return np.bincount(self.indices[side], sites[side]).astype(float)

    def _of_other_ratings(self, sites: Floats) -> Floats:
        return np.array([self._summed(sites, side)[index] for side, index in enumerate(self.indices)]) - sites
