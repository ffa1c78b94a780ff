"""Part marks for a pair or a matrix: the share of its entries that are right."""

import math
from dataclasses import dataclass

import numpy as np

from vi_helpers.checking.kinds.reading import Shape


@dataclass(frozen=True)
class Tally:
    """Of the entries that count. It `has_others` if some do not."""

    right: int
    out_of: int
    has_others: bool

    def points(self, worth: float) -> float:
        """Down to a half point."""
        return math.floor(2 * worth * self.right / self.out_of) / 2 if self.right else 0


def tally(values: np.ndarray, shape: Shape, is_right: np.ndarray) -> Tally:
    """Mirror entries count once. A 0 or a 1 could be guessed, so it counts only if it is wrong."""
    counts = np.ones(len(values), dtype=bool)
    if len(shape) == 2 and shape[0] == shape[1]:
        places = np.arange(len(values)).reshape(int(shape[0]), -1)
        mirror = places.T.ravel()
        if np.allclose(values, values[mirror]):
            is_right, counts = is_right & is_right[mirror], places.ravel() <= mirror
    counts &= ~(is_guessable(values) & is_right)
    return Tally(int((counts & is_right).sum()), int(counts.sum()), has_others=not counts.all())


def is_guessable(values: np.ndarray) -> np.ndarray:
    """For each entry, from a row of its values."""
    return (values == 0).all(axis=1) | np.isclose(values, 1).all(axis=1)
