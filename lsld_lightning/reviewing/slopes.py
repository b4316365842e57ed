"""How well each rater's answers follow the items: the slope b in

    P(the rater answers above their own middle) = sigmoid(a + b x level)

where the level is estimated without that rating. On a scale, the middle is the cut that splits the rater's answers most
evenly. The model has one slope for all cuts, so this favours neither those who keep to the ends nor those who avoid
them. With classes, it is the rater's most common class against the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.special import expit, log_expit, logit
from scipy.stats import norm

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.levels import Levels
from lsld_lightning.stats.crossed_effects import Gaussian
from lsld_lightning.stats.links import PROBIT

_KNOTS = np.linspace(-3, 4, 22)
SLOPES = np.linspace(-3, 4, 351)
_INTERCEPT_PRECISION = 1 / 9
_MOST_FOR_THE_PRIOR = 3000


@dataclass(frozen=True)
class Slopes:
    """
    Attributes:
        rater, yes, level: For each rating: who gave it, whether it lies above their middle, and its item's level.
        posterior: [raters, ``SLOPES``]
        usual: The slope of an ordinary rater.
    """

    rater: NDArray[np.int64]
    yes: NDArray[np.bool_]
    level: Gaussian
    posterior: Floats
    usual: float

    @classmethod
    def fit(cls, traits: Sequence[Levels]) -> Self:
        rater, size = traits[0].ratings["rater"].to_numpy(), len(traits[0].pool)
        yes, level = _middle_questions(traits, rater, size)
        profile = [_fit_intercepts(rater, size, yes, level, np.full(size, slope))[0] for slope in _KNOTS]
        logs = CubicSpline(_KNOTS, np.column_stack(profile), axis=1)(SLOPES)
        likelihood = np.exp(logs - logs.max(1, keepdims=True))
        prior, usual = _population(likelihood[np.argsort(-np.bincount(rater, minlength=size))[:_MOST_FOR_THE_PRIOR]])
        return cls(rater, yes, level, likelihood * prior / (likelihood @ prior)[:, None], usual)

    def quantile(self, level: float) -> Floats:
        """In units of the usual slope."""
        return SLOPES[(self.posterior.cumsum(1) < level).sum(1).clip(max=len(SLOPES) - 1)] / self.usual

    def residuals(self) -> tuple[Floats, Floats]:
        """What each rater's own intercept and slope leave unexplained of each rating, and its variance."""
        _, chance = _fit_intercepts(self.rater, len(self.posterior), self.yes, self.level, self.posterior @ SLOPES)
        return self.yes - chance, chance * (1 - chance)


def _middle_questions(traits: Sequence[Levels], rater: NDArray[np.int64], size: int) -> tuple[np.ndarray, Gaussian]:
    yes, level, best = np.zeros(len(rater), bool), Gaussian(*np.zeros((2, len(rater)))), np.full(size, np.inf)
    counts = np.bincount(rater, minlength=size)
    for trait in traits:
        for index, cut in enumerate(trait.cuts):
            above = trait.ratings["rank"].to_numpy() > index
            uneven = np.abs(np.bincount(rater, above, size) - counts / 2)
            rows, best = (uneven < best)[rater], np.minimum(best, uneven)
            yes[rows], level.mean[rows] = above[rows], trait.others.mean[rows] - cut
            level.variance[rows] = trait.others.variance[rows]
    # About each rater's own mean, so that the prior on their intercept says nothing about their slope.
    centre = np.bincount(rater, level.mean, size) / counts.clip(1)
    return yes, level._replace(mean=level.mean - centre[rater])


def _fit_intercepts(
    rater: NDArray[np.int64], size: int, yes: np.ndarray, level: Gaussian, slope: Floats
) -> tuple[Floats, Floats]:
    """At these slopes: each rater's log-likelihood, with the intercept integrated out by Laplace's method; and each
    rating's chance of a yes.
    """
    scale, known = np.sqrt(1 + PROBIT * slope[rater] ** 2 * level.variance), slope[rater] * level.mean
    intercept = logit((np.bincount(rater, yes, size) + 0.5) / (np.bincount(rater, minlength=size) + 1))
    for _ in range(5):
        chance = expit((intercept[rater] + known) / scale)
        curvature = np.bincount(rater, chance * (1 - chance) / scale**2, size) + _INTERCEPT_PRECISION
        gradient = np.bincount(rater, (yes - chance) / scale, size) - _INTERCEPT_PRECISION * intercept
        intercept += (gradient / curvature).clip(-2, 2)
    score = (intercept[rater] + known) / scale
    fit = np.bincount(rater, log_expit(np.where(yes, score, -score)), size)
    return fit - (_INTERCEPT_PRECISION * intercept**2 + np.log(curvature)) / 2, expit(score)


def _population(likelihood: Floats) -> tuple[Floats, float]:
    """The prior over ``SLOPES``, by EM, and its usual slope. It mixes ordinary raters, who are Gaussian, with three
    other kinds: random, reversed, and anything at all. Their shares are estimated too, so where there are none, a
    rater's slope is shrunk toward the usual one.
    """
    usual, spread, shares = 1.0, 0.3, np.array([0.85, 0.05, 0.05, 0.05])
    for _ in range(60):
        kinds = norm.pdf(SLOPES, np.c_[[usual, 0, -usual, 0]], np.c_[[spread, 0.1 * usual, spread, 1.5]])
        kinds *= shares[:, None] / kinds.sum(1, keepdims=True)
        prior = kinds.sum(0)
        people = kinds * ((1 / (likelihood @ prior)) @ likelihood)
        # A few imagined raters keep the estimates sensible where the real ones are few.
        shares = people.sum(1) + np.array([9, 0.3, 0.3, 0.4])
        usual = max(0.3, (people[0] @ SLOPES + 3) / (people[0].sum() + 3))
        spread = np.sqrt((people[0] @ (SLOPES - usual) ** 2 + 3 * 0.3**2) / (people[0].sum() + 3))
    return prior / prior.sum(), float(usual)
