"""The exact posterior of μ and σ, by evaluating it on a grid: the yardstick for every other fit.

Each row of the grid has one value of l = log τ = −2 log σ, and its own range of μ. So the grid
follows the funnel that few counts give, and the thin curved ridge that sparse counts give.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.poisson_lognormal.inputs import NAMES, Prior, chunks, distinct, read_counts
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.tabulated import GridPosterior

DROP = 20.0  # the grid ends where the log density has fallen by this much
FINE = 401  # points a side, after interpolation


@dataclass(frozen=True)
class LogJoint:
    """log p(counts, μ, l), from the distinct counts x and their multiplicities c."""

    x: Array
    c: Array
    prior: Prior

    def __call__(self, mu: Array, log_tau: Array) -> tuple[Array, Array, Array]:
        """Its value, its slope in μ, and minus its second derivative in μ, which is positive."""
        m0, s0, a0, b0 = self.prior.m0, self.prior.s0, self.prior.a0, self.prior.b0
        tau = np.exp(log_tau)
        value = -((mu - m0) ** 2) / (2 * s0**2) - np.log(s0) - LOG_2PI / 2
        value += a0 * np.log(b0 * tau) - b0 * tau - scipy.special.gammaln(a0)
        slope, bend = (m0 - mu) / s0**2, np.full(len(mu), s0**-2)
        for rows in chunks(len(self.x), 32):
            q, c = free_factors(self.x[rows, None], mu, tau, nodes=None), self.c[rows]
            value += c @ q.log_marginal
            slope += c @ q.m1 * tau
            bend += c @ np.maximum(tau - tau**2 * q.var, 0)
        return value, slope, bend


def ridge(log_joint: LogJoint, log_tau: Array) -> tuple[Array, Array, Array]:
    """For each l, the best μ by Newton's method, the value there, and the width of the peak."""
    mu = np.full(len(log_tau), np.average(np.log(log_joint.x + 0.5), weights=log_joint.c))
    for _ in range(100):
        value, slope, bend = log_joint(mu, log_tau)
        mu = mu + slope / bend
        if np.all(slope**2 / bend < 1e-6 + 1e-12 * np.abs(value)):
            break
    return mu, value, bend**-0.5


def span_of_log_tau(log_joint: LogJoint) -> tuple[float, float]:
    """Start from every l that is conceivable, and zoom in on those that are probable."""
    x, c, prior = log_joint.x, log_joint.c, log_joint.prior
    pull = min(c.sum() / 2, np.sqrt(prior.b0 * (c @ x)))  # the most that the data add to a0
    high = np.log(2 * (prior.a0 + DROP + pull) / prior.b0)
    low = min(high, 0) - DROP
    while True:
        log_tau = np.linspace(low, high, 17)
        _, peak, width = ridge(log_joint, log_tau)
        log_mass = peak + np.log(width)
        inside = np.flatnonzero(log_mass >= log_mass.max() - DROP)
        low, high = log_tau[max(inside[0] - 1, 0)], log_tau[min(inside[-1] + 1, 16)]
        if inside[-1] - inside[0] >= 10:
            return low, high


def span_of_mu(log_joint: LogJoint, log_tau: Array) -> Array:
    """For each l, the μ on either side at which the value is DROP below its peak: shape (l, 2)."""
    best, peak, width = ridge(log_joint, log_tau)
    ends = (best[:, None] + np.outer(width, [-1, 1]) * np.sqrt(2 * DROP)).ravel()
    for _ in range(100):
        value, slope, _ = log_joint(ends, log_tau.repeat(2))
        excess = value - (peak.repeat(2) - DROP)
        ends = ends - excess / slope
        if np.abs(excess).max() < 0.01:
            break
    return ends.reshape(-1, 2)


def interpolate(log_tau: Array, mu: Array, values: Array) -> tuple[Array, Array, Array]:
    """The same three on a finer grid, by cubic splines along both of its axes."""

    def finer(array: Array, axis: int) -> Array:
        known = np.linspace(0, 1, array.shape[axis])
        return scipy.interpolate.CubicSpline(known, array, axis=axis)(np.linspace(0, 1, FINE))

    return finer(log_tau, 0), finer(finer(mu, 0), 1), finer(finer(values, 0), 1)


def normalise(log_tau: Array, mu: Array, values: Array) -> tuple[Array, float]:
    """The probability of each cell of a grid, and the log evidence."""
    area = (log_tau[1] - log_tau[0]) * np.abs(mu[:, 1:2] - mu[:, :1])
    mass = np.exp(values - values.max()) * area
    return mass / mass.sum(), float(values.max() + np.log(mass.sum()))


def exact(
    counts: ArrayLike,
    *,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float = Prior.b0,
) -> GridPosterior:
    """The posterior of μ and σ, and the `log_evidence`, with every zᵢ integrated out.

    The priors are μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0). The grid is refined until leaving out
    every other row and column moves under 1% of the probability. The time grows with the number
    of distinct counts, and hardly with the number of counts.
    """
    prior = Prior(m0, s0, a0, b0)
    log_joint = LogJoint(*distinct(read_counts(counts)), prior)
    span = span_of_log_tau(log_joint)
    for points in (25, 49, 97, 193):
        log_tau = np.linspace(*span, points)
        low, high = span_of_mu(log_joint, log_tau).T
        mu = np.linspace(low, high, points, axis=1)
        rows = with_progress(range(points), "Grid")
        values = np.array([log_joint(mu[i], log_tau[i].repeat(points))[0] for i in rows])
        fine = interpolate(log_tau, mu, values)
        mass, log_evidence = normalise(*fine)
        rough_mass, _ = normalise(*interpolate(log_tau[::2], mu[::2, ::2], values[::2, ::2]))
        if converged := bool(np.abs(mass - rough_mass).sum() / 2 < 0.01):
            break
    else:
        warn("The finest grid does not resolve this posterior. Compare it with `mcmc`.")
    sigma = np.exp(-fine[0] / 2)
    return GridPosterior(
        names=NAMES,
        mu=fine[1][::-1],
        sigma=sigma[::-1],
        mass=mass[::-1],
        log_evidence=log_evidence,
        converged=converged,
    )
