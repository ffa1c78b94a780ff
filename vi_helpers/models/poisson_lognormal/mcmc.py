"""MCMC over all the unknowns: a Metropolis step for each zᵢ, then exact draws of μ and τ = 1/σ².

With covariates, μ is replaced by the weights w. Without, w is μ alone and every dᵢ is 1.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference import metropolis
from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.draws import ENOUGH, Draws, from_chain
from vi_helpers.inference.effective_size import FEWEST_DRAWS, effective_sample_size
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.poisson_lognormal._covariates import Batch, Data, read_data
from vi_helpers.models.poisson_lognormal._default_prior import read_prior
from vi_helpers.models.poisson_lognormal._results import RegressionDraws
from vi_helpers.models.poisson_lognormal.prior import Prior

FIRST_DRAWS, MOST_DRAWS = 5000, 160_000


class Sweep(NamedTuple):
    """(w, σ) in the user's units, and the fraction of the zᵢ that moved."""

    state: Array
    moved: float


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


def move_together(
    w: Array, tau: float, z: Array, rows: Batch, prior: Prior, rng: np.random.Generator
) -> tuple[Array, float, Array]:
    """A Metropolis step for w and σ that carries every zᵢ along, with εᵢ = (zᵢ − meanᵢ)/σ held.

    Where the counts say little about each zᵢ, the zᵢ and (w, σ) hold each other still. This frees
    them. Given ε, the model is a Poisson regression on the columns d and ε, with weights (w, σ).
    """
    x, d, offsets = rows
    columns = np.column_stack([d, (z - d @ w - offsets) * tau**0.5])

    def log_density(weights: Array) -> float:
        w = weights[:-1]
        sigma = weights[-1]
        z = columns @ weights + offsets
        of_w = -np.sum((w - prior.mean(len(w))) ** 2) / (2 * prior.s0**2)
        of_sigma = -(2 * prior.a0 + 1) * np.log(sigma) - prior.b0 / sigma**2
        return x @ z - np.exp(z).sum() + of_w + of_sigma

    here = np.append(w, tau**-0.5)
    rates = (x + x.mean()) / 2  # they only size the step
    precision = (columns.T * rates) @ columns + np.eye(len(here))
    noise = np.linalg.solve(np.linalg.cholesky(precision).T, rng.standard_normal(len(here)))
    proposal = here + 2.4 / np.sqrt(len(here)) * noise
    log_uniform = -rng.standard_exponential()
    with np.errstate(over="ignore"):
        moved = proposal[-1] > 0 and log_uniform < log_density(proposal) - log_density(here)
    if not moved:
        return w, tau, z
    return proposal[:-1], proposal[-1] ** -2, columns @ proposal + offsets


def sweeps(data: Data, prior: Prior, rng: np.random.Generator, together: bool) -> Iterator[Sweep]:
    """The chain, for ever. With `together`, each sweep ends with `move_together`."""
    rows = data.batch(slice(None))
    x, d, offsets = rows
    z = np.log(x + 0.5)
    tau = 1.0
    to_user_units = data.to_user_units
    while True:
        w = draw_weights(z - offsets, d, tau, prior, rng)
        mean = np.dot(d, w) + offsets
        tau = draw_tau(z - mean, prior, rng)
        z, moved = move_latents(z, x, mean, tau, rng)
        if together:
            w, tau, z = move_together(w, tau, z, rows, prior, rng)
        yield Sweep(np.append(to_user_units @ w, tau**-0.5), moved)


def mcmc(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    n_draws: int | None = None,
    warmup: int = 500,
    m0: float | None = None,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float | None = None,
    rng: Seed = 0,
) -> Draws:
    """Draws of the parameters, one from each sweep over all the zᵢ after the first `warmup`.

    Where the counts say little about each zᵢ, as when σ is small or most are zero, the chain moves
    slowly. If its first 5,000 draws are worth too few, it starts again with a move that suits such
    counts. Without `n_draws`, it then doubles its draws until they are worth enough.
    `covariates`, `offset` and the priors are as in `fit`.
    """
    data = read_data(counts, covariates, offset)
    prior = read_prior(data, m0, s0, a0, b0)
    rng = np.random.default_rng(rng)
    warmup = whole_number("warmup", warmup, least=0)
    wanted = (
        FIRST_DRAWS if n_draws is None else whole_number("n_draws", n_draws, least=FEWEST_DRAWS)
    )

    chain = sweeps(data, prior, rng, together=False)
    kept = _take(chain, warmup + min(wanted, FIRST_DRAWS))[warmup:]
    if len(kept) == FIRST_DRAWS and _needs_more(kept):
        chain = sweeps(data, prior, rng, together=True)
        kept = _take(chain, warmup + FIRST_DRAWS)[warmup:]
    kept += _take(chain, wanted - len(kept))
    while n_draws is None and len(kept) < MOST_DRAWS and _needs_more(kept):
        kept += _take(chain, len(kept))

    states, moved = zip(*kept, strict=True)
    remedy = "Raise n_draws and warmup" + (", or use `exact`." if data.dim == 1 else ".")
    draws = from_chain(np.array(states), data.names, np.mean(moved), remedy)
    if not data.counts.any():  # σ then has a tail too long for any chain, and there was a warning
        draws = replace(draws, converged=False)
    return RegressionDraws(**vars(draws), _covariates=data.covariates)


def _take(chain: Iterator[Sweep], n: int) -> list[Sweep]:
    return [next(chain) for _ in with_progress(range(n), "MCMC")]


def _needs_more(kept: list[Sweep]) -> bool:
    """It asks for twice enough, or it would tend to stop when the estimate is high by luck."""
    columns = np.transpose([sweep.state for sweep in kept])
    return min(map(effective_sample_size, columns)) < 2 * ENOUGH
