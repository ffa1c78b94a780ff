"""Names for the library's arrays, the checks that it makes on them, and a way to read long ones."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Seed = int | np.random.Generator

CHUNK = 16_384  # rows read at once
MISSING = "is missing. Fill it in, or leave it out"


class NotFinite(ValueError, FloatingPointError):
    """A value left the range of floats. A loop of steps catches this, and names the step."""


def finite_array(name: str, values: ArrayLike, ndim: int) -> Array:
    """`values` as floats with `ndim` axes, not copied unless need be, or a ValueError."""
    refuse_masked(name, values)
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths. Make them equal.") from None
    if array.ndim != ndim:
        shape = ["a single number", "a flat list of numbers", "a table of rows and columns"][ndim]
        raise ValueError(f"{name} has shape {array.shape}. Pass {shape}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty. Pass at least one value.")
    if array.dtype.kind not in "biuf":
        array = np.asarray(values, dtype=object)
        is_missing = np.vectorize(lambda value: value is None or type(value).__name__ == "NAType")
        refuse(name, array, is_missing(array), MISSING)
        is_number = np.vectorize(lambda value: isinstance(value, Real | np.bool_))(array)
        refuse(name, array, ~is_number, "is not a number. Convert it, or leave it out")
    array = array.astype(float, copy=False)
    refuse(name, array, ~np.isfinite(array), "is not finite. Fill it in, or leave it out")
    return array


def floats(name: str, values: ArrayLike) -> Array:
    """`values` as floats of any shape, for a formula through which a NaN may pass."""
    refuse_masked(name, values)
    return np.asarray(values, dtype=float)


def refuse_masked(name: str, values: Any) -> None:
    """Raise a ValueError if any entry is masked: `np.asarray` would use the number under it."""
    if isinstance(values, list | tuple):
        if any(issubclass(kind, np.ma.MaskedArray) for kind in set(map(type, values))):
            for i, row in enumerate(values):
                refuse_masked(f"{name}[{i}]", row)
    elif isinstance(values, np.ma.MaskedArray) and values.dtype.names is None:
        mask = np.asarray(values.mask)
        if mask.any():
            raise ValueError(f"{name}{_brackets(_first_index(mask))} is masked, so it {MISSING}.")


def refuse(name: str, array: NDArray[Any], bad: NDArray[np.bool_], why: str) -> None:
    """Raise a ValueError that names the first element of `array` where `bad` holds, if any."""
    if bad.any():
        index = _first_index(bad)
        raise ValueError(f"{name}{_brackets(index)} = {array.item(*index)!r} {why}.")


def refuse_huge(name: str, array: Array) -> None:
    refuse(name, array, np.abs(array) > 1e100, "is too large to square. Change its units")


def _first_index(where: NDArray[np.bool_]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(where.argmax(), where.shape)))


def _brackets(index: tuple[int, ...]) -> str:
    return str(list(index)) if index else ""


def positive_number(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 < value < np.inf):
        raise ValueError(f"{name} = {value!r}. Pass a finite number above zero.")
    return float(value)


def whole_number(name: str, value: int, least: int = 1) -> int:
    if not (isinstance(value, Integral) and value >= least):
        raise ValueError(f"{name} = {value!r}. Pass a whole number, at least {least}.")
    return int(value)


def chunks(n: int, size: int = CHUNK) -> Iterator[slice]:
    """Slices that cover n rows in order, so that memory does not grow with the data."""
    return (slice(start, min(start + size, n)) for start in range(0, n, size))


def frozen(values: ArrayLike) -> Array:
    """A read-only copy, for a result to keep."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
