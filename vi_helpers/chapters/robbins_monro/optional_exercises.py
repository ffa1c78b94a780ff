"""Mark scheme for the end of 07_robbins_monro: a whole fit, by noisy steps and their average."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from vi_helpers.checking import Function, Mistake
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gradients import reparameterised_gradient
from vi_helpers.inference.robbins_monro import stochastic_ascent, tail_average

Slope = Callable[[Array], Array]
Gradient = Callable[[Slope, Array, Array], Array]
Case = tuple[Slope, Array, Array, float, float]
Fit = tuple[float, float]


def gradient(slope: Slope, phi: Array, eps: Array) -> Array:
    m, s = phi[0], np.exp(phi[1])
    d = slope(m + s * eps)
    return np.array([d.mean(), np.mean(d * s * eps) + 1])


def iterates(
    gradient: Gradient, slope: Slope, start: Array, noise: Array, first: float, power: float
) -> Array:
    """φ after each step."""
    path = [start]
    for t, eps in enumerate(noise, start=1):
        path.append(path[-1] + first * t**-power * gradient(slope, path[-1], eps))
    return np.array(path[1:])


def mean_and_sd(phi: Array) -> Fit:
    return phi[0], np.exp(phi[1])


def fit_with(gradient: Gradient, *case: *Case) -> Fit:
    return mean_and_sd(tail_average(iterates(gradient, *case)))


def stochastic_fit(slope: Slope, start: Array, noise: Array, first: float, power: float) -> Fit:
    return fit_with(gradient, slope, start, noise, first, power)


def without_entropy(slope: Slope, phi: Array, eps: Array) -> Array:
    return gradient(slope, phi, eps) - [0, 1]


def in_s(slope: Slope, phi: Array, eps: Array) -> Array:
    return gradient(slope, phi, eps) / [1, np.exp(phi[1])]


def without_the_factor_s(slope: Slope, phi: Array, eps: Array) -> Array:
    return without_entropy(slope, phi, eps) / [1, np.exp(phi[1])] + [0, 1]


def last_iterate(*case: *Case) -> Fit:
    return mean_and_sd(iterates(gradient, *case)[-1])


def whole_average(*case: *Case) -> Fit:
    return mean_and_sd(iterates(gradient, *case).mean(axis=0))


def one_iterate_too_many(*case: *Case) -> Fit:
    path = iterates(gradient, *case)
    return mean_and_sd(path[len(path) // 2 - 1 :].mean(axis=0))


def average_of_sds(*case: *Case) -> Fit:
    m, log_s = iterates(gradient, *case).T
    return float(tail_average(m)), float(tail_average(np.exp(log_s)))


def left_in_logs(*case: *Case) -> Fit:
    m, s = stochastic_fit(*case)
    return m, np.log(s)


def slope(z: Array) -> Array:
    """That of a normal with mean 2 and variance 1."""
    return 2 - z


def gentle_slope(z: Array) -> Array:
    return -2 * np.tanh(z + 1)


def runs(rng: np.random.Generator) -> Iterator[Case]:
    yield slope, np.zeros(2), np.array([[1.0, -1], [2, 0]]), 0.5, 1.0
    yield gentle_slope, np.array([1.0, -0.5]), rng.normal(size=(12, 3)), 0.3, 0.6


FURTHER = [
    Function(
        "stochastic_fit",
        optional=True,
        answer=stochastic_fit,
        inputs=runs,
        keeps={"noise": "the noise"},
        rebuilds=[stochastic_ascent, reparameterised_gradient, tail_average],
        mistakes=[
            Mistake(
                partial(fit_with, without_entropy),
                "The entropy's part of the gradient is missing, so q would shrink to a point.",
            ),
            Mistake(
                partial(fit_with, in_s),
                "log s is moved by the derivative in s. The chain rule adds a factor.",
            ),
            Mistake(
                partial(fit_with, without_the_factor_s),
                "The derivative in log s lacks a factor. How fast does m + sε move with log s?",
            ),
            Mistake(
                last_iterate,
                "This is the last iterate. If you did average, is every entry of your list the "
                "same array? `phi += ...` changes it in place, and `phi = phi + ...` does not.",
            ),
            Mistake(whole_average, "This averages the early iterates too. Use only the last half."),
            Mistake(
                one_iterate_too_many,
                "One iterate too many is averaged. Is the start counted as one of them?",
            ),
            Mistake(average_of_sds, "This averages s. Average φ, and find s from that."),
            Mistake(left_in_logs, "The second number is log s. Return s."),
        ],
        hints=[
            "At each step, turn φ into m and s, and that step's row of ε into draws z = m + sε. "
            "Both derivatives use the same draws.",
            "The derivatives are the means of d and of d·s·ε + 1, where d is the slope at a draw. "
            "The rest is Exercises #ascend and #late_average.",
        ],
    ),
]
