"""The two numbers of the prior that depend on the units of the data, unless the user gives them."""

import numpy as np
import scipy

from vi_helpers.inference.arrays import chunks
from vi_helpers.models.poisson_lognormal._covariates import Data
from vi_helpers.models.poisson_lognormal.prior import Prior

ROWS = 1000  # enough to give σ² its order of size


def read_prior(data: Data, m0: float | None, s0: float, a0: float, b0: float | None) -> Prior:
    if m0 is None:
        m0 = _m0(data)
    if b0 is None:
        b0 = _b0(data)
    return Prior(m0, s0, a0, b0)


def _m0(data: Data) -> float:
    """The log rate at which the mean exposure gives one count, whatever the exposure's unit."""
    if data.offset is None:
        return Prior.m0
    log_sum = scipy.special.logsumexp
    totals = [log_sum(data.offset[rows].astype(float)) for rows in chunks(data.n)]
    return float(np.log(data.n) - log_sum(totals))


def _b0(data: Data) -> float:
    """The usual b₀, unless the counts show that σ² is smaller still. Then it would inflate σ.

    Only large counts can show that: a count x gives its log rate with a variance of about 1/x.
    """
    rows = slice(None, None, max(1, data.n // (ROWS + data.dim)))
    noise = np.mean(1 / (data.counts[rows].astype(float) + 0.5))
    if noise >= Prior.b0 or data.n <= data.dim:
        return Prior.b0
    x, d, offset = data.batch(rows)
    log_rates = np.log(x + 0.5) - offset
    residuals = log_rates - d @ np.linalg.lstsq(d, log_rates)[0]
    return float(min(Prior.b0, noise + residuals @ residuals / (len(x) - data.dim)))
