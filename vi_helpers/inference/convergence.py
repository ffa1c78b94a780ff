"""How far a run of steps is from the root of their mean direction.

Small steps prove nothing: they may have shrunk, or the surface may be nearly flat. But close to a
root the direction is about slope · (φ − root). So each direction, divided by the slope, estimates
the distance that is left.
"""

from collections.abc import Callable

import numpy as np

from vi_helpers.inference.arrays import Array

FEWEST_STEPS = 20  # noisy ones, from which to judge


def slope_of(direction: Callable[[Array], Array], phi: Array, h: float) -> Array:
    """The Jacobian of the direction at φ, by central differences."""
    columns = [direction(phi + step) - direction(phi - step) for step in h * np.eye(len(phi))]
    return np.transpose(columns) / (2 * h)


def distance_to_root(directions: Array, slope: Array, standard_errors: float = 0) -> Array:
    """For each entry of φ: the mean estimate's size, plus so many of its standard errors.

    `directions` has a row for each step.
    """
    estimates = np.linalg.solve(slope, directions.T).T
    standard_error = estimates.std(axis=0) / np.sqrt(len(estimates))
    return np.abs(estimates.mean(axis=0)) + standard_errors * standard_error
