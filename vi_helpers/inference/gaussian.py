"""The multivariate normal distribution, and the KL divergence between two of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import (
    Array,
    Seed,
    finite_array,
    floats,
    frozen,
    refuse,
    whole_number,
)
from vi_helpers.inference.labels import (
    Labels,
    column_labels,
    is_numbering,
    labels_along,
    matching,
    orders,
    row_labels,
    taken,
)

LOG_2PI = float(np.log(2 * np.pi))


def log_normal(z: Array, m: Array | float, s: Array | float) -> Array:
    """log N(z; m, s²), entry by entry."""
    return -(((z - m) / s) ** 2 + LOG_2PI) / 2 - np.log(s)


@dataclass(frozen=True, eq=False, init=False)
class Gaussian:
    """N(mean, cov), with `mean` of shape (dim,) and `cov` of shape (dim, dim).

    If they are pandas objects, the coordinates are in the order of `mean`. Their labels are kept,
    to match those of `cov`, and of any labelled points that come later.
    """

    mean: Array
    cov: Array
    _labels: Labels = field(init=False, repr=False)

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        mean, cov, labels = read_mean_and_matrix(mean, cov)
        sd = np.sqrt(np.abs(np.diag(cov)))
        lopsided = np.abs(cov - cov.T) > 1e-8 * np.outer(sd, sd)
        refuse("cov", cov, lopsided, "differs from its mirror image. Make cov symmetric")
        object.__setattr__(self, "mean", frozen(mean))
        object.__setattr__(self, "cov", frozen(cov))
        object.__setattr__(self, "_labels", labels)
        try:
            _ = self.cholesky
        except np.linalg.LinAlgError:
            why = "Variances must be positive, and correlations between -1 and 1."
            raise ValueError(f"cov is not positive definite. {why}") from None

    @property
    def dim(self) -> int:
        return len(self.mean)

    @property
    def sd(self) -> Array:
        return np.sqrt(self.cov.diagonal())

    @cached_property
    def cholesky(self) -> Array:
        """The lower triangular L with L Lᵀ = cov."""
        return frozen(np.linalg.cholesky(self.cov))

    @cached_property
    def precision(self) -> Array:
        """Λ = cov⁻¹."""
        inverse = np.linalg.inv(self.cholesky)
        return frozen(inverse.T @ inverse)

    @property
    def log_det(self) -> float:
        return 2 * float(np.log(np.diag(self.cholesky)).sum())

    def log_density(self, z: ArrayLike) -> Array:
        """log N(z; mean, cov), from shape (..., dim) to shape (...)."""
        offset = self._points(z) - self.mean
        squared_distance = np.sum(offset @ self.precision * offset, axis=-1)
        return -(squared_distance + self.log_det + self.dim * LOG_2PI) / 2

    def _points(self, z: ArrayLike) -> Array:
        z = read_points("z", z, self)
        if z.shape[-1:] != (self.dim,):
            raise ValueError(f"z has shape {z.shape}. Its last axis must have length {self.dim}.")
        return z

    def entropy(self) -> float:
        """−E[log density]."""
        return (self.log_det + self.dim * (1 + LOG_2PI)) / 2

    def sample(self, n: int, rng: Seed = 0) -> Array:
        """Draws, of shape (n, dim)."""
        noise = np.random.default_rng(rng).standard_normal((whole_number("n", n), self.dim))
        return self.mean + noise @ self.cholesky.T

    def condition(self, observed: Mapping[int, float]) -> "Gaussian":
        """The distribution of the other coordinates a, given {index: value} for some, b.

        Its mean is μ_a + Σ_ab Σ_bb⁻¹ (b − μ_b), and its covariance Σ_aa − Σ_ab Σ_bb⁻¹ Σ_ba.
        """
        if not set(observed) < set(range(self.dim)):
            why = f"Use indices from 0 to {self.dim - 1}, and leave at least one out."
            raise ValueError(f"observed has indices {list(observed)}. {why}")
        a = [i for i in range(self.dim) if i not in observed]
        b = list(observed)
        values = finite_array("observed", list(observed.values()), 1)
        gain = np.linalg.solve(self.cov[np.ix_(b, b)], self.cov[np.ix_(b, a)]).T
        mean = self.mean[a] + gain @ (values - self.mean[b])
        return Gaussian(mean, self.cov[np.ix_(a, a)] - gain @ self.cov[np.ix_(b, a)])


def kl(q: Gaussian, p: Gaussian) -> float:
    """KL(q ‖ p) = E_q[log q − log p]."""
    if q.dim != p.dim:
        raise ValueError(f"q has {q.dim} dimensions and p has {p.dim}. They must be the same.")
    q = in_the_order_of(p, q)
    expected_log_p = p.log_density(q.mean) - np.sum(p.precision * q.cov) / 2
    return float(-q.entropy() - expected_log_p)


def in_the_order_of(p: Gaussian, q: Gaussian) -> Gaussian:
    """q, with its coordinates in p's order if both have labels."""
    order = matching("q", q._labels, "p", p._labels)
    return q if order is None else Gaussian(q.mean[order], q.cov[np.ix_(order, order)])


def read_points(name: str, points: ArrayLike, gaussian: Gaussian) -> Array:
    """Points as floats, with their last axis in the Gaussian's order if both have labels."""
    order = matching(name, labels_along(points, -1), "the Gaussian", gaussian._labels)
    return taken(floats(name, points), order, axis=-1)


def read_mean_and_matrix(
    mean: ArrayLike, cov: ArrayLike, name: str = "cov"
) -> tuple[Array, Array, Labels]:
    """The mean, the covariance in the mean's order, and their labels if they have any."""
    axes = {
        "mean": row_labels(mean),
        f"{name}.index": row_labels(cov),
        f"{name}.columns": column_labels(cov),
    }
    mean = finite_array("mean", mean, 1)
    cov = finite_array(name, cov, 2)
    if cov.shape != (len(mean), len(mean)):
        raise ValueError(f"{name} has shape {cov.shape}. Give it a row and a column for each mean.")
    order = orders(axes)
    cov = taken(cov, order[f"{name}.index"])
    cov = taken(cov, order[f"{name}.columns"], axis=1)
    known = [labels for labels in axes.values() if labels is not None]
    return mean, cov, min(known, key=is_numbering, default=None)
