"""The prior, and the checks on counts, that every way of fitting the model shares."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference.arrays import Array, finite_array, positive
from vi_helpers.inference.reporting import warn

NAMES = ("mu", "sigma")
CHUNK = 16_384  # rows read at once, so that data on disk are never copied whole
LARGEST_COUNT = 2.0**53  # beyond it a float skips whole numbers


@dataclass(frozen=True)
class Prior:
    """μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0).

    With covariates, the intercept has μ's prior and each coefficient N(0, s0²), all on the scale
    of the standardised columns.
    """

    m0: float = 0.0
    s0: float = 10.0
    a0: float = 1.0
    b0: float = 0.1

    def __post_init__(self) -> None:
        finite_array("m0", self.m0, 0)
        for name in ("s0", "a0", "b0"):
            positive(name, getattr(self, name))

    def mean(self, dim: int) -> Array:
        """The prior mean of the intercept and `dim` − 1 coefficients."""
        return np.concatenate([[self.m0], np.zeros(dim - 1)])


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    """Slices that cover n rows in order."""
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def numbers(name: str, values: ArrayLike, ndim: int = 1) -> NDArray[Any]:
    """`values` as a numeric array. One that is so already is neither copied nor read."""
    try:
        array = np.asarray(values)
    except ValueError:
        return finite_array(name, values, ndim)
    ready = array.dtype.kind in "biuf" and array.ndim == ndim and array.size > 0
    return array if ready else finite_array(name, values, ndim)


def check_finite(name: str, column: NDArray[Any]) -> None:
    for rows in chunks(len(column)):
        if not (finite := np.isfinite(column[rows])).all():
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


def distinct(counts: NDArray[Any]) -> tuple[Array, Array]:
    """The distinct counts in increasing order, and how many times each occurs."""
    found = [np.unique(counts[rows], return_counts=True) for rows in chunks(len(counts), 2**20)]
    values, times = (np.concatenate(parts) for parts in zip(*found, strict=True))
    x, position = np.unique(values, return_inverse=True)
    return x.astype(float), np.bincount(position, weights=times).astype(float)
