"""Each formula of the mark scheme, derived afresh from the model."""

import itertools

import numpy as np
import pytest
import sympy as sp
from sympy.stats import E, Normal, density, variance

from vi_helpers.chapters.gradients.exercises import (
    EXERCISES,
    C,
    S,
    a,
    b,
    d,
    eps,
    m,
    mu,
    s,
    sigma,
    x,
    z,
)

EXERCISE = {exercise.name: exercise for exercise in EXERCISES}
LOG_Q = sp.expand_log(sp.log(density(Normal("q", m, s))(z)), force=True)


def gradient(expression):
    log_s = sp.Symbol("log_s", real=True)
    derivatives = sp.Matrix([expression.subs(s, sp.exp(log_s))]).jacobian([m, log_s])
    return derivatives.subs(log_s, sp.log(s))


def is_answer(name, derived):
    exercise = EXERCISE[name]
    return exercise.judge(exercise.observe(derived)).status == "correct"


@pytest.mark.slow
def test_the_answer_to_exact_gradient_is_derived_afresh():
    draw = m + s * Normal("noise", 0, 1)
    polynomial = x * z - (z - mu) ** 2 / (2 * sigma**2) - LOG_Q
    elbo = E(sp.expand(polynomial.subs(z, draw))) - E(sp.exp(draw))
    assert is_answer("exact_gradient", gradient(elbo))


def test_the_score_and_its_moments():
    score = gradient(LOG_Q)
    assert is_answer("score", score)
    assert is_answer("mean_score", [E(each.subs(z, Normal("z", a, b))) for each in score])
    assert is_answer("constant_variance", variance(C * score[0].subs(z, Normal("z", m, s))) / S)


@pytest.mark.parametrize("n_draws", [2, 3, 4])
def test_shrinkage_by_listing_every_outcome_of_a_coin(n_draws):
    p, values, expected = 0.3, np.array([2.0, 7.0]), 0
    for flips in map(np.array, itertools.product([0, 1], repeat=n_draws)):
        f, scores = values[flips], (flips - p) / (p * (1 - p))
        expected += np.prod(np.where(flips, p, 1 - p)) * np.mean((f - f.mean()) * scores)
    factor = float(EXERCISE["shrinkage"].answer.subs(S, n_draws))
    assert expected == pytest.approx(factor * (values[1] - values[0]))


def test_the_answer_to_chain_rule_is_derived_afresh():
    """To first order in z, any log p is d·z plus a constant."""
    assert is_answer("chain_rule", gradient((d * z - LOG_Q).subs(z, m + s * eps)))


@pytest.mark.parametrize("name", ["score", "baseline", "reparameterised"])
def test_each_estimate_closes_in_on_the_gradient_of_a_gaussian_elbo(name):
    """With log p = −z²/2, the ELBO is −(m² + s²)/2 + log s. The standard errors are under 0.01."""
    curve = (lambda z: -z) if name == "reparameterised" else (lambda z: -(z**2) / 2)
    estimate = EXERCISE[f"{name}_estimate"].answer(curve, 2, 0.5, 10**6, np.random.default_rng(0))
    assert estimate == pytest.approx([-2, 0.75], abs=0.04)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_baseline_that_leaves_part_of_a_constant_is_refused(seed):
    """Dividing the others' total by S leaves the estimate unbiased, so only its spread shows."""

    def estimate(log_joint, m, s, n_draws, rng):
        noise = rng.standard_normal(n_draws)
        f = log_joint(m + s * noise) + np.log(2 * np.pi * s**2) / 2 + noise**2 / 2
        return np.mean((f - (f.sum() - f) / n_draws) * [noise / s, noise**2 - 1], axis=1)

    exercise = EXERCISE["baseline_estimate"]
    verdict = exercise.judge(exercise.observe(estimate, seed), seed)
    assert verdict.status == "wrong"
    assert "other S − 1 values" in verdict.message
