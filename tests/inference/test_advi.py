"""ADVI's hand gradients against autograd and closed forms, and its fits against known answers."""

import autograd.numpy as np
import pytest
from autograd import grad
from autograd.scipy.stats import multivariate_normal

from vi_helpers import inference
from vi_helpers.inference import FitWarning, Gaussian, advi, kl
from vi_helpers.inference.mean_field import factorised

TRUTH = Gaussian([1, -2, 0.5], [[1, 0.6, -0.2], [0.6, 0.8, 0.1], [-0.2, 0.1, 0.5]])
STEPS = np.linspace(0.08, 0, 400)
every_family = pytest.mark.parametrize("family", advi.FAMILIES)
every_estimator = pytest.mark.parametrize("estimator", advi.ESTIMATORS)


def slope(z):
    return (TRUTH.mean - z) @ TRUTH.precision


def skewed(z):
    return np.sum(2 * z - np.exp(z), axis=1) - (z[:, 0] * z[:, 1] - z[:, 2]) ** 2


def root(scale):
    if scale.ndim == 1:
        return np.diag(np.exp(scale))
    return np.tril(scale, -1) + np.diag(np.exp(np.diag(scale)))


def random_phi(family, rng):
    return rng.normal(size=3), rng.normal(size=(3, 3) if family == "full" else 3) / 2


def assert_same(ours, theirs):
    for one, other in zip(ours, theirs, strict=True):
        assert one == pytest.approx(other, abs=1e-9)


@every_family
@every_estimator
def test_each_hand_gradient_agrees_with_autograd(family, estimator):
    rng = np.random.default_rng(0)
    phi, noise = random_phi(family, rng), rng.normal(size=(5, 3))

    def elbo(moving):
        z = moving[0] + noise @ root(moving[1]).T
        m, scale = phi if estimator == "path" else moving
        return np.mean(skewed(z) - multivariate_normal.logpdf(z, m, root(scale) @ root(scale).T))

    q = advi.FAMILIES[family](*phi)
    slopes = grad(lambda z: skewed(z).sum())(q.draws(noise))
    assert_same(advi.ESTIMATORS[estimator](q, slopes, noise), grad(elbo)(phi))


@every_family
@every_estimator
def test_each_estimator_is_unbiased(family, estimator):
    def exact_elbo(phi):
        offset, L = phi[0] - TRUTH.mean, root(phi[1])
        square = offset @ TRUTH.precision @ offset + np.trace(L.T @ TRUTH.precision @ L)
        return np.linalg.slogdet(L)[1] - square / 2

    phi = random_phi(family, np.random.default_rng(1))
    q = advi.FAMILIES[family](*phi)
    noise = np.sqrt(3) * np.vstack([np.eye(3), -np.eye(3)])  # averages any quadratic exactly
    estimate = advi.ESTIMATORS[estimator](q, slope(q.draws(noise)), noise)
    assert_same(estimate, grad(exact_elbo)(phi))


def test_only_the_path_estimator_has_no_noise_at_the_posterior():
    q = advi.FullRank(*advi.FullRank.phi_of(TRUTH))
    noise = np.array([[0.3, -1.2, 2.0]])
    slopes = slope(q.draws(noise))
    assert_same(advi.path_gradient(q, slopes, noise), (0, 0))
    assert np.abs(advi.plain_gradient(q, slopes, noise)[0]).max() > 1


@every_family
@every_estimator
def test_it_finds_the_best_gaussian_and_its_elbo(family, estimator):
    options = {"family": family, "estimator": estimator, "step_sizes": STEPS}
    fitted = advi.fit(TRUTH.log_density, 3, gradient=slope, **options)
    best = TRUTH if family == "full" else factorised(TRUTH.mean, TRUTH)
    assert fitted.converged and kl(fitted.q, best) < 0.02
    late = fitted.elbo[-50:]
    assert late.mean() == pytest.approx(-kl(best, TRUTH), abs=0.02 + 4 * late.std() / np.sqrt(50))


def test_limits_are_transformed_with_their_jacobians():
    def log_joint(tau, r):  # log τ ~ N(1, 0.5²), and the log odds of r ~ N(−1, 1)
        of_tau = -2 * (np.log(tau) - 1) ** 2 - np.log(tau)
        return of_tau - (np.log(r / (1 - r)) + 1) ** 2 / 2 - np.log(r * (1 - r))

    parameters = {"tau": inference.positive(), "r": inference.interval(0, 1)}
    fitted = advi.fit(log_joint, parameters=parameters, estimator="path", step_sizes=STEPS)
    assert kl(fitted.q, Gaussian([1, -1], np.diag([0.25, 1]))) < 0.001
    assert fitted.marginal("tau").mean() == pytest.approx(np.exp(1.125), rel=0.01)


def test_a_peak_beyond_the_steps_gives_a_warning_and_a_start_mends_it():
    model = {"log_density": lambda z: -((z[:, 0] - 800) ** 2) / 2, "gradient": lambda z: 800 - z}
    with pytest.warns(FitWarning, match="not level") as warned:
        assert not advi.fit(dim=1, step_sizes=STEPS, **model).converged
    assert warned[0].filename == __file__
    assert advi.fit(dim=1, step_sizes=STEPS, start=[799], **model).converged


def test_the_right_mean_with_the_wrong_width_gives_a_warning():
    with pytest.warns(FitWarning, match="not level"):
        advi.fit(TRUTH.log_density, 3, gradient=slope, start=TRUTH.mean, step_sizes=[0])


def test_a_mean_field_q_that_is_part_way_along_a_ridge_gives_a_warning():
    ridge = Gaussian([30, 30], [[100, 99.99], [99.99, 100]])
    with pytest.warns(FitWarning, match="not level"):
        fitted = advi.fit(ridge.log_density, 2, gradient=lambda z: (30 - z) @ ridge.precision)
    assert np.all(fitted.q.mean < 20)


def test_one_wrong_width_among_many_gives_a_warning():
    sds = np.append(np.ones(30), 1e30)
    with pytest.warns(FitWarning, match="not level"):
        advi.fit(lambda z: -np.sum((z / sds) ** 2, axis=1) / 2, 31, gradient=lambda z: -z / sds**2)


def test_a_singular_covariance_names_its_cause():
    with pytest.raises(ValueError, match="steps have made q's covariance singular"):
        advi.FullRank(np.zeros(2), np.array([[0.0, 0], [1, -400]])).gaussian()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gradient": None}, "ADVI needs one"),
        ({"gradient": lambda z: -slope(z)}, "gradient is wrong"),
        ({"family": "mean field"}, 'Choose "diagonal" or "full"'),
        ({"estimator": "score"}, 'Choose "plain" or "path"'),
        ({"step_sizes": [0.1, -0.1]}, "step_sizes.*below zero"),
        ({"step_sizes": []}, "step_sizes"),
        ({"step_sizes": 0.1}, "step_sizes"),
        ({"n_draws": 0}, "n_draws"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        advi.fit(TRUTH.log_density, 3, **{"gradient": slope} | options)
