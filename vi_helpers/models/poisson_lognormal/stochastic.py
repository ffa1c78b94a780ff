"""Stochastic variational inference: natural-gradient steps, each from a small batch of rows.

Hoffman, Blei, Wang and Paisley, Stochastic variational inference (2013).
"""

import time
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference.arrays import Array, Seed, positive, whole
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule, blend, tail_average
from vi_helpers.models.poisson_lognormal import shared
from vi_helpers.models.poisson_lognormal.coordinate_ascent import ascend
from vi_helpers.models.poisson_lognormal.covariates import Batch, Data, read_data
from vi_helpers.models.poisson_lognormal.inputs import Prior, chunks
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.shared import MeanFieldPosterior, Run, Shared, Sums

Indices = NDArray[np.integer]


def svi(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    batch_size: int | None = 1000,
    n_steps: int = 4000,
    schedule: Callable[[int], float] | None = None,
    tolerance: float | None = None,
    max_seconds: float | None = None,
    rng: Seed = 0,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float = Prior.b0,
) -> MeanFieldPosterior:
    """The optimum that free-form `cavi` finds, from `n_steps` random batches, averaged.

    `covariates` has a row for each count. Its columns are standardised inside, and the priors are
    on that scale: N(m0, s0²) for μ or the intercept, N(0, s0²) for a coefficient, and
    InvGamma(a0, b0) for σ². Results are in the user's units. The intervals are too narrow, as
    mean field's are: for an answer to report, use `fit`.

    The default `schedule` is `Schedule(delay=10)`, scaled down for very small batches. Each entry
    of `elbo` is an estimate from one batch. With `batch_size=None`, or at least n, the steps are
    sweeps of coordinate ascent over all the rows, and stop at the optimum. `max_seconds` ends
    either kind early.

    The fit has converged if every mean is judged to be within one sd of q of the optimum, or
    within `tolerance`, if given, on the standardised scale. A short run on many rows reads only
    some rows of `covariates`, and checks only those.
    """
    prior, rng = Prior(m0, s0, a0, b0), np.random.default_rng(rng)
    steps = _steps(whole("n_steps", n_steps), max_seconds)
    tolerance = None if tolerance is None else positive("tolerance", tolerance)
    size = None if batch_size is None else whole("batch_size", batch_size)
    data = read_data(counts, covariates, survey=size and max(20_000, size * n_steps // 4))

    q = first_guess(data, prior, rng)
    if size is None or size >= data.n:
        probe = partial(local_step, data, sample(data.n, 100_000, rng))
        run = ascend(q, partial(local_step, data, None), probe, prior, steps, tolerance)
    else:
        schedule = schedule or Schedule(first=min(1, size / (50 * data.dim)), delay=10)
        step_sizes = map(schedule, with_progress(steps, "Steps"))
        run = climb(q, data, prior, size, step_sizes, tolerance, rng)
    if run.fault:
        warn(f"{run.fault} Take more steps, or use `fit`.")
    return run.posterior(data.names, data.to_user_units)


def sample(n: int, size: int, rng: np.random.Generator) -> Indices | None:
    """Rows drawn with replacement, or None for all of them if that is no more."""
    return rng.integers(n, size=size) if size < n else None


def first_guess(data: Data, prior: Prior, rng: np.random.Generator) -> Shared:
    """The level of the counts, no effect of any covariate, and σ = 1."""
    rows = sample(data.n, 2000, rng)
    M = np.zeros(data.dim)
    M[0] = np.log(0.5 + (data.counts if rows is None else data.counts[rows]).astype(float)).mean()
    return shared.guess(M, 1.0, data.n * np.eye(data.dim), prior)


def local_step(data: Data, rows: Indices | None, M: Array, tau: float) -> Sums:
    """The sums over these rows' best local factors, times n/B to stand for all the rows."""
    size = data.n if rows is None else len(rows)
    nodes = 20 if tau > 0.1 else None  # Gauss-Hermite is quicker, but fails when σ is large

    def add_up(batch: Batch) -> Sums:
        x, d, times = batch.x, batch.d, np.ones(1, dtype=int)
        if data.table is None:  # equal counts share a factor
            x, times = np.unique(x, return_counts=True)
            d = d[: len(x)]
        return shared.add_up(free_factors(x, d @ M, tau, nodes), d, times * (data.n / size))

    parts = (part if rows is None else rows[part] for part in chunks(size, 2048))
    return shared.total(add_up(data.batch(part)) for part in parts)


def natural_step(q: Shared, sums: Sums, prior: Prior, rho: float) -> Shared:
    """Move the natural parameters (V⁻¹M, V⁻¹, b) a fraction ρ toward their coordinate updates."""
    precision = np.linalg.inv(q.V)
    best_pull, best_precision = shared.best_weights(q, sums, prior)
    V = np.linalg.inv(blend(precision, best_precision, rho))
    M = V @ blend(precision @ q.M, best_pull, rho)
    return Shared(M, V, q.a, blend(q.b, shared.best_b(q.V, sums, prior), rho))


def climb(
    q: Shared,
    data: Data,
    prior: Prior,
    size: int,
    step_sizes: Iterable[float],
    tolerance: float | None,
    rng: np.random.Generator,
) -> Run:
    """A natural step for each step size, and then the average of the later half of the path."""
    path, elbo, directions = [], [], []

    def visit(q: Shared) -> Sums:
        sums = local_step(data, sample(data.n, size, rng), q.M, q.tau)
        path.append(q.centre)
        elbo.append(shared.elbo(q, sums, prior))
        directions.append(shared.direction(q, sums, prior))
        return sums

    sums = visit(q)
    for rho in step_sizes:
        if not 0 < rho <= 1:
            raise ValueError(f"schedule({len(path)}) = {rho!r}. Keep it above 0 and at most 1.")
        q = natural_step(q, sums, prior, rho)
        sums = visit(q)

    centre = tail_average(path)
    q = q._replace(M=centre[:-1], b=q.a * centre[-1] ** 2)
    probe_size = int(np.clip(len(path) * size // (10 * len(centre)), 2000, 200_000))
    gain = shared.gain(q, partial(local_step, data, sample(data.n, probe_size, rng)), prior)
    fault = _fault(np.array(path), np.array(directions), gain, tolerance or q.sd)
    return Run(q, np.array(path), np.array(elbo), fault)


def _fault(path: Array, directions: Array, gain: Array | None, near: Array | float) -> str:
    """Why the average of the path may not be `near` the optimum, or "" if it is.

    Standing still proves nothing, since the steps shrink. But each late direction, times the gain,
    estimates the distance left. Allow for their mean, for three of its standard errors, and for
    the bias that a jittering path leaves in its average, which is of the order of its variance.
    """
    steps, late = len(path) - 1, slice(len(path) // 2, None)
    if steps < 20 or gain is None:
        return f"After {steps} steps, there is no telling how far off the optimum is."
    distances = directions[late] @ gain.T
    noise = distances.std(axis=0) / np.sqrt(len(distances))
    error = np.abs(distances.mean(axis=0)) + 3 * noise + path[late].var(axis=0)
    if np.all(error <= near):
        return ""
    worst = np.argmax(error / near)
    allowed = np.broadcast_to(near, error.shape)[worst]
    return f"After {steps} steps, a mean may be {error[worst]:.2g} off; {allowed:.2g} is allowed."


def _steps(n_steps: int, max_seconds: float | None) -> Iterable[int]:
    """1, 2, ..., n_steps, for as long as there is time."""
    if max_seconds is None:
        return range(1, n_steps + 1)
    deadline = time.perf_counter() + positive("max_seconds", max_seconds)
    return takewhile(lambda _: time.perf_counter() < deadline, range(1, n_steps + 1))
