"""SVI without covariates or safeguards, in the pieces that a student puts together.

The state is η = (M/V, 1/V, b), for q(μ) = N(M, V) and q(σ²) = InvGamma(a, b), under the default
prior. Each of the algorithm's ideas can be switched off, to see what it was for.
"""

from collections.abc import Callable

import numpy as np

from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.natural import fisher
from vi_helpers.inference.robbins_monro import blend
from vi_helpers.models.poisson_lognormal.inputs import Prior
from vi_helpers.models.poisson_lognormal.local import free_factors

__all__ = ["global_step", "local_step", "shape", "start"]


def shape(n: int) -> float:
    """The a of q(σ²), which the counts' values never change."""
    return Prior.a0 + n / 2


def start(n: int) -> Array:
    """η with M = 0 and τ = 1."""
    return np.array([0, n, shape(n)], dtype=float)


def local_step(x: Array, M: float, tau: float) -> tuple[Array, Array]:
    """The mean and the variance of the free-form factor of each count."""
    q = free_factors(np.asarray(x, dtype=float), M, tau)
    return M + q.m1, q.var


def global_step(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    """η after a natural step of size ρ, from the means and variances of a batch's factors."""
    M, V, tau = eta[0] / eta[1], 1 / eta[1], shape(n) / eta[2]
    target = [
        Prior.m0 / Prior.s0**2 + tau * n * np.mean(m),
        1 / Prior.s0**2 + tau * n,
        Prior.b0 + n * np.mean((m - M) ** 2 + v + V) / 2,
    ]
    return blend(np.asarray(eta), np.array(target), rho)


def fisher_matrix(eta: Array, n: int) -> Array:
    """The Fisher matrix of q(μ) q(σ²) in η. It turns a natural gradient into an ordinary one."""
    unit = np.array([1, -1 / 2])  # `fisher` takes −1/(2V), where η has 1/V
    matrix = np.diag([0, 0, shape(n) / eta[2] ** 2])
    matrix[:2, :2] = fisher(eta[:2] * unit, coordinates="natural") * np.outer(unit, unit)
    return matrix


def path(
    counts: Array,
    *,
    batch_size: int,
    n_steps: int,
    schedule: Callable[[int], float],
    rescale: bool = True,
    natural: bool = True,
    rng: Seed = 0,
) -> tuple[Array, Array]:
    """The mean and the sd of q(μ), at the start and after each step.

    Without `rescale` a batch is taken for the whole of the data. Without `natural` the steps
    follow the ordinary gradient in η.
    """
    n = len(counts) if rescale else batch_size
    etas = [eta := start(n)]
    for t, x in enumerate(np.random.default_rng(rng).choice(counts, (n_steps, batch_size)), 1):
        m, v = local_step(x, eta[0] / eta[1], shape(n) / eta[2])
        step = global_step(eta, m, v, n, schedule(t)) - eta
        etas.append(eta := eta + (step if natural else fisher_matrix(eta, n) @ step))
    pull, precision, _ = np.transpose(etas)
    return pull / precision, precision**-0.5
