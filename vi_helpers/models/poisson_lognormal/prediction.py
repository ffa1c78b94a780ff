"""Draws from the posterior predictive distribution: the data that a fit expects to see."""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole
from vi_helpers.inference.posterior import Posterior

LARGEST_LOG_RATE = 43.0  # NumPy draws no Poisson count beyond the largest 64-bit integer


def replicate(
    posterior: Posterior,
    n: int,
    *,
    covariates: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    n_draws: int = 200,
    rng: Seed = 0,
) -> Array:
    """New data sets of n counts each, of shape (n_draws, n), from any fit of this model.

    Each has its own draw of the parameters. `covariates` and `offset` are as in the fit, with the
    same columns in the same order, and n rows.
    """
    rng, n = np.random.default_rng(rng), whole("n", n)
    if covariates is None:
        covariates = np.empty((n, 0))
    else:
        flat = np.ndim(covariates) == 1
        covariates = finite_array("covariates", covariates, 1 if flat else 2)
        covariates = covariates.reshape(len(covariates), -1)
    if covariates.shape != (n, len(columns := posterior.names[1:-1])):
        why = f"Pass {n} rows, and the fit's columns: {', '.join(columns) or 'it has none'}."
        raise ValueError(f"covariates has shape {covariates.shape}. {why}")
    offset = np.zeros(n) if offset is None else finite_array("offset", offset, 1)
    if len(offset) != n:
        raise ValueError(f"offset has {len(offset)} rows. Pass {n}.")
    draws = posterior.sample(whole("n_draws", n_draws), rng)
    intercept, slopes, sigma = draws[:, :1], draws[:, 1:-1], draws[:, -1:]
    z = rng.normal(intercept + slopes @ covariates.T + offset, sigma)
    return rng.poisson(np.exp(np.minimum(z, LARGEST_LOG_RATE))).astype(float)
