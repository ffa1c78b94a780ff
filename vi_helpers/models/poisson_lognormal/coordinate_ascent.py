"""Coordinate ascent on q(μ) q(σ²) ∏ q(zᵢ): every local factor, then the two shared ones.

Blei, Kucukelbir and McAuliffe, Variational inference: a review for statisticians (2017).
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, whole
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.poisson_lognormal import shared
from vi_helpers.models.poisson_lognormal.inputs import NAMES, Prior, chunks, distinct, read_counts
from vi_helpers.models.poisson_lognormal.local import Factors, free_factors, gaussian_factors
from vi_helpers.models.poisson_lognormal.shared import (
    LocalStep,
    MeanFieldPosterior,
    Run,
    Shared,
    Sums,
)

LOCAL_FACTORS: dict[str, Callable[..., Factors]] = {
    "free": partial(free_factors, nodes=None),
    "gaussian": gaussian_factors,
}
SETTLED = 1e-3  # in sds of q


def cavi(
    counts: ArrayLike,
    *,
    local: str = "free",
    max_sweeps: int = 100_000,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float = Prior.b0,
) -> MeanFieldPosterior:
    """The best mean-field approximation, with each q(zᵢ) of "free" form or "gaussian".

    The priors are μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0). Equal counts share a local factor, so
    a sweep's time grows only with the number of distinct counts. Both kinds give intervals that
    are too narrow, and Gaussian factors bias σ too: for an answer to report, use `fit` or `exact`.
    """
    if local not in tuple(LOCAL_FACTORS):
        raise ValueError(f'local = {local!r}. Choose "free" or "gaussian".')
    prior, max_sweeps = Prior(m0, s0, a0, b0), whole("max_sweeps", max_sweeps)
    x, c = distinct(read_counts(counts))

    def local_step(M: Array, tau: float) -> Sums:
        return shared.total(
            shared.add_up(LOCAL_FACTORS[local](x[i], M[0], tau), np.ones_like(x[i, None]), c[i])
            for i in chunks(len(x), 2048)
        )

    level = np.average(np.log(x + 0.5), weights=c)
    start = shared.guess(np.array([level]), 1.0, np.array([[c.sum()]]), prior)
    run = ascend(start, local_step, local_step, prior, range(max_sweeps))
    if run.fault:
        warn(f"{run.fault} Raise max_sweeps, or use `fit` or `exact`.")
    return run.posterior(NAMES, np.eye(1))


def ascend(
    q: Shared,
    local_step: LocalStep,
    probe: LocalStep,
    prior: Prior,
    sweeps: Iterable[int],
    tolerance: float | None = None,
) -> Run:
    """Sweep until the optimum is within `tolerance`, by default a small part of an sd of q.

    A small step does not show that, so the step is multiplied by the `gain`. That is measured with
    `probe`, which may see just a sample of the rows, and only when a stop looks possible.
    """
    sums = local_step(q.M, q.tau)
    path, elbo = [q.centre], [shared.elbo(q, sums, prior)]
    gain: Array | None = np.eye(len(q.centre))
    for _ in with_progress(sweeps, "Sweeps"):
        q = shared.global_step(q, sums, prior)
        sums = local_step(q.M, q.tau)
        path.append(q.centre)
        elbo.append(shared.elbo(q, sums, prior))
        step, near = shared.direction(q, sums, prior), tolerance or SETTLED * q.sd
        if np.all(np.abs(step if gain is None else gain @ step) <= near):
            gain = shared.gain(q, probe, prior)
            if gain is not None and np.all(np.abs(gain @ step) <= near):
                return Run(q, np.array(path), np.array(elbo), "")
    fault = f"The factors were still moving after {len(path) - 1} sweeps."
    return Run(q, np.array(path), np.array(elbo), fault)
