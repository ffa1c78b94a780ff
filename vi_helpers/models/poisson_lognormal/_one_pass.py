"""`fit` with covariates or an offset: Newton's method, in as little as one pass over the rows.

A fit to a random sample of m rows is off by about 1/√m. Newton's method squares the error, so one
step on all n rows leaves about 1/m, far below the posterior's own 1/√n if m is far above √n. This
is Le Cam's one-step estimator. A pass only adds up, so it reads the rows as they are stored, and
their order does not matter.

Two random samples help. The "pilot" is fitted first, and gives the start. The "probe" is smaller,
and shows what typical rows look like.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from vi_helpers.inference.arrays import CHUNK, Array
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.poisson_lognormal._covariates import Batch, Sample, draw
from vi_helpers.models.poisson_lognormal._lookup import Lookup
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal._sums import total
from vi_helpers.models.poisson_lognormal.log_posterior import RowTerms, log_likelihood, row_terms
from vi_helpers.models.poisson_lognormal.newton import TOLERANCE, Expansion, Peak, newton
from vi_helpers.models.poisson_lognormal.prior import Prior

CHUNK_ENTRIES = 2**18  # the most numbers of the covariates held at once
PILOT_THINNING = 32  # a pilot has one row in so many,
SMALLEST_PILOT = 2000  # and at least this many rows
MANY_ROWS = 100_000  # from here on, a probe is worth its cost
PROBE_ROWS = 8000
LARGEST_CORRECTION = 0.5  # in posterior sds: a longer last step needs a pass of its own


def find_peak(
    sample: Sample, prior: Prior, rng: np.random.Generator, tolerance: float = TOLERANCE
) -> tuple[Peak, Sample]:
    """The peak, and rows that stand for the whole sample: the probe's, if it proved typical."""
    start = _start(sample, prior, rng)
    if sample.n < MANY_ROWS:
        return newton(partial(expand, sample=sample, prior=prior), start, tolerance), sample

    probe = draw(sample.data, PROBE_ROWS, rng)
    one_pass = partial(expand, sample=sample, prior=prior, probe=probe)
    peak = newton(one_pass, start, tolerance, partial(extrapolate, probe=probe, prior=prior))
    last = peak.visited[-1]
    was_extrapolated = peak.converged and last.in_sds(last.gradient) >= tolerance
    return peak, probe if was_extrapolated else sample


def expand(theta: Array, sample: Sample, prior: Prior, probe: Sample | None = None) -> Expansion:
    """One pass. Given a `probe`, rows that are alike share their local factor."""
    w = theta[:-1]
    tau = np.exp(theta[-1])
    terms_of: Callable[[Array, Array], RowTerms] = partial(row_terms, tau=tau, nodes=nodes_for(tau))
    if probe is not None:
        typical = list(batches(probe))
        x = np.concatenate([batch.x for batch in typical])
        means = np.concatenate([batch.d @ w + batch.offset for batch in typical])
        terms_of = Lookup(x, means, tau, most_cells=sample.n // 16).row_terms
    parts = (
        log_likelihood(terms_of(batch.x, batch.d @ w + batch.offset), batch.d)
        for batch in batches(sample)
    )
    return Expansion(theta, total(parts), prior)


def extrapolate(here: Expansion, probe: Sample, prior: Prior) -> Array | None:
    """Where a second pass would end, or None if the probe cannot tell.

    Newton's step takes H to be constant, so it leaves a gradient of half H's change times the step.
    That is small, and a rough H from the probe gives it well enough.
    """
    n = here.likelihood.n
    too_far = here.in_sds(here.gradient) > 0.1 * n**0.5
    if too_far or not here.is_concave:
        return None
    before = n / probe.n * expand(here.theta, probe, prior).likelihood.information
    after = n / probe.n * expand(here.theta + here.step, probe, prior).likelihood.information
    probe_is_typical = np.all(np.abs(np.linalg.eigvals(here.cov @ before) - 1) < 0.3)
    gradient_left = (before - after) @ here.step / 2
    if probe_is_typical and here.in_sds(gradient_left) < LARGEST_CORRECTION:
        return here.theta + here.step + here.cov @ gradient_left
    return None


def largest_sd(sample: Sample, cov: Array) -> float:
    """The posterior sd of wᵀd, in the row where it is largest."""
    variances = (np.sum(batch.d @ cov * batch.d, axis=1).max() for batch in batches(sample))
    return max(variances) ** 0.5


def _start(sample: Sample, prior: Prior, rng: np.random.Generator) -> Array:
    """The peak for a pilot or, with few rows, the mean and spread of the log counts."""
    if sample.n > 4 * SMALLEST_PILOT:
        pilot = draw(sample.data, max(sample.n // PILOT_THINNING, SMALLEST_PILOT), rng)
        peak, _ = find_peak(pilot, prior, rng, tolerance=1.0)
        return peak.theta
    log_rates = np.concatenate([np.log(batch.x + 0.5) - batch.offset for batch in batches(sample)])
    coefficients = np.zeros(sample.data.dim - 1)
    log_tau = -np.log(max(log_rates.var(), 0.25))
    return np.array([log_rates.mean(), *coefficients, log_tau])


def batches(sample: Sample) -> Iterator[Batch]:
    parts = sample.parts(min(CHUNK, CHUNK_ENTRIES // sample.data.dim))
    return map(sample.data.batch, with_progress(parts, "Rows"))
