"""Each answer again: q(w) from the log joint on a grid, and the gammas from its averages there."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws, floats
from scipy import special, stats

LINE = np.linspace(-10, 10, 161)
POINTS = np.stack(np.meshgrid(LINE, LINE, indexing="ij"), axis=-1).reshape(-1, 2)


def check_one_sweep(problem):
    X, y = (np.array(problem.values[name], float) for name in "Xy")
    alpha, beta, a0, b0, c0, d0 = floats(problem, "alpha beta a0 b0 c0 d0")

    def log_prior(alpha):
        return stats.norm.logpdf(POINTS, 0, alpha**-0.5).sum(axis=1)

    def log_likelihood(beta):
        return stats.norm.logpdf(y.ravel(), POINTS @ X.T, beta**-0.5).sum(axis=1)

    log_q = log_prior(alpha) + log_likelihood(beta)
    q = special.softmax(log_q)
    assert answer(problem, "a") == pytest.approx(np.cov(POINTS.T, aweights=q, ddof=0))
    assert answer(problem, "b") == pytest.approx(q @ POINTS)

    values = [0.5, 1.3, 2.9]
    for letter, term, shape, rate in [("c", log_prior, a0, b0), ("d", log_likelihood, c0, d0)]:
        averaged = stats.gamma.logpdf(values, shape, scale=1 / rate) + [q @ term(v) for v in values]
        shape, rate = answer(problem, letter)
        best = stats.gamma.logpdf(values, shape, scale=1 / rate)
        assert np.diff(best) == pytest.approx(np.diff(averaged))

    table = log_q.reshape(len(LINE), -1)
    factors = [special.softmax(table @ stats.norm.pdf(LINE) * (LINE[1] - LINE[0]))]
    factors.append(special.softmax(factors[0] @ table))
    variances = [np.cov(LINE, aweights=factor, ddof=0) for factor in factors]
    assert answer(problem, "e") == pytest.approx(np.array(variances))


def test_one_sweep_has_the_answers_that_numerics_give():
    for problem in draws("regression.one_sweep", usually=10):
        check_one_sweep(problem)


def mean(problem, answers):
    X, y, beta = (problem.values[name] for name in ("X", "y", "beta"))
    return list(beta * answers["a"] * X.T * y)


def second_moment(answers):
    m = sp.Matrix(answers["b"])
    return answers["a"] + m * m.T


def q_alpha(problem, answers):
    return [problem.values["a0"] + 1, problem.values["b0"] + second_moment(answers).trace() / 2]


def q_beta(problem, answers):
    X, y, c0, d0 = (problem.values[name] for name in ("X", "y", "c0", "d0"))
    cross = y.dot(X * sp.Matrix(answers["b"]))
    error = y.dot(y) - 2 * cross + (X * second_moment(answers) * X.T).trace()
    return [c0 + sp.Rational(3, 2), d0 + error / 2]


def variances(problem, answers):
    return [1 / each for each in answers["a"].inv().diagonal()]


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_one_sweep_costs_only_its_own_part():
    steps = {"b": mean, "c": q_alpha, "d": q_beta, "e": variances}
    assert_a_mistake_costs_only_its_own_part("regression.one_sweep", steps)
