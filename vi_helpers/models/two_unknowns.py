"""The exact posterior of any model with two unknowns, from its log density on a grid."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.monte_carlo import LogDensity, evaluate
from vi_helpers.inference.on_grid import Tabulated
from vi_helpers.inference.posterior import EXACT, GaussianFit, Marginal, Posterior
from vi_helpers.inference.reporting import warn

__all__ = ["exact"]

SDS = np.linspace(-10, 10, 161)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Plane(Posterior):
    """`mass[i, j]` is the probability of the cell around (`grid[0, i]`, `grid[1, j]`)."""

    grid: Array
    mass: Array
    _kind: ClassVar[str] = EXACT

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        cells = rng.choice(self.mass.size, whole_number("n", n), p=self.mass.ravel())
        spacing = self.grid[:, 1] - self.grid[:, 0]
        index = np.column_stack(np.unravel_index(cells, self.mass.shape))
        return self.grid[:, 0] + spacing * (index + rng.uniform(-0.5, 0.5, (n, 2)))

    def _marginal(self, index: int) -> Marginal:
        points = self.grid[index]
        return Tabulated(points, self.mass.sum(axis=1 - index) / (points[1] - points[0]))


def exact(log_density: LogDensity, *, around: GaussianFit) -> Plane:
    """The posterior within 10 sds of a fit's mean. A mode beyond that goes unseen."""
    if around.q.dim != 2:
        why = "and a grid has 2. Use inference.hmc(around)."
        raise ValueError(f"around has {around.q.dim} parameters, {why}")
    if not np.array_equal(around.sample(1), around.q.sample(1)):
        why = "A grid needs a log density of z itself. Use inference.hmc(around)."
        raise ValueError(f"around has parameters with limits. {why}")
    grid = around.q.mean[:, None] + np.outer(around.q.sd, SDS)
    rows = np.stack(np.meshgrid(*grid, indexing="ij"), axis=-1)
    log_p = np.array([evaluate(log_density, row, allow_zero=True) for row in rows])
    mass = np.exp(log_p - log_p.max())
    mass /= mass.sum()
    converged = bool(mass[1:-1, 1:-1].sum() > 1 - 1e-5)
    if not converged:
        warn("The posterior reaches the grid's edge, 10 sds from q's mean. Use inference.hmc.")
    return Plane(names=around.names, grid=grid, mass=mass, converged=converged)
