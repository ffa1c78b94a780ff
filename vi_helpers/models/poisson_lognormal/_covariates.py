"""Counts with covariates: checked, standardised a batch at a time, and never copied whole.

Row i has zᵢ ~ N(wᵀdᵢ + offsetᵢ, σ²), where dᵢ is a 1 followed by the standardised covariates.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.inference.labels import Order, row_orders, taken
from vi_helpers.models.poisson_lognormal._columns import (
    Column,
    Covariate,
    Rows,
    by_argument,
    describe,
    encode,
    named_columns,
    unnamed,
)
from vi_helpers.models.poisson_lognormal._inputs import NAMES, check_finite, numbers, read_counts


class Batch(NamedTuple):
    """Counts `x` of shape (B,), rows `d` of shape (B, dim), and offsets of shape (B,) or 0."""

    x: Array
    d: Array
    offset: Array | float


@dataclass(frozen=True, eq=False)
class Table:
    """The user's covariates where they lie: in one array, or else in one array a column.

    There is a column for each coefficient, so a category may have several.
    """

    covariates: tuple[Covariate, ...]
    columns: list[Column]
    array: NDArray[Any] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for covariate in self.covariates for name in covariate.coefficients)

    def read(self, rows: Rows, origin: Array, out: Array | None = None) -> Array:
        """These rows less `origin`, with shape (columns, rows), and checked to be finite."""
        if self.array is None or not self.array.flags.c_contiguous:
            values = np.array([column[rows] for column in self.columns])
        elif isinstance(rows, slice):
            values = self.array[rows].T
        else:
            values = self.array.take(rows, axis=0).T
        block = np.subtract(values, origin[:, None], out=out, order="C")
        if not np.isfinite(block).all():
            for name, column in zip(self.names, self.columns, strict=True):
                check_finite(f"covariates[{name!r}]", column[:])
        return block


@dataclass(frozen=True, eq=False)
class Data:
    """Everything that a fit reads. `names` are those of the weights w, and then "sigma"."""

    counts: NDArray[Any]
    table: Table | None
    offset: NDArray[Any] | None
    centre: Array
    scale: Array

    @property
    def n(self) -> int:
        return len(self.counts)

    @property
    def dim(self) -> int:
        """The length of w: the intercept and the coefficients."""
        return 1 + len(self.centre)

    @property
    def names(self) -> tuple[str, ...]:
        return NAMES if self.table is None else ("intercept", *self.table.names, "sigma")

    @property
    def covariates(self) -> tuple[Covariate, ...]:
        return () if self.table is None else self.table.covariates

    @property
    def to_user_units(self) -> Array:
        """The matrix T that turns w into the user's units: T w, with covariance T V Tᵀ."""
        matrix = np.diag(np.concatenate([[1.0], 1 / self.scale]))
        matrix[0, 1:] = -self.centre / self.scale
        return matrix

    def batch(self, rows: Rows) -> Batch:
        x = self.counts[rows].astype(float)
        d = np.empty((self.dim, len(x)))
        d[0] = 1
        if self.table is not None:
            self.table.read(rows, self.centre, out=d[1:])
            d[1:] *= 1 / self.scale[:, None]
        return Batch(x, d.T, 0.0 if self.offset is None else self.offset[rows].astype(float))


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows of `data` with these numbers, or else all of them."""

    data: Data
    rows: NDArray[np.integer] | None = None

    @property
    def n(self) -> int:
        return self.data.n if self.rows is None else len(self.rows)

    def parts(self, size: int) -> list[Rows]:
        """The rows in chunks of at most `size`, each to be given to `data.batch`."""
        return [part if self.rows is None else self.rows[part] for part in chunks(self.n, size)]


def draw(data: Data, size: int, rng: np.random.Generator) -> Sample:
    """Rows drawn with replacement, or all of them if that is no more."""
    if size >= data.n:
        return Sample(data)
    return Sample(data, np.sort(rng.integers(data.n, size=size)))  # so a file is read forwards


def read_data(
    counts: ArrayLike,
    covariates: Any = None,
    offset: ArrayLike | None = None,
    *,
    survey: int | None = None,
) -> Data:
    """Check the arguments of the public function that calls this one.

    The columns' means and sds come from at least `survey` evenly spaced rows, or by default from
    all. Rows that the survey skips are checked when a batch holds them.
    """
    x = read_counts(counts, depth=2)
    named = [] if covariates is None else named_columns(covariates)
    columns = {"covariates": covariates} if named is None else by_argument(named)
    order = row_orders({"counts": counts, **columns, "offset": offset})
    if offset is not None:
        offset = numbers("offset", offset)
        _check_length("offset", offset, len(x))
        check_finite("offset", offset)
        offset = taken(offset, order["offset"])
    if covariates is None:
        return Data(x, None, offset, np.zeros(0), np.zeros(0))
    table = _table_of_array(covariates) if named is None else _table_of_columns(named, order)
    _check_length(f"covariates ({', '.join(table.names)})", table.columns[0], len(x))
    stride = max(1, len(x) // survey) if survey else 1
    centre, cov = _moments(table, stride)
    if stride > 1 and _redundancy(table.names, cov):  # a rare value may lie between those rows
        centre, cov = _moments(table, 1)
    if fault := _redundancy(table.names, cov):
        raise ValueError(fault)
    return Data(x, table, offset, centre, np.sqrt(np.diag(cov)))


def _check_length(name: str, column: Column, n: int) -> None:
    if len(column) != n:
        why = "Each count needs one row, so filter them together."
        raise ValueError(f"{name} has {len(column)} rows and counts has {n}. {why}")


def _table_of_array(covariates: ArrayLike) -> Table:
    array = numbers("covariates", covariates, 2)
    return Table(tuple(map(Covariate, unnamed(array.shape[1]))), list(array.T), array)


def _table_of_columns(named: list[tuple[str, Any]], order: dict[str, Order]) -> Table:
    if not named:
        raise ValueError("covariates has no columns. Pass at least one, or None.")
    _check_names([name for name, _ in named])
    covariates, columns = [], []
    for name, column in named:
        covariate = describe(name, column)
        covariates.append(covariate)
        columns += encode(covariate, column, order.get(covariate.argument))
        if len(columns[-1]) != len(columns[0]):
            raise ValueError(
                f"covariates {named[0][0]!r} and {name!r} differ in length. Match them."
            )
    table = Table(tuple(covariates), columns)
    _check_names(table.names)
    return table


def _check_names(names: Sequence[str]) -> None:
    for name, times in Counter([*names, "intercept", "sigma"]).items():
        if times > 1:
            why = "Rename it, or if it is a constant leave it out: an intercept is always fitted."
            raise ValueError(f"covariates has a column {name!r}, and that name is taken. {why}")


def _moments(table: Table, stride: int) -> tuple[Array, Array]:
    """The mean and covariance of every `stride`-th row."""
    # Measured from the first row, a constant column is exactly zero.
    origin = table.read(slice(1), np.zeros(len(table.names)))[:, 0]
    n = 0
    total = np.zeros(len(origin))
    products = np.zeros((len(origin), len(origin)))
    for rows in chunks(len(table.columns[0]), 4096 * stride):
        block = table.read(slice(rows.start, rows.stop, stride), origin)
        n += block.shape[1]
        total += block.sum(axis=1)
        products += block @ block.T
    mean = total / n
    return origin + mean, products / n - np.outer(mean, mean)


def _redundancy(names: tuple[str, ...], cov: Array) -> str:
    """Why the data cannot tell some columns' effects apart, or "" if they can."""
    sd = np.sqrt(np.diag(cov).clip(0))
    if constant := [repr(name) for name, spread in zip(names, sd, strict=True) if spread == 0]:
        why = "Leave out such columns: an intercept is always fitted."
        return f"covariates is constant in {', '.join(constant)}. {why}"
    spreads, directions = np.linalg.eigh(cov / np.outer(sd, sd))
    involved = np.linalg.norm(directions[:, spreads < 1e-10], axis=1) > 1e-4
    if collinear := [repr(name) for name, part in zip(names, involved, strict=True) if part]:
        why = "one follows from the others and the intercept. Leave one of them out."
        return f"covariates {', '.join(collinear)} are collinear: {why}"
    return ""
