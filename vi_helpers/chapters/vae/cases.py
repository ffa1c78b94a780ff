"""The calls on which the functions of 16_autoencoders are tried, with the simplest first.

Each network and log joint is a `def` of one line, so that a verdict can show its formula.
"""

from collections.abc import Iterator

import numpy as np

from vi_helpers.checking import Case
from vi_helpers.inference.arrays import Array


def data_and_starts(rng: np.random.Generator) -> Iterator[Case]:
    small, large = np.array([[1.0, 2], [-2, 0], [1, -2]]), rng.normal(size=(12, 4))
    yield small, np.ones(2), 2.0, 1
    yield small, np.ones(2), 2.0, 2
    yield large - large.mean(axis=0), rng.normal(size=4), rng.uniform(0.3, 0.8), 5


def simple_encoder(x: Array) -> tuple[Array, Array]:
    return x / 2, x - 2


def simple_decoder(z: Array) -> Array:
    return 2 * z


def autoencoders(rng: np.random.Generator) -> Iterator[Case]:
    pixels, eps = np.array([[1.0, 0], [1, 1]]), np.array([[1.0, -1], [2, 0]])
    yield pixels, simple_encoder, simple_decoder, eps

    A, B, C = rng.normal(scale=0.4, size=(3, 5, 3))

    def encoder(x: Array) -> tuple[Array, Array]:
        return x @ A, x @ B - 1

    def decoder(z: Array) -> Array:
        return z @ C.T

    yield rng.integers(2, size=(4, 5)).astype(float), encoder, decoder, rng.normal(size=(4, 3))


def quadratic(z: Array) -> Array:
    return -np.sum(z**2, axis=-1)


def pointed(z: Array) -> Array:
    return -np.sum(np.abs(z), axis=-1)


def far_below_zero(z: Array) -> Array:
    return -1000 - np.sum(z**2, axis=-1)


def sets_of_draws(rng: np.random.Generator) -> Iterator[Case]:
    yield quadratic, np.array([1.0, 0]), np.array([0.5, 3]), np.array([[0.0, 0], [-2, 0], [1, 1]])
    m, s, eps = rng.normal(size=3), rng.uniform(0.3, 0.9, size=3), rng.normal(size=(20, 3))
    yield pointed, m, s, eps
    yield far_below_zero, m, s, eps
