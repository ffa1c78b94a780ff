"""With one unknown, an integral is a sum over an evenly spaced grid, times its spacing."""

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI


def log_normal(z: Array, m: Array | float, s: float) -> Array:
    """log N(z; m, s²), entry by entry."""
    return -(((z - m) / s) ** 2 + LOG_2PI) / 2 - np.log(s)


def integral(values: Array, grid: Array) -> Array:
    """Along the last axis. The values must fade to nothing at both ends of the grid."""
    return values.sum(axis=-1) * (grid[1] - grid[0])


def kl_on_grid(log_q: Array, log_p: Array, grid: Array) -> Array:
    """∫ q (log q − log p) dz."""
    return integral(np.exp(log_q) * (log_q - log_p), grid)


def closest_normal(log_p: Array, grid: Array, *, forward: bool = False) -> tuple[float, float]:
    """The mean and sd of the normal q with the smallest KL(q ‖ p), or KL(p ‖ q) if `forward`."""
    p = np.exp(log_p)
    mean = float(integral(p * grid, grid))
    sd = float(np.sqrt(integral(p * (grid - mean) ** 2, grid)))
    if forward:
        return mean, sd

    def divergence(at: Array) -> float:
        return float(kl_on_grid(log_normal(grid, at[0], np.exp(at[1])), log_p, grid))

    # This KL may have several minima: search both from p's peak, and from a q that covers p.
    starts = [(grid[p.argmax()], np.log(sd / 4)), (mean, np.log(sd))]
    searches = [scipy.optimize.minimize(divergence, at, method="Nelder-Mead") for at in starts]
    m, log_s = min(searches, key=lambda search: search.fun).x
    return float(m), float(np.exp(log_s))
