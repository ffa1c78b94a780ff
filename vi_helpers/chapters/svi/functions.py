"""The mark scheme's three functions, each followed by the wrong versions that students write."""

from collections.abc import Callable

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import blend, tail_average
from vi_helpers.models.poisson_lognormal import by_hand

PRIOR = np.array([0, 0.01, 0.1])  # m₀/s₀², 1/s₀² and b₀


def log_q(x: Array, M: float, tau: float, grid: Array) -> Array:
    return x[:, None] * grid - np.exp(grid) - tau * (grid - M) ** 2 / 2


def moments(weights: Array, grid: Array) -> tuple[Array, Array]:
    m = weights @ grid
    return m, weights @ grid**2 - m**2


def local_step(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    return moments(scipy.special.softmax(log_q(x, M, tau, grid), axis=1), grid)


def local_overflowing(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    q = np.exp(log_q(x, M, tau, grid))
    return moments(q / q.sum(axis=1, keepdims=True), grid)


def local_with_one_top(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    logs = log_q(x, M, tau, grid)
    q = np.exp(logs - logs.max())
    return moments(q / q.sum(axis=1, keepdims=True), grid)


def local_with_one_total(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    logs = log_q(x, M, tau, grid)
    q = np.exp(logs - logs.max(axis=1, keepdims=True))
    return moments(q / q.sum(), grid)


def local_uncentred(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    m, v = local_step(x, M, tau, grid)
    return m, v + m**2


def local_with_sd(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    m, v = local_step(x, M, tau, grid)
    return m, np.sqrt(v)


def local_with_variance(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    return local_step(x, M, 1 / tau, grid)


def unpack(eta: Array, n: int) -> tuple[float, float, float]:
    """M, V and τ."""
    return eta[0] / eta[1], 1 / eta[1], (1 + n / 2) / eta[2]


def mean_row(m: Array, v: Array, M: float, V: float, tau: float) -> Array:
    """What one row of the batch adds to the target, on average."""
    return np.array([tau * m.mean(), tau, np.mean((m - M) ** 2 + v + V) / 2])


def global_step(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return blend(eta, PRIOR + n * mean_row(m, v, *unpack(eta, n)), rho)


def global_unscaled(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return blend(eta, PRIOR + len(m) * mean_row(m, v, *unpack(eta, n)), rho)


def global_with_sums_unscaled(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    M, V, tau = unpack(eta, n)
    sum_sq = np.sum((m - M) ** 2 + v)
    return blend(eta, PRIOR + [tau * m.sum(), tau * n, (sum_sq + n * V) / 2], rho)


def global_with_prior_scaled(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return blend(eta, n / len(m) * PRIOR + n * mean_row(m, v, *unpack(eta, n)), rho)


def global_without_local_variance(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return global_step(eta, m, 0 * v, n, rho)


def global_with_shape_of_batch(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return blend(eta, PRIOR + n * mean_row(m, v, *unpack(eta, len(m))), rho)


def global_without_variance_of_mu(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    M, _, tau = unpack(eta, n)
    return blend(eta, PRIOR + n * mean_row(m, v, M, 0, tau), rho)


def global_with_sd_of_prior(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return blend(eta, [0, 0.1, 0.1] + n * mean_row(m, v, *unpack(eta, n)), rho)


def global_with_new_mean(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    target = global_step(eta, m, v, n, 1)
    target[2] = global_step(target, m, v, n, 1)[2]
    return blend(eta, target, rho)


def global_swapped(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return global_step(eta, m, v, n, 1 - rho)


def global_adding_target(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    return eta + rho * global_step(eta, m, v, n, 1)


def mean_and_tau(eta: Array, n: int) -> tuple[float, float]:
    M, _, tau = unpack(eta, n)
    return M, tau


def path(
    batches: Array,
    n: int,
    rho: Callable[[int], float] = lambda t: t**-0.6,
    read: Callable[[Array, int], tuple[float, float]] = mean_and_tau,
) -> list[Array]:
    """η after each step. `read` gives the local step its M and τ."""
    eta, etas = by_hand.start(n), []
    for t, x in enumerate(batches, start=1):
        m, v = by_hand.local_step(x, *read(eta, n))
        eta = by_hand.global_step(eta, m, v, n, rho(t))
        etas.append(eta)
    return etas


def run_svi(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n))


def run_stale(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n, read=lambda eta, n: mean_and_tau(by_hand.start(n), n)))


def run_with_eta1_for_mean(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n, read=lambda eta, n: (eta[0], by_hand.shape(n) / eta[2])))


def run_averaging_one_more(batches: Array, n: int) -> Array:
    return np.mean(path(batches, n)[len(batches) // 2 - 1 :], axis=0)


def run_with_unit_steps(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n, rho=lambda t: 1))


def run_with_harmonic_steps(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n, rho=lambda t: 1 / t))


def run_starting_late(batches: Array, n: int) -> Array:
    return tail_average(path(batches, n, rho=lambda t: (t + 1) ** -0.6))


def run_without_averaging(batches: Array, n: int) -> Array:
    return path(batches, n)[-1]


def run_averaging_all(batches: Array, n: int) -> Array:
    return np.mean(path(batches, n), axis=0)
