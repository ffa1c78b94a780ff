"""Each answer again, from the drawn model, by SciPy: densities on a grid, and an optimiser."""

import numpy as np
import pytest
from drawing import answer, draws, floats
from scipy import optimize, stats

GRID = np.linspace(-20, 20, 2001)
DZ = GRID[1] - GRID[0]


def readings(problem, z):
    mu, variance, x1, x2, w1, w2, v1, v2 = floats(problem, "mu variance x1 x2 w1 w2 v1 v2")
    log_likelihood = stats.norm.logpdf(x1, w1 * z, v1**0.5) + stats.norm.logpdf(x2, w2 * z, v2**0.5)
    return stats.norm.logpdf(z, mu, variance**0.5) + log_likelihood


def counts(problem, z):
    a, b, x1, x2, t1, t2 = floats(problem, "a b x1 x2 t1 t2")
    rate = np.exp(z)
    log_likelihood = stats.poisson.logpmf(x1, t1 * rate) + stats.poisson.logpmf(x2, t2 * rate)
    return stats.gamma.logpdf(rate, a, scale=1 / b) + z + log_likelihood


def errors(problem, z):
    a, b, x1, x2, t1, t2 = floats(problem, "a b x1 x2 t1 t2")
    variance = np.exp(z)
    sd1, sd2 = np.sqrt(t1 * variance), np.sqrt(t2 * variance)
    log_likelihood = stats.norm.logpdf(x1, 0, sd1) + stats.norm.logpdf(x2, 0, sd2)
    return stats.invgamma.logpdf(variance, a, scale=b) + z + log_likelihood


LOG_JOINTS = {"readings": readings, "counts": counts, "errors": errors}


def kl(m, s, log_density):
    """From N(m, s²) to a density on the grid. To the joint, this is minus the ELBO."""
    log_q = -(((GRID - m) / s) ** 2) / 2 - np.log(s * np.sqrt(2 * np.pi))
    return np.exp(log_q) @ (log_q - log_density) * DZ


def closest_normal(log_density):
    """Its mean and variance."""
    found = optimize.minimize(
        lambda point: kl(point[0], np.exp(point[1]), log_density),
        [GRID[log_density.argmax()], -1],
        method="Nelder-Mead",
        options={"xatol": 1e-6},
    )
    return found.x[0], np.exp(2 * found.x[1])


def test_the_draws_have_every_model():
    assert {problem.values["kind"] for problem in draws("elbo.bound_and_gap")} == set(LOG_JOINTS)


def test_bound_and_gap_has_the_answers_that_numerics_give():
    for problem in draws("elbo.bound_and_gap"):
        log_joint = LOG_JOINTS[problem.values["kind"]](problem, GRID)
        log_evidence = np.log(np.exp(log_joint).sum() * DZ)
        log_posterior = log_joint - log_evidence
        mean, variance = floats(problem, "guess_mean guess_variance")

        for m, s in [(0.3, 0.6), (-1.2, 1.4)]:
            assert answer(problem, "a", m=m, s=s) == pytest.approx(-kl(m, s, log_joint))
        assert answer(problem, "b") == pytest.approx(closest_normal(log_posterior), abs=1e-5)
        assert answer(problem, "c") == pytest.approx(log_evidence)
        assert answer(problem, "d") == pytest.approx(kl(mean, variance**0.5, log_posterior))
