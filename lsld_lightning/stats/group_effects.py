"""The groups' effects as they are reported: from raters who rated the same texts, and from nothing else.

A group that was given worse texts answers "toxic" more often, however alike its raters are to the others. So here each
text has a fixed effect, and no prior links it to other texts. Around a crossed fit, with each rating's gradient g
and curvature h, the raters' effects r then have a Gaussian likelihood with the precision L and the linear term s:

    L = diag(each rater's sum of h) - A' diag(1 / each text's sum of h) A,    A[text, rater] = sum of h
    s = L r_fitted + each rater's sum of (g less its share, by h, of the text's sum of g)

With r = X b + u and u ~ N(0, v I), as in ``mixed_model``, b has the precision X' W L X and the linear term X' W s,
where W = (I + v L)^-1. So a group's effect is as certain as its number of raters allows, however many ratings they
gave. Where groups share no text, L X is 0 and there is no estimate.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse, stats
from scipy.sparse.linalg import LinearOperator, cg

from lsld_lightning.arrays import Floats
from lsld_lightning.stats.crossed_effects import Crossed
from lsld_lightning.stats.intervals import benjamini_hochberg
from lsld_lightning.stats.links import below, density, edges_of

_FLAT_PRIOR = 3.0  # in log-odds: wide enough to leave a reported effect unshrunk
_UNSETTLED = 0.9  # of that prior's variance, which the ratings leave
_FEWEST_DEGREES = 3
_LEVEL = 0.05


class Comparisons(NamedTuple):
    """Each has a row for each rating. ``effect`` is its rater's, as fitted."""

    text: NDArray[np.int64]
    rater: NDArray[np.int64]
    effect: Floats
    gradient: Floats
    curvature: Floats

    @classmethod
    def of(cls, text: np.ndarray, rater: np.ndarray, rank: np.ndarray, fit: Crossed) -> "Comparisons":
        """g and h are averaged over what the fit leaves unknown of each text."""
        intercept, items, raters, cuts, *_ = fit
        edges, unknown = edges_of(cuts), 1 / (items.precision + 1 / items.variance)[text]
        margins = edges[np.stack([rank, rank + 1])] - (intercept + items.mean[text] + raters.mean[rater])
        gradient, curvature = below(margins, unknown).sum(0) - 1, density(margins, unknown)[0].sum(0) + 1e-12
        # A rater's share of a text's h must not depend on its answers, or every effect would be overstated.
        of_text = (np.bincount(text, curvature) / np.bincount(text))[text]
        of_rater = (np.bincount(rater, curvature) / np.bincount(rater, of_text))[rater]
        return cls(text, rater, raters.mean[rater], gradient, of_text * of_rater)

    def contrasts(self, design: Floats, spread: float, rows: Floats) -> pd.DataFrame:
        """``effect, low, high, p_uncorrected`` of ``rows @ b``, for X as [raters, columns] and the deviation of u."""
        shared = sparse.csr_array((self.curvature, (self.text, self.rater)))
        of_texts, of_raters = shared.sum(1), shared.sum(0)

        def within(effects: Floats) -> Floats:
            return of_raters * effects - shared.T @ (shared @ effects / of_texts)

        working = self.curvature * self.effect + self.gradient
        linear = np.bincount(self.rater, working) - shared.T @ (np.bincount(self.text, working) / of_texts)
        system = LinearOperator((len(design),) * 2, lambda one: one + spread**2 * within(one), dtype=float)
        scaling = sparse.diags_array(1 / (1 + spread**2 * of_raters))
        weighted = np.array([cg(system, column, rtol=1e-9, M=scaling)[0] for column in design.T])
        precision = weighted @ np.column_stack([within(column) for column in design.T])
        covariance = np.linalg.inv((precision + precision.T) / 2 + np.eye(len(precision)) / _FLAT_PRIOR**2)
        variance = ((rows @ covariance) * rows).sum(1)
        settled = variance < _UNSETTLED * _FLAT_PRIOR**2 * (rows**2).sum(1)
        effect, error = np.where(settled, [rows @ covariance @ weighted @ linear, np.sqrt(variance.clip(0))], np.nan)
        student = stats.t(max(len(design) - np.linalg.matrix_rank(design), _FEWEST_DEGREES))
        half, p_value = student.ppf(1 - _LEVEL / 2) * error, 2 * student.sf(np.abs(effect / error))
        return pd.DataFrame({"effect": effect, "low": effect - half, "high": effect + half, "p_uncorrected": p_value})


def with_findings(table: pd.DataFrame) -> pd.DataFrame:
    """With each row's ``p_value``, from one Benjamini-Hochberg correction of ``p_uncorrected``, and ``finding``."""
    p_values = benjamini_hochberg(table["p_uncorrected"])
    corrected = table.assign(p_value=p_values, finding=p_values < _LEVEL)
    return corrected[[*corrected.columns.drop("p_uncorrected"), "p_uncorrected"]]
