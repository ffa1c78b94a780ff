"""The same data in other units, or from another origin, give the same posterior."""

import autograd.numpy as anp
import numpy as np
import pytest
from scipy import special
from seeds import some

from vi_helpers.inference import FitWarning, advi, fit, hmc, positive, real

ROUTES = pytest.mark.parametrize(
    "route",
    [
        {},
        {"family": "diagonal"},
        {"gradient": "auto"},
        {"gradient": "auto", "family": "diagonal"},
    ],
    ids=["full", "diagonal", "full, gradient", "diagonal, gradient"],
)
FRAMES = [(1e-9, 0), (1, 1.7e9), (1e9, -1e9), (1e-3, 1e6), (1e-4, 1e-9), (1e4, 0), (1e9, 0)]
N = 30
NOISE = np.random.default_rng(1).normal(size=N)
HOURS = np.linspace(0, 10, N)


def assert_near(result, truth, within=0.15):
    """`truth` has each parameter's exact mean and sd. A diagonal q may be narrower."""
    assert result.converged
    for name, (mean, sd) in truth.items():
        marginal = result.marginal(name)
        assert abs(marginal.mean() - mean) < within * sd
        is_diagonal = hasattr(result, "q") and result.q.cov[0, 1] == 0
        assert (0.3 if is_diagonal else 1 - within) < marginal.std() / sd < 1 + within


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights) ** 0.5


def measurements(unit, origin):
    """With the prior 1/σ, μ is a Student t, and σ² a scaled inverse χ²."""
    x = origin + unit * NOISE

    def log_density(mu, sigma):
        return -anp.sum((x - mu[:, None]) ** 2, axis=1) / (2 * sigma**2) - (N + 1) * anp.log(sigma)

    squares = np.sum((x - x.mean()) ** 2)
    sigma = np.sqrt(squares / 2) * special.gamma(N / 2 - 1) / special.gamma((N - 1) / 2)
    truth = {
        "mu": (x.mean(), np.sqrt(squares / (N - 3) / N)),
        "sigma": (sigma, np.sqrt(squares / (N - 3) - sigma**2)),
    }
    parameters = {"mu": real(), "sigma": positive()}
    return {"log_density": log_density, "parameters": parameters}, truth


def decay(per_hour, unit=1, first=0, rate=positive):
    """A exp(−kt) with noise of unknown size, where t is in units of which an hour has so many."""
    hours = HOURS + first
    t, y = hours * per_hour, unit * (5 * np.exp(-hours / 2) + 0.1 * NOISE)

    def log_density(A, k, sigma, **unused):
        squares = anp.sum((y - A[:, None] * anp.exp(-k[:, None] * t)) ** 2, axis=1)
        prior = -((A / unit / 100) ** 2 + (k * min(per_hour, 1) / 10) ** 2) / 2
        others = sum(-anp.sum(each**2, axis=1) / 2 for each in unused.values())
        return prior - squares / (2 * sigma**2) - (N + 1) * anp.log(sigma) + others

    # On a grid, with σ integrated out. The priors are all but flat there.
    A, k = np.meshgrid(np.linspace(4, 6, 101), np.linspace(0.4, 0.6, 101))
    squares = np.sum((y / unit - A[..., None] * np.exp(-k[..., None] * hours)) ** 2, axis=-1)
    mass = squares ** (-N / 2)
    truth = {"A": moments(A * unit, mass), "k": moments(k / per_hour, mass)}
    parameters = {"A": real(), "k": rate(), "sigma": positive()}
    return {"log_density": log_density, "parameters": parameters}, truth


@pytest.mark.slow
@ROUTES
@pytest.mark.parametrize(("unit", "origin"), some(FRAMES, usually=2))
def test_a_mean_and_an_sd_are_found_in_extreme_units_and_origins(unit, origin, route):
    model, truth = measurements(unit, origin)
    assert_near(fit(**model, **route), truth)


@pytest.mark.slow
@ROUTES
@pytest.mark.parametrize("rate", [positive, real])
@pytest.mark.parametrize(
    "frame",
    some([(3600, 1, 0), (1e9, 1e-9, 0.5), (1, 1, 0), (3600, 1, 0.5), (1e-9, 1, 0), (1, 1e9, 0.5)]),
    ids=str,
)
def test_a_decay_is_found_in_extreme_units(frame, rate, route):
    model, truth = decay(*frame, rate)
    assert_near(fit(**model, **route), truth)


