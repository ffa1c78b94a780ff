"""The calls on which the functions of 15_hamiltonian are tried, with the simplest first.

Each density and gradient is a `def` of one line, so that a verdict can show its formula.
"""

from collections.abc import Iterator

import numpy as np

from vi_helpers.checking import Case
from vi_helpers.inference.arrays import Array


def normal(z: Array) -> float:
    return -np.sum(z**2) / 2


def normal_gradient(z: Array) -> Array:
    return -z


def skewed_gradient(z: Array) -> Array:
    return 1 - z - np.exp(z)


def far_below_zero(z: Array) -> float:
    return -2000 - np.sum(z**2 / 2 + np.log(np.cosh(z - 1)))


def far_below_zero_gradient(z: Array) -> Array:
    return -z - np.tanh(z - 1)


def sweeps(rng: np.random.Generator) -> Iterator[Case]:
    precision = np.array([[4.0, 1.0], [1.0, 4.0]])
    yield np.array([1.0, 2.0]), np.zeros(2), precision, np.array([2.0, -1.0])
    for dim in (3, 5):
        coupling = np.triu(rng.choice([-1.0, -0.5, 0.5, 1.0], (dim, dim)), 1)
        precision = coupling + coupling.T + np.diag(dim + np.arange(dim))
        z, mu, noise = rng.uniform(-2, 2, (3, dim)).round(1)
        yield z, mu, precision, noise


def paths(rng: np.random.Generator) -> Iterator[Case]:
    yield normal_gradient, np.array([1.0]), np.array([2.0]), 0.2, 1
    yield normal_gradient, np.array([1.0, 0.0]), np.array([0.5, -1.0]), 0.2, 2
    z, r = rng.uniform(-1, 1, (2, 3)).round(1)
    yield skewed_gradient, z, r, 0.3, 7


def runs(rng: np.random.Generator) -> Iterator[Case]:
    """The steps are long, so that many proposals are rejected."""
    momenta, uniforms = np.array([[1.0], [-2.0], [0.5]]), np.array([0.5, 0.9, 0.2])
    yield normal, normal_gradient, np.array([1.0]), 1.5, 1, momenta, uniforms
    momenta, uniforms = rng.normal(size=(60, 2)), rng.random(60)
    yield normal, normal_gradient, np.array([1.0, -1.0]), 1.3, 3, momenta, uniforms
    momenta, uniforms = rng.normal(size=(20, 3)), rng.random(20)
    yield far_below_zero, far_below_zero_gradient, np.zeros(3), 0.9, 2, momenta, uniforms


def points_in_units(rng: np.random.Generator) -> Iterator[Case]:
    yield np.ones(2), normal_gradient, np.array([1.0, 0.0]), np.array([[2.0, 0.0], [1.0, 3.0]])
    eps, m = rng.uniform(-1, 1, (2, 3)).round(1)
    yield eps, skewed_gradient, m, np.tril(rng.uniform(0.2, 0.9, (3, 3)).round(1))


def several_chains(rng: np.random.Generator) -> Iterator[Case]:
    yield (np.array([[0.0, 2.0, 1.0, 5.0], [4.0, 6.0, 9.0, 7.0]]),)
    yield (rng.normal(size=(3, 10)).cumsum(axis=1).round(1),)
    yield (rng.normal(size=(4, 50)),)
