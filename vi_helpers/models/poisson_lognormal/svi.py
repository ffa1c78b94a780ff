"""Stochastic variational inference: the loop of notebook 09. Its steps are in updates.py.

Hoffman, Blei, Wang and Paisley, Stochastic variational inference (2013).
"""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Seed, positive_number, whole_number
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.inference.robbins_monro import Schedule, tail_average
from vi_helpers.models.poisson_lognormal._batches import sum_over_rows
from vi_helpers.models.poisson_lognormal._covariates import Data, Sample, draw, read_data
from vi_helpers.models.poisson_lognormal._default_prior import read_prior
from vi_helpers.models.poisson_lognormal._results import MeanFieldPosterior, mean_field_posterior
from vi_helpers.models.poisson_lognormal._trace import Trace, sds
from vi_helpers.models.poisson_lognormal.cavi import sweep_until_settled
from vi_helpers.models.poisson_lognormal.prior import Prior
from vi_helpers.models.poisson_lognormal.updates import Globals, centred_on, global_step

FIRST_STEPS, MOST_STEPS = 4000, 250_000


def run_svi(
    q: Globals,
    data: Data,
    B: int,
    rhos: Iterable[float],
    prior: Prior,
    rng: np.random.Generator,
    trace: Trace,
) -> Globals:
    """A step for each step size ρ. The `trace` records M, σ and the ELBO before each."""
    for rho in with_progress(rhos, "Steps"):
        batch = sum_over_rows(draw(data, B, rng), q.M, q.tau)  # the local step
        trace.record(q, batch)
        q = global_step(q, batch, data.n, rho, prior)
    return q


def averaged(q: Globals, trace: Trace) -> Globals:
    """q, moved to the average of M and σ over the later half of the steps."""
    average = tail_average(trace.path)
    M, sigma = average[:-1], average[-1]
    return q._replace(M=M, b=q.a * sigma**2)


def svi(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    batch_size: int | None = 1000,
    n_steps: int | None = None,
    schedule: Callable[[int], float] | None = None,
    tolerance: float | None = None,
    max_seconds: float | None = None,
    rng: Seed = 0,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float | None = None,
) -> MeanFieldPosterior:
    """The optimum that free-form `cavi` finds, from random batches, averaged.

    `covariates` is read as in `fit`. Its columns are standardised inside, and the priors are
    on that scale: N(m0, s0²) for μ or the intercept, N(0, s0²) for a coefficient, and
    InvGamma(a0, b0) for σ², with the defaults of `fit`. Results are in the user's units. The
    intervals are too narrow, as mean field's are: for an answer to report, use `fit`.

    The default `schedule` is `Schedule(delay=10)`, scaled down for very small batches. Each entry
    of `elbo` is an estimate from one batch. With `batch_size=None`, or at least n, the steps are
    sweeps of coordinate ascent over all the rows, and stop at the optimum. `max_seconds` ends
    either kind early.

    The fit has converged if every mean is judged to be within one sd of q of the optimum, or
    within `tolerance`, if given, on the standardised scale. Without `n_steps` it takes 4,000, and
    doubles them until then. It gives up if that looks set to take over 250,000.
    """
    most_steps = 2 * MOST_STEPS if n_steps is None else whole_number("n_steps", n_steps)
    steps = _steps(most_steps, max_seconds)
    tolerance = None if tolerance is None else positive_number("tolerance", tolerance)
    B = None if batch_size is None else whole_number("batch_size", batch_size)
    # Standardising the covariates from all the rows could take longer than a short run itself.
    survey = None if B is None else max(20_000, B * most_steps // 4)
    data = read_data(counts, covariates, survey=survey)
    prior = read_prior(data, m0, s0, a0, b0)
    rng = np.random.default_rng(rng)

    q = _first_guess(data, prior, rng)
    if B is None or data.n <= B:
        all_rows = partial(sum_over_rows, Sample(data))
        probe = partial(sum_over_rows, draw(data, 100_000, rng))
        q, trace, fault = sweep_until_settled(q, all_rows, prior, steps, tolerance, probe)
    else:
        first_rho = min(1, B / (50 * data.dim))  # a full step needs about 50 rows for each weight
        rhos = _step_sizes(schedule or Schedule(first=first_rho, delay=10), steps)
        q, trace, fault = _step_until_near(q, data, B, rhos, n_steps, tolerance, prior, rng)
    if fault:
        warn(f"{fault} Take more steps, or use `fit`.")
    return mean_field_posterior(
        q, trace, data.names, data.to_user_units, converged=not fault, covariates=data.covariates
    )


def _step_until_near(
    q: Globals,
    data: Data,
    B: int,
    rhos: Iterator[float],
    n_steps: int | None,
    tolerance: float | None,
    prior: Prior,
    rng: np.random.Generator,
) -> tuple[Globals, Trace, str]:
    """The averaged q, the way there, and why q may not be near enough to the optimum, or ""."""
    trace = Trace(data.n, prior)
    more = n_steps or FIRST_STEPS
    while True:
        goal = len(trace.path) + more
        q = run_svi(q, data, B, islice(rhos, more), prior, rng, trace)
        trace.record(q, sum_over_rows(draw(data, B, rng), q.M, q.tau))
        average = averaged(q, trace)

        # The test of inference/convergence.py, with its slope measured on a sample of rows.
        probe = partial(sum_over_rows, draw(data, _probe_size(trace, B), rng))
        excess, fault = trace.excess(tolerance or sds(average), trace.slope(average, probe))
        steps_needed = trace.n_steps * excess**2  # an average's error falls as 1/√steps
        out_of_time = trace.n_steps < goal
        if not fault or n_steps or out_of_time or steps_needed > MOST_STEPS:
            return average, trace, fault
        more = trace.n_steps
        trace.forget_last()  # the next step records this q again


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
    deadline = time.perf_counter() + positive_number("max_seconds", max_seconds)
    return takewhile(lambda _: time.perf_counter() < deadline, range(1, n_steps + 1))


def _step_sizes(schedule: Callable[[int], float], steps: Iterable[int]) -> Iterator[float]:
    for t in steps:
        rho = schedule(t)
        if not 0 < rho <= 1:
            raise ValueError(f"schedule({t}) = {rho!r}. Keep it above 0 and at most 1.")
        yield rho


def _probe_size(trace: Trace, B: int) -> int:
    """Rows for the convergence test, so that it costs about a fifth as much as the steps did."""
    rows_read = len(trace.path) * B
    n_parameters = len(trace.path[0])
    return int(np.clip(rows_read // (10 * n_parameters), 2000, 200_000))
