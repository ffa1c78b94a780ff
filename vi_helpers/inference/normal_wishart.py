"""The conjugate distribution of a multivariate normal's mean μ and precision matrix Λ."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, chunks, floats, frozen
from vi_helpers.inference.gaussian import LOG_2PI, read_mean_and_matrix
from vi_helpers.inference.labels import Labels, aligned, column_labels, matching, row_labels, taken

CHUNK = 4000  # rows worked on at once: few enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class NormalWishart:
    """Λ ~ Wishart(ν, C⁻¹) and μ | Λ ~ N(m, (κΛ)⁻¹), with m = `mean` and C = `scatter`.

    It is what one knows after κ points with mean m, and ν points whose outer products sum to C.
    """

    mean: Array
    kappa: float
    nu: float
    scatter: Array
    _labels: Labels = field(default=None, repr=False, kw_only=True)  # of a pandas `mean`

    def __post_init__(self) -> None:
        mean, scatter, labels = self.mean, self.scatter, self._labels
        if row_labels(mean) is not None or row_labels(scatter) is not None:
            mean, scatter, labels = read_mean_and_matrix(mean, scatter, "scatter")
        object.__setattr__(self, "mean", frozen(floats("mean", mean)))
        object.__setattr__(self, "scatter", frozen(floats("scatter", scatter)))
        object.__setattr__(self, "_labels", labels)

    def _points(self, points: Array) -> Array:
        """As an array, with its columns in the order of `mean` if both have labels."""
        order = matching("points", column_labels(points), "mean", self._labels)
        return taken(floats("points", points), order, axis=1)

    @property
    def dim(self) -> int:
        return len(self.mean)

    @cached_property
    def _whitener(self) -> Array:
        """The triangular A with AᵀA = C⁻¹."""
        return np.linalg.inv(np.linalg.cholesky(self.scatter))

    @cached_property
    def _log_det_scatter(self) -> float:
        return float(np.linalg.slogdet(self.scatter).logabsdet)

    @cached_property
    def _half_degrees(self) -> Array:
        return (self.nu - np.arange(self.dim)) / 2

    @cached_property
    def expected_log_det(self) -> float:
        """E[log |Λ|] = Σⱼ ψ((ν − j)/2) + d log 2 − log |C|, for j from 0 to d − 1."""
        digammas = scipy.special.digamma(self._half_degrees).sum()
        return digammas + self.dim * np.log(2) - self._log_det_scatter

    @cached_property
    def log_normaliser(self) -> float:
        """log ∫ |Λ|^((ν − d)/2) exp(−(κ (μ − m)ᵀΛ(μ − m) + tr CΛ)/2) dμ dΛ."""
        d = self.dim
        log_gamma = scipy.special.gammaln(self._half_degrees).sum()
        log_gamma += d * (d - 1) / 4 * np.log(np.pi)  # this makes it the multivariate Γ
        wishart = log_gamma + self.nu * (d * np.log(2) - self._log_det_scatter) / 2
        return wishart + d * (LOG_2PI - np.log(self.kappa)) / 2

    def expected_distance(self, points: Array) -> Array:
        """E[(x − μ)ᵀΛ(x − μ)] = ν (x − m)ᵀC⁻¹(x − m) + d/κ, from shape (n, d) to (n,)."""
        points = self._points(points)
        squares = np.empty(len(points))
        for rows in chunks(len(points), CHUNK):
            whitened = self._whitener @ (points[rows] - self.mean).T
            squares[rows] = np.einsum("ji,ji->i", whitened, whitened)
        return self.nu * squares + self.dim / self.kappa

    def expected_log_density(self, points: Array) -> Array:
        """E[log N(x; μ, Λ⁻¹)], from shape (n, d) to (n,)."""
        return (self.expected_log_det - self.dim * LOG_2PI - self.expected_distance(points)) / 2

    def update(self, points: Array, weights: Array) -> "NormalWishart":
        """The posterior from this prior, if point i is seen weights[i] times. All may be zero."""
        points, weights = aligned({"points": points, "weights": weights})
        points = self._points(points)
        weights = floats("weights", weights)
        size = weights.sum()
        mean = (self.kappa * self.mean + weights @ points) / (self.kappa + size)
        scatter = self.scatter + self.kappa * np.outer(self.mean - mean, self.mean - mean)
        for rows in chunks(len(points), CHUNK):
            offsets = points[rows] - mean
            scatter += (weights[rows] * offsets.T) @ offsets
        return NormalWishart(mean, self.kappa + size, self.nu + size, scatter, _labels=self._labels)

    def log_evidence(self, points: Array) -> float:
        """log p(points), if they are independent draws from one N(μ, Λ⁻¹) with this prior."""
        posterior = self.update(points, np.ones(len(points)))
        return posterior.log_normaliser - self.log_normaliser - points.size * LOG_2PI / 2

    def kl(self, other: "NormalWishart") -> float:
        """KL(self ‖ other)."""
        order = matching("other", other._labels, "this one", self._labels)
        if order is not None:
            scatter = other.scatter[np.ix_(order, order)]
            other = NormalWishart(other.mean[order], other.kappa, other.nu, scatter)
        return self._expected_log(self) - self._expected_log(other)

    def _expected_log(self, other: "NormalWishart") -> float:
        """E[log other(μ, Λ)], term by term from the integrand of `log_normaliser`."""
        [distance] = self.expected_distance(other.mean[None])
        trace = self.nu * np.sum(self._whitener @ other.scatter * self._whitener)
        twice = (other.nu - self.dim) * self.expected_log_det - other.kappa * distance - trace
        return twice / 2 - other.log_normaliser
