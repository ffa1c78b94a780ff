"""The local step for many rows: a chunk at a time, and with one factor for equal counts."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.models.poisson_lognormal._covariates import Batch, Sample
from vi_helpers.models.poisson_lognormal._factors import Factors
from vi_helpers.models.poisson_lognormal._inputs import Distinct
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal._sums import total
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.updates import Sums

CHUNK = 2048  # rows: few enough for their nodes to stay in the processor's cache

LocalStep = Callable[[Array, float], Sums]  # from M and τ


def sum_over_rows(sample: Sample, M: Array, tau: float) -> Sums:
    """Fit a free-form factor to each row of the sample, and add them up."""

    def one_chunk(batch: Batch) -> Sums:
        x, d = batch.x, batch.d
        times: Any = np.ones(len(x))
        if sample.data.table is None:
            x, times = np.unique(x, return_counts=True)
            d = d[: len(x)]
        mean = d @ M
        return _add_up(free_factors(x, mean, tau, nodes_for(tau)), mean, d, times)

    return total(one_chunk(sample.data.batch(part)) for part in sample.parts(CHUNK))


def sum_over_distinct(
    counts: Distinct, factors: Callable[..., Factors], M: Array, tau: float
) -> Sums:
    """The same without covariates, for whichever kind of factor `factors` fits."""

    def one_chunk(rows: slice) -> Sums:
        x = counts.x[rows]
        return _add_up(factors(x, M[0], tau), M[0], np.ones((len(x), 1)), counts.times[rows])

    return total(map(one_chunk, chunks(len(counts.x), CHUNK)))


def _add_up(q: Factors, mean: Array, d: Array, times: Array) -> Sums:
    """Row i stands for times[i] rows alike."""
    weighted = d.T * times
    return Sums(
        B=times.sum(),
        sum_m=weighted @ (mean + q.m1),
        sum_sq=float(times @ q.m2),
        sum_dd=weighted @ d,
        sum_bounds=float(times @ q.log_marginal),
    )
