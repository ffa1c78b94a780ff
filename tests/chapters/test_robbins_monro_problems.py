"""Each answer again, by running the drawn method on every outcome of a quadrature rule."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws, floats
from scipy import optimize, special, stats

NODES, WEIGHTS = special.roots_hermitenorm(3)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
rho, V, T = sp.symbols("rho V T", positive=True)


def numbers(problem, names):
    return [float(problem.values["g"].numbers[name]) for name in names.split()]


def outcomes(problem):
    """A function from φ to the direction's possible values, and their probabilities."""
    kind = problem.values["g"].kind
    if kind == "reparameterised":
        linear, quadratic, sd = numbers(problem, "linear quadratic sd")
        slope = np.polynomial.Polynomial([0, linear, quadratic]).deriv()
        return lambda phi: slope(phi + sd * NODES), WEIGHTS
    if kind == "counts":
        rate, weight, offset, decay = numbers(problem, "rate weight offset decay")
        x = np.arange(60)
        return lambda phi: weight * x + offset - decay * phi, stats.poisson.pmf(x, rate)
    chance, weight, gain, mu, v = numbers(problem, "chance weight gain mu v")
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


def bias_and_variance(problem, answers):
    g, slope = problem.values["g"], answers["a"][1]
    return (1 - slope * rho) ** 2 * V + rho**2 * (g.scatter * V + g.noise)


def where_the_factor_is_1(problem, answers):
    steps = sp.solve(answers["b"].diff(V) - 1, rho)
    return steps[0] if steps else None


def fixed_point(problem, answers):
    return sp.solve(answers["b"].subs(V, x := sp.Dummy()) - x, x)[0]


def mean_iterate(problem, answers):
    """With the slope in (a) if the product then telescopes, and otherwise with the true one."""
    root, slope = answers["a"]
    t, step_size = problem.values["t"], problem.values["step_size"]
    for each in (slope, problem.values["g"].slope):
        left = sp.gammasimp(sp.product(sp.factor(1 - each * step_size), (t, 1, T)))
        if left.is_rational_function(T):
            return root + (problem.values["start"] - root) * left
    return None


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_noisy_steps_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "robbins_monro.noisy_steps",
        steps={
            "b": bias_and_variance,
            "c": where_the_factor_is_1,
            "d": fixed_point,
            "e": mean_iterate,
        },
        may_be_refused=[
            "The noise has mean zero",  # with no noise, the floor is 0
        ],
    )
