"""Draws from the posterior predictive distribution: the data that a fit expects to see."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.posterior import Posterior
from vi_helpers.models.poisson_lognormal._new_rows import read_new_rows

LARGEST_LOG_RATE = 43.0  # NumPy draws no Poisson count beyond the largest 64-bit integer


def replicate(
    posterior: Posterior,
    n: int,
    *,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    n_draws: int = 200,
    rng: Seed = 0,
) -> Array:
    """New data sets of n counts each, of shape (n_draws, n), from any fit of this model.

    Each has its own draw of the parameters. `covariates` and `offset` are as in the fit, with n
    rows. Named columns may be in any order, and a category may have any of the levels that the fit
    saw. The counts are in the order of the rows of `covariates`.
    """
    rng = np.random.default_rng(rng)
    n = whole_number("n", n)
    columns, offset = read_new_rows(posterior, n, covariates, offset)
    draws = posterior.sample(whole_number("n_draws", n_draws), rng)
    intercept, slopes, sigma = draws[:, :1], draws[:, 1:-1], draws[:, -1:]
    z = rng.normal(intercept + slopes @ columns.T + offset, sigma)
    return rng.poisson(np.exp(np.minimum(z, LARGEST_LOG_RATE))).astype(float)
