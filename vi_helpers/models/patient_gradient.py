"""The exact gradient of the ELBO for `one_patient`, against which estimates can be judged.

With q = N(m, s²), the ELBO is x m − exp(m + s²/2) − ((m − μ)² + s²)/(2σ²) + log s + const.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.natural import natural_gradient
from vi_helpers.models.one_patient import MU, SIGMA, X

__all__ = ["exact", "slope"]


def slope(z: Array) -> Array:
    """The derivative of log p(x, z) in z, entry by entry."""
    return X - np.exp(z) - (z - MU) / SIGMA**2


def exact(phi: ArrayLike) -> Array:
    """∇ELBO at φ = (m, log s)."""
    m, log_s = finite_array("phi", phi, 1)
    v = np.exp(2 * log_s)
    rate = np.exp(m + v / 2)
    return np.array([X - rate - (m - MU) / SIGMA**2, 1 - v * rate - v / SIGMA**2])


class Chart(NamedTuple):
    """Coordinates φ for q: to them from (m, s), back again, and ∂(m, log s)/∂φ at (m, s)."""

    to_phi: Callable[[float, float], ArrayLike]
    from_phi: Callable[[float, float], ArrayLike]
    jacobian: Callable[[float, float], ArrayLike]


CHARTS = {
    "log_sd": Chart(
        to_phi=lambda m, s: (m, np.log(s)),
        from_phi=lambda m, log_s: (m, np.exp(log_s)),
        jacobian=lambda m, s: np.eye(2),
    ),
    "sd": Chart(
        to_phi=lambda m, s: (m, s),
        from_phi=lambda m, s: (m, s),
        jacobian=lambda m, s: np.diag([1, 1 / s]),
    ),
    "var": Chart(
        to_phi=lambda m, s: (m, s**2),
        from_phi=lambda m, v: (m, np.sqrt(v)),
        jacobian=lambda m, s: np.diag([1, 0.5 / s**2]),
    ),
    "natural": Chart(
        to_phi=lambda m, s: (m / s**2, -0.5 / s**2),
        from_phi=lambda eta1, eta2: (-eta1 / (2 * eta2), np.sqrt(-0.5 / eta2)),
        jacobian=lambda m, s: s**2 * np.array([[1, 2 * m], [0, 1]]),
    ),
}


def gradient_ascent(
    start: ArrayLike, coordinates: str, *, natural: bool, rho: float, n_steps: int
) -> Array:
    """(m, s) along steps of size ρ up the exact gradient, or its natural version, in a chart.

    The path is cut short by a step to a negative variance, or to an absurd q.
    """
    chart = CHARTS[coordinates]
    path = [np.asarray(start, dtype=float)]
    for _ in range(n_steps):
        m, s = path[-1]
        phi = np.array(chart.to_phi(m, s))
        direction = exact([m, np.log(s)]) @ np.array(chart.jacobian(m, s))
        if natural:
            direction = natural_gradient(direction, phi, coordinates=coordinates)
        with np.errstate(all="ignore"):
            m, s = np.array(chart.from_phi(*(phi + rho * direction)))
        if not (abs(m) < 100 and 1e-3 < s < 10):
            break
        path.append(np.array([m, s]))
    return np.array(path)
