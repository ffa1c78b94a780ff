"""One count with μ and σ known: z ~ N(0.4, 1.2²), and x ~ Poisson(exp z) is seen to be 3.

The posterior has no closed form, but with a single unknown a grid gives the truth.
"""

from math import lgamma

import numpy as np

from vi_helpers.inference.arrays import Array, floats
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.on_grid import closest_normal, integral, kl_on_grid

__all__ = ["best_q", "elbo", "kl", "log_evidence", "log_joint"]

X, MU, SIGMA = 3, 0.4, 1.2
GRID = np.linspace(-14, 14, 1401)


def log_joint(z: Array) -> Array:
    """log p(x, z), with every constant, from shape (draws, 1) to shape (draws,)."""
    z = floats("z", z)[..., 0]
    return X * z - np.exp(z) - lgamma(X + 1) + log_normal(z, MU, SIGMA)


def log_evidence() -> float:
    """log p(x)."""
    return float(np.log(integral(np.exp(log_joint(GRID[:, None])), GRID)))


def log_posterior() -> Array:
    """log p(z | x) on the grid."""
    return log_joint(GRID[:, None]) - log_evidence()


def elbo(m: float, s: float) -> float:
    """The ELBO of q = N(m, s²). It has no use for the posterior."""
    log_q = log_normal(GRID, m, s)
    return float(integral(np.exp(log_q) * (log_joint(GRID[:, None]) - log_q), GRID))


def kl(m: float, s: float) -> float:
    """KL(q ‖ posterior), for q = N(m, s²)."""
    return float(kl_on_grid(log_normal(GRID, m, s), log_posterior(), GRID))


def best_q() -> tuple[float, float]:
    """The m and s with the largest ELBO."""
    return closest_normal(log_posterior(), GRID)
