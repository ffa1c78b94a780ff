"""Each answer again, from the drawn f and q, by Gaussian quadrature and finite differences."""

from functools import cache

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws
from scipy import optimize, special, stats

STEP = 1e-5
c, eps = sp.symbols("c varepsilon", real=True)


class Drawn:
    """The problem's f and q as functions of φ, with quadrature nodes for the noise."""

    def __init__(self, problem):
        q = problem.values["q"]
        [z] = q.f.free_symbols
        self.f = sp.lambdify(z, q.f)
        self.name, self.fixed = str(q.parameter), float(q.fixed)
        self.in_logs = "log" in str(q.phi)
        self.at = float(q.at)
        if self.name == "lambda":
            self.noise, weights = special.roots_genlaguerre(6, self.fixed - 1)
        else:
            self.noise, weights = special.roots_hermitenorm(6)
        self.weights = weights / weights.sum()

    def location_and_scale(self, parameter):
        if self.name == "lambda":
            return 0, 1 / parameter
        return (parameter, self.fixed) if self.name == "m" else (self.fixed, parameter)

    def z(self, parameter, noise):
        location, scale = self.location_and_scale(parameter)
        return location + scale * noise

    def log_q(self, z, parameter):
        if self.name == "lambda":
            return stats.gamma.logpdf(z, self.fixed, scale=1 / parameter)
        return stats.norm.logpdf(z, *self.location_and_scale(parameter))

    def slope(self, function, parameter):
        steps = np.array([STEP, -STEP])
        above, below = parameter * np.exp(steps) if self.in_logs else parameter + steps
        return (function(above) - function(below)) / (2 * STEP)

    def reparameterised(self, parameter, noise):
        return self.slope(lambda moved: self.f(self.z(moved, noise)), parameter)

    def variance(self, values):
        return self.weights @ values**2 - (self.weights @ values) ** 2


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-6)


def check_every_part(problem):
    q, S = Drawn(problem), int(problem.values["S"])
    point = {"m": 0.7, "s": 0.7, "lam": 0.7, "varepsilon": 1.3, "c": 0.4}
    exact = q.slope(lambda moved: q.weights @ q.f(q.z(moved, q.noise)), 0.7)
    z = q.z(q.at, q.noise)
    f, h = q.f(z), q.slope(lambda moved: q.log_q(z, moved), q.at)
    best = optimize.minimize_scalar(lambda c: q.variance((f - c) * h))
    # f₁ − f̄ is the mean of f₁ − fⱼ over S draws, of which one is draw 1 itself and adds nothing.
    with_another = q.weights @ ((f[:, None] - f) * h[:, None]) @ q.weights

    assert answer(problem, "a", **point) == close(exact)
    assert answer(problem, "b", **point) == close(q.reparameterised(0.7, 1.3))
    assert answer(problem, "c", **point) == close(q.variance(q.reparameterised(q.at, q.noise)) / S)
    assert answer(problem, "d", **point) == close(q.variance((f - 0.4) * h))
    assert answer(problem, "e") == close([best.x, best.fun])
    assert answer(problem, "f", **point) == close((S - 1) * with_another / S)


def test_two_estimators_has_the_answers_that_numerics_give():
    for problem in draws("gradients.two_estimators"):
        check_every_part(problem)


def here(problem, formula):
    q = problem.values["q"]
    return formula.subs(problem.values["z"], q.path).subs(q.parameter, q.at)


@cache
def moment(q, k):
    """Of the noise, from its moment generating function."""
    t = sp.Dummy()
    generating = (1 - t) ** -q.fixed if q.kind == "gamma rate" else sp.exp(t**2 / 2)
    return generating.diff(t, k).subs(t, 0)


def average(problem, polynomial):
    terms = sp.Poly(here(problem, polynomial), eps).terms()
    return sum(factor * moment(problem.values["q"], k) for (k,), factor in terms)


def variance_of_a_mean(problem, answers):
    b = answers["b"]
    return average(problem, (b - average(problem, b)) ** 2) / problem.values["S"]


def score_variance(problem, answers):
    """A g of 0 could be a guess, so its mean is then found afresh."""
    q = problem.values["q"]
    g = average(problem, q.f * q.score) if answers["a"] == 0 else here(problem, answers["a"])
    return average(problem, ((q.f - c) * q.score) ** 2) - g**2


def lowest_point(problem, answers):
    best = sp.solve(answers["d"].diff(c), c)
    return [best[0], answers["d"].subs(c, best[0])] if best else None


def less_its_own_share(problem, answers):
    g = here(problem, answers["a"])
    return g - g / problem.values["S"]


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_estimators_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "gradients.two_estimators",
        steps={
            "c": variance_of_a_mean,
            "d": score_variance,
            "e": lowest_point,
            "f": less_its_own_share,
        },
        may_be_refused=[
            "This is its mean",  # with no ε in the estimate, its variance is 0
            "This is f′(z)",  # a gamma's f is a straight line, so its slope has no ε either
            "The mean of z² is not",  # in log s, it makes g and so (f) equal to 0
            "This is the average of f",  # too large a g can make the least variance negative
        ],
    )
