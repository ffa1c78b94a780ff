"""A posterior with two peaks, which no normal q can fit: 0.4 N(−d, 0.5²) + 0.6 N(d, 0.5²)."""

import numpy as np

from vi_helpers.inference.arrays import Array, floats
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.on_grid import closest_normal, kl_on_grid

__all__ = ["best_q", "divergences"]

GRID = np.linspace(-25, 25, 801)


def log_posterior(z: Array, d: float) -> Array:
    """With the peaks at ±d."""
    return np.logaddexp(np.log(0.4) + log_normal(z, -d, 0.5), np.log(0.6) + log_normal(z, d, 0.5))


def divergences(m: Array | float, s: float, d: float = 2.0) -> tuple[Array, Array]:
    """KL(q ‖ p) and KL(p ‖ q), for q = N(m, s²). Each has the shape of m."""
    log_q = log_normal(GRID, floats("m", m)[..., None], s)
    log_p = log_posterior(GRID, d)
    return kl_on_grid(log_q, log_p, GRID), kl_on_grid(log_p, log_q, GRID)


def best_q(d: float = 2.0, *, forward: bool = False) -> tuple[float, float]:
    """The m and s that minimise KL(q ‖ p), or KL(p ‖ q) if `forward`."""
    return closest_normal(log_posterior(GRID, d), GRID, forward=forward)
