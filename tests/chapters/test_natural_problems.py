"""Each answer again, from the drawn densities, by quadrature and finite differences."""

import numpy as np
import pytest
import sympy as sp
from carrying import assert_a_mistake_costs_only_its_own_part
from drawing import answer, draws
from scipy import special

NODES, WEIGHTS = special.roots_hermitenorm(4)
RHO = 0.3
z, z1, z2 = sp.symbols("z z1 z2", real=True)
phi1, phi2, rho = sp.symbols("phi1 phi2 rho", positive=True)


def in_log_joint(problem, *terms):
    """The coefficient of each."""
    found = sp.Add(*problem.values["model"].terms).as_coefficients_dict()
    return np.array([found[term] for term in terms], float)


def arguments(problem, place):
    """The first or the second argument of each factor of q."""
    return np.array([factor.arguments[place] for factor in problem.values["model"].factors], float)


def log_normal(z, mean, variance):
    return -((z - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2


def log_gamma(z, shape, rate):
    return shape * np.log(rate) + (shape - 1) * np.log(z) - rate * z - special.gammaln(shape)


def grid(first, second):
    """The product of two rules, each of them nodes and weights."""
    z1, z2 = np.meshgrid(first[0], second[0], indexing="ij")
    return np.array([z1.ravel(), z2.ravel()]), np.outer(first[1], second[1]).ravel()


class OneNormal:
    def __init__(self, problem):
        self.a, self.b = in_log_joint(problem, z**2, z) * [-2, 1]

    def log_p(self, z):
        return self.b * z - self.a * z**2 / 2

    def log_q(self, z, theta):
        return log_normal(z, *theta)

    def rule(self, theta):
        return theta[0] + theta[1] ** 0.5 * NODES, WEIGHTS

    def with_eta(self, eta):
        return np.array([-eta[0] / (2 * eta[1]), -1 / (2 * eta[1])])


class TwoNormals:
    def __init__(self, problem):
        self.b, self.v = in_log_joint(problem, z1, z2), arguments(problem, 1)
        [self.w] = in_log_joint(problem, z1 * z2)

    def log_p(self, z):
        return self.b @ z - (1 / self.v) @ z**2 / 2 + self.w * z[0] * z[1]

    def log_q(self, z, theta):
        return log_normal(z.T, theta, self.v).sum(axis=1)

    def rule(self, theta):
        return grid(*[(theta[i] + self.v[i] ** 0.5 * NODES, WEIGHTS) for i in range(2)])

    def with_eta(self, eta):
        return eta * self.v


class TwoGammas:
    def __init__(self, problem):
        self.b, self.k = -in_log_joint(problem, z1, z2), arguments(problem, 0)
        [self.w] = -in_log_joint(problem, z1 * z2)

    def log_p(self, z):
        return (self.k - 1) @ np.log(z) - self.b @ z - self.w * z[0] * z[1]

    def log_q(self, z, theta):
        return log_gamma(z.T, self.k, theta).sum(axis=1)

    def rule(self, theta):
        rules = [special.roots_genlaguerre(4, shape - 1) for shape in self.k]
        return grid(*[(nodes / theta[i], weights) for i, (nodes, weights) in enumerate(rules)])

    def with_eta(self, eta):
        return -eta


MODELS = {"one normal": OneNormal, "two normals": TwoNormals, "two gammas": TwoGammas}


def slopes(function, at, step=1e-5):
    return np.array([(function(at + d) - function(at - d)) / (2 * step) for d in step * np.eye(2)])


def average(model, theta, function):
    z, weights = model.rule(theta)
    return function(z) @ weights / weights.sum()


def fisher(model, usual, at):
    """`usual` takes the coordinates in hand to the usual parameters of q."""

    def outer_scores(z):
        h = slopes(lambda moved: model.log_q(z, usual(moved)), at)
        return h[:, None] * h

    return average(model, usual(at), outer_scores)


def gradient(model, usual, at):
    def elbo(moved):
        theta = usual(moved)
        return average(model, theta, lambda z: model.log_p(z) - model.log_q(z, theta))

    return slopes(elbo, at)


def natural(model, usual, at):
    return np.linalg.solve(fisher(model, usual, at), gradient(model, usual, at))


def close(value):
    return pytest.approx(value, rel=1e-6, abs=1e-6)


def check_every_part(problem):
    model = MODELS[problem.values["model"].kind](problem)
    labels = sp.lambdify([(phi1, phi2)], problem.values["model"].labels)

    def usual(phi):
        return np.array(labels(phi))

    start = np.array(problem.values["model"].start, dtype=float)
    direction, theta = natural(model, usual, start), usual(start)

    def kl(rho):
        moved = usual(start + rho * direction)
        return average(model, theta, lambda z: model.log_q(z, theta) - model.log_q(z, moved))

    small = 2e-3 / np.abs(direction).max()
    second_order = (16 * (kl(small) + kl(-small)) - kl(2 * small) - kl(-2 * small)) / 24 / small**2
    eta = answer(problem, "e", rho=0)

    elsewhere = np.array([0.7, 1.3])
    assert answer(problem, "a", phi1=0.7, phi2=1.3) == close(fisher(model, usual, elsewhere))
    assert answer(problem, "b", rho=RHO) == close(start + RHO * gradient(model, usual, start))
    assert answer(problem, "c", rho=RHO) == close(start + RHO * direction)
    assert answer(problem, "d", rho=1) == close(second_order)
    assert model.with_eta(eta) == close(theta)
    assert answer(problem, "e", rho=RHO) == close(eta + RHO * natural(model, model.with_eta, eta))


def test_two_steps_has_the_answers_that_numerics_give():
    for problem in draws("natural.two_steps"):
        check_every_part(problem)


def at_the_start(problem, formulas):
    return sp.Matrix(formulas).subs(zip([phi1, phi2], problem.values["model"].start, strict=True))


def natural_step(problem, answers):
    direction = at_the_start(problem, answers["a"]).solve(sp.Matrix(answers["b"]).diff(rho))
    return list(at_the_start(problem, [phi1, phi2]) + rho * direction)


def half_the_squared_length(problem, answers):
    step = rho * sp.Matrix(answers["c"]).diff(rho)
    return step.dot(at_the_start(problem, answers["a"]) * step) / 2


def eta_to_first_order(problem, answers):
    """Along the step in (c)."""
    model = problem.values["model"]
    moved = at_the_start(problem, [phi1, phi2]) + rho * sp.Matrix(answers["c"]).diff(rho)
    eta = sp.Matrix(model.in_phi(model.eta)).subs(zip([phi1, phi2], moved, strict=True))
    return list(eta.subs(rho, 0) + rho * eta.diff(rho).subs(rho, 0))


@pytest.mark.seeded
@pytest.mark.slow
def test_a_slip_in_two_steps_costs_only_its_own_part():
    assert_a_mistake_costs_only_its_own_part(
        "natural.two_steps",
        steps={"c": natural_step, "d": half_the_squared_length, "e": eta_to_first_order},
    )
