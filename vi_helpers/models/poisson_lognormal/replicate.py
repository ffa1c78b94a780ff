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
    columns = _checked_covariates(covariates, n, names=posterior.names[1:-1])
    offset = np.zeros(n) if offset is None else finite_array("offset", offset, 1)
    if len(offset) != n:
        raise ValueError(f"offset has {len(offset)} rows. Pass {n}.")
    draws = posterior.sample(whole("n_draws", n_draws), rng)
    intercept, slopes, sigma = draws[:, :1], draws[:, 1:-1], draws[:, -1:]
    z = rng.normal(intercept + slopes @ columns.T + offset, sigma)
    return rng.poisson(np.exp(np.minimum(z, LARGEST_LOG_RATE))).astype(float)


def _checked_covariates(covariates: ArrayLike | None, n: int, names: tuple[str, ...]) -> Array:
    if covariates is None:
        columns = np.empty((n, 0))
    elif np.ndim(covariates) == 1:
        columns = finite_array("covariates", covariates, 1)[:, None]
    else:
        columns = finite_array("covariates", covariates, 2)
    if columns.shape != (n, len(names)):
        why = f"Pass {n} rows, and the fit's columns: {', '.join(names) or 'it has none'}."
        raise ValueError(f"covariates has shape {columns.shape}. {why}")
    return columns
