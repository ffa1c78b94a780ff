import numpy as np
import pytest
from scipy import stats

from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.inference.gradients import (
    reparameterised_gradient,
    score,
    score_gradient,
    score_weights,
)

TARGET = Gaussian([1, -2], [[1, 0.6], [0.6, 2]])
PHI = np.array([0.3, -1, -0.4, 0.5])


def differences(function, phi):
    return np.array([function(phi + h) - function(phi - h) for h in 1e-5 * np.eye(len(phi))]) / 2e-5


def gaussian_elbo(phi):
    return -kl(Gaussian(phi[:2], np.diag(np.exp(2 * phi[2:]))), TARGET)


def one_count(z):
    return (3 * z - np.exp(z) - z**2 / 2)[:, 0]


def one_count_elbo(phi):
    q = stats.norm(phi[0], np.exp(phi[1]))
    z, weights = np.polynomial.hermite_e.hermegauss(40)
    return weights @ one_count(q.mean() + q.std() * z[:, None]) / weights.sum() + q.entropy()


MODELS = {
    "gaussian": (
        TARGET.log_density,
        lambda z: (TARGET.mean - z) @ TARGET.precision,
        gaussian_elbo,
        PHI,
    ),
    "one count": (one_count, lambda z: 3 - np.exp(z) - z, one_count_elbo, np.array([-0.5, -0.5])),
}


@pytest.mark.slow
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("estimator", ["plain", "baseline", "reparameterised"])
def test_the_mean_estimate_is_the_exact_gradient(model, estimator):
    """With three draws a bias of (S − 1)/S would show. The chance of a false alarm is 1e-4."""
    log_density, slope, elbo, phi = MODELS[model]
    options = {"n_draws": 3, "rng": np.random.default_rng(0)}
    estimates = np.array(
        [
            reparameterised_gradient(slope, phi, **options)
            if estimator == "reparameterised"
            else score_gradient(log_density, phi, baseline=estimator == "baseline", **options)
            for _ in range(4000)
        ]
    )
    exact, error = differences(elbo, phi), stats.sem(estimates)
    assert np.all(np.abs(estimates.mean(axis=0) - exact) < 4.5 * error)
    assert np.max(np.abs(exact) / 3 / error) > 9


def test_the_score_is_the_gradient_of_log_q():
    z = TARGET.sample(5)
    log_q = lambda phi: stats.norm.logpdf(z, phi[:2], np.exp(phi[2:])).sum(axis=1)  # noqa: E731
    assert score(z, PHI) == pytest.approx(differences(log_q, PHI).T)


def test_the_baseline_is_the_mean_of_the_other_draws():
    values = np.array([3.0, -1, 4, 10])
    by_hand = [(value - np.delete(values, s).mean()) / 4 for s, value in enumerate(values)]
    assert score_weights(values, baseline=True) == pytest.approx(by_hand)


@pytest.mark.parametrize("baseline", [True, False])
def test_only_the_baseline_is_blind_to_a_constant(baseline):
    shifted = score_gradient(lambda z: TARGET.log_density(z) - 1e6, PHI, baseline=baseline)
    same = np.allclose(shifted, score_gradient(TARGET.log_density, PHI, baseline=baseline))
    assert same == baseline


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score_gradient(one_count, [0, 0, 0]), "phi has length 3"),
        (lambda: score_gradient(one_count, [0, np.nan]), r"phi\[1\] = nan"),
        (lambda: score_gradient(one_count, [0, 0], n_draws=1, baseline=True), "at least 2"),
        (lambda: score_gradient(np.sin, [0, 0]), r"gave shape \(10, 1\).*one value for each row"),
        (lambda: reparameterised_gradient(one_count, [0, 0]), r"slope gave shape \(10,\)"),
        (lambda: score([[1, 2]], [0, 0]), "a column for each mean"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_draw_outside_the_support_is_named():
    with pytest.raises(ValueError, match=r"is nan at z = \[-.*transform any parameter"):
        score_gradient(lambda z: np.log(z[:, 0]), [0, 0])
