"""Stochastic variational inference: the loop of notebook 09. Its steps are in updates.py.

Hoffman, Blei, Wang and Paisley, Stochastic variational inference (2013).
"""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Seed, positive, whole
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule, tail_average
from vi_helpers.models.poisson_lognormal._batches import sum_over_rows
from vi_helpers.models.poisson_lognormal._covariates import Data, Sample, draw, read_data
from vi_helpers.models.poisson_lognormal._results import MeanFieldPosterior, mean_field_posterior
from vi_helpers.models.poisson_lognormal._trace import Trace, sds
from vi_helpers.models.poisson_lognormal.cavi import sweep_until_settled
from vi_helpers.models.poisson_lognormal.prior import Prior
from vi_helpers.models.poisson_lognormal.updates import Globals, Sums, centred_on, global_step


def run_svi(
    q: Globals, data: Data, B: int, rhos: Iterable[float], prior: Prior, rng: np.random.Generator
) -> tuple[Globals, Trace]:
    """A step for each step size ρ, and then the average of M and σ over the later half of them.

    The `trace` records M, σ and the ELBO at each step.
    """

    def local_step(q: Globals) -> Sums:
        """Draw a batch, fit its local factors, and add them up."""
        return sum_over_rows(draw(data, B, rng), q.M, q.tau)

    trace = Trace(data.n, prior)
    for rho in rhos:
        batch = local_step(q)
        trace.record(q, batch)
        q = global_step(q, batch, data.n, rho, prior)
    trace.record(q, local_step(q))

    average = tail_average(trace.path)
    M, sigma = average[:-1], average[-1]
    return q._replace(M=M, b=q.a * sigma**2), trace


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

    `covariates` is read as in `fit`. Its columns are standardised inside, and the priors are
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
    B = None if batch_size is None else whole("batch_size", batch_size)
    # Standardising the covariates from all the rows could take longer than the steps themselves.
    survey = None if B is None else max(20_000, B * n_steps // 4)
    data = read_data(counts, covariates, survey=survey)

    q = _first_guess(data, prior, rng)
    if B is None or data.n <= B:
        all_rows = partial(sum_over_rows, Sample(data))
        probe = partial(sum_over_rows, draw(data, 100_000, rng))
        q, trace, fault = sweep_until_settled(q, all_rows, prior, steps, tolerance, probe)
    else:
        first_rho = min(1, B / (50 * data.dim))  # a full step needs about 50 rows for each weight
        schedule = schedule or Schedule(first=first_rho, delay=10)
        q, trace = run_svi(q, data, B, _step_sizes(schedule, steps), prior, rng)

        # The test of inference/convergence.py, with its slope measured on a sample of rows.
        probe = partial(sum_over_rows, draw(data, _probe_size(trace, B), rng))
        slope = trace.slope(q, probe)
        fault = trace.why_not_within(allowed=tolerance or sds(q), slope=slope)
    if fault:
        warn(f"{fault} Take more steps, or use `fit`.")
    return mean_field_posterior(
        q, trace, data.names, data.to_user_units, converged=not fault, covariates=data.covariates
    )


def _first_guess(data: Data, prior: Prior, rng: np.random.Generator) -> Globals:
    """The level of the counts, no effect of any covariate, and σ = 1."""
    rows = draw(data, 2000, rng).rows
    x = data.counts if rows is None else data.counts[rows]
    M = np.zeros(data.dim)
    M[0] = np.log(x.astype(float) + 0.5).mean()
    return centred_on(M, 1.0, data.n, data.n * np.eye(data.dim), prior)


def _steps(n_steps: int, max_seconds: float | None) -> Iterable[int]:
    """1, 2, ..., n_steps, for as long as there is time."""
    if max_seconds is None:
        return range(1, n_steps + 1)
    deadline = time.perf_counter() + positive("max_seconds", max_seconds)
    return takewhile(lambda _: time.perf_counter() < deadline, range(1, n_steps + 1))


def _step_sizes(schedule: Callable[[int], float], steps: Iterable[int]) -> Iterator[float]:
    for t in with_progress(steps, "Steps"):
        rho = schedule(t)
        if not 0 < rho <= 1:
            raise ValueError(f"schedule({t}) = {rho!r}. Keep it above 0 and at most 1.")
        yield rho


def _probe_size(trace: Trace, B: int) -> int:
    """Rows for the convergence test, so that it costs about a fifth as much as the steps did."""
    rows_read, n_parameters = len(trace.path) * B, len(trace.path[0])
    return int(np.clip(rows_read // (10 * n_parameters), 2000, 200_000))
