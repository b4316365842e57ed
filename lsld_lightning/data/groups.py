"""Groups of raters: the order in which they are shown, and the values of a numeric descriptor that lie far out."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

EVERYONE = "all"
"""The descriptor, and its one group, that hold all raters in tables of results."""

THIRDS = ("low", "middle", "high")

FEWEST_RATERS = 5
"""Below this, a group's figures describe a few individuals, and are never a finding."""

_FAR_OUT = 6  # robust standard deviations from the median


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct groups as a reader expects them: numbers by size, thirds from low to high, and others by name.

    >>> in_order(["high", "low", "", "middle"]), in_order(["10 to 15", "9 to 9"])
    (['low', 'middle', 'high'], ['9 to 9', '10 to 15'])
    """
    distinct = set(names) - {""}
    if distinct <= set(THIRDS):
        return [name for name in THIRDS if name in distinct]

    def key(name: str) -> tuple[float, str]:
        number = re.match(r"-?\d+(\.\d+)?(e[+-]?\d+)?", name)
        return float(number[0]) if number else np.inf, name

    return sorted(distinct, key=key)


def fewer_groups(values: pd.Series, continuous: Iterable[str]) -> str:
    """The start of the advice for a descriptor that has too many values."""
    if pd.to_numeric(values[values != ""], errors="coerce").notna().all():
        return f"If it is a quantity, set dataset.continuous=[{','.join([*continuous, str(values.name)])}]; or pool it"
    return "Pool its values into fewer groups, in the file or with dataset.replace"


def usual_range(numbers: pd.Series) -> tuple[float, float]:
    """The bounds to which a numeric descriptor is clipped before it is standardised.

    One age of 999 would inflate the standard deviation until all other ages looked alike. So values more than six
    robust standard deviations from the median count as the nearest value that is not.

    >>> usual_range(pd.Series([20, 25, 30, 35, 40, 999]))[1]
    40.0
    """
    given = numbers.dropna().to_numpy(float)
    if not len(given):
        return 0.0, 0.0
    # Where most raters share one value, the median deviation is zero; that of the distinct values is not.
    spread = median_abs_deviation(given, scale="normal") or median_abs_deviation(np.unique(given), scale="normal")
    low, high = np.median(given) + np.array([-_FAR_OUT, _FAR_OUT]) * spread
    usual = given[(given >= low) & (given <= high)]
    return float(usual.min() if given.min() < low else low), float(usual.max() if given.max() > high else high)
