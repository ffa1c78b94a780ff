"""The formulas of 01_two_models, derived afresh from the models."""

import itertools
import math

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from vi_helpers import check
from vi_helpers.chapters.models.exercises import (
    EXERCISES,
    T1,
    T2,
    G,
    R,
    a0,
    b0,
    kappa0,
    m0,
    mu,
    n,
    sigma,
    xbar,
)

ANSWERS = {exercise.name: getattr(exercise, "answer", None) for exercise in EXERCISES}
v = sp.Symbol("v", positive=True)


def log_normal(value, mean, variance):
    return -sp.log(2 * sp.pi * variance) / 2 - (value - mean) ** 2 / (2 * variance)


def data(size):
    """A symbolic log likelihood, and what the exercises' symbols stand for."""
    xs = sp.symbols(f"x:{size}", real=True)
    sums = {n: size, T1: sum(xs), T2: sum(x**2 for x in xs), xbar: sum(xs) / size}
    return xs, sum(log_normal(x, mu, v) for x in xs), sums


def same(ours, derived, values):
    return all(sp.cancel(a.subs(values) - b) == 0 for a, b in zip(ours, derived, strict=True))


@pytest.mark.parametrize("size", [2, 3])
def test_the_estimates_maximise_the_likelihood(size):
    _, log_likelihood, sums = data(size)
    [best_mu] = sp.solve(log_likelihood.diff(mu), mu)
    [best_v] = sp.solve(log_likelihood.diff(v).subs(mu, best_mu), v)
    assert same(ANSWERS["estimates"], [best_mu, best_v], sums)


@pytest.mark.parametrize("size", [2, 3])
def test_the_answer_to_conjugate_posterior_is_derived_afresh(size):
    xs, log_likelihood, sums = data(size)
    log_joint = log_likelihood + log_normal(mu, m0, v / kappa0)
    [mean], variance = sp.solve(log_joint.diff(mu), mu), -1 / log_joint.diff(mu, 2)
    assert same(ANSWERS["mu_posterior"], [mean, variance], sums | {sigma: sp.sqrt(v)})

    # p(x | σ²) = p(x, μ | σ²) / p(μ | σ², x), and the log of InvGamma has slope −(a + 1)/v + b/v².
    log_marginal = (log_joint - log_normal(mu, mean, variance)).subs(mu, mean)
    slope = (log_marginal - (a0 + 1) * sp.log(v) - b0 / v).diff(v)
    minus_a_minus_1, b = sp.Poly(sp.cancel(slope * v**2), v).all_coeffs()
    squares = sum((x - sums[xbar]) ** 2 for x in xs)
    squares += kappa0 * size / (kappa0 + size) * (sums[xbar] - m0) ** 2
    assert same(ANSWERS["variance_posterior"], [-minus_a_minus_1 - 1, b], sums | {R: squares})


def probabilities(counts, centre, sd):
    def joint(z):
        return stats.poisson.pmf(counts, np.exp(z)) * stats.norm.pdf(z, centre, sd)

    return integrate.quad_vec(joint, centre - 10 * sd, centre + 10 * sd)[0]


@pytest.mark.parametrize(("centre", "sd"), [(0.3, 0.7), (-1, 0.9), (2, 0.2)])
def test_the_moments_of_a_count(centre, sd):
    counts = np.arange(500)
    p, at = probabilities(counts, centre, sd), {mu: centre, sigma: sd}
    assert float(ANSWERS["count_mean"].subs(at)) == pytest.approx(p @ counts)
    assert float(ANSWERS["count_variance"].subs(at)) == pytest.approx(
        p @ (counts - p @ counts) ** 2
    )


def test_the_grid_has_a_point_for_every_combination():
    unknowns = ["mu", "sigma", "z1", "z2", "z3"]
    points = list(itertools.product(range(4), repeat=len(unknowns)))
    assert ANSWERS["grid_points"].subs({G: 4, n: 3}) == len(points)


def test_the_evidence_by_adaptive_quadrature_is_accepted():
    verdict = check("models.evidence", lambda x, mu, sigma, grid: probabilities(x, mu, sigma))
    assert verdict.status == "correct"


def test_the_marked_metropolis_step_leaves_its_target_unchanged():
    rng = np.random.default_rng(0)
    before = rng.exponential(size=20_000)
    step = ANSWERS["metropolis_step"]
    after = [step(z, lambda z: -z if z > 0 else -np.inf, 1.5, rng) for z in before]
    assert stats.kstest(after, "expon").pvalue > 1e-4


def test_a_metropolis_step_written_another_way_is_accepted():
    def step(z, log_density, proposal_sd, rng):
        u, proposal = rng.uniform(), z + proposal_sd * rng.standard_normal()
        return z if u > min(1, math.exp(log_density(proposal) - log_density(z))) else proposal

    assert check("models.metropolis_step", step).status == "correct"
