"""The exact posterior of up to three unknowns on a grid, if its log density is concave.

Such a posterior has one peak, and its tails fall at least exponentially. So a grid that is fine
near a good Gaussian's mean, and reaches 20 of its sds, covers all of it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.on_grid import Tabulated

LogDensity = Callable[[Array], Array]  # from shape (points, dim) to shape (points,)

MOST_UNKNOWNS = 3
MOST_POINTS = 129**3
REACH = 3  # of t, where a point lies 2 sinh(t) sds from the mean
TOLERANCE = 3e-3  # between a grid and every second point of it. The grid's own error is less
DEGREES_OF_FREEDOM = 4  # of the Student t that proposes draws


class Grid(NamedTuple):
    """`log_ceiling` is the largest log ratio of the density to `_log_proposal` on the grid."""

    points: Array
    mass: Array
    marginal: Tabulated
    log_evidence: float
    log_ceiling: float
    converged: bool


def on_grid(log_density: LogDensity, around: Gaussian, direction: Array) -> Grid:
    """The distribution of `direction @ z`, on grids that become finer until they are enough."""
    # z = mean + axes @ e, where e is about standard normal and only e[0] changes direction @ z.
    rotation, _ = np.linalg.qr((direction @ around.cholesky)[:, None], mode="complete")
    axes = around.cholesky @ rotation
    axes[:, 0] *= np.sign(direction @ axes[:, 0])
    dim, size = around.dim, 33
    while True:
        t = np.linspace(-REACH, REACH, size)
        grid = np.stack(np.meshgrid(*[t] * dim, indexing="ij"), axis=-1).reshape(-1, dim)
        e = 2 * np.sinh(grid)
        points = around.mean + e @ axes.T
        log_p = log_density(points)
        log_volumes = np.log(2 * np.cosh(grid) * (t[1] - t[0])).sum(axis=1) + around.log_det / 2
        log_mass = (log_p + log_volumes).reshape([size] * dim)
        log_evidence = float(scipy.special.logsumexp(log_mass))
        mass = np.exp(log_mass - log_evidence)
        is_fine = _change_if_coarser(mass, e) < TOLERANCE
        if is_fine or (2 * size - 1) ** dim > MOST_POINTS:
            break
        size = 2 * size - 1
    is_covered = mass[(np.s_[1:-1],) * dim].sum() > 1 - 1e-6

    closer = np.linspace(-REACH, REACH, 4001)
    root = np.sqrt(mass.reshape(size, -1).sum(axis=1))  # so that no spline makes a density negative
    between = scipy.interpolate.make_interp_spline(t, root, k=5)(closer) ** 2
    sd = direction @ axes[:, 0]
    density = between / (2 * np.cosh(closer) * (t[1] - t[0]) * sd)
    marginal = Tabulated(direction @ around.mean + sd * 2 * np.sinh(closer), density)
    log_ceiling = float(np.max(log_p - _log_proposal(e)))
    converged = bool(is_fine and is_covered)
    kept = np.flatnonzero(mass > 1e-16)
    return Grid(points[kept], mass.ravel()[kept], marginal, log_evidence, log_ceiling, converged)


def _change_if_coarser(mass: Array, e: Array) -> float:
    """The largest change in the total or in a moment, if only every second point is used."""
    coarse, every_second = np.zeros_like(mass), (np.s_[::2],) * mass.ndim
    coarse[every_second] = mass[every_second] * 2**mass.ndim
    change = (coarse - mass).ravel()
    return float(np.abs([change.sum(), *change @ e, *change @ e**2]).max())


def draws(
    log_density: LogDensity, around: Gaussian, log_ceiling: float, n: int, rng: np.random.Generator
) -> Array:
    """Independent draws by rejection sampling, of shape (n, dim)."""
    kept = np.empty((0, around.dim))
    while len(kept) < n:
        squares = rng.chisquare(DEGREES_OF_FREEDOM, (n, 1)) / DEGREES_OF_FREEDOM
        e = rng.standard_normal((n, around.dim)) / np.sqrt(squares)
        z = around.mean + e @ around.cholesky.T
        # The ratio's peak may lie between the grid's points, so leave some room above them.
        log_chance = log_density(z) - _log_proposal(e) - log_ceiling - 0.2
        kept = np.vstack([kept, z[-rng.exponential(size=n) < log_chance]])
    return kept[:n]


def _log_proposal(e: Array) -> Array:
    """Up to a constant."""
    power = (DEGREES_OF_FREEDOM + e.shape[1]) / 2
    return -power * np.log1p(np.sum(e**2, axis=1) / DEGREES_OF_FREEDOM)
