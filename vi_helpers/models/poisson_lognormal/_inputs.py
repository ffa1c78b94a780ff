"""Checks on counts, which read them a chunk at a time and never copy them whole."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference.arrays import CHUNK, Array, chunks, finite_array, refuse_masked
from vi_helpers.inference.reporting import warn

NAMES = ("mu", "sigma")
LARGEST_COUNT = 2.0**53  # beyond it a float skips whole numbers


def numbers(name: str, values: ArrayLike, ndim: int = 1) -> NDArray[Any]:
    """`values` as a numeric array. One that is so already is neither copied nor read."""
    refuse_masked(name, values)
    try:
        array = np.asarray(values)
    except ValueError:
        return finite_array(name, values, ndim)
    ready = array.dtype.kind in "biuf" and array.ndim == ndim and array.size > 0
    return array if ready else finite_array(name, values, ndim)


def check_finite(name: str, column: NDArray[Any]) -> None:
    for rows in chunks(len(column)):
        finite = np.isfinite(column[rows])
        if not finite.all():
            i = rows.start + finite.argmin()
            raise ValueError(
                f"{name}[{i}] = {column.item(i)!r} is not finite. Fill it in, or leave it out."
            )


def check_counts(name: str, counts: NDArray[Any]) -> None:
    """Raise a ValueError that names the first element of a flat array that is not a count."""
    for rows in chunks(len(counts), 8 * CHUNK):
        x = counts[rows]
        in_range = x.min() >= 0 and float(x.max()) <= LARGEST_COUNT
        if in_range and (x.dtype.kind != "f" or (x == np.floor(x)).all()):
            continue
        x = x.astype(float)
        i = rows.start + np.argmin((x >= 0) & (x <= LARGEST_COUNT) & (x == np.floor(x)))
        raise ValueError(f"{name}[{i}] = {counts.item(i)!r} {_why_no_count(counts.item(i))}.")


def _why_no_count(value: float) -> str:
    if not np.isfinite(value):
        return "is not finite. Fill it in, or leave it out"
    if value < 0:
        return "is negative. Pass counts 0, 1, 2, ..., and leave out any code for a missing value"
    if value > LARGEST_COUNT:
        return "is too large to hold exactly. Fit a normal model to the logarithms instead"
    return (
        "is not a whole number. If these are rates, give `fit` the counts themselves, "
        "and the logarithm of each exposure as `offset`"
    )


def read_counts(counts: ArrayLike, depth: int = 1) -> NDArray[Any]:
    """The counts as a flat array of their own type, checked and not copied.

    Warns if all are zero. The public function is `depth` calls above this one.
    """
    x = numbers("counts", counts)
    check_counts("counts", x)
    if not any(x[rows].any() for rows in chunks(len(x))):
        why = "The data say only that the rate is low, and the prior decides the rest."
        warn(f"All the counts are zero. {why}", depth + 1)
    return x


class Distinct(NamedTuple):
    """The distinct counts `x` in increasing order, and how many `times` each occurs."""

    x: Array
    times: Array

    @property
    def n(self) -> float:
        return float(self.times.sum())

    @property
    def rough_mu(self) -> float:
        """The mean log count, with a half added to each for the sake of the zeros."""
        return float(np.average(np.log(self.x + 0.5), weights=self.times))


def distinct(counts: NDArray[Any]) -> Distinct:
    found = [np.unique(counts[rows], return_counts=True) for rows in chunks(len(counts), 2**20)]
    values = np.concatenate([values for values, _ in found])
    times = np.concatenate([times for _, times in found])
    x, position = np.unique(values, return_inverse=True)
    return Distinct(x.astype(float), np.bincount(position, weights=times).astype(float))
