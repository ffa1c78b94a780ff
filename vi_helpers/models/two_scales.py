"""A posterior with a different sd on each axis, and a family of q that has one sd for both."""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, floats, positive_number
from vi_helpers.inference.gaussian import Gaussian

__all__ = ["approximation", "best_sd", "penalty", "posterior"]


def posterior(sd1: float, sd2: float) -> Gaussian:
    """p = N(x₁; 0, sd1²) N(x₂; 0, sd2²)."""
    return Gaussian(
        [0, 0], np.diag([positive_number("sd1", sd1) ** 2, positive_number("sd2", sd2) ** 2])
    )


def approximation(sd: float) -> Gaussian:
    """q = N(x₁; 0, sd²) N(x₂; 0, sd²)."""
    return Gaussian([0, 0], positive_number("sd", sd) ** 2 * np.eye(2))


def penalty(sd: ArrayLike, true_sd: float) -> Array:
    """One axis's share of KL(q ‖ p): (r² − 1)/2 − log r, where r = sd / true_sd."""
    ratio = floats("sd", sd) / true_sd
    return (ratio**2 - 1) / 2 - np.log(ratio)


def best_sd(p: Gaussian, *, forward: bool = False) -> float:
    """The sd that minimises KL(q ‖ p), which averages precisions; or KL(p ‖ q), variances."""
    variance = np.diag(p.cov).mean() if forward else 1 / np.diag(p.precision).mean()
    return float(np.sqrt(variance))
