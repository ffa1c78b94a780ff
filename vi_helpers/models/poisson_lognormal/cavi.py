"""Coordinate ascent on q(μ) q(σ²) ∏ q(zᵢ): every local factor, and then the two global ones.

Blei, Kucukelbir and McAuliffe, Variational inference: a review for statisticians (2017).
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, whole_number
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.poisson_lognormal._batches import LocalStep, sum_over_distinct
from vi_helpers.models.poisson_lognormal._covariates import read_data
from vi_helpers.models.poisson_lognormal._default_prior import read_prior
from vi_helpers.models.poisson_lognormal._factors import Factors
from vi_helpers.models.poisson_lognormal._inputs import NAMES, distinct
from vi_helpers.models.poisson_lognormal._results import MeanFieldPosterior, mean_field_posterior
from vi_helpers.models.poisson_lognormal._trace import Trace, sds
from vi_helpers.models.poisson_lognormal.local import free_factors, gaussian_factors
from vi_helpers.models.poisson_lognormal.prior import Prior
from vi_helpers.models.poisson_lognormal.updates import (
    Globals,
    Sums,
    centred_on,
    target_b,
    target_mu,
)

LOCAL_FACTORS: dict[str, Callable[..., Factors]] = {
    "free": partial(free_factors, nodes=None),
    "gaussian": gaussian_factors,
}
SETTLED = 1e-3  # in sds of q


def sweep(q: Globals, rows: Sums, prior: Prior) -> Globals:
    """From the local factors of all the rows: the best q(μ), and then the best q(σ²) given that."""
    n = rows.B
    eta1, eta2 = target_mu(q, rows, n, prior)
    V = np.linalg.inv(eta2).astype(float)
    M = V @ eta1

    # The squares were taken around the old M.
    move = M - q.M
    residuals = rows.sum_m - rows.sum_dd @ q.M
    sum_sq = rows.sum_sq - 2 * move @ residuals + move @ rows.sum_dd @ move
    q = q._replace(M=M, V=V)
    return q._replace(b=target_b(q, rows._replace(sum_sq=sum_sq), n, prior))


def sweep_until_settled(
    q: Globals,
    local_step: LocalStep,
    prior: Prior,
    sweeps: Iterable[int],
    tolerance: float | None = None,
    probe: LocalStep | None = None,
) -> tuple[Globals, Trace, str]:
    """The last q, the way there, and why q is not within `tolerance` of the optimum, or "".

    A small step does not show that the optimum is near: the slope says how many such steps are
    left. It is measured only when a stop looks possible, and with `probe` on a sample of the rows.
    """
    rows = local_step(q.M, q.tau)
    trace = Trace(rows.B, prior)
    trace.record(q, rows)
    slope: Array = -np.eye(len(q.M) + 1)  # until it is measured: as if one step were enough
    for _ in with_progress(sweeps, "Sweeps"):
        q = sweep(q, rows, prior)
        rows = local_step(q.M, q.tau)
        trace.record(q, rows)

        allowed = tolerance or SETTLED * sds(q)
        if trace.is_within(allowed, slope):
            measured = trace.slope(q, probe or local_step)
            if measured is not None and trace.is_within(allowed, measured):
                return q, trace, ""
            slope = -np.eye(len(slope)) if measured is None else measured
    return q, trace, f"The factors were still moving after {trace.n_steps} sweeps."


def cavi(
    counts: ArrayLike,
    *,
    local: str = "free",
    max_sweeps: int = 100_000,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float | None = None,
) -> MeanFieldPosterior:
    """The best mean-field approximation, with each q(zᵢ) of "free" form or "gaussian".

    The priors are μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0), with the defaults of `fit`.

    Equal counts share a local factor, so a sweep's time grows only with the number of distinct
    counts. Both kinds give intervals that are too narrow, and Gaussian factors bias σ too: for an
    answer to report, use `fit` or `exact`.
    """
    if local not in tuple(LOCAL_FACTORS):
        raise ValueError(f'local = {local!r}. Choose "free" or "gaussian".')
    sweeps = range(whole_number("max_sweeps", max_sweeps))
    rows = read_data(counts)
    data = distinct(rows.counts)
    prior = read_prior(rows, m0, s0, a0, b0)

    start = centred_on(np.array([data.rough_mu]), 1.0, data.n, np.array([[data.n]]), prior)
    local_step = partial(sum_over_distinct, data, LOCAL_FACTORS[local])
    q, trace, fault = sweep_until_settled(start, local_step, prior, sweeps)
    if fault:
        warn(f"{fault} Raise max_sweeps, or use `fit` or `exact`.")
    return mean_field_posterior(q, trace, NAMES, to_user_units=np.eye(1), converged=not fault)
