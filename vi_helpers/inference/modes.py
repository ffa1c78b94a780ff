"""Has q settled across a valley between modes? Neither the ELBO's trace nor Pareto k would say.

Such a q has its mean where the posterior has no mass. So find the directions in which log p is
least like log q near that mean, and look along each for a dip between two peaks.
"""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.diagonal import Diagonal, in_own_units, times_scale
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.safeguarded import antithetic_noise, natural_direction
from vi_helpers.inference.target import Target

DEPTH = 2.0  # a dip in log p that counts as a valley
NEAR = 0.2  # the probes are this many of q's sds from its mean
LINE = np.linspace(-3, 3, 49)  # in q's sds


def peak_beside_a_valley(target: Target, q: Gaussian, rng: np.random.Generator) -> Array | None:
    """The highest point of a line through q's mean that crosses a valley, if one is found."""
    for direction in suspects(target, q, rng):
        z = q.mean + times_scale(q, np.outer(LINE, direction))
        log_p = np.nan_to_num(target.unchecked_log_density(z), nan=-1e300, neginf=-1e300)
        peak_before = np.maximum.accumulate(log_p)
        peak_after = np.maximum.accumulate(log_p[::-1])[::-1]
        if np.max(np.minimum(peak_before, peak_after) - log_p) > DEPTH:
            return z[log_p.argmax()]
    return None


def suspects(target: Target, q: Gaussian, rng: np.random.Generator) -> Array:
    """Two unit vectors in q's own units, or none if the probes meet a value that is not finite."""
    if target.has_gradient:
        noise = rng.standard_normal((32, q.dim))
    else:
        noise = antithetic_noise(q.dim, 1, rng)
    z = q.mean + times_scale(q, NEAR * noise)
    try:
        if target.has_gradient:
            h = in_own_units(q, target.gradient(z)) + NEAR * noise
            return np.linalg.svd(h - h.mean(axis=0), full_matrices=False).Vh[:2]
        _, stretch = natural_direction(target.log_density(z) - q.log_density(z), noise)
        return np.linalg.eigh(stretch).eigenvectors.T[[0, -1]]
    except ValueError:
        return np.empty((0, q.dim))


def narrowed(q: Gaussian, mean: Array) -> Gaussian:
    """A q at this mean that is too narrow to reach across the valley."""
    if isinstance(q, Diagonal):
        return Diagonal(mean, q.variances / 100)
    return Gaussian(mean, q.cov / 100)
