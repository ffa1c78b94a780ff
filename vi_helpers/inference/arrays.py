"""Names for the library's arrays, and the checks that its public functions make on them."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Seed = int | np.random.Generator


class NotFinite(ValueError, FloatingPointError):
    """A value left the range of floats. A loop of steps catches this, and names the step."""


def finite_array(name: str, values: ArrayLike, ndim: int) -> Array:
    """`values` as floats with `ndim` axes, not copied unless need be, or a ValueError."""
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
        is_number = np.vectorize(lambda value: isinstance(value, Real | np.bool_))(array)
        refuse(name, array, ~is_number, "is not a number. Convert it, or leave it out")
    array = array.astype(float, copy=False)
    refuse(name, array, ~np.isfinite(array), "is not finite. Fill it in, or leave it out")
    return array


def refuse(name: str, array: NDArray[Any], bad: NDArray[np.bool_], why: str) -> None:
    """Raise a ValueError that names the first element of `array` where `bad` holds, if any."""
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        place = f"[{', '.join(map(str, index))}]" if index else ""
        raise ValueError(f"{name}{place} = {array.item(*index)!r} {why}.")


def positive(name: str, value: float) -> float:
    if not (isinstance(value, Real) and 0 < value < np.inf):
        raise ValueError(f"{name} = {value!r}. Pass a finite number above zero.")
    return float(value)


def whole(name: str, value: int, least: int = 1) -> int:
    if not (isinstance(value, Integral) and value >= least):
        raise ValueError(f"{name} = {value!r}. Pass a whole number, at least {least}.")
    return int(value)


def frozen(values: ArrayLike) -> Array:
    """A read-only copy, for a result to keep."""
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
