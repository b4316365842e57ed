"""The link and a rating's derivatives, against quadrature."""

import numpy as np
import pytest
from scipy.special import expit

from lsld_lightning.stats.crossed_effects import slope_and_curvature
from lsld_lightning.stats.links import below

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(150)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


def exact(margin, variance):
    return expit(np.asarray(margin)[..., None] + variance**0.5 * NODES) @ WEIGHTS


@pytest.mark.parametrize("variance", [0, 1, 9])
def test_the_link_is_right_in_the_tails_too(variance):
    margin = np.linspace(-7, 7, 29)
    np.testing.assert_allclose(below(margin, variance), exact(margin, variance), atol=6e-5, rtol=0.03)


@pytest.mark.parametrize("cuts", [[0.0], [-2, -0.1, 0.1, 3]])
def test_a_ratings_slope_and_curvature(cuts):
    edges, score = np.array([-99, *cuts, 99]), np.linspace(-4, 4, 9)
    for rank in range(len(cuts) + 1):
        low, middle, high = (
            np.log(exact(edges[rank + 1] - score - step, 3) - exact(edges[rank] - score - step, 3))
            for step in (-0.01, 0, 0.01)
        )
        slope, curvature = slope_and_curvature(np.array(cuts), score, np.full(9, rank), 3.0)
        np.testing.assert_allclose(slope, (high - low) / 0.02, atol=0.01)
        np.testing.assert_allclose(curvature, (2 * middle - high - low) / 1e-4, atol=0.01)
