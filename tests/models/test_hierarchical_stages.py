"""Each stage of the hierarchical model, against an independent solution."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import torch
from scipy.optimize import approx_fprime, minimize_scalar
from scipy.special import expit
from scipy.stats import multivariate_normal, norm, t
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from lsld_lightning import load_dataset
from lsld_lightning.models.core.likelihood import Bernoulli
from lsld_lightning.models.hierarchical import regression
from lsld_lightning.models.hierarchical.kernel import Kernel, negative_log_marginal_likelihood
from lsld_lightning.models.hierarchical.ridge import ridge
from lsld_lightning.stats.crossed_effects import Effects, fit_crossed
from lsld_lightning.stats.group_effects import Comparisons
from lsld_lightning.stats.mixed_model import at_scales, fit_mixed
from lsld_lightning.stats.residuals import fit_residuals

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)


def test_expectation_propagation_against_quadrature():
    """Raters with hundreds of ratings are as good as known, so each item's posterior is one integral."""
    rng = np.random.default_rng(0)
    item, rater = np.repeat(np.arange(600), 8), np.tile(np.arange(8), 600)
    label = 1.0 * (rng.random(len(item)) < expit(rng.normal(-0.5, 1.2, 600)[item] + rng.normal(size=8)[rater] / 2))
    intercept, items, raters, _, *_ = fit_crossed(item, rater, label, max_iterations=300)

    def joint(variance):
        p = expit(intercept + raters.mean[:, None] + NODES * variance**0.5)
        labels = label.reshape(600, 8)
        return np.exp(labels @ np.log(p) + (1 - labels) @ np.log1p(-p)) * WEIGHTS

    posterior = normalize(joint(items.variance), "l1")
    mean = posterior @ NODES * items.variance**0.5
    variance = posterior @ NODES**2 * items.variance - mean**2
    np.testing.assert_allclose(items.mean, mean, atol=0.04)
    np.testing.assert_allclose(1 / (items.precision + 1 / items.variance), variance, rtol=0.1)
    best = minimize_scalar(lambda value: -np.log(joint(value).sum(1)).sum(), bounds=(0.1, 5)).x
    assert items.variance == pytest.approx(best, rel=0.02)


def test_effects_are_not_understated_at_ten_ratings_for_each_rater():
    data = load_dataset("demo", n_items=4000, n_raters=4000, ratings_per_item=10, abstention_rate=0)
    _, _, raters, _, *_ = fit_crossed(*(data.ratings[name].to_numpy() for name in ("item", "rater", "label")))
    weighted = pd.DataFrame({"total": raters.unshrunk * raters.precision, "weight": raters.precision})
    by_region = weighted.groupby(data.raters["region"]).sum().eval("total / weight")
    assert by_region["South"] - by_region["North"] == pytest.approx(1.4, rel=0.1)


def test_it_stops_on_its_tolerance_and_warns_if_it_does_not_get_there(notices):
    data = load_dataset("demo", n_items=300, n_raters=300, ratings_per_item=3, abstention_rate=0)
    ratings = [data.ratings[name].to_numpy() for name in ("item", "rater", "label")]
    settled, again = (fit_crossed(*ratings, max_iterations=most)[1].mean for most in (5000, 10**9))
    np.testing.assert_array_equal(settled, again)
    np.testing.assert_allclose(fit_crossed(*ratings)[1].mean, settled, atol=0.005)
    assert "converge" not in notices.text
    assert np.abs(fit_crossed(*ratings, max_iterations=10)[1].mean - settled).max() > 0.01
    assert "did not converge in 10 iterations" in notices.text


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    design, profile, precision = rng.normal(size=(90, 2)), np.arange(90) % 15, rng.uniform(2, 20, 90)
    observed = design @ [0.5, -0.2] + rng.normal(size=15)[profile] / 2 + rng.normal(size=90) / 2
    given = Effects(observed, precision, 1e12), design, np.arange(2), profile
    return given, sm.add_constant(design, prepend=False), np.eye(15)[profile], observed, precision