@pytest.mark.long
@pytest.mark.parametrize("rate", [positive, real])
@pytest.mark.parametrize("first", [0, 0.5])
def test_a_diagonal_q_does_not_run_off_along_a_decay_in_hours(first, rate):
    model, truth = decay(1, first=first, rate=rate)
    for seed in some(range(5)):
        assert_near(fit(**model, gradient="auto", family="diagonal", rng=seed), truth)


def test_a_plateau_is_left_even_from_a_start_on_it_and_among_many_unknowns():
    model, truth = decay(3600, first=0.5)
    model["parameters"] |= {"others": real(40)}
    assert_near(fit(**model, gradient="auto", start={"k": 1}), truth)


@pytest.mark.long
@pytest.mark.parametrize(
    ("model", "truth"),
    some([decay(3600), measurements(1, 1.7e9), measurements(1e-9, 0), decay(1e-9, 1e9)]),
)
def test_hmc_is_right_in_extreme_units_and_origins(model, truth):
    assert_near(hmc(**model, warmup=100), truth)


@pytest.mark.parametrize("gradient", [None, "auto"])
@pytest.mark.parametrize(("unit", "origin"), some(FRAMES, usually=3))
def test_a_regression_is_right_when_each_unknown_has_its_own_units(unit, origin, gradient):
    """The noise is known and the prior is flat, so the posterior is that of least squares."""
    x, y = HOURS / unit, origin + unit * (2 * HOURS + NOISE)

    def log_density(z):
        return -anp.sum(((y - z[:, :1] - z[:, 1:] * x) / unit) ** 2, axis=1) / 2

    (slope, level), cov = np.polyfit(HOURS, 2 * HOURS + NOISE, 1, cov="unscaled")
    slope_sd, level_sd = np.sqrt(np.diag(cov))
    truth = {
        "z1": (origin + unit * level, unit * level_sd),
        "z2": (unit**2 * slope, unit**2 * slope_sd),
    }
    assert_near(fit(log_density, 2, gradient=gradient), truth, within=0.05)


@pytest.mark.long
@pytest.mark.parametrize("unit", some([3600, 1e9, 1e-9], usually=2))
def test_a_hierarchy_is_not_lost_in_its_funnel(unit):
    y = 3 * NOISE[:8]

    def log_density(mu, tau, a):
        squares = (y - a / unit) ** 2 + ((a - mu[:, None]) / tau[:, None]) ** 2
        return -np.sum(squares, axis=1) / 2 - 8 * np.log(tau) - tau / unit / 10

    mu, tau = np.meshgrid(np.linspace(-10, 10, 201), np.linspace(0.01, 15, 301))
    squares = np.sum((y - mu[..., None]) ** 2, axis=-1)
    mass = np.exp(-squares / (2 + 2 * tau**2) - 4 * np.log1p(tau**2) - tau / 10)
    truth = {"mu": moments(mu * unit, mass), "tau": moments(tau * unit, mass)}
    result = fit(log_density, parameters={"mu": real(), "tau": positive(), "a": real(8)})
    assert result.converged
    for name, (mean, sd) in truth.items():  # no Gaussian has the right widths here
        assert abs(result.marginal(name).mean() - mean) < 0.2 * sd


def test_a_model_that_raises_at_extreme_values_is_still_fitted():
    def log_density(z):
        if np.abs(z).max() > 1e8:
            raise RuntimeError("out of range")
        return -((z[:, 0] - 1e6) ** 2) / 2

    assert fit(log_density, 1).q.mean == pytest.approx([1e6], abs=0.05)


def test_an_sd_that_floats_cannot_hold_is_not_called_converged():
    with pytest.warns(FitWarning, match="rescale the parameters"):
        assert not fit(lambda z: -(((z[:, 0] - 1e9) / 1e-9) ** 2), 1, max_steps=300).converged


@pytest.mark.long
@pytest.mark.parametrize("model", [decay(3600)[0], measurements(1, 1.7e9)[0]])
def test_advi_says_when_the_units_defeat_it(model):
    with pytest.warns(FitWarning, match="inference.fit"):
        assert not advi.fit(**model).converged
