"""The Fisher matrix, which measures a step by how far it moves q, and the natural gradient.

For a small step δ, KL(q_φ ‖ q_φ+δ) ≈ ½ δᵀFδ. Among steps of equal KL, F⁻¹∇ climbs fastest.
Amari, Natural gradient works efficiently in learning (1998).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, NotFinite, floats, refuse
from vi_helpers.inference.gradients import split_phi
from vi_helpers.inference.labels import aligned
from vi_helpers.inference.reporting import brief

Entries = tuple[Array, Array, Array]
"""F₁₁, F₁₂ and F₂₂, for each normal factor."""


def _in_log_sd(m: Array, log_s: Array) -> Entries:
    return np.exp(-2 * log_s), np.zeros_like(m), np.full_like(m, 2)


def _in_sd(m: Array, s: Array) -> Entries:
    return 1 / s**2, np.zeros_like(m), 2 / s**2


def _in_var(m: Array, v: Array) -> Entries:
    return 1 / v, np.zeros_like(m), 1 / (2 * v**2)


def _in_natural(eta1: Array, eta2: Array) -> Entries:
    """The covariance of the sufficient statistics, z and z²."""
    v = -1 / (2 * eta2)
    m = eta1 * v
    return v, 2 * m * v, 4 * m**2 * v + 2 * v**2


_FISHER: dict[str, Callable[[Array, Array], Entries]] = {
    "log_sd": _in_log_sd,
    "sd": _in_sd,
    "var": _in_var,
    "natural": _in_natural,
}


def fisher(phi: ArrayLike, *, coordinates: str = "log_sd") -> Array:
    """F = E_q[∇log q ∇log qᵀ] for a product of normals, with a row and a column for each of φ.

    φ lists the means, and then their "log_sd", "sd" or "var", as `coordinates` says.
    For "natural" it lists each mean/var, and then each −1/(2 var).
    """
    if coordinates not in _FISHER:
        raise ValueError(f"coordinates = {coordinates!r}. Choose from {', '.join(_FISHER)}.")
    first, second = split_phi(phi)
    if coordinates != "log_sd":
        sign, side = (-1, "below") if coordinates == "natural" else (1, "above")
        bad = np.concatenate([np.zeros(len(first), dtype=bool), sign * second <= 0])
        refuse("phi", np.asarray(phi), bad, f"gives no positive variance. Keep it {side} zero")
    with np.errstate(all="ignore"):
        f11, f12, f22 = _FISHER[coordinates](first, second)
    if not (np.isfinite([f11, f12, f22]).all() and np.all(f11 > 0) and np.all(f22 > 0)):
        why = "q is too narrow or too wide for floating point. Take smaller steps, or rescale z."
        raise NotFinite(f"At phi = {brief(phi)}, {why}")
    i = np.arange(len(first))  # where each factor's first parameter is in φ
    j = i + len(first)  # and its second
    matrix = np.diag(np.concatenate([f11, f22]))
    matrix[i, j] = matrix[j, i] = f12
    return matrix


def natural_gradient(gradient: ArrayLike, phi: ArrayLike, *, coordinates: str = "log_sd") -> Array:
    """F⁻¹∇, where the gradient is taken at φ, and both are in the `coordinates` of `fisher`."""
    phi, gradient = aligned({"phi": phi, "gradient": gradient})
    matrix = fisher(phi, coordinates=coordinates)
    if np.shape(gradient) != (len(matrix),):
        raise ValueError(f"gradient has shape {np.shape(gradient)}. Give it the shape of phi.")
    values = floats("gradient", gradient)
    if not np.isfinite(values).all():
        raise NotFinite(f"gradient = {brief(values)} is not finite. Take smaller steps.")
    return np.linalg.solve(matrix, values).astype(float)
