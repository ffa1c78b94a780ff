"""Notebook 04's answers, derived afresh by integration."""

import pytest
import sympy as sp

from vi_helpers import check

lam, sigma1, sigma2 = sp.symbols("lam sigma1 sigma2", positive=True)
x = sp.Symbol("x", real=True)


def expected_log_density(sd, under):
    def log_normal(s):
        return -sp.log(2 * sp.pi * s**2) / 2 - x**2 / (2 * s**2)

    return sp.integrate(sp.expand(sp.exp(log_normal(under)) * log_normal(sd)), (x, -sp.oo, sp.oo))


def test_each_formula_follows_from_the_definition_of_the_kl():
    a, b = sp.symbols("a b", positive=True)
    expected = sp.Lambda((a, b), expected_log_density(a, under=b))
    reverse = sum(expected(lam, lam) - expected(sd, lam) for sd in (sigma1, sigma2))
    forward = sum(expected(sd, sd) - expected(lam, sd) for sd in (sigma1, sigma2))
    derived = {
        "entropy_term": expected(lam, lam),
        "cross_term": expected(sigma1, lam),
        "objective": reverse,
        "derivative": reverse.diff(lam),
        "optimum": sp.solve(reverse.diff(lam), lam)[0] ** 2,
        "curvature": reverse.diff(lam, 2),
        "forward_kl": sp.solve(forward.diff(lam), lam)[0] ** 2,
    }
    verdicts = {name: check(f"approximation.{name}", answer) for name, answer in derived.items()}
    assert {verdict.status for verdict in verdicts.values()} == {"correct"}, verdicts


SPREAD = lam**2 * (1 / sigma1**2 + 1 / sigma2**2) / 2
HALF = sigma1**2 * sigma2**2 / (sigma1**2 + sigma2**2)


@pytest.mark.parametrize(
    "name, answer, words",
    [
        ("objective", -sp.log(lam) + SPREAD, "one axis"),
        ("objective", 2 * sp.log(lam) - SPREAD, "ELBO"),
        ("optimum", (sigma1**2 + sigma2**2) / 2, "forward KL"),
        ("optimum", HALF, "one axis"),
        ("optimum", sp.sqrt(2 * HALF), "This is λ"),
    ],
)
def test_common_mistakes_are_named(name, answer, words):
    verdict = check(f"approximation.{name}", answer)
    assert verdict.known_mistake and words in verdict.message
