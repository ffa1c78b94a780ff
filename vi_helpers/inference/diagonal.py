"""A Gaussian with independent coordinates, in time and memory that are linear in its dimension."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, frozen, refuse, whole_number
from vi_helpers.inference.gaussian import Gaussian, log_normal
from vi_helpers.inference.reporting import brief


class Diagonal(Gaussian):
    """N(mean, diag(variances)). Its matrices are built only when they are read."""

    variances: Array

    def __init__(self, mean: ArrayLike, variances: ArrayLike) -> None:
        variances = finite_array("variances", variances, 1)
        refuse("variances", variances, variances <= 0, "is not above zero")
        object.__setattr__(self, "mean", frozen(finite_array("mean", mean, 1)))
        object.__setattr__(self, "variances", frozen(variances))
        object.__setattr__(self, "_labels", None)

    @cached_property
    def cov(self) -> Array:
        return frozen(np.diag(self.variances))

    @property
    def sd(self) -> Array:
        return np.sqrt(self.variances)

    @property
    def log_det(self) -> float:
        return float(np.log(self.variances).sum())

    def log_density(self, z: ArrayLike) -> Array:
        return log_normal(self._points(z), self.mean, self.sd).sum(axis=-1)

    def sample(self, n: int, rng: Seed = 0) -> Array:
        noise = np.random.default_rng(rng).standard_normal((whole_number("n", n), self.dim))
        return self.mean + noise * self.sd

    def __repr__(self) -> str:
        return f"Diagonal(mean={brief(self.mean)}, variances={brief(self.variances)})"


def diagonal_kl(q: Diagonal, p: Diagonal) -> float:
    ratios = q.variances / p.variances
    return float(np.sum((q.mean - p.mean) ** 2 / p.variances + ratios - 1 - np.log(ratios)) / 2)


def marginal_of(q: Gaussian, columns: slice) -> Gaussian:
    if isinstance(q, Diagonal):
        return Diagonal(q.mean[columns], q.variances[columns])
    return Gaussian(q.mean[columns], q.cov[columns, columns])


def times_scale(q: Gaussian, noise: Array) -> Array:
    """Le for each row e, where LLᵀ is q's covariance: from q's own units to those of z."""
    return noise * q.sd if isinstance(q, Diagonal) else noise @ q.cholesky.T


def in_own_units(q: Gaussian, slopes: Array) -> Array:
    """Lᵀg for each row g: a gradient in z becomes one in q's own units."""
    return slopes * q.sd if isinstance(q, Diagonal) else slopes @ q.cholesky
