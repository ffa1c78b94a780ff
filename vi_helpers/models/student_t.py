"""Measurements with outliers: xᵢ ~ Student t(ν, μ, σ), μ ~ N(0, 100²), σ ~ Exponential(mean 10).

The unknowns are z = (μ, log σ), with a row for each draw. Every constant is kept.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, positive_number, whole_number
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.labels import aligned_to_broadcast
from vi_helpers.models._fixed_priors import refuse_beyond_prior

__all__ = ["log_density", "log_likelihood", "log_prior", "replicate"]

NU, SD_OF_MU, MEAN_OF_SIGMA = 4.0, 100.0, 10.0


def log_likelihood(x: Array | float, mu: Array | float, sigma: Array | float, nu: float) -> Array:
    """log p(x | μ, σ), entry by entry."""
    x, mu, sigma = aligned_to_broadcast({"x": x, "mu": mu, "sigma": sigma})
    log_c = math.lgamma((nu + 1) / 2) - math.lgamma(nu / 2) - math.log(nu * math.pi) / 2
    return log_c - np.log(sigma) - (nu + 1) / 2 * np.log1p(((x - mu) / sigma) ** 2 / nu)


def log_prior(u: Array | float) -> Array:
    """The log density of u = log σ: that of σ at exp u, plus the log-Jacobian, which is u."""
    return -np.log(MEAN_OF_SIGMA) - np.exp(u) / MEAN_OF_SIGMA + u


def log_density(z: Array, x: ArrayLike, *, nu: float = NU) -> Array:
    """log p(x, μ, log σ), from shape (draws, 2) to shape (draws,)."""
    mu, u = z[:, :1], z[:, 1:]
    terms = log_likelihood(_checked(x), mu, np.exp(u), positive_number("nu", nu))
    return terms.sum(axis=1) + (log_normal(mu, 0, SD_OF_MU) + log_prior(u))[:, 0]


def replicate(z: Array, n: int, *, nu: float = NU, rng: Seed = 0) -> Array:
    """A new data set of n measurements for each row of z, of shape (draws, n)."""
    noise = np.random.default_rng(rng).standard_t(
        positive_number("nu", nu), (len(z), whole_number("n", n))
    )
    return z[:, :1] + np.exp(z[:, 1:]) * noise


def _checked(x: ArrayLike) -> Array:
    x = finite_array("x", x, 1)
    middle = len(x) // 2  # medians by sorting, which is quicker for a few values
    centre = np.sort(x)[middle]
    spread = np.sort(np.abs(x - centre))[middle]
    refuse_beyond_prior("The spread of x", spread, 5 * MEAN_OF_SIGMA)
    # The prior pulls μ towards zero, by about this many posterior sds.
    bias = abs(centre) * spread / math.sqrt(len(x)) / SD_OF_MU**2
    prior_sds_allowed = 3 if bias > 0.1 else 10
    refuse_beyond_prior("The centre of x", centre, prior_sds_allowed * SD_OF_MU)
    return x
