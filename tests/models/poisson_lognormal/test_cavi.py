import numpy as np
import pytest
from scipy import optimize, stats

from vi_helpers import datasets
from vi_helpers.inference import FitWarning
from vi_helpers.models.poisson_lognormal.cavi import cavi
from vi_helpers.models.poisson_lognormal.exact import exact
from vi_helpers.models.poisson_lognormal.local import gaussian_factors
from vi_helpers.models.poisson_lognormal.log_pmf import log_pmf

VISITS = datasets.load("randhie")["mdvis"]
FEW = [0, 0, 0, 1, 2, 5, 14]


def errors(fit, counts):
    truth = exact(counts).summary()
    return (fit.summary()["mean"] - truth["mean"]) / truth["sd"]


def test_on_rand_free_factors_find_the_means_and_gaussian_ones_miss():
    assert errors(cavi(VISITS), VISITS).abs().max() < 0.1
    assert errors(cavi(VISITS, local="gaussian"), VISITS)["sigma"] == pytest.approx(-3.6, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("counts", [VISITS, FEW, [1e6, 2e6, 5e5, 4e6], [3], [0, 10**9]])
@pytest.mark.parametrize("prior", [{}, {"m0": 2, "s0": 0.5, "a0": 3, "b0": 2}])
def test_the_elbo_rises_and_stays_under_the_evidence(counts, prior):
    gaussian, free = (cavi(counts, local=local, **prior) for local in ("gaussian", "free"))
    for fit in (gaussian, free):
        assert fit.converged and np.diff(fit.elbo).min() > -1e-9
    assert gaussian.elbo[-1] - 1e-6 < free.elbo[-1] < exact(counts, **prior).log_evidence


def test_the_elbo_keeps_every_constant():
    fit, rng = cavi(FEW, local="gaussian", m0=1, s0=2, a0=3, b0=4), np.random.default_rng(0)
    local = gaussian_factors(np.array(FEW, dtype=float), fit.mean[0], fit.a / fit.b)
    q_z = stats.norm(fit.mean[0] + local.m1, np.sqrt(local.var))
    (mu, sigma), z = fit.sample(100_000, rng).T, q_z.rvs((100_000, len(FEW)), random_state=rng)
    rows = stats.poisson.logpmf(FEW, np.exp(z)) + stats.norm.logpdf(z, mu[:, None], sigma[:, None])
    terms = (
        np.sum(rows - q_z.logpdf(z), axis=1)
        + stats.norm.logpdf(mu, 1, 2)
        - fit.marginal("mu").logpdf(mu)
        + stats.invgamma.logpdf(sigma**2, 3, scale=4)
        - stats.invgamma.logpdf(sigma**2, fit.a, scale=fit.b)
    )
    assert fit.elbo[-1] == pytest.approx(terms.mean(), abs=4 * stats.sem(terms))


@pytest.mark.long
def test_tiny_steps_are_not_taken_for_convergence():
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(rng.normal(-2, 0.5, 100_000)))
    times = np.bincount(counts)

    def loss(centre):
        """−ELBO, up to a constant, with the local factors and V at their best."""
        mu, tau = centre[0], centre[1] ** -2
        prior = np.log(tau) - 0.1 * tau - mu**2 / 200
        log_likelihood = times @ log_pmf(np.arange(len(times)), *centre)
        return np.log(0.01 + len(counts) * tau) / 2 - log_likelihood - prior

    best = optimize.minimize(loss, [-2, 0.5], method="Nelder-Mead", tol=1e-8)
    fit = cavi(counts)
    assert fit.converged and fit.path[-1] == pytest.approx(best.x, abs=1e-5)
    first_tiny_step = 1 + np.argmax(np.abs(np.diff(fit.path, axis=0)).max(axis=1) < 1e-3)
    with pytest.warns(FitWarning, match=f"still moving after {first_tiny_step} sweeps"):
        early = cavi(counts, max_sweeps=first_tiny_step)
    assert not early.converged and errors(early, counts).abs().max() > 1


@pytest.mark.parametrize("option", [{"local": "laplace"}, {"max_sweeps": 0}])
def test_bad_options_are_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        cavi(FEW, **option)
