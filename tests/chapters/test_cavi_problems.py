"""Each answer again, from the drawn model: SciPy's densities, and the mean-field rule on a grid."""

import numpy as np
import pytest
import sympy as sp
from drawing import answer, draws
from scipy import special, stats

LOG_DENSITIES = {
    "Normal": lambda z, mean, variance: stats.norm.logpdf(z, mean, np.sqrt(variance)),
    "Gamma": lambda z, shape, rate: stats.gamma.logpdf(z, shape, scale=1 / rate),
    "InverseGamma": lambda z, shape, scale: stats.invgamma.logpdf(z, shape, scale=scale),
    "Poisson": stats.poisson.logpmf,
}


def log_density(law, *arguments):
    return LOG_DENSITIES[type(law).__name__](*arguments)


def as_point(factor, z):
    """The factor's symbol, and its value where its variable is z. That of σ² is σ."""
    (symbol,) = factor.z.free_symbols
    return {symbol.name: np.sqrt(z) if factor.z.is_Pow else z}


def evaluated(expression, point):
    """Every argument of a law is a number times some powers."""
    number, powers = sp.S(expression).as_coeff_mul()
    value = float(number)
    for symbol, exponent in (each.as_base_exp() for each in powers):
        value = value * point[symbol.name] ** int(exponent)
    return value


def log_joint(model, point):
    return sum(
        log_density(law, *(evaluated(each, point) for each in (law.z, *law.parameters)))
        for law in [*model.priors, *model.likelihood]
    )


def nodes_and_weights(factor, parameters):
    if type(factor).__name__ == "Normal":
        nodes, log_widths = parameters[0] + np.sqrt(parameters[1]) * np.linspace(-9, 9, 101), 0
    else:
        log_widths = np.linspace(-20, 20, 801)
        nodes = np.exp(log_widths)
    return nodes, special.softmax(log_density(factor, nodes, *parameters) + log_widths)


def assert_is_best(model, own, parameters, other, held):
    """log q is the log joint's average over the other factor, plus a constant."""
    z = np.array([0.4, 0.9, 1.7, 2.6])
    nodes, weights = nodes_and_weights(other, held)
    averaged = log_joint(model, as_point(own, z[:, None]) | as_point(other, nodes)) @ weights
    assert np.diff(log_density(own, z, *parameters)) == pytest.approx(np.diff(averaged))


def check_two_factors(problem):
    model, (first, second) = problem.values["model"], problem.values["factors"]

    def best(letter, other, held):
        return answer(problem, letter, **dict(zip(map(str, other.parameters), held, strict=True)))

    points = [as_point(first, u) | as_point(second, v) for u, v in [(0.6, 2.1), (1.4, 0.8), (3, 1)]]
    ours = [answer(problem, "a", **point) for point in points]
    assert np.diff(ours) == pytest.approx(np.diff([log_joint(model, each) for each in points]))

    held = [2.3, 0.8]
    assert_is_best(model, first, best("b", second, held), second, held)
    assert_is_best(model, second, best("c", first, held), first, held)

    start = np.array(problem.values["starts"][1].parameters, float)
    halfway = best("b", second, start)
    assert_is_best(model, first, halfway, second, start)
    assert_is_best(model, second, answer(problem, "d"), first, halfway)


def test_two_factors_has_the_answers_that_numerics_give():
    for problem in draws("cavi.two_factors"):
        check_two_factors(problem)
