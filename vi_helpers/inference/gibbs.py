"""Gibbs sampling of a Gaussian: each unknown in turn is drawn from its complete conditional.

For a Gaussian, it is the sweep of mean_field.py with a draw in place of each mean.
Geman and Geman, Stochastic relaxation, Gibbs distributions, and the Bayesian restoration of
images (1984).
"""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole_number
from vi_helpers.inference.gaussian import Gaussian, read_points
from vi_helpers.inference.mean_field import update_mean

__all__ = ["chain"]


def sweep(z: Array, target: Gaussian, noise: Array) -> Array:
    """Given the others, zᵢ has the mean of the mean-field update, and the variance 1/Λᵢᵢ."""
    z = z.astype(float)
    for i in range(target.dim):
        z[i] = update_mean(i, z, target) + noise[i] / np.sqrt(target.precision[i, i])
    return z


def chain(target: Gaussian, start: ArrayLike, n_sweeps: int, *, rng: Seed = 0) -> Array:
    """The state after each sweep from `start`, of shape (n_sweeps, dim)."""
    z = finite_array("start", read_points("start", start, target), 1)
    if len(z) != target.dim:
        raise ValueError(f"start has {len(z)} values. Give one for each of {target.dim}.")
    states = np.empty((whole_number("n_sweeps", n_sweeps), target.dim))
    for t, noise in enumerate(np.random.default_rng(rng).standard_normal(states.shape)):
        z = sweep(z, target, noise)
        states[t] = z
    return states
