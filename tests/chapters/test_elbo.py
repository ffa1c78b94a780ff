"""The formulas of 02_kl_and_elbo, derived afresh from their definitions."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from vi_helpers import check
from vi_helpers.chapters.elbo import exercises as elbo
from vi_helpers.chapters.elbo.exercises import m, mu, s, sigma, x

ANSWERS = {exercise.name: getattr(exercise, "answer", None) for exercise in elbo.EXERCISES}
z, noise = sp.symbols("z noise", real=True)


def log_normal(value, mean, sd):
    return -sp.log(2 * sp.pi) / 2 - sp.log(sd) - (value - mean) ** 2 / (2 * sd**2)


def under_q(polynomial):
    """E_q, by integrating each power of a standard normal."""
    density = sp.exp(log_normal(noise, 0, 1))
    terms = sp.Poly(polynomial.subs(z, m + s * noise), noise).terms()
    return sum(c * sp.integrate(noise**k * density, (noise, -sp.oo, sp.oo)) for (k,), c in terms)


def test_the_square_and_the_gaussian_kl():
    assert sp.expand(under_q((z - mu) ** 2) - ANSWERS["expected_square"]) == 0
    derived = under_q(log_normal(z, m, s) - log_normal(z, mu, sigma))
    assert sp.expand(derived - ANSWERS["gaussian_kl"]) == 0


def test_the_toy_elbo_and_its_optimum():
    derived = under_q(log_normal(z, 0, 1) + log_normal(x, z, 1) - log_normal(z, m, s))
    assert sp.expand(derived - ANSWERS["toy_elbo"]) == 0
    [best] = sp.solve([derived.diff(m), derived.diff(s)], [m, s], dict=True)
    assert [best[m], best[s] ** 2] == ANSWERS["toy_optimum"]
    assert sp.expand(derived.subs(best) - log_normal(x, 0, sp.sqrt(2))) == 0


def test_the_kl_to_the_posterior_on_a_beta_binomial_model():
    q, prior, posterior = stats.beta(4, 4), stats.beta(2, 3), stats.beta(2 + 7, 3 + 3)
    numbers = {
        elbo.E_log_q: q.expect(q.logpdf),
        elbo.E_log_prior: q.expect(prior.logpdf),
        elbo.E_log_lik: q.expect(lambda z: stats.binom.logpmf(7, 10, z)),
        elbo.log_evidence: stats.betabinom.logpmf(7, 10, 2, 3),
    }
    kl = q.expect(lambda z: q.logpdf(z) - posterior.logpdf(z))
    assert float(ANSWERS["posterior_kl"].subs(numbers)) == pytest.approx(kl)


@pytest.mark.parametrize(
    "answer",
    [
        lambda q, p, grid: stats.entropy(q, p),
        lambda q, p, grid: integrate.simpson(q * (np.log(q) - np.log(p)), x=grid),
    ],
)
def test_other_routes_to_the_grid_kl_are_accepted(answer):
    assert check("elbo.grid_kl", answer).status == "correct"


def test_an_elbo_estimate_with_the_exact_entropy_is_accepted():
    def estimate(log_joint, m, s, n_draws, rng):
        entropy = np.log(2 * np.pi * np.e * s**2) / 2
        return log_joint(m + s * rng.standard_normal(n_draws)).mean() + entropy

    assert check("elbo.elbo_estimate", estimate).status == "correct"
