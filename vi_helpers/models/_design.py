"""What the linear and the logistic regression share: reading X and y, their units, and new rows."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, chunks, finite_array, refuse_huge
from vi_helpers.inference.labels import aligned, column_labels, columns_by_name, row_labels

EPSILON = float(np.finfo(float).eps)


class Units(NamedTuple):
    """The user's columns, which a fit sees as (X − centre)/scale. An array has no `labels`."""

    labels: tuple[str, ...] | None
    names: tuple[str, ...]  # of the weights
    centre: Array
    scale: Array

    @property
    def to_user(self) -> Array:
        """The matrix that takes an intercept and the weights to the user's units."""
        matrix = np.diag(np.append(1, 1 / self.scale))
        matrix[0, 1:] = -self.centre / self.scale
        return matrix

    def design(self, X: Any) -> Array:
        """A column of ones and then the standardised columns, for the fit's rows or new ones."""
        X = _table(columns_by_name("X", X, self.labels))
        if X.shape[1] != len(self.scale):
            raise ValueError(
                f"X has the shape {X.shape}, and the fit had {len(self.scale)} in each row. "
                "Pass a table with a row for each new case, even if there is only one."
            )
        refuse_huge("X", X)
        return np.column_stack([np.ones(len(X)), (X - self.centre) / self.scale])


def read(X: Any, y: Any, others: list[str]) -> tuple[Array, Array, Units]:
    """X and y as numbers, with their rows paired, and the units that leave X as it is.

    `others` are the names of the model's other parameters, which no column may have.
    """
    if row_labels(X) is not None and X.ndim == 1 and X.name is not None:
        X = X.to_frame()
    labels = None if column_labels(X) is None else tuple(map(str, X.columns))
    y, X = aligned({"y": y, "X": X})
    # Such an array needs no pass of its own: `standardise` and `design` both refuse a NaN.
    is_ready = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size > 0
    X, y = X if is_ready else _table(X), finite_array("y", y, 1)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows and y has {len(y)}. Give one y for each row.")
    names = labels or tuple(f"w[{j}]" for j in range(X.shape[1]))
    [(name, count)] = Counter([*names, *others]).most_common(1)
    if count > 1:
        raise ValueError(f"Two parameters would be called {name!r}. Rename that column of X.")
    return X, y, Units(labels, names, np.zeros(len(names)), np.ones(len(names)))


def _table(X: Any) -> Array:
    """A flat list is one column. A DataFrame is read by columns, so that an error can name one."""
    if row_labels(X) is None or X.empty:
        is_flat = np.ndim(X[:1] if isinstance(X, list | tuple) else X) == 1
        return finite_array("X", X, 1)[:, None] if is_flat else finite_array("X", X, 2)
    columns = [("X", X)] if X.ndim == 1 else [(f"X[{j!r}]", each) for j, each in X.items()]
    for name, column in columns:
        if column.dtype.name == "category" or isinstance(column.iloc[0], str):
            raise ValueError(f"{name} has text or categories. Convert it with `pd.get_dummies`.")
    return np.array([finite_array(f"{name}.iloc", column, 1) for name, column in columns]).T


def standardise(X: Array, y: Array, units: Units, centred: bool) -> tuple[Units, Array, Array]:
    """The units that standardise X, and in those units XᵀX and Xᵀy. X is never copied whole."""
    parts = list(chunks(len(X), 2048))
    centre = units.centre
    XtX, Xty = np.zeros((len(centre), len(centre))), np.zeros(len(centre))
    with np.errstate(over="ignore", invalid="ignore"):
        if centred:  # measured from the first row, so that a large offset loses no digits
            centre = X[0] + sum((X[rows] - X[0]).sum(axis=0) for rows in parts) / len(X)
        for rows in parts:
            block = X[rows] - centre if centred else X[rows]
            XtX += block.T @ block
            Xty += y[rows] @ block
    if not np.isfinite(XtX).all():
        refuse_huge("X", finite_array("X", X, 2))
    scale = np.sqrt(XtX.diagonal() / len(X))
    if (constant := is_constant(centre, scale)).any():
        raise ValueError(
            f"The column for {units.names[constant.argmax()]!r} does not vary, so the data say "
            "nothing about its weight. Leave it out. By default, the fit adds its own intercept."
        )
    return units._replace(centre=centre, scale=scale), XtX / np.outer(scale, scale), Xty / scale


def is_constant(centre: Any, scale: Any) -> Any:
    """Is the spread no more than rounding error?"""
    return scale <= np.maximum(16 * EPSILON * abs(centre), 1e-140)


def stands_out(m: Array, gamma: Array) -> NDArray[np.bool_]:
    """Which weights are too large to have come from the prior that they share with the others?

    `m` has their posterior means in prior sds, and γⱼ = 1 − posterior variance/prior variance.
    If the prior is right then mⱼ ~ N(0, γⱼ), and at most one data set in 20 has such a weight.
    """
    return np.asarray(m**2 > gamma * scipy.special.chdtri(1, 0.05 / len(m)))
