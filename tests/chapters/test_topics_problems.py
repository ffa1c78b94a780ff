"""Each answer again, from the drawn numbers: the library's updates, and quadrature over θ."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws, floats
from scipy import special, stats

from vi_helpers.models import lda

PROBLEMS = draws("topics.one_word", usually=30)
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))


def model(problem):
    """α, the document's counts, and the topics."""
    alpha, x1, x3, b1, b2 = floats(problem, "alpha x1 x3 b1 b2")
    return alpha, np.array([x1, 1, x3]), np.array([[1 - b1, b1, 0], [0, b2, 1 - b2]])


def posterior(problem):
    """p(z = 1 | x), and the mean and variance of θ₁. The rule's weight is the prior's density."""
    alpha, x, beta = model(problem)
    theta, weights = special.roots_sh_jacobi(20, 2 * alpha - 1, alpha)
    words = np.c_[theta, 1 - theta] @ beta
    mass = weights * np.prod(words**x, axis=1)
    mass /= mass.sum()
    mean = mass @ theta
    return mass @ (theta * beta[0, 1] / words[:, 1]), mean, mass @ (theta - mean) ** 2


def responsibilities(r):
    return np.array([[1, r, 0], [0, 1 - r, 1]])


@every_problem
def test_the_first_responsibility_is_the_librarys(problem):
    alpha, x, beta = model(problem)
    r = lda.responsibilities(alpha + x[[0, 2]], np.log(beta[:, [1]]))
    assert answer(problem, "a") == pytest.approx(r[0, 0])


@every_problem
def test_q_has_the_exact_mean_and_a_smaller_variance(problem):
    alpha, x, _ = model(problem)
    r, mean, variance = posterior(problem)
    gamma = lda.concentrations(x, responsibilities(r), alpha)
    assert answer(problem, "b") == pytest.approx(r)
    assert answer(problem, "c") == pytest.approx(gamma)
    assert stats.beta.mean(*gamma) == pytest.approx(mean)
    assert answer(problem, "d") == pytest.approx(stats.beta.var(*gamma) / variance)
    assert answer(problem, "d") < 1


@every_problem
def test_the_update_favours_the_topic_that_the_document_uses_more(problem):
    x1, x3 = floats(problem, "x1 x3")
    assert (answer(problem, "a") > answer(problem, "b")) == (x1 > x3)


@every_problem
def test_the_step_is_the_librarys(problem):
    n, y, eta, rho = floats(problem, "n y eta rho")
    batch = np.array([model(problem)[1], [y, 0, 0]])
    counts = lda.expected_counts(batch, responsibilities(posterior(problem)[0]))
    lam = np.array(problem.values["lam"], dtype=float)
    assert answer(problem, "e") == pytest.approx(lda.svi_step(lam, counts[0], eta, n / 2, rho))


def certain(problem):
    return [problem.values["alpha"] + problem.values[name] for name in ("x1", "x3")]


def concentrations(problem, answers):
    return list(sp.Matrix(certain(problem)) + sp.Matrix([answers["b"], 1 - answers["b"]]))


def ratio_of_variances(problem, answers):
    """By the first two moments, where the family splits the variance."""
    (a1, a2), r, (gamma1, gamma2) = certain(problem), answers["b"], answers["c"]

    def exact(k):
        return (r * sp.rf(a1 + 1, k) + (1 - r) * sp.rf(a1, k)) / sp.rf(a1 + a2 + 1, k)

    def under_q(k):
        return sp.rf(gamma1, k) / sp.rf(gamma1 + gamma2, k)

    return (under_q(2) - under_q(1) ** 2) / (exact(2) - exact(1) ** 2)


def step(problem, answers):
    first, second, third = problem.by_letter["e"].answer
    slip = answers["b"] - problem.by_letter["b"].answer
    return [first, second + problem.values["rho"] * problem.values["n"] / 2 * slip, third]


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_one_word_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "topics.one_word", steps={"c": concentrations, "d": ratio_of_variances, "e": step}
    )


def test_the_exact_variance_may_use_the_mean_of_ones_own_q():
    """The exact E[θ₁²] is 22/63, and this Dir(3, 3) has the mean 1/2 and the variance 1/28."""
    own = sp.Rational(1, 28) / (sp.Rational(22, 63) - sp.Rational(1, 4))
    verdict = marked(drawn("topics.one_word", 0), {"c": [3, 3], "d": own})["d"]
    assert (verdict.points, verdict.follows) == (3, ("c",))
