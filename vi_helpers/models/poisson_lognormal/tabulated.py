"""A posterior of μ and σ that is known by its values on a grid."""

from dataclasses import dataclass

import numpy as np

from vi_helpers.inference.arrays import Array, Seed, whole
from vi_helpers.inference.on_grid import Tabulated
from vi_helpers.inference.posterior import Marginal, Posterior


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GridPosterior(Posterior):
    """`mass[i, j]` is the probability of the cell around `mu[i, j]` and `sigma[i]`."""

    mu: Array
    sigma: Array
    mass: Array
    log_evidence: float

    @property
    def density(self) -> Array:
        """p(μ, σ | counts) at each point of the grid."""
        return self.mass / np.gradient(self.mu, axis=1) / np.gradient(self.sigma)[:, None]

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        cells = rng.choice(self.mass.size, whole("n", n), p=self.mass.ravel())
        i, j = np.unravel_index(cells, self.mass.shape)
        across, up = rng.uniform(-0.5, 0.5, (2, n))
        mu = self.mu[i, j] + across * (self.mu[i, 1] - self.mu[i, 0])
        return np.column_stack([mu, self.sigma[i] * (self.sigma[1] / self.sigma[0]) ** up])

    def _marginal(self, index: int) -> Marginal:
        if index == 1:
            return Tabulated(self.sigma, self.mass.sum(axis=1) / np.gradient(self.sigma))
        points = np.linspace(self.mu.min(), self.mu.max(), 4001)
        rows = zip(self.mu, self.mass / np.gradient(self.mu, axis=1), strict=True)
        parts = [np.interp(points, mu, density, left=0, right=0) for mu, density in rows]
        return Tabulated(points, np.sum(parts, axis=0))
