"""The type of the arrays that formulas take."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
