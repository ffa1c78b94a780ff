"""Posteriors in the plane that no Gaussian fits. Each is normalised, so its KL from q is known.

Points have the shape (draws, 2), and `gradient` is that of `log_density`.
"""

from dataclasses import dataclass, replace

import autograd.numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI

__all__ = ["BANANA", "FUNNEL", "TWO_PEAKS"]


@dataclass(frozen=True)
class Bent:
    """y₁ ~ N(0, 1), and y₂ is normal with mean bend · (y₁² − 1) and sd width · exp(flare · y₁).

    z is y, turned anticlockwise by some `degrees`.
    """

    name: str
    bend: float = 0.0
    flare: float = 0.0
    width: float = 1.0
    degrees: float = 0.0

    def turned(self, degrees: float) -> "Bent":
        return replace(self, degrees=self.degrees + degrees)

    @property
    def rotation(self) -> Array:
        cos = np.cos(np.radians(self.degrees))
        sin = np.sin(np.radians(self.degrees))
        return np.array([[cos, -sin], [sin, cos]])

    def mean_and_sd(self, y1: Array) -> tuple[Array, Array]:
        """Of y₂, given y₁."""
        return self.bend * (y1**2 - 1), self.width * np.exp(self.flare * y1)

    def from_noise(self, eps: Array) -> Array:
        """Exact draws, from standard normal ones."""
        mean, sd = self.mean_and_sd(eps[:, 0])
        return np.stack([eps[:, 0], mean + sd * eps[:, 1]], axis=1) @ self.rotation.T

    def log_density(self, z: Array) -> Array:
        y1, y2 = self.rotation.T @ z.T
        mean, sd = self.mean_and_sd(y1)
        return -(y1**2 + ((y2 - mean) / sd) ** 2) / 2 - np.log(sd) - LOG_2PI

    def gradient(self, z: Array) -> Array:
        rotation = self.rotation
        y1, y2 = rotation.T @ z.T
        mean, sd = self.mean_and_sd(y1)
        residual = (y2 - mean) / sd
        d_y1 = -y1 + 2 * self.bend * y1 * residual / sd + self.flare * (residual**2 - 1)
        return np.transpose([d_y1, -residual / sd]) @ rotation.T


@dataclass(frozen=True)
class Peaks:
    """A mixture of round normals with one sd."""

    name: str
    weights: tuple[float, ...]
    centres: tuple[tuple[float, float], ...]
    sd: float

    def log_density(self, z: Array) -> Array:
        terms = self._log_terms(z)
        largest = np.max(terms, axis=1)
        return largest + np.log(np.sum(np.exp(terms - largest[:, None]), axis=1))

    def gradient(self, z: Array) -> Array:
        shares = np.exp(self._log_terms(z) - self.log_density(z)[:, None])
        return (shares @ np.array(self.centres) - z) / self.sd**2

    def _log_terms(self, z: Array) -> Array:
        """The log of each peak's weight times its density, (draws, peaks)."""
        squares = np.sum((z[:, None] - np.array(self.centres)) ** 2, axis=2)
        return np.log(np.array(self.weights) / self.sd**2) - squares / (2 * self.sd**2) - LOG_2PI


Shape = Bent | Peaks

BANANA = Bent("banana", bend=1.0, width=0.5)
FUNNEL = Bent("funnel", flare=1.0)
TWO_PEAKS = Peaks("two peaks", weights=(0.3, 0.7), centres=((-1.0, 0.0), (6.0, 2.0)), sd=0.6)
