"""The fit to use: find the posterior's peak, and take its spread from the curvature there.

That is a Laplace approximation of (μ, log σ), with every zᵢ integrated out. Notebook 10 reaches it
from mean field: free-form local factors give the means, and linear response the spread.
log_posterior.py has the derivatives, which are simplest in log τ = −2 log σ. newton.py has the
search, in which an `Expansion` is the log posterior's value and derivatives at one point.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, chunks
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.reporting import warn
from vi_helpers.models.poisson_lognormal import _one_pass, updates
from vi_helpers.models.poisson_lognormal._covariates import Batch, Data, Sample, read_data
from vi_helpers.models.poisson_lognormal._default_prior import read_prior
from vi_helpers.models.poisson_lognormal._inputs import Distinct, distinct
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal._results import CalibratedFit
from vi_helpers.models.poisson_lognormal._skew import WeightedBatch, mean_less_peak, thinned
from vi_helpers.models.poisson_lognormal._sums import total
from vi_helpers.models.poisson_lognormal.log_posterior import log_likelihood_of_distinct, row_terms
from vi_helpers.models.poisson_lognormal.moment_estimates import from_moments
from vi_helpers.models.poisson_lognormal.newton import Expansion, Peak, newton
from vi_helpers.models.poisson_lognormal.prior import Prior

SURVEY = 50_000  # the covariates' means and sds are taken from at least this many rows

# Beyond these, the posterior is too far from a Gaussian in (w, log σ).
FEWEST_ROWS = 101
LARGEST_SD_OF_LOG_SIGMA = 0.1
LARGEST_SD_OF_MEAN = 0.5
SKEWED = 1 / 3  # from this share of a limit on, the mean is not quite at the peak

WIDEST_OFFSET = 50  # one exposure would then be 10²¹ times another


def find_peak(counts: Distinct, prior: Prior) -> Peak:
    """Newton's method on θ = (μ, log τ). With covariates, _one_pass.py does the same job."""

    def expand(theta: Array) -> Expansion:
        mu = theta[0]
        tau = np.exp(theta[1])
        parts = []
        for rows in chunks(len(counts.x)):
            terms = row_terms(counts.x[rows], mu, tau, nodes_for(tau))
            parts.append(log_likelihood_of_distinct(terms, counts.times[rows]))
        return Expansion(theta, total(parts), prior)

    return newton(expand, _start(counts))


def linear_response(peak: Peak) -> Gaussian:
    """The Gaussian over (w, log σ) at the peak, whose covariance is the inverse information."""
    to_log_sigma = np.ones(len(peak.theta))
    to_log_sigma[-1] = -1 / 2  # log σ = −½ log τ
    return Gaussian(peak.theta * to_log_sigma, peak.cov * np.outer(to_log_sigma, to_log_sigma))


