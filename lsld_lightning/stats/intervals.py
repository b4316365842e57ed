"""95% intervals, and the correction of many p-values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import false_discovery_control

from lsld_lightning.arrays import Floats


def percentile_interval(resampled: Floats | pd.Series) -> tuple[float, float]:
    """Of the resamples in which the statistic is defined."""
    defined = np.asarray(resampled)[np.isfinite(resampled)]
    low, high = np.quantile(defined, [0.025, 0.975]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def wilson_interval(share: Any, n: Any) -> tuple[Any, Any]:
    """Of a share among ``n``, or of an array of them.

    >>> np.round(wilson_interval(0.5, 20), 3).tolist()
    [0.299, 0.701]
    """
    shift = ndtri(0.975) ** 2 / n
    centre, margin = share + shift / 2, np.sqrt(shift * share * (1 - share) + shift**2 / 4)
    return np.maximum((centre - margin) / (1 + shift), 0), np.minimum((centre + margin) / (1 + shift), 1)


def benjamini_hochberg(p_values: Floats | pd.Series) -> Floats:
    """A NaN is no test: it stays, and is not counted."""
    corrected = np.array(p_values, float)
    if (tested := np.isfinite(corrected)).any():
        corrected[tested] = false_discovery_control(corrected[tested])
    return corrected


def under_one_correction(p_values: Sequence[pd.Series]) -> list[Floats]:
    """``benjamini_hochberg`` of all of them together, in the same parts."""
    corrected = benjamini_hochberg(np.concatenate([part.to_numpy(float) for part in p_values]))
    return np.split(corrected, np.cumsum([len(part) for part in p_values])[:-1])
