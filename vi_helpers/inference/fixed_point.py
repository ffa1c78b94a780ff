"""Repeating an update until it changes nothing, with longer or shorter steps where they help.

A plain update may approach its fixed point very slowly, or jump from one side of it to the other.
Two updates in a row show which is happening, and a better step follows from them. This is SQUAREM:
Varadhan and Roland, Scandinavian Journal of Statistics 35 (2008).
"""

from collections.abc import Callable, Iterator

import numpy as np

from vi_helpers.inference.arrays import Array

ROUNDING = 1e-13  # of an objective's size
MOST_HALVINGS = 60
SHORTEST = 0.25  # extrapolation, in updates


def extrapolated(
    x: Array, once: Array, twice: Array, objective: Callable[[Array], float]
) -> tuple[Array, float]:
    """A point at which the objective is not lower than at x, and how many updates it stands for.

    If each update multiplied the error by the same number, the first point tried would be exact.
    """
    change = once - x
    bend = twice - once - change
    wanted = float(np.linalg.norm(change) / np.linalg.norm(bend)) if bend.any() else 1.0
    before = objective(x)
    for candidate in _candidates(x, change, bend, wanted):
        if objective(candidate) >= before - ROUNDING * abs(before):
            return candidate, wanted
    return x, wanted


def _candidates(x: Array, change: Array, bend: Array, length: float) -> Iterator[Array]:
    """Shorter and shorter steps. If the second update went far astray, only the first is used."""
    while length > SHORTEST:
        yield x + 2 * length * change + length**2 * bend
        length /= 2
    for halvings in range(1, MOST_HALVINGS):
        yield x + change / 2**halvings
