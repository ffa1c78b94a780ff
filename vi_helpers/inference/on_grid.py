"""With one unknown, an integral is a sum over an evenly spaced grid, times its spacing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A distribution on the line, from its density at increasing points."""

    points: Array
    density: Array

    def mean(self) -> float:
        return self._expect(self.points)

    def std(self) -> float:
        return self._expect((self.points - self.mean()) ** 2) ** 0.5

    def ppf(self, q: Any) -> Any:
        areas = np.diff(self.points) * (self.density[1:] + self.density[:-1])
        return np.interp(q, np.append(0, areas.cumsum()) / areas.sum(), self.points)

    def pdf(self, x: Any) -> Any:
        return np.interp(x, self.points, self.density, left=0, right=0)

    def _expect(self, values: Array) -> float:
        return float(np.average(values, weights=self.density * np.gradient(self.points)))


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
