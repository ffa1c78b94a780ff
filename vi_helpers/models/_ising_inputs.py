"""Checking what the Ising model is given, and laying it out as a grid."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array, refuse
from vi_helpers.inference.labels import aligned_to_broadcast, column_labels, row_labels

Coupling = float | tuple[ArrayLike, ArrayLike]

STRONGEST = 1e9  # field or coupling. Beside a larger one, rounding would hide the others


class Grid(NamedTuple):
    field: Array  # (rows, columns)
    across: Array  # (rows, columns − 1)
    down: Array  # (rows − 1, columns)

    def transposed(self) -> Grid:
        return Grid(self.field.T, self.down.T, self.across.T)


def checked_grid(field: ArrayLike, coupling: Coupling) -> Grid:
    h = _strengths("field", field, 2)
    rows, columns = h.shape
    shapes = {"across": (rows, columns - 1), "down": (rows - 1, columns)}
    if not (isinstance(coupling, tuple | list) and len(coupling) == 2):
        if isinstance(coupling, tuple | list) or np.ndim(coupling) > 0:
            raise ValueError("coupling must be one number, or a pair (across, down).")
        coupling = (float(_strengths("coupling", coupling, 0)),) * 2
    pairs = zip(shapes.items(), coupling, strict=True)
    return Grid(h, *(_edges(name, values, shape) for (name, shape), values in pairs))


def _edges(name: str, values: Any, shape: tuple[int, int]) -> Array:
    if row_labels(values) is not None:
        raise ValueError(f"{name} has labels, but edges have none. Pass `.to_numpy()`.")
    if np.isscalar(values):
        return np.full(shape, _strengths(name, values, 0))
    table = np.zeros(np.shape(values)) if 0 in shape else _strengths(name, values, 2)
    if table.shape != shape:
        raise ValueError(f"{name} has shape {table.shape}. Pass one number, or shape {shape}.")
    return table


def _strengths(name: str, values: Any, ndim: int) -> Array:
    array = finite_array(name, values, ndim)
    refuse(name, array, abs(array) > STRONGEST, f"is too strong. Keep it within ±{STRONGEST:g}")
    return array.copy()


def checked_start(field: ArrayLike, start: ArrayLike) -> Array:
    shape = finite_array("start", start, 2).shape
    if shape != np.shape(field):
        raise ValueError(f"start has shape {shape}. Pass the field's shape, {np.shape(field)}.")
    means = np.asarray(aligned_to_broadcast({"field": field, "start": start})[1], dtype=float)
    refuse("start", means, abs(means) > 1, "is not a spin's mean. Keep it between −1 and 1")
    return means


def checked_damping(damping: float) -> float:
    if not 0 <= finite_array("damping", damping, 0) < 1:
        raise ValueError(f"damping = {damping!r}. Pass a number that is at least 0, and below 1.")
    return float(damping)


def spin_names(field: ArrayLike) -> tuple[str, ...]:
    """z[row, column], with a DataFrame's own labels."""
    rows, columns = map(range, np.shape(field))
    if column_labels(field) is not None:
        rows, columns = row_labels(field), column_labels(field)
    return tuple(f"z[{row}, {column}]" for row in rows for column in columns)
