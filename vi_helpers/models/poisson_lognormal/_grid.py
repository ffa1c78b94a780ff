"""Placing `exact`'s grid where the posterior is, and refining it.

Each row of the grid has one value of log τ = −2 log σ, and its own range of μ. So the grid follows
the funnel that few counts give, and the thin curved ridge that sparse counts give.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal._inputs import Distinct
from vi_helpers.models.poisson_lognormal.prior import Prior

DROP = 20.0  # the grid ends where the log density has fallen by this much
FINE = 401  # points a side, after interpolation

LogJoint = Callable[[Array, Array], tuple[Array, Array, Array]]
"""From μ and log τ to the value, its slope in μ, and its bend in μ."""


class Grid(NamedTuple):
    """`log_joint[i, j]` is at `log_tau[i]` and `mu[i, j]`."""

    log_tau: Array
    mu: Array
    log_joint: Array

    def coarser(self) -> "Grid":
        """Every other row and column."""
        return Grid(self.log_tau[::2], self.mu[::2, ::2], self.log_joint[::2, ::2])

    def interpolated(self) -> "Grid":
        """FINE points a side, by cubic splines along both axes."""
        mu = _spline(_spline(self.mu, axis=0), axis=1)
        log_joint = _spline(_spline(self.log_joint, axis=0), axis=1)
        return Grid(_spline(self.log_tau, axis=0), mu, log_joint)


def span_of_log_tau(log_joint: LogJoint, counts: Distinct, prior: Prior) -> tuple[float, float]:
    """Start from every log τ that is conceivable, and zoom in on those that are probable."""
    most_added_to_a0 = min(counts.n / 2, float(prior.b0 * (counts.times @ counts.x)) ** 0.5)
    high = np.log(2 * (prior.a0 + DROP + most_added_to_a0) / prior.b0)
    low = min(high, 0) - DROP
    while True:
        log_tau = np.linspace(low, high, 17)
        _, peak, width = _ridge(log_joint, log_tau, counts.rough_mu)
        log_mass = peak + np.log(width)
        inside = np.flatnonzero(log_mass >= log_mass.max() - DROP)
        first, last = inside[0], inside[-1]
        low, high = log_tau[max(first - 1, 0)], log_tau[min(last + 1, 16)]
        if last - first >= 10:
            return low, high


def span_of_mu(log_joint: LogJoint, log_tau: Array, rough_mu: float) -> tuple[Array, Array]:
    """For each log τ, the μ on either side at which the value is DROP below its peak."""
    best, peak, width = _ridge(log_joint, log_tau, rough_mu)
    reach = np.sqrt(2 * DROP) * width  # right if the peak were Gaussian
    ends = np.concatenate([best - reach, best + reach])
    for _ in range(100):
        value, slope, _ = log_joint(ends, np.tile(log_tau, 2))
        excess = value - np.tile(peak - DROP, 2)
        ends = ends - excess / slope
        if np.abs(excess).max() < 0.01:
            break
    low, high = np.split(ends, 2)
    return low, high


def _ridge(log_joint: LogJoint, log_tau: Array, rough_mu: float) -> tuple[Array, Array, Array]:
    """For each log τ, the best μ by Newton's method, the value there, and the peak's width."""
    mu = np.full(len(log_tau), rough_mu)
    for _ in range(100):
        value, slope, bend = log_joint(mu, log_tau)
        mu = mu + slope / bend
        if np.all(slope**2 / bend < 1e-6 + 1e-12 * np.abs(value)):
            break
    return mu, value, bend**-0.5


def _spline(values: Array, axis: int) -> Array:
    known = np.linspace(0, 1, values.shape[axis])
    return scipy.interpolate.CubicSpline(known, values, axis=axis)(np.linspace(0, 1, FINE))
