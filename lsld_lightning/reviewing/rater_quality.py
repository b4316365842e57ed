"""Each rater's discrimination, and the flags for answers that ignore or invert the items.

Dissent is not error. Strictness never earns a flag. Neither does a low slope, if the rater departs from the majority on
the same items as other such raters do: careless people don't agree with one another.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from scipy.stats import norm

from lsld_lightning.arrays import Floats
from lsld_lightning.reviewing.result import FEWEST_RATINGS
from lsld_lightning.reviewing.slopes import SLOPES, Slopes

ORDINARY = 0.6  # of the usual slope: an interval that ends below this rules out an ordinary rater
_LOW = 0.75
_NEAR_ZERO = 0.2
_FLAT, _LIKELY = 0.4, 0.6  # a slope, and the chance of being below it
_SEVERAL, _MANY = 3, 0.15  # raters, and their share of the pool
_CERTAIN_Z, _CAMP_Z = 3.0, 2.5
_UNEVEN = 0.35  # how much the members of a camp differ in how closely they follow it
_MAY_WELL = 0.3


def rater_quality(slopes: Slopes, read_texts: bool | NDArray[np.bool_], worth: Floats | float = 1.0) -> pd.DataFrame:
    """A row for each rater of the data set: ``discrimination`` with its 95% interval, ``flag``, ``dissents``, and
    whether they are ``doubted`` or ``shown`` to follow the items.

    ``read_texts`` says, of all ratings or of each, whether a text had a part in its item's level. ``worth`` is what one
    rating of each rater counts toward the fewest that a flag needs.
    """
    item, same = slopes.item, ~slopes.varies
    counts = np.bincount(slopes.rater, minlength=len(same)) * worth
    slope, low, high = map(slopes.quantile, (0.5, 0.025, 0.975))

    def compared(among: NDArray[np.bool_]) -> Floats:
        """Each rater's ratings of items that the text, or another rater ``among`` these, says something about."""
        others = np.bincount(item, among[slopes.rater])[item] - among[slopes.rater]
        return np.bincount(slopes.rater, read_texts | (others > 0), len(counts)).astype(float)

    # Nothing follows the items in answers that never vary. And beside careless raters alone, anyone looks careless.
    measured = ~same & (compared(np.ones_like(same)) > 0)
    enough = measured & (compared(~same & (low > 0)) * worth >= np.maximum(FEWEST_RATINGS, counts / 3))
    inverted = enough & (high < 0) & (slope < -_NEAR_ZERO)
    flat = enough & ~inverted & (high < ORDINARY) & (low <= 0)
    peers = slopes.posterior @ (_LOW * slopes.usual > SLOPES) * ~(same | inverted)
    dissents = _dissenters(slopes, peers, flat)
    # Where many answer at random, few of them can be proved to, and together they pull every item to the middle.
    likely = measured & (counts >= FEWEST_RATINGS) & (slopes.posterior @ (_FLAT * slopes.usual > SLOPES) > _LIKELY)
    if likely.sum() >= max(_SEVERAL, _MANY * (counts >= FEWEST_RATINGS).sum()):
        likely &= ~dissents & ~_dissenters(slopes, peers, likely & ~inverted)
    else:
        likely[:] = False
    table = pd.DataFrame({"discrimination": slope, "discrimination_low": low, "discrimination_high": high})
    flag = np.select([inverted, flat & ~dissents], ["reversed", "random"], "")
    return table.where(pd.Series(measured), axis=0).assign(
        flag=flag, dissents=dissents, doubted=likely, shown=enough & (low > 0)
    )


def _dissenters(slopes: Slopes, peers: Floats, flat: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks those of the ``flat`` raters whose departures from the majority may go with those of their ``peers``, which
    is each rater's chance of having a low slope.

    For someone who answers at random, the z-score of that agreement is standard normal whatever the others do. If the
    scores of the raters with low slopes are too high on the whole, they hold a camp. The scores are then fitted as a
    mixture of random raters and members (Efron 2008), and anyone who may well be a member counts as one.
    """
    item, rater, (residual, variance) = slopes.item, slopes.rater, slopes.residuals()
    weight, slope, own = peers[rater], (slopes.posterior @ SLOPES)[rater], pd.factorize(item * len(peers) + rater)[0]

    def of_others(terms: Floats) -> Floats:
        return np.bincount(item, terms)[item] - np.bincount(own, terms)[own]

    # A rating moves its item's level, and so each other rater's residual by that rater's slope. This takes that out.
    leak = of_others(weight * slope * variance) / (of_others(slope**2 * variance) + 1e-3)
    others = of_others(weight * residual) - leak * of_others(slope * residual)
    size = np.sqrt(np.bincount(rater, variance * others**2, len(peers)))
    z = np.bincount(rater, residual * others, len(peers)) / np.maximum(size, 1e-6)
    z, size = (one / np.sqrt(slopes.overlap) for one in (z, size))
    found, low = flat & (z > _CERTAIN_Z), peers > 0.5
    # Each pair of raters counts in both of their scores, which doubles the variance of the sum.
    if flat.any() and max(z[some].sum() / np.sqrt(2 * max(1, some.sum())) for some in (flat, low)) > _CAMP_Z:
        least = max(size[some] @ z[some] / (size[some] @ size[some] + 1e-9) for some in (flat, low))
        z, size, member = z[flat], size[flat], np.full(flat.sum(), 0.5)
        for _ in range(200):
            shift = size * max(least, (member * size @ z) / (member @ size**2 + 1e-9))
            odds = np.log((member.sum() + 2) / ((1 - member).sum() + 0.1))
            member = expit(odds + norm.logpdf(z, shift, np.hypot(1, _UNEVEN * shift)) - norm.logpdf(z))
        found[flat] |= member > _MAY_WELL
    return found
