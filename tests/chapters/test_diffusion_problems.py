"""Each answer again, from the drawn chain and data, by sums over a grid."""

import numpy as np
import pytest
import sympy as sp
from drawing import answer, draws
from scipy import stats

GRID = np.linspace(-25, 25, 501)
X, Z = 0.7, -0.4


def moments(values, weights):
    mean = np.average(values, weights=weights)
    return [mean, np.average((values - mean) ** 2, weights=weights)]


class Drawn:
    """The problem's two steps as densities, and its data as weighted points."""

    def __init__(self, problem):
        values = problem.values
        self.a1, self.b1, self.a2, self.b2 = (float(values[k]) for k in ("a1", "b1", "a2", "b2"))
        self.name, self.whose = values["name"], values["whose"]
        centre, sd = float(values["centre"]), float(sp.sqrt(values["spread"]))
        if "equal probability" in values["data"]:
            self.data, self.prior = np.array([-sd, sd]), np.ones(2)
        else:
            self.data, self.prior = GRID, stats.norm.pdf(GRID, centre, sd)

    def path(self, x, z):
        """q(z₁, z₂ = z | x), with z₁ along the last axis."""
        first = stats.norm.pdf(GRID, self.a1 * x, np.sqrt(self.b1))
        return first * stats.norm.pdf(z, self.a2 * GRID, np.sqrt(self.b2))

    def jump(self, x):
        return moments(GRID, self.path(x, GRID[:, None]).sum(axis=1))

    def target(self, x, z):
        signal, variance = self.jump(1)
        if "noise" in self.name:
            return (z - signal * x) / np.sqrt(variance)
        if "score" in self.name:
            above, below = (stats.norm.logpdf(z + h, signal * x, variance**0.5) for h in (1, -1))
            return (above - below) / 2  # exact, for a quadratic
        return x

    def kl(self, x, guessed_x, z):
        mean, variance = moments(GRID, self.path(guessed_x, z))
        sd = np.sqrt(variance if "(b)" in self.whose else self.b2)
        q = self.path(x, z) / self.path(x, z).sum()
        return -stats.entropy(q) - q @ stats.norm.logpdf(GRID, mean, sd)

    def joint(self, z):
        """Of x, down the rows, and z₁."""
        return self.prior[:, None] * self.path(self.data[:, None], z)


def check_every_part(problem):
    q, point = Drawn(problem), {"x": X, "z_2": Z}
    weight = (q.kl(X, 1.5, Z) - q.kl(X, X, Z)) / (q.target(X, Z) - q.target(1.5, Z)) ** 2
    expected = {
        "a": q.jump(X),
        "b": moments(GRID, q.path(X, Z)),
        "c": weight,
        "d": np.average(q.target(q.data, Z), weights=q.joint(Z).sum(axis=1)),
        "e": moments(GRID, q.joint(0).sum(axis=0))[1],
    }
    for letter, value in expected.items():
        assert answer(problem, letter, **point) == pytest.approx(value, rel=1e-6, abs=1e-6), letter


def test_two_steps_has_the_answers_that_numerics_give():
    for problem in draws("diffusion.two_steps"):
        check_every_part(problem)
