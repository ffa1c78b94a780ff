"""The two functions that 19_linear_regression asks for, and the usual slips in them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy

from vi_helpers.checking import Case
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.models.regression import gamma_kl


def expected_square(m: Array, S: Array) -> float:
    return m @ m + np.trace(S)


def square_at_the_mean(m: Array, S: Array) -> float:
    return float(m @ m)


def expected_error(X: Array, y: Array, m: Array, S: Array) -> float:
    return error_at_the_mean(X, y, m, S) + np.trace(X.T @ X @ S)


def error_at_the_mean(X: Array, y: Array, m: Array, S: Array) -> float:
    return np.sum((y - X @ m) ** 2)


def error_with_entrywise_product(X: Array, y: Array, m: Array, S: Array) -> float:
    return error_at_the_mean(X, y, m, S) + np.trace(X.T @ X * S)


def expected_log(shape: float, rate: float) -> float:
    return scipy.special.digamma(shape) - np.log(rate)


def log_of_the_mean(shape: float, rate: float) -> float:
    return np.log(shape / rate)


def posterior(X: Array, y: Array, alpha: float, beta: float) -> Any:
    S = np.linalg.inv(alpha * np.eye(X.shape[1]) + beta * X.T @ X)
    return beta * S @ X.T @ y, S


def posterior_without_identity(X: Array, y: Array, alpha: float, beta: float) -> Any:
    S = np.linalg.inv(alpha + beta * X.T @ X)
    return beta * S @ X.T @ y, S


def posterior_without_beta(X: Array, y: Array, alpha: float, beta: float) -> Any:
    m, S = posterior(X, y, alpha, beta)
    return m / beta, S


def cavi_with(
    weights: Any = posterior,
    square: Any = expected_square,
    error: Any = expected_error,
    mean: Any = lambda shape, rate: shape / rate,
) -> Callable[..., Any]:
    def cavi(X: Array, y: Array, sweeps: int, a0: float, b0: float, c0: float, d0: float) -> Any:
        N, D = X.shape
        alpha, beta = 1.0, 1.0
        for _ in range(sweeps):
            m, S = weights(X, y, alpha, beta)
            a, b = a0 + D / 2, b0 + square(m, S) / 2
            c, d = c0 + N / 2, d0 + error(X, y, m, S) / 2
            alpha, beta = mean(a, b), mean(c, d)
        return m, S, a, b, c, d

    return cavi


def elbo_with(
    log: Any = expected_log,
    error: Any = expected_error,
    kl: Any = gamma_kl,
    log_det: Any = lambda D, log_alpha: -D * log_alpha,
    log_2pi: float = LOG_2PI,
) -> Callable[..., float]:
    def elbo(
        X: Array, y: Array, m: Array, S: Array,
        a: float, b: float, c: float, d: float,
        a0: float, b0: float, c0: float, d0: float,
    ) -> float:  # fmt: skip
        N, D = X.shape
        fit = (N * (log(c, d) - log_2pi) - c / d * error(X, y, m, S)) / 2
        log_ratio = log_det(D, log(a, b)) - np.linalg.slogdet(S)[1]
        kl_w = (a / b * expected_square(m, S) - D + log_ratio) / 2
        return fit - kl_w - kl(a, b, a0, b0) - kl(c, d, c0, d0)

    return elbo


def cavi_inputs(rng: np.random.Generator) -> Iterator[Case]:
    yield np.array([[1.0, 0], [1, 1], [0, 1]]), np.array([1.0, 3, 0]), 1, 1.0, 2.0, 3.0, 4.0
    for N, D, sweeps in [(6, 3, 2), (20, 4, 5), (4, 5, 3)]:
        yield rng.normal(size=(N, D)), rng.normal(size=N), sweeps, *rng.uniform(0.5, 3, 4)


def elbo_inputs(rng: np.random.Generator) -> Iterator[Case]:
    """Each q is far from the best one, at which several terms would cancel."""
    for X, y, _, *prior in cavi_inputs(rng):
        D = X.shape[1]
        S = (np.eye(D) + 1) / rng.choice([4, 5, 8])
        yield X, y, rng.normal(size=D).round(1), S, *rng.uniform(1, 5, 4).round(1), *prior