def fit(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    m0: float | None = None,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float | None = None,
    rng: Seed = 0,
) -> CalibratedFit:
    """The posterior of zᵢ ~ N(intercept + coefficients · covariatesᵢ + offsetᵢ, σ²), xᵢ ~ Poisson.

    `covariates` has a row for each count, and `offset` is the log of each row's exposure. Rows may
    be in any order, and memory-mapped. Results are in the covariates' own units; the priors, which
    are N(m0, s0²) for the intercept, N(0, s0²) for each coefficient and InvGamma(a0, b0) for σ²,
    are for standardised columns. By default m0 is 0, less the log of the mean exposure, and b0 is
    0.1, or less if the log rates plainly vary less than that.

    With few or sparse counts the fit fails: `converged` is false, and a warning says what to use.

    Pandas objects are paired by their labels, or refused if those leave any doubt. A `category`
    column gets a coefficient for each level in use but the first, named as in "town[York]".
    """
    data = read_data(counts, covariates, offset, survey=SURVEY)
    prior = read_prior(data, m0, s0, a0, b0)
    rng = np.random.default_rng(rng)
    parts: Iterable[WeightedBatch]
    with np.errstate(all="ignore"):  # a trial step may overflow, and is then halved
        if covariates is None and offset is None:
            tally = distinct(data.counts)
            peak = find_peak(tally, prior)
            sd_of_mean = peak.cov[0, 0] ** 0.5
            parts = [(Batch(tally.x, np.ones((len(tally.x), 1)), 0.0), tally.times)]
        else:
            peak, typical_rows = _one_pass.find_peak(Sample(data), prior, rng)
            sd_of_mean = _one_pass.largest_sd(typical_rows, peak.cov[:-1, :-1])
            parts = thinned(_one_pass.batches(Sample(data)), data.n, peak.cov, rng)
    sd_of_log_sigma = peak.cov[-1, -1] ** 0.5 / 2
    share_of_limit, reason = _nearest_limit(data, sd_of_log_sigma, sd_of_mean)
    caution = _caution(data, peak.converged, reason if share_of_limit > 1 else "")
    if caution:
        warn(caution)
    elif share_of_limit > SKEWED:
        peak = peak._replace(theta=peak.theta + mean_less_peak(peak, parts, prior))
    return CalibratedFit(
        names=data.names,
        elbo=np.array([_elbo(expansion, prior) for expansion in peak.visited]),
        converged=not caution,
        caution=caution,
        _q=linear_response(peak),
        _covariates=data.covariates,
        _to_user_units=data.to_user_units,
    )


def _start(counts: Distinct) -> Array:
    """θ from the counts' moments, nudged so that the mean and σ are both above zero."""
    x, times = counts
    mean = float(times @ x + 0.5) / counts.n
    variance_of_rate = float(times @ (x * (x - 1))) / counts.n - mean**2
    mu, sigma = from_moments(mean, mean + max(variance_of_rate, 0.1 * mean**2))
    return np.array([mu, -2 * np.log(sigma)])


def _elbo(here: Expansion, prior: Prior) -> float:
    """The ELBO of mean-field factors centred on this θ. It is reported, and the fit ignores it.

    q(w) has the same variance in every direction, so only the diagonal of Σ ddᵀ matters.
    """
    w = here.theta[:-1]
    sigma = np.exp(-here.theta[-1] / 2)
    rows = here.likelihood
    sum_dd = np.eye(len(w)) * rows.sum_d2 / len(w)
    q = updates.centred_on(w, sigma, rows.n, sum_dd, prior)
    return updates.global_term(q, prior) + updates.local_terms(q, rows.n, sum_dd, rows.value)


def _nearest_limit(data: Data, sd_of_log_sigma: float, sd_of_mean: float) -> tuple[float, str]:
    """The share of a limit that the data reach, where that is largest, and what it means."""
    rows_needed = max(FEWEST_ROWS, 8 * data.dim**2)
    few_rows = f"there are only {data.n} rows for {data.dim + 1} parameters"
    return max(
        ((rows_needed / data.n) ** 0.5, few_rows),
        (sd_of_log_sigma / LARGEST_SD_OF_LOG_SIGMA, "they say little about σ"),
        (sd_of_mean / LARGEST_SD_OF_MEAN, "they say little about the rate of some rows"),
    )


def _caution(data: Data, found_peak: bool, too_little: str) -> str:
    """Why the fit failed, and what to do, or "" if it did not."""
    if not found_peak:
        why = "This fit did not converge: Newton's method found no peak"
    elif too_little:
        why = f"This fit failed, as the data are too few or too sparse for `fit`: {too_little}"
    else:
        return ""
    if data.table is None and data.offset is None:
        return f"{why}. Use `exact` or `mcmc`."
    if data.offset is not None and np.ptp(data.offset) > WIDEST_OFFSET:
        return f"{why}. Pass the log of each exposure as the offset. If you did, use `mcmc`."
    return f"{why}. Use `mcmc`, with the same arguments."
