"""MCMC over all the unknowns: a Metropolis step for each zᵢ, then exact draws of μ and τ = 1/σ².

With covariates, μ is replaced by the weights w. Without, w is μ alone and every dᵢ is 1.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference import metropolis
from vi_helpers.inference.arrays import Array, Seed, whole
from vi_helpers.inference.draws import FEWEST_DRAWS, Draws, from_chain
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.poisson_lognormal._covariates import read_data
from vi_helpers.models.poisson_lognormal._results import Chain
from vi_helpers.models.poisson_lognormal.prior import Prior


def move_latents(
    z: Array, x: Array, mean: Array, tau: float, rng: np.random.Generator
) -> tuple[Array, float]:
    """Given the rest, each zᵢ is a chain of its own. Returns them, and the fraction that moved."""

    def log_density(column: Array) -> Array:
        z = column[:, 0]
        return x * z - np.exp(z) - tau / 2 * (z - mean) ** 2

    proposal_sd = 2.4 / np.sqrt(tau + x + 0.5)  # about 2.4 times the sd of each target
    with np.errstate(over="ignore"):  # a proposal whose rate overflows is rejected
        column, moved = metropolis.step(log_density, z[:, None], proposal_sd[:, None], rng)
    return column[:, 0], float(moved.mean())


def draw_weights(z: Array, d: Array, tau: float, prior: Prior, rng: np.random.Generator) -> Array:
    """w | z, τ is normal, as in a linear regression of z on the rows of d."""
    dim = d.shape[1]
    precision = tau * (d.T @ d) + np.eye(dim) / prior.s0**2
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(dim)
    precision_times_mean = tau * (z @ d) + prior.mean(dim) / prior.s0**2
    return np.linalg.solve(precision, precision_times_mean + noise).astype(float)


def draw_tau(residuals: Array, prior: Prior, rng: np.random.Generator) -> float:
    """τ | z, w ~ Gamma(a₀ + n/2, b₀ + Σ residualᵢ² / 2)."""
    a = prior.shape(len(residuals))
    b = prior.b0 + residuals @ residuals / 2
    return float(rng.gamma(a) / b)


def mcmc(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    n_draws: int = 5000,
    warmup: int = 500,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float = Prior.b0,
    rng: Seed = 0,
) -> Draws:
    """Draws of the parameters, one from each sweep over all the zᵢ after the first `warmup`.

    The priors are μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0). Where the counts say little about
    each zᵢ, as when σ is small or most are zero, the chain moves slowly and needs more draws.
    `covariates` and `offset` are read as in `fit`.
    """
    prior, data = Prior(m0, s0, a0, b0), read_data(counts, covariates, offset)
    n_sweeps = whole("warmup", warmup, least=0) + whole("n_draws", n_draws, least=FEWEST_DRAWS)
    rng = np.random.default_rng(rng)
    x, d, offsets = data.batch(slice(None))
    z, tau = np.log(x + 0.5), 1.0
    states = np.empty((n_sweeps, data.dim + 1))
    moved = np.empty(n_sweeps)
    for t in with_progress(range(n_sweeps), "MCMC"):
        w = draw_weights(z - offsets, d, tau, prior, rng)
        mean = np.dot(d, w) + offsets
        tau = draw_tau(z - mean, prior, rng)
        z, moved[t] = move_latents(z, x, mean, tau, rng)
        states[t] = *w, tau**-0.5
    states[:, :-1] = states[:, :-1] @ data.to_user_units.T
    remedy = "Raise n_draws and warmup" + (", or use `exact`." if data.dim == 1 else ".")
    draws = from_chain(states[warmup:], data.names, moved[warmup:].mean(), remedy)
    return Chain(**vars(draws), _covariates=data.covariates)
