"""The functions that students write. A known mistake replaces one of a function's parts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian, kl
from vi_helpers.models.logistic import curvature, log_odds, log_sigmoid, sigmoid

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(60)
Part = Callable[..., Any]


def average(f: Part, mu: Any, v: Any) -> Any:
    return WEIGHTS @ f(mu + np.multiply.outer(NODES, np.sqrt(v))) / WEIGHTS.sum()


def combine(X: Array, tau: Array, h: Array, alpha: float) -> Gaussian:
    S = np.linalg.inv(alpha * np.eye(X.shape[1]) + X.T * tau @ X)
    return Gaussian(S @ X.T @ h, S)


def newton(
    weight: Part = curvature,
    prior_slope: Part = lambda w, alpha: -alpha * w,
    prior_precision: Part = lambda D, alpha: alpha * np.eye(D),
    move: Part = np.add,
) -> Part:
    def newton_step(w: Array, X: Array, y: Array, alpha: float) -> Array:
        gradient = X.T @ (y - sigmoid(X @ w)) + prior_slope(w, alpha)
        precision = prior_precision(len(w), alpha) + X.T * weight(X @ w) @ X
        return move(w, np.linalg.solve(precision, gradient))

    return newton_step


def bounded(
    tau: Part = lambda xi: np.tanh(xi / 2) / (2 * xi),
    best_xi: Part = lambda mu, v: np.sqrt(mu**2 + v),
    penalty: Part = kl,
) -> Part:
    def jaakkola_jordan(X: Array, y: Array, alpha: float, n_sweeps: int) -> tuple[Any, ...]:
        xi = np.ones(len(y))
        for _ in range(n_sweeps):
            q = combine(X, tau(xi), y - 0.5, alpha)
            mu, v = log_odds(q, X)
            xi = best_xi(mu, v)
        prior = Gaussian(np.zeros(q.dim), np.eye(q.dim) / alpha)
        return q.mean, q.cov, np.sum((y - 0.5) * mu + log_sigmoid(xi) - xi / 2) - penalty(q, prior)

    return jaakkola_jordan


def averaged(mean_of: Part = average, h: Part = lambda slope, tau, mu: slope + tau * mu) -> Part:
    def gaussian_vi_step(m: Array, S: Array, X: Array, y: Array, alpha: float) -> tuple[Any, ...]:
        mu, v = log_odds(Gaussian(m, S), X)
        tau = mean_of(curvature, mu, v)
        q = combine(X, tau, h(y - mean_of(sigmoid, mu, v), tau, mu), alpha)
        return q.mean, q.cov

    return gaussian_vi_step


def quotient(mean: float, variance: float, mu: float, v: float) -> tuple[float, float]:
    """The τ and h of N(mean, variance) / N(μ, v)."""
    return 1 / variance - 1 / v, mean / variance - mu / v


def matched(
    likelihood: Part = lambda a, y: sigmoid((2 * y - 1) * a),
    normalise: Part = np.divide,
    variance: Part = lambda first, second: second - first**2,
    site: Part = quotient,
) -> Part:
    def ep_site(mu_c: float, v_c: float, y: float) -> tuple[float, float]:
        Z, first, second = (
            average(lambda a, k=k: a**k * likelihood(a, y), mu_c, v_c) for k in range(3)
        )
        first, second = normalise([first, second], Z)
        return site(first, variance(first, second), mu_c, v_c)

    return ep_site


def propagated(
    cavity: Part = lambda mu, v, tau, h: (1 / v - tau, mu / v - h),
    new_site: Part = lambda old, new: new,
) -> Part:
    def expectation_propagation(X: Array, y: Array, alpha: float, n_sweeps: int) -> tuple[Any, ...]:
        sites = np.zeros((2, len(y)))
        for n in list(range(len(y))) * n_sweeps:
            mu, v = log_odds(combine(X, sites[0], sites[1], alpha), X)
            precision, linear = cavity(mu[n], v[n], *sites[:, n])
            sites[:, n] = new_site(sites[:, n], matched()(linear / precision, 1 / precision, y[n]))
        q = combine(X, sites[0], sites[1], alpha)
        return q.mean, q.cov

    return expectation_propagation


def data(rng: np.random.Generator) -> list[tuple[Array, Array, float]]:
    """X, y and α. The log odds have a small variance, so any careful quadrature agrees."""
    cases = [(np.array([[1.0, -1], [1, 0], [1, 0.5]]), np.array([1.0, 0, 0]), 2.0)]
    for N, D in [(5, 1), (8, 3), (4, 4)]:
        outcomes = rng.permutation(np.arange(N) % 2).astype(float)
        cases.append((rng.uniform(-1, 1, (N, D)).round(2), outcomes, round(rng.uniform(1.5, 3), 1)))
    return cases


def data_and_q(rng: np.random.Generator) -> list[tuple[Any, ...]]:
    """m and S, and then X, y and α."""
    cases = []
    for X, y, alpha in data(rng):
        D = X.shape[1]
        root = np.round(rng.uniform(-0.4, 0.4, (D, D)), 1)
        cases.append(
            (np.round(rng.uniform(0.2, 1, D), 1), root @ root.T + np.eye(D) / 4, X, y, alpha)
        )
    return cases
