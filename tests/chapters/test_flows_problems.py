"""Each answer again, from the drawn numbers: differences, quadrature and a numerical optimiser."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part, marked
from drawing import answer, drawn, draws
from scipy import optimize

from vi_helpers.chapters.flows import targets

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
E1, E2 = np.meshgrid(NODES, NODES)
MASS = np.outer(WEIGHTS, WEIGHTS) / (2 * np.pi)
PROBLEMS = draws("flows.two_steps", usually=30)
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))


def normal(z, mean, sd):
    return -(((z - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))


def numbers_of(problem):
    first, second = problem.values["first"], problem.values["second"]
    return map(float, [first.a, first.tau, second.sigma, second.c, second.d])


def flow(problem, e1, e2, b, s):
    a, *_, d = numbers_of(problem)
    z1 = np.exp(a * e1) if "positive" in problem.title else a * e1
    if "funnel" in problem.title:
        return z1, d + s * np.exp(b * e1) * e2
    return z1, b * e1 ** (2 if "banana" in problem.title else 3) + s * e2


def log_posterior(problem, z1, z2):
    _, tau, sigma, c, d = numbers_of(problem)
    y = np.log(z1) if "positive" in problem.title else z1
    first = normal(y, 0, tau) - (y if "positive" in problem.title else 0)
    if "funnel" in problem.title:
        return first + normal(z2, d, sigma * np.exp(c * y))
    return first + normal(
        z2, c * y**2 + d if "banana" in problem.title else c * y**3 + d * y, sigma
    )


def log_det(problem, e1, e2, b, s):
    """By complex steps, which lose no digits."""
    p, r = np.imag(flow(problem, e1 + 1e-20j, e2, b, s)) * 1e20
    q, t = np.imag(flow(problem, e1, e2 + 1e-20j, b, s)) * 1e20
    return np.log(np.abs(p * t - q * r))


def elbo(problem, b, s):
    log_q = normal(E1, 0, 1) + normal(E2, 0, 1) - log_det(problem, E1, E2, b, s)
    return np.sum(MASS * (log_posterior(problem, *flow(problem, E1, E2, b, s)) - log_q))


def test_every_model_is_drawn():
    assert len({problem.title for problem in draws("flows.two_steps", usually=30)}) == 6


@every_problem
def test_the_determinant_the_inverse_and_the_elbo(problem):
    point = {"b": 0.3, "s": 0.8}
    z1, z2 = flow(problem, 0.7, -1.2, **point)
    expected = log_det(problem, 0.7, -1.2, **point)
    assert answer(problem, "a", varepsilon1=0.7, **point) == pytest.approx(expected)
    assert answer(problem, "b", z1=z1, z2=z2, **point).ravel() == pytest.approx([0.7, -1.2])
    assert answer(problem, "c", **point) == pytest.approx(elbo(problem, **point))


@every_problem
def test_the_best_flow_and_its_kl(problem):
    best = optimize.minimize(lambda at: -elbo(problem, at[0], np.exp(at[1])), [0, 0])
    found = [best.x[0], np.exp(best.x[1])]
    assert answer(problem, "d").ravel() == pytest.approx(found, abs=1e-3)
    assert answer(problem, "e") == pytest.approx(best.fun, abs=1e-6)


def elbo_with_own_determinant(problem, answers):
    """The mean of the log of a sum has no closed form."""
    change = answers["a"] - problem.by_letter["a"].answer
    if any(log.has(targets.e1) for log in change.atoms(sp.log)):
        return None
    averaged = sp.powsimp(change).replace(
        sp.exp, lambda power: sp.exp(power.diff(targets.e1) ** 2 / 2)
    )
    return problem.by_letter["c"].answer + averaged.subs(targets.e1, 0)


def peak(problem, answers):
    """A search finds b, which is a fraction, and then s is solved for. None if there is no peak."""
    b, s, elbo = targets.b, targets.s, answers["c"]
    near, sd = answer(problem, "d").ravel()
    loss, limits = sp.lambdify([[b, s]], -elbo), [(near - 3, near + 3), (0.01, 300)]
    found = optimize.minimize(loss, [near + 0.1, 1.1 * sd], bounds=limits, tol=1e-13).x
    if not (abs(found[0] - near) < 2.9 and 0.02 < found[1] < 299):
        return None
    best = sp.Rational(found[0]).limit_denominator(100)
    return [best, *sp.solve(elbo.diff(s).subs(b, best), s)]


def minus_the_elbo(problem, answers):
    return -answers["c"].subs(dict(zip([targets.b, targets.s], answers["d"], strict=True)))


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_steps_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "flows.two_steps",
        steps={"c": elbo_with_own_determinant, "d": peak, "e": minus_the_elbo},
        may_be_refused=[  # each can lift the ELBO above log p(x), and so make the KL negative
            "This is the determinant",
            "The first coordinate is stretched",
            "This adds the diagonal entries",
            "This is the KL. The ELBO",
            "The posterior's two normalising",
        ],
    )


def test_nothing_follows_from_an_elbo_that_is_made_up_to_have_an_easy_peak():
    b, s = targets.b, targets.s
    answers = {"c": -((b - 2) ** 2) - (s - 3) ** 2 - 5, "d": [2, 3], "e": 5}
    verdicts = marked(drawn("flows.two_steps", 0), answers)
    assert [verdict.points for verdict in verdicts.values()] == [0, 0, 0]
