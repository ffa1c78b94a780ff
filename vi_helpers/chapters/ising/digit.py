"""The notebook's image, for its cells and for a figure or widget that is handed none."""

from functools import cache

import numpy as np

from vi_helpers import datasets
from vi_helpers.inference.arrays import Array, frozen

EPSILON = 0.15  # the chance that a pixel is flipped
ROW = 26  # of the data set: a 6 with thick strokes, which suits a prior that likes large patches


@cache
def clean() -> Array:
    """A pixel is 1 if at least half of its block was inked, and otherwise −1."""
    ink = datasets.load("digits").drop(columns="digit").to_numpy()[ROW]
    return frozen(np.where(ink.reshape(8, 8) >= 8, 1, -1))


def noisy() -> Array:
    is_flipped = np.random.default_rng(0).random((8, 8)) < EPSILON
    return np.where(is_flipped, -clean(), clean())


def field() -> Array:
    return noisy() * np.arctanh(1 - 2 * EPSILON)


def couplings(w: float) -> Array:
    """The 64 × 64 matrix J, with the pixels numbered row by row."""
    in_a_line = np.eye(8, k=1) + np.eye(8, k=-1)
    return w * (np.kron(np.eye(8), in_a_line) + np.kron(in_a_line, np.eye(8)))
