"""Groups of raters: the order in which they are shown, and the values of a numeric descriptor that lie far out."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from lsld_lightning.files.parsing import header_key

EVERYONE = "all"
"""The descriptor, and its one group, that hold all raters in tables of results."""

JOINED = "+"
"""Between the descriptors of an intersection, as in ``by=[gender+race]``."""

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


def parts_of(name: str, descriptors: Iterable[str], refusal: Callable[[str], Exception]) -> list[str]:
    """The descriptors that ``name`` stands for, as the data spells them: one, or those of an intersection.

    >>> parts_of("Gender+race", ["gender", "race"], KeyError)
    ['gender', 'race']
    """
    known = {header_key(one): one for one in descriptors}
    parts = [name] if header_key(name) in known else name.split(JOINED)
    if unknown := [part for part in parts if header_key(part) not in known]:
        raise refusal(unknown[0].strip())
    return list(dict.fromkeys(known[header_key(part)] for part in parts))


def intersection(parts: Sequence[pd.Series]) -> pd.Series:
    """Each rater's groups together, or "" for a rater who lacks one of them."""
    joined = parts[0].str.cat(list(parts[1:]), sep=f" {JOINED} ") if len(parts) > 1 else parts[0]
    named = joined.where(np.all([part != "" for part in parts], axis=0), "")
    return named.rename(JOINED.join(str(part.name) for part in parts))


def fewer_groups(values: pd.Series, continuous: Iterable[str]) -> str:
    """The start of the advice for a descriptor that has too many values."""
    if JOINED in str(values.name):
        return "Cross fewer descriptors, or pool their values with dataset.replace"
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
