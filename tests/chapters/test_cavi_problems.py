"""Each answer again, from the drawn model: SciPy's densities, and the mean-field rule on a grid."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws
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
    model, update = problem.values["model"], problem.values["first"]
    first, second = update.own, update.other

    def best(letter, other, held):
        return answer(problem, letter, **dict(zip(map(str, other.parameters), held, strict=True)))

    points = [as_point(first, u) | as_point(second, v) for u, v in [(0.6, 2.1), (1.4, 0.8), (3, 1)]]
    ours = [answer(problem, "a", **point) for point in points]
    assert np.diff(ours) == pytest.approx(np.diff([log_joint(model, each) for each in points]))

    held = [2.3, 0.8]
    assert_is_best(model, first, best("b", second, held), second, held)
    assert_is_best(model, second, best("c", first, held), first, held)

    start = np.array(problem.values["old2"].parameters, float)
    halfway = best("b", second, start)
    assert_is_best(model, first, halfway, second, start)
    assert_is_best(model, second, answer(problem, "d"), first, halfway)


def test_two_factors_has_the_answers_that_numerics_give():
    for problem in draws("cavi.two_factors"):
        check_two_factors(problem)


def averaged(log_joint, other):
    """Term by term, with the textbook's moments. What has only this unknown is a constant."""
    (symbol,), (first, second) = other.z.free_symbols, other.parameters
    moments = {
        "Normal": {symbol**2: first**2 + second, symbol: first},
        "Gamma": {symbol: first / second},
        "InvGamma": {symbol**-2: first / second},
    }
    return sp.expand(log_joint).xreplace(moments[other.kind])


def best_factor(log_joint, update):
    """From the slope and the curvature of log q at 1. The two unknowns must share a term."""
    (symbol,), (held,) = update.own.z.free_symbols, update.other.z.free_symbols
    if log_joint.diff(symbol, held) == 0:
        return None
    z = sp.Dummy(positive=True)
    log_q = averaged(log_joint, update.other).subs(symbol, sp.sqrt(z) if update.own.z.is_Pow else z)
    slope, curvature = log_q.diff(z).subs(z, 1), log_q.diff(z, 2).subs(z, 1)
    match update.own.kind:
        case "Normal":
            return [sp.cancel(1 - slope / curvature), sp.cancel(-1 / curvature)]
        case "Gamma":
            return [1 - curvature, -slope - curvature]
    return [-2 * slope - curvature - 1, -slope - curvature]


def one_sweep(problem, answers):
    first, second = problem.values["first"].own, problem.values["second"].own
    halfway = sp.Lambda(second.parameters, tuple(answers["b"]))(*problem.values["old2"].parameters)
    return list(sp.Lambda(first.parameters, tuple(answers["c"]))(*halfway))


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_factors_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "cavi.two_factors",
        steps={
            "b": lambda problem, answers: best_factor(answers["a"], problem.values["first"]),
            "c": lambda problem, answers: best_factor(answers["a"], problem.values["second"]),
            "d": one_sweep,
        },
        may_be_refused=[
            "This is the log likelihood",  # with no prior, a shape can be 0 or less
            "This is the log prior",  # with no data, a mean can be 0 and leave little to work out
            "The coefficient of 1/σ²",  # the scale is negative
        ],
    )


@pytest.mark.parametrize(
    "answers",
    [
        {"a": "-w^2/2 - 3 log(sigma^2) - 1/sigma^2", "b": "(0, 1)", "c": "(2, 1)", "d": "(2, 1)"},
        {"b": "(a, b)", "c": "(M, V)", "d": "(2, 2)"},
    ],
)
def test_copying_the_priors_or_the_other_factor_earns_nothing(answers):
    verdicts = marked(drawn("cavi.two_factors", 0), answers)
    assert not any(verdict.points for verdict in verdicts.values())
