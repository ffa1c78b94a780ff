"""The method of moments: the μ and σ at which the model has the counts' mean and variance."""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.models.poisson_lognormal._inputs import check_counts, numbers


def mean_and_variance(mu: float, sigma: float) -> tuple[float, float]:
    """Of one count. The variance is the Poisson's own, plus that of the rate."""
    mean = float(np.exp(mu + sigma**2 / 2))
    return mean, mean + mean**2 * float(np.expm1(sigma**2))


def from_moments(mean: float, variance: float) -> tuple[float, float]:
    """The same two equations, solved for μ and σ."""
    sigma2 = np.log1p(max(variance - mean, 0) / mean**2)
    mu = np.log(mean) - sigma2 / 2
    return float(mu), float(np.sqrt(sigma2))


def moment_estimates(counts: ArrayLike) -> tuple[float, float]:
    """μ and σ. Counts that vary no more than a Poisson's give σ = 0."""
    x = numbers("counts", counts)
    check_counts("counts", x)
    if not x.any():
        raise ValueError("counts are all zero, which no finite μ matches. Use `exact`.")
    return from_moments(x.mean(dtype=float), x.var(dtype=float))
