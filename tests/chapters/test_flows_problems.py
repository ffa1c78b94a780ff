"""Each answer again, from the drawn numbers: differences, quadrature and a numerical optimiser."""

import numpy as np
import pytest
from drawing import answer, draws, floats
from scipy import optimize

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(40)
E1, E2 = np.meshgrid(NODES, NODES)
MASS = np.outer(WEIGHTS, WEIGHTS) / (2 * np.pi)
PROBLEMS = draws("flows.two_steps", usually=30)
every_problem = pytest.mark.parametrize("problem", PROBLEMS, ids=range(len(PROBLEMS)))


def normal(z, mean, sd):
    return -(((z - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))


def flow(problem, e1, e2, b, s):
    a, d = floats(problem, "a d")
    z1 = np.exp(a * e1) if "positive" in problem.title else a * e1
    if "funnel" in problem.title:
        return z1, d + s * np.exp(b * e1) * e2
    return z1, b * e1 ** (2 if "banana" in problem.title else 3) + s * e2


def log_posterior(problem, z1, z2):
    tau, sigma, c, d = floats(problem, "tau sigma c d")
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
