"""Each answer again, from the drawn model, by SciPy: densities on a grid, and an optimiser."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws, floats
from scipy import optimize, stats

GRID = np.linspace(-20, 20, 2001)
DZ = GRID[1] - GRID[0]
M, S, U = sp.Symbol("m", real=True), *sp.symbols("s u", positive=True)
SIGNS = {"counts": 1, "errors": -1}  # of z in the exponential


def readings(problem, z):
    mu, variance, x1, x2, w1, w2, v1, v2 = floats(problem, "mu v0 x1 x2 w1 w2 v1 v2")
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
    kinds = {problem.values["model"].kind for problem in draws("elbo.bound_and_gap")}
    assert kinds == set(LOG_JOINTS)


def test_bound_and_gap_has_the_answers_that_numerics_give():
    for problem in draws("elbo.bound_and_gap"):
        log_joint = LOG_JOINTS[problem.values["model"].kind](problem, GRID)
        log_evidence = np.log(np.exp(log_joint).sum() * DZ)
        log_posterior = log_joint - log_evidence
        mean, variance = floats(problem, "mean variance")

        for m, s in [(0.3, 0.6), (-1.2, 1.4)]:
            assert answer(problem, "a", m=m, s=s) == pytest.approx(-kl(m, s, log_joint))
        assert answer(problem, "b") == pytest.approx(closest_normal(log_posterior), abs=1e-5)
        assert answer(problem, "c") == pytest.approx(log_evidence)
        assert answer(problem, "d") == pytest.approx(kl(mean, variance**0.5, log_posterior))


def stationary_point(problem, answers):
    """With u for the exponential's mean under q, each derivative has only one unknown."""
    sign = SIGNS.get(problem.values["model"].kind)
    if sign and not answers["a"].has(sp.exp(sign * M + S**2 / 2)):
        return None  # with m for z, the ELBO grows with s for ever
    mean, unknown = (sign * (sp.log(U) - S**2 / 2), U) if sign else (M, M)
    elbo = sp.expand(answers["a"].subs(M, mean))
    [root], spreads = (sp.solve(elbo.diff(each), each, simplify=False) for each in (unknown, S))
    return [mean.subs({unknown: root, S: spreads[0]}), spreads[0] ** 2] if spreads else None


def integral_of_own_joint(problem, answers):
    """By the formula for a normal's or a gamma's area. A slip in log s is not in the joint."""
    log_joint = sp.expand(answers["a"] - sp.log(2 * sp.pi * sp.E * S**2) / 2)
    if log_joint.has(sp.log(S)):
        return problem.by_letter["c"].answer
    value, slope, curvature = (log_joint.diff(M, n).subs({M: 0, S: 0}) for n in range(3))
    if sign := SIGNS.get(problem.values["model"].kind):
        shape, rate = sign * slope - curvature, -curvature
        return value + rate + sp.log(sp.gamma(shape) / rate**shape)
    return value - slope**2 / (2 * curvature) + sp.log(-2 * sp.pi / curvature) / 2


def evidence_minus_elbo(problem, answers):
    mean, variance = problem.values["mean"], problem.values["variance"]
    return answers["c"] - answers["a"].subs({M: mean, S: sp.sqrt(variance)})


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_bound_and_gap_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "elbo.bound_and_gap",
        steps={"b": stationary_point, "c": integral_of_own_joint, "d": evidence_minus_elbo},
        may_be_refused=[
            # Each of these in (c) can make the KL negative, or the counts' probability 1 or more.
            "The log joint's constants are missing",
            "The integral is inverted",
            "These are only the terms",
        ],
    )


def test_a_normal_posterior_lets_the_evidence_and_the_gap_follow_from_the_best_q():
    problem = drawn("elbo.bound_and_gap", 0)
    elbo, joint = problem.by_letter["a"].answer, problem.values["model"].joint
    mean, variance = problem.values["mean"], problem.values["variance"]
    best = [sp.S(3), sp.S(2)]
    gap = sp.log(2 / variance) / 2 + (variance + (mean - 3) ** 2) / 4 - sp.S.Half
    for evidence in [
        elbo.subs({M: 3, S: sp.sqrt(2)}),
        joint.constant + sp.S(9) / 4 + sp.log(4 * sp.pi) / 2,
    ]:
        assert marked(problem, {"b": best, "c": evidence})["c"].follows == ("b",)
    assert marked(problem, {"b": best, "d": gap})["d"].follows == ("b",)


def test_two_made_up_numbers_do_not_earn_the_gap():
    verdicts = marked(drawn("elbo.bound_and_gap", 0), {"a": -7, "c": -4, "d": 3})
    assert verdicts["d"].points == 0
