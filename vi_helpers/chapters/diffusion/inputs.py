"""The calls on which the functions of 18_diffusion are tried, the simplest first."""

from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.diffusion.chain import Step

Calls = list[tuple[Any, ...]]


# Predictors to try an answer with. A student is shown each one's formula.


def half(z: Array, t: Step) -> Array:
    return z / 2


def by_step(z: Array, t: Step) -> Array:
    return np.tanh(z * np.expand_dims(t, -1))


def for_loss(rng: np.random.Generator) -> Calls:
    alpha, w = np.array([1, 0.64, 0.36]), np.array([0, 3.0, 1.0])
    return [
        (half, np.array([[1.0]]), np.array([1]), np.array([[2.0]]), alpha, w),
        (
            by_step,
            rng.normal(size=(6, 2)),
            rng.permutation([1, 1, 2, 3, 4, 4]),
            rng.normal(size=(6, 2)),
            np.array([1, 0.9, 0.7, 0.4, 0.1]),
            np.array([0, *rng.uniform(0.1, 1, size=4)]),
        ),
    ]


def for_score(rng: np.random.Generator) -> Calls:
    weights, means = np.array([0.25, 0.75]), np.array([-2.0, 2.0])
    return [
        (np.array([0.0, 1.0]), 0.25, np.array([1.0]), np.array([2.0]), np.array([5.0])),
        (np.array([0.0]), 0.25, weights, means, np.ones(2)),
        (np.array([0.0]), 0.25, weights, means, np.array([1.0, 13.0])),
        (
            rng.normal(size=5),
            rng.uniform(0.6, 0.9),
            np.array([0.2, 0.3, 0.5]),
            rng.normal(size=3),
            rng.uniform(0.1, 2, size=3),
        ),
    ]


def for_sampler(rng: np.random.Generator) -> Calls:
    beta, alpha = np.array([0, 0.36, 0.75]), np.array([1, 0.64, 0.16])
    noise = np.array([[[1.0]], [[2.0]], [[-1.0]]])
    longer = np.array([0, *np.sort(rng.uniform(0.05, 0.6, size=4))])
    return [
        (half, beta[:2], alpha[:2], noise[:2]),
        (half, beta, alpha, noise),
        (by_step, longer, np.cumprod(1 - longer), rng.normal(size=(5, 3, 2))),
    ]
