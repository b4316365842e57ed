"""Strictness and queues, against dense algebra and against simulated studies."""

import numpy as np
import pytest

from benchmarks.designs.simulator import Design, simulate
from lsld_lightning.stats.crossed_effects import fit_crossed
from lsld_lightning.stats.queues import QueueModel


def fitted(design, seed=0):
    data = simulate(design, seed).data
    given = data.labelled
    found = fit_crossed(given["item"].to_numpy(), given["rater"].to_numpy(), given["answer"].to_numpy())
    b = (data.raters["g"] == "B").to_numpy()
    return found, found.raters.mean[b].mean() - found.raters.mean[~b].mean()


def test_strictness_is_that_of_a_ridge_regression_with_a_free_effect_for_each_item():
    rng = np.random.default_rng(0)
    item, rater = np.repeat(np.arange(60), 3), np.concatenate([rng.permutation(8)[:3] for _ in range(60)])
    precision = rng.uniform(0.1, 1, 180)
    reading = 5 * rng.normal(size=60)[item] + rng.normal(size=8)[rater] + rng.normal(size=180) / precision**0.5
    model, design = QueueModel(item, rater, reading, precision, 25), np.hstack([np.eye(8)[rater], np.eye(60)[item]])
    penalty = np.diag([1 / model.variance] * 8 + [0] * 60)
    slow = np.linalg.solve(design.T * precision @ design + penalty, design.T * precision @ reading)
    np.testing.assert_allclose(model.strictness, slow[:8], atol=1e-4)


def test_queues_are_found_only_where_there_are_some_and_are_not_taken_for_strictness():
    assert not any(fitted(Design(pool=pool), seed)[0].queued for pool in (30, 300) for seed in range(3))
    for assignment in ("queues", "shared"):
        found, gap = fitted(Design(assignment, raters="alike"))
        assert found.queued and abs(gap) < 0.2 and np.std(found.items.centre) > 1


def test_shared_items_show_a_team_that_really_is_stricter():
    assert fitted(Design("shared", 9, gap=1.5, items=1200))[1] == pytest.approx(1.5, abs=0.5)


@pytest.mark.parametrize("change", [{"answers": "scale", "each": 2}, {"positives": 0.02, "each": 9}])
def test_the_items_variance_does_not_run_away(change):
    assert fitted(Design(**change))[0].items.variance == pytest.approx(4, rel=0.3)
