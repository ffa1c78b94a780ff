"""Notebook 03's answers, derived afresh from x = y₁ + y₂ + n."""

import numpy as np
import pytest
import sympy as sp
from scipy import integrate, stats

from vi_helpers import check

x, y1, y2, m1, m2 = sp.symbols("x y1 y2 m1 m2", real=True)
LOG_JOINT = -(y1**2 + y2**2 + (x - y1 - y2) ** 2) / 2


def averaged(expression, variable, mean):
    """Under any density with that mean, for a quadratic, up to a constant."""
    return expression.subs(variable, mean)


def derived():
    mixing = sp.Matrix([[1, 0, 0], [0, 1, 0], [1, 1, 1]])
    mode = sp.solve([LOG_JOINT.diff(y1), LOG_JOINT.diff(y2)], [y1, y2])
    log_q1, log_q2 = averaged(LOG_JOINT, y2, m2), averaged(LOG_JOINT, y1, m1)
    [update_m1], [update_m2] = sp.solve(log_q1.diff(y1), y1), sp.solve(log_q2.diff(y2), y2)
    return {
        "mean": mixing * sp.zeros(3, 1),
        "covariance": mixing * mixing.T,
        "posterior_mean": [mode[y1], mode[y2]],
        "posterior_covariance": -sp.hessian(LOG_JOINT, [y1, y2]).inv(),
        "log_joint": LOG_JOINT,
        "log_q1": log_q1,
        "variance": -1 / log_q1.diff(y1, 2),
        "update_m1": update_m1,
        "update_m2": update_m2,
        "fixed_point": sp.solve([m1 - update_m1, m2 - update_m2], [m1, m2])[m1],
    }


def test_each_formula_follows_from_the_model():
    verdicts = {name: check(f"mean_field.{name}", answer) for name, answer in derived().items()}
    assert {verdict.status for verdict in verdicts.values()} == {"correct"}, verdicts


def test_the_gap_by_quadrature():
    answers, grid = derived(), np.linspace(-8, 8, 201)
    points = np.stack(np.meshgrid(grid, grid), axis=-1)
    q = stats.multivariate_normal([0, 0], float(answers["variance"]))
    p = stats.multivariate_normal([0, 0], np.array(answers["posterior_covariance"], float))
    integrand = q.pdf(points) * (q.logpdf(points) - p.logpdf(points))
    gap = integrate.trapezoid(integrate.trapezoid(integrand, grid), grid)
    assert check("mean_field.gap", gap).status == "correct"


@pytest.mark.parametrize(
    "name, answer, words",
    [
        ("covariance", [[1, 0, 1], [0, 1, 1], [1, 1, 2]], "noise"),
        ("covariance", [[2, 1, -1], [1, 2, -1], [-1, -1, 1]], "precision"),
        ("posterior_covariance", np.array([[2, 1], [1, 2]]) / 3, "sign"),
        ("variance", 2 / 3, "exact posterior's variance"),
        ("variance", 2, "precision"),
        ("variance", 0.5**0.5, "standard deviation"),
        ("update_m1", (x + m2) / 2, "sign"),
        ("update_m1", (x - m2 / 2) / 2, "counted once"),
        ("update_m1", (x - y2) / 2, "expectation"),
        ("fixed_point", x / 2, "one update"),
        ("sweep", lambda m, mu, p: m - p @ (m - mu) / np.diag(p), "parallel"),
    ],
)
def test_common_mistakes_are_named(name, answer, words):
    verdict = check(f"mean_field.{name}", answer)
    assert verdict.known_mistake and words in verdict.message
