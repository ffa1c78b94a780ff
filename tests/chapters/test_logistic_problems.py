"""Each answer again, from the drawn numbers: automatic derivatives, and sums on a grid."""

import numpy as np
import pytest
import sympy as sp
from autograd import grad, hessian
from autograd import numpy as anp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws
from scipy import optimize, stats
from scipy.special import expit, log_expit

PROBLEMS = draws("logistic.first_steps", usually=12)


@pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))
def test_every_part(problem):
    X, y, alpha = (np.array(problem.values[name], float) for name in ("X", "y", "alpha"))
    y = y.ravel()

    def log_joint(w, rows=slice(None)):
        return anp.sum((y * (X @ w) - anp.logaddexp(0, X @ w))[rows]) - alpha * w @ w / 2

    def expanded(rows):
        """The gradient, the precision, the peak, and the moments of a₁, from these rows."""
        g, A = grad(log_joint)(np.zeros(2), rows), -hessian(log_joint)(np.zeros(2), rows)
        m = np.linalg.solve(A, g)
        return g, A, m, [X[0] @ m, X[0] @ np.linalg.solve(A, X[0])]

    found = dict(zip("abcd", expanded(slice(None)), strict=True), f=expanded(slice(1, None))[3])
    for letter, value in found.items():
        assert answer(problem, letter).ravel() == pytest.approx(np.ravel(value))

    e = np.linspace(-8, 8, 161)
    a = found["d"][0] + np.sqrt(found["d"][1]) * e

    def minus_the_bound(xi):
        lam = (expit(xi) - 0.5) / (2 * xi)
        return -stats.norm.pdf(e) @ (log_expit(xi) + (a - xi) / 2 - lam * (a**2 - xi**2))

    best = optimize.minimize_scalar(minus_the_bound, bounds=(0.01, 10))
    assert answer(problem, "e") == pytest.approx(best.x**2, rel=1e-3)


def peak(problem, answers):
    A = answers["b"]
    return list(A.LUsolve(sp.Matrix(answers["a"]))) if A.is_positive_definite else None


def log_odds(problem, answers):
    x = problem.values["X"][0, :]
    return [x.dot(answers["c"]), x.dot(answers["b"].LUsolve(x.T))]


def cavity(problem, answers):
    mu, v = answers["d"]
    precision = 1 / v - sp.Rational(1, 4)
    linear = mu / v - problem.values["y"][0] + sp.Rational(1, 2)
    return [linear / precision, 1 / precision] if precision > 0 else None


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_costs_only_its_own_part():
    steps = {"c": peak, "d": log_odds, "e": lambda _, a: a["d"][0] ** 2 + a["d"][1], "f": cavity}
    may_be_refused = ["The prior has a curvature"]  # it can give (μ, v) = (−1, 1), like a guess
    assert_a_mistake_costs_only_its_own_part("logistic.first_steps", steps, may_be_refused)
