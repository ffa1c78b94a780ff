"""Counts with covariates or an offset: Newton's method, in as little as one pass over the rows.

A fit to a random sample of m rows is off by about 1/√m. Newton's method squares the error, so one
step on all n rows leaves about 1/m, far below the posterior's own 1/√n if m is far above √n. This
is Le Cam's one-step estimator. A pass only adds up, so it reads the rows as they are stored, and
their order does not matter.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.poisson_lognormal.covariates import Batch, Data
from vi_helpers.models.poisson_lognormal.inputs import Prior, chunks
from vi_helpers.models.poisson_lognormal.lookup import Lookup
from vi_helpers.models.poisson_lognormal.response import (
    TOLERANCE,
    Ascent,
    Expansion,
    newton,
    row_terms,
    sum_rows,
)

Value = TypeVar("Value")

CHUNK, CHUNK_ENTRIES = 16_384, 2**18  # the most rows, and numbers, held at once
THINNING, FEWEST = 32, 2000  # a pilot fit has one row in 32, and at least 2,000
MANY, PROBE = 100_000, 8000  # from this many rows, a probe of a few plans and checks each pass
MOST_FORESEEN = 0.5  # the longest step, in posterior sds, that is taken on the probe's word


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of `data` with these numbers, or else all of them."""

    data: Data
    rows: NDArray[np.integer] | None = None

    @property
    def n(self) -> int:
        return self.data.n if self.rows is None else len(self.rows)

    def draw(self, m: int, rng: np.random.Generator) -> "Sample":
        """m rows at random, sorted so that a file is read forwards."""
        return Sample(self.data, np.sort(rng.integers(self.data.n, size=m)))

    def map(
        self, work: Callable[[Batch], Value], combine: Callable[[Value, Value], Value]
    ) -> Value:
        """The results of `work` on each chunk of rows, combined in order."""
        parts = list(chunks(self.n, min(CHUNK, CHUNK_ENTRIES // self.data.dim)))
        rows = (
            part if self.rows is None else self.rows[part] for part in with_progress(parts, "Rows")
        )
        return reduce(combine, map(work, map(self.data.batch, rows)))


def expand(theta: Array, sample: Sample, prior: Prior, probe: Sample | None = None) -> Expansion:
    """One pass. Given a `probe` of typical rows, rows that are alike share their local factor."""
    w, tau = theta[:-1], np.exp(theta[-1])
    terms: Callable[[Array, Array], Array] = partial(row_terms, tau=tau)
    if probe is not None:
        typical = probe.map(
            lambda rows: np.array([rows.x, rows.d @ w + rows.offset]), _side_by_side
        )
        terms = Lookup(typical[0], typical[1], tau, most_cells=sample.n // 16)
    sums = sample.map(
        lambda rows: sum_rows(terms(rows.x, rows.d @ w + rows.offset), rows.d), operator.add
    )
    return Expansion(theta, sums, sample.n, prior)


def foreseen_peak(here: Expansion, probe: Sample) -> Array | None:
    """Where a second pass would end, if the probe's rows are typical enough to tell.

    Newton's step takes H to be constant, so it leaves a gradient of half H's change times the step.
    That is small, and a rough H from the probe gives it well enough.
    """
    if not here.is_concave or here.in_sds(here.gradient) > 0.1 * here.n**0.5:  # too far to foresee
        return None
    before, after = (
        expand(theta, probe, here.prior).sums[:-1, :-1] * here.n / probe.n
        for theta in (here.theta, here.theta + here.step)
    )
    typical = np.all(np.abs(np.linalg.eigvals(here.cov @ before) - 1) < 0.3)
    left_over = (before - after) @ here.step / 2
    if typical and here.in_sds(left_over) < MOST_FORESEEN:
        return here.theta + here.step + here.cov @ left_over
    return None


def climb(
    sample: Sample, prior: Prior, rng: np.random.Generator, tolerance: float = TOLERANCE
) -> tuple[Ascent, Sample]:
    """The ascent, and rows that stand for the whole sample: the probe's if it proved typical."""
    if sample.n > 4 * FEWEST:
        pilot = sample.draw(max(sample.n // THINNING, FEWEST), rng)
        start = climb(pilot, prior, rng, tolerance=1.0)[0].theta
    else:
        log_rates = sample.map(lambda rows: np.log(rows.x + 0.5) - rows.offset, _side_by_side)
        slopes = np.zeros(sample.data.dim - 1)
        start = np.array([log_rates.mean(), *slopes, -np.log(max(log_rates.var(), 0.25))])
    one_pass = partial(expand, sample=sample, prior=prior)
    if sample.n < MANY:
        return newton(one_pass, start, tolerance), sample
    probe = sample.draw(PROBE, rng)
    shortcut = partial(foreseen_peak, probe=probe)
    ascent = newton(partial(one_pass, probe=probe), start, tolerance, shortcut)
    last = ascent.trace[-1]
    cut_short = ascent.converged and last.in_sds(last.gradient) >= tolerance
    return ascent, probe if cut_short else sample


def largest_sd(sample: Sample, cov: Array) -> float:
    """The posterior sd of wᵀd, in the row where it is largest."""
    return sample.map(lambda rows: np.sum(rows.d @ cov * rows.d, axis=1).max() ** 0.5, max)


def _side_by_side(left: Array, right: Array) -> Array:
    return np.concatenate([left, right], axis=-1)
