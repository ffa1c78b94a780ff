"""The fit to use: free-form local factors for the means, and linear response for the spread.

Together they come to a Laplace approximation of the posterior of (w, log τ), with every zᵢ
integrated out. response.py has the mathematics, and one_pass.py takes it to many rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.posterior import Marginal, Posterior
from vi_helpers.inference.reporting import warn
from vi_helpers.models.poisson_lognormal.covariates import Data, read_data
from vi_helpers.models.poisson_lognormal.inputs import Prior, chunks, distinct
from vi_helpers.models.poisson_lognormal.one_pass import Sample, climb, largest_sd
from vi_helpers.models.poisson_lognormal.response import (
    Ascent,
    Expansion,
    newton,
    row_terms,
    sum_rows,
)

SURVEY = 50_000  # rows enough to standardise the covariates
# Beyond these, the posterior is too far from a Gaussian in (w, log σ).
FEWEST_ROWS, LARGEST_SD_OF_LOG_SIGMA, LARGEST_SD_OF_MEAN = 101, 0.1, 0.5


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibratedFit(Posterior):
    """A Gaussian over the weights w, on the standardised scale, and log σ.

    `elbo` holds the mean-field bound at the start of each Newton step on all the rows.
    `caution` repeats the warning, if there was one.
    """

    elbo: Array
    caution: str
    _q: Gaussian
    _to_user_units: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        draws = self._q.sample(n, rng)
        return np.column_stack([draws[:, :-1] @ self._to_user_units.T, np.exp(draws[:, -1])])

    def _marginal(self, index: int) -> Marginal:
        mean, root = self._q.mean, self._q.cholesky
        if index == len(mean) - 1:
            return scipy.stats.lognorm(self._q.sd[-1], scale=np.exp(mean[-1]))
        row = self._to_user_units[index]
        return scipy.stats.norm(row @ mean[:-1], np.linalg.norm(row @ root[:-1]))

    def _caption(self) -> str:
        return self.caution


def fit(
    counts: ArrayLike,
    *,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float = Prior.b0,
    rng: Seed = 0,
) -> CalibratedFit:
    """The posterior of zᵢ ~ N(intercept + coefficients · covariatesᵢ + offsetᵢ, σ²), xᵢ ~ Poisson.

    `covariates` has a row for each count, and `offset` is the log of each row's exposure. Rows may
    be in any order, and memory-mapped. Results are in the covariates' own units; the priors, which
    are N(m0, s0²) for the intercept, N(0, s0²) for each coefficient and InvGamma(a0, b0) for σ²,
    are for standardised columns. With few or sparse counts this warns, and says what to use.
    """
    prior, rng = Prior(m0, s0, a0, b0), np.random.default_rng(rng)
    data = read_data(counts, covariates, offset, survey=SURVEY)
    with np.errstate(all="ignore"):  # a trial step may overflow, and is then halved
        if covariates is None and offset is None:
            mode, trace, converged = climb_on_distinct(*distinct(data.counts), prior)
            sd_of_mean = trace[-1].cov[0, 0] ** 0.5
        else:
            (mode, trace, converged), typical = climb(Sample(data), prior, rng)
            sd_of_mean = largest_sd(typical, trace[-1].cov[:-1, :-1])
    to_log_sigma = np.append(np.ones(data.dim), -0.5)
    q = Gaussian(mode * to_log_sigma, trace[-1].cov * np.outer(to_log_sigma, to_log_sigma))
    if caution := _caution(data, converged, q.sd[-1], sd_of_mean):
        warn(caution)
    return CalibratedFit(
        names=data.names,
        elbo=np.array([expansion.elbo for expansion in trace]),
        converged=converged,
        caution=caution,
        _q=q,
        _to_user_units=data.to_user_units,
    )


def climb_on_distinct(x: Array, c: Array, prior: Prior) -> Ascent:
    """Newton's method on the distinct counts x, which occur c times each."""

    def expand(theta: Array) -> Expansion:
        mu, tau = theta[0], np.exp(theta[1])
        terms = sum(row_terms(x[part], mu, tau) @ c[part] for part in chunks(len(x)))
        sums = sum_rows(np.reshape(terms, (6, 1)), np.ones((1, 1)))
        sums[-1, 0] = c.sum()
        return Expansion(theta, sums, c.sum(), prior)

    # Start from the moments, E x = exp(μ + σ²/2) and E x(x − 1) = (E x)² exp σ², kept above zero.
    mean = (c @ x + 0.5) / c.sum()
    variance = np.log(max(c @ (x * (x - 1)) / c.sum() / mean**2, 1.1))
    return newton(expand, np.array([np.log(mean) - variance / 2, -np.log(variance)]))


def _caution(data: Data, converged: bool, sd_of_log_sigma: float, sd_of_mean: float) -> str:
    """Why the fit should not be trusted, and what to do, or "" if it can be."""
    too_little = "The data are too few or too sparse for `fit`, whose intervals may be off"
    if not converged:
        why = "This fit did not converge: Newton's method found no peak"
    elif data.n < max(FEWEST_ROWS, 8 * data.dim**2):  # σ is then biased by dim/√(2n) > ¼ sd
        why = f"{too_little}: there are only {data.n} rows for {data.dim + 1} parameters"
    elif sd_of_log_sigma > LARGEST_SD_OF_LOG_SIGMA:
        why = f"{too_little}: they say little about σ"
    elif sd_of_mean > LARGEST_SD_OF_MEAN:
        why = f"{too_little}: they say little about the rate of some rows"
    else:
        return ""
    if data.table is None and data.offset is None:
        return f"{why}. Use `exact` or `mcmc`."
    return f"{why}. Use `mcmc`, with the same arguments."