def test_the_mixed_model_against_its_dense_covariance(mixed):
    given, design, profiles, observed, precision = mixed
    model = fit_mixed(*given, 2)
    rater, profile, *descriptors = model.scales**2
    prior = np.diag([*descriptors, 9.0])
    covariance = design @ prior @ design.T + profile * profiles @ profiles.T + np.diag(rater + 1 / precision)
    density = multivariate_normal(cov=covariance).logpdf(observed)
    assert model.convergence.converged and model.log_likelihood == pytest.approx(density + 45 * np.log(2 * np.pi))
    point = np.log([0.2, 0.7, 0.4, 1.0])
    slopes = approx_fprime(point, lambda logs: at_scales(np.exp(logs), *given).log_likelihood)
    np.testing.assert_allclose(at_scales(np.exp(point), *given).gradient, slopes, atol=1e-4)
    solved = np.linalg.solve(covariance, observed)
    expected = prior @ design.T @ solved, profile * profiles.T @ solved, rater * solved
    for found, reference in zip(model[:3], expected, strict=True):
        np.testing.assert_allclose(found, reference, atol=1e-6)
    assert (rater**0.5, profile**0.5) == pytest.approx((0.4, 0.5), abs=0.15)  # 0.5, less the noise that it is told of


def test_reported_effects_are_generalised_least_squares_with_a_fixed_effect_for_each_text():
    rng = np.random.default_rng(0)
    text, rater = np.repeat(np.arange(80), 3), rng.permutation(240) % 20
    design, fitted, weight = rng.normal(size=(20, 2)), rng.normal(size=20)[rater], rng.uniform(1, 3, 240)
    working = (design @ [0.5, -0.2])[rater] + rng.normal(size=80)[text] + rng.normal(size=240)
    found = Comparisons(text, rater, fitted, weight * (working - fitted), weight).contrasts(design, 0.4, np.eye(2))
    covariance = np.diag(1 / weight) + 0.4**2 * (rater[:, None] == rater)
    reference = sm.GLS(working, np.column_stack([design[rater], np.eye(80)[text]]), covariance).fit()
    np.testing.assert_allclose(found["effect"], reference.params[:2], atol=2e-3)
    errors = np.sqrt(np.diag(reference.normalized_cov_params))[:2]
    np.testing.assert_allclose(found["high"] - found["effect"], t.ppf(0.975, 18) * errors, rtol=0.01)


def test_the_kernels_marginal_likelihood_and_its_gradient_against_autograd():
    generator = torch.Generator().manual_seed(0)
    roots, target = torch.randn(3, 20, 4, generator=generator).double(), torch.randn(20, generator=generator).double()
    grams, noise, point = roots @ roots.mT, torch.linspace(0.1, 1, 20).double(), np.array([-1, 0.3, -2, -0.5])
    log_weights = torch.tensor(point, requires_grad=True)
    covariance = (log_weights[:3, None, None].exp() * grams).sum(0) + torch.diag(log_weights[3].exp() + noise)
    reference = -torch.distributions.MultivariateNormal(0 * target, covariance).log_prob(target)
    value, gradient = negative_log_marginal_likelihood(point, grams, target, noise)
    assert value == pytest.approx(reference.item() - 10 * np.log(2 * np.pi))
    np.testing.assert_allclose(gradient, torch.autograd.grad(reference, log_weights)[0])


def test_the_kernel_weighs_the_view_that_explains_the_target():
    rng = np.random.default_rng(0)
    views = list(rng.normal(size=(2, 200, 6)).astype(np.float32))
    kernel, _ = Kernel.fit(views, views[1][:, 0] + rng.normal(size=200) / 5, np.full(200, 0.01))
    assert kernel.weights[1] > 10 * kernel.weights[0]


def test_f_is_scikit_learns_gaussian_process():
    rng = np.random.default_rng(0)
    view, precision = normalize(rng.normal(size=(70, 5))).astype(np.float32), rng.uniform(3, 20, 60)
    items = Effects(view[:60, 0] + rng.normal(size=60) / 3, precision, 1e12)
    terms = regression.Regression.fit(np.arange(60), [view[:60]], items, [], landmarks=100)
    kernel, unexplained = Kernel.fit([view[:60]], items.unshrunk, 1 / precision)
    same_kernel = float(kernel.weights[0]) * RBF(1.5**-0.5)  # on unit vectors, exp(1.5 (cosine - 1))
    reference = GaussianProcessRegressor(same_kernel, alpha=unexplained + 1 / precision, optimizer=None)
    expected = reference.fit(view[:60].astype(float), items.mean).predict(view[60:])
    np.testing.assert_allclose(terms.of(np.full(10, -1), [view[60:]])[:, 0], expected, atol=1e-3)


