"""Each answer again, by running the drawn method on every outcome of a quadrature rule."""

import numpy as np
import pytest
import sympy as sp
from drawing import answer, draws, floats
from scipy import optimize, special, stats

NODES, WEIGHTS = special.roots_hermitenorm(3)
WEIGHTS = WEIGHTS / WEIGHTS.sum()


def outcomes(problem):
    """A function from φ to the direction's possible values, and their probabilities."""
    if "sd" in problem.values:
        linear, quadratic, sd = floats(problem, "linear quadratic sd")
        slope = np.polynomial.Polynomial([0, linear, quadratic]).deriv()
        return lambda phi: slope(phi + sd * NODES), WEIGHTS
    if "rate" in problem.values:
        rate, weight, offset, decay = floats(problem, "rate weight offset decay")
        x = np.arange(60)
        return lambda phi: weight * x + offset - decay * phi, stats.poisson.pmf(x, rate)
    chance, weight, gain, mu, v = floats(problem, "chance weight gain mu v")
    x, u = np.tile(mu + v**0.5 * NODES, 2), np.repeat([0, 1], len(NODES))
    return lambda phi: weight * u * (x - gain * phi), np.kron([1 - chance, chance], WEIGHTS)


def check_the_steps(problem):
    direction, chances = outcomes(problem)
    root = optimize.brentq(lambda phi: chances @ direction(phi), -50, 50)

    def after(mean_square, rho):
        """From an error that is 0 three times in four, and so has a mean that is not zero."""
        starts = [root, root + 2 * mean_square**0.5]
        squares = [chances @ (phi + rho * direction(phi) - root) ** 2 for phi in starts]
        return np.dot([3 / 4, 1 / 4], squares)

    limit = optimize.brentq(lambda rho: after(2, rho) - after(1, rho) - 1, 1e-3, 10)
    floor = optimize.brentq(lambda v: after(v, 0.6 * limit) - v, 0, 1e4)
    [t] = problem.values["step_size"].free_symbols
    schedule = sp.lambdify(t, problem.values["step_size"])
    mean = float(problem.values["start"])
    for step in range(1, 8):
        mean += schedule(step) * chances @ direction(mean)

    assert answer(problem, "a") == pytest.approx([root, chances @ direction(root - 1)])
    assert answer(problem, "b", V=1.7, rho=0.3) == pytest.approx(after(1.7, 0.3))
    assert answer(problem, "c") == pytest.approx(limit)
    assert answer(problem, "d", rho=0.6 * limit) == pytest.approx(floor)
    assert answer(problem, "e", T=7) == pytest.approx(mean)


def check_the_sums(problem):
    """At the edge between a finite sum and an infinite one, each doubling of t adds as much."""
    above, below = floats(problem, "above below")
    lower, upper = answer(problem, "f")
    t = np.geomspace([1e6, 2e6], [2e6, 4e6], 50)
    for kappa, power in [(lower, 2), (upper, 1)]:
        terms = (t**above / (1 + t**below) ** kappa) ** power
        earlier, later = np.sum(terms[1:] * np.diff(t, axis=0), axis=0)
        assert later / earlier == pytest.approx(1)


def test_noisy_steps_has_the_answers_that_numerics_give():
    for problem in draws("robbins_monro.noisy_steps"):
        check_the_steps(problem)
        check_the_sums(problem)
