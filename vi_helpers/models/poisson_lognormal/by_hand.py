"""The steps of updates.py, as notebook 09 passes them around: η is the array (M/V, 1/V, b).

There are no covariates, and the prior is the default one.
"""

import numpy as np

from vi_helpers.inference.arrays import Array, floats
from vi_helpers.inference.robbins_monro import blend
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.prior import Prior
from vi_helpers.models.poisson_lognormal.updates import Globals, Sums, target_b, target_mu

__all__ = ["global_step", "local_step", "shape", "start"]

PRIOR = Prior()


def shape(n: int) -> float:
    """The a of q(σ²), which the counts' values never change."""
    return PRIOR.shape(n)


def start(n: int) -> Array:
    """η with M = 0 and τ = 1."""
    return np.array([0, n, shape(n)], dtype=float)


def local_step(x: Array, M: float, tau: float) -> tuple[Array, Array]:
    """The mean and the variance of the free-form factor of each count."""
    q = free_factors(floats("x", x), M, tau, nodes_for(np.min(tau)))
    return M + q.m1, q.var


def global_step(eta: Array, m: Array, v: Array, n: int, rho: float) -> Array:
    """η after a natural step of size ρ, from the means and variances of a batch's factors."""
    m = floats("m", m)
    v = floats("v", v)
    M = eta[0] / eta[1]
    V = 1 / eta[1]
    B = np.size(m)
    q = Globals(np.array([M]), np.array([[V]]), a=shape(n), b=eta[2])
    sum_sq = np.sum((m - M) ** 2 + v)
    batch = Sums(B, np.array([np.sum(m)]), sum_sq, sum_dd=np.array([[B]]), sum_bounds=np.nan)
    eta1, eta2 = target_mu(q, batch, n, PRIOR)
    target = np.array([eta1.item(), eta2.item(), target_b(q, batch, n, PRIOR)])
    return blend(np.asarray(eta), target, rho)