@pytest.mark.parametrize("copies", [1, 3])
def test_a_held_out_item_is_predicted_as_if_its_block_had_given_no_landmarks(copies):
    rng = np.random.default_rng(0)
    view = np.tile(normalize(rng.normal(size=(120 // copies, 12))).astype(np.float32), (copies, 1))
    items = Effects(view[:, 0] + rng.normal(size=120) / 3, np.full(120, 5.0), np.inf)
    torch.manual_seed(0)
    terms = regression.Regression.fit(np.arange(120), [view], items, [], landmarks=50)
    torch.manual_seed(0)
    chosen = np.sort(torch.randperm(120)[:50].numpy())
    kernel, unexplained = Kernel.fit([view[chosen]], items.mean[chosen], np.full(50, 0.2))
    others = view[chosen[chosen >= 12]].astype(float)
    features = Nystroem(gamma=0.75, n_components=len(others)).fit(others).transform(view) * float(kernel.weights) ** 0.5
    reference = Ridge(alpha=unexplained + 0.2, fit_intercept=False).fit(features[12:], items.mean[12:])
    np.testing.assert_allclose(terms.held_out[:12, 0], reference.predict(features[:12]), atol=1e-3)


def test_ridge_and_its_held_out_predictions_match_scikit_learn():
    rng = np.random.default_rng(0)
    x, y, weight, block = rng.normal(size=(30, 5)), rng.normal(size=30), rng.uniform(1, 3, 30), np.arange(30) // 10
    coefficients, held_out = ridge(torch.tensor(x), y, weight, block, scale=0.25)
    reference = Ridge(alpha=4, fit_intercept=False)
    np.testing.assert_allclose(coefficients, reference.fit(x, y, weight).coef_)
    np.testing.assert_allclose(held_out[:10], reference.fit(x[10:], y[10:], weight[10:]).predict(x[:10]))


def test_a_groups_term_is_the_logistic_regression_with_the_fit_as_offset():
    rng = np.random.default_rng(0)
    x, offset, n = rng.normal(size=(400, 2)), rng.normal(size=400), 30
    toxic, fitted = rng.binomial(n, expit(offset + x @ [0.2, -0.1])), expit(offset)
    sums = pd.DataFrame({"gradient": toxic - n * fitted, "precision": n * fitted * (1 - fitted)})
    ((weights, _),) = regression._group_terms(torch.tensor(x), [sums], np.arange(400) // 40)
    reference = sm.GLM(np.column_stack([toxic, n - toxic]), x, sm.families.Binomial(), offset=offset).fit()
    np.testing.assert_allclose(weights, reference.params, atol=0.015)


def test_the_residual_variance_maximises_the_likelihood():
    rng = np.random.default_rng(0)
    precision = rng.uniform(1, 8, 300)
    errors = rng.normal(0, np.sqrt(0.4 + 1 / precision))
    found = fit_residuals(errors, precision, start=2.0, max_iterations=1000)
    best = minimize_scalar(lambda v: -norm(0, np.sqrt(v + 1 / precision)).logpdf(errors).sum(), bounds=(0, 3)).x
    assert found.variance == pytest.approx(best, abs=1e-4)
    np.testing.assert_allclose(found.mean, errors * best / (best + 1 / precision), atol=1e-3)


def test_averaging_over_what_is_unknown_against_quadrature():
    score, variance = np.meshgrid(np.linspace(-4, 4, 9), [0, 0.3, 1, 4])
    expected = expit(score[..., None] + np.sqrt(variance)[..., None] * NODES) @ WEIGHTS / WEIGHTS.sum()
    np.testing.assert_allclose(
        Bernoulli().probability(torch.tensor(score), torch.tensor(variance)), expected, atol=0.012
    )


def test_expectation_propagation_recovers_a_scale():
    rng = np.random.default_rng(0)
    item, rater, cuts = np.repeat(np.arange(2000), 4), rng.integers(40, size=8000), np.array([-2, -1.5, 0.5, 3])
    score = rng.normal(0, 1.5, 2000)[item] + (strictness := rng.normal(0, 0.7, 40))[rater]
    _, items, raters, found, *_ = fit_crossed(item, rater, np.searchsorted(cuts, score + rng.logistic(size=8000)))
    np.testing.assert_allclose(found, cuts, atol=0.2)
    assert items.variance == pytest.approx(1.5**2, rel=0.15)
    np.testing.assert_allclose(raters.mean, strictness - strictness.mean(), atol=0.45)
