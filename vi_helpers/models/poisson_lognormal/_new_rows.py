"""The rows for which `replicate` draws counts, matched to the columns that the fit was given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.labels import column_order, row_orders, taken
from vi_helpers.inference.posterior import Posterior
from vi_helpers.models.poisson_lognormal._columns import Covariate, encode, named_columns, unnamed
from vi_helpers.models.poisson_lognormal._results import Regression


def read_new_rows(
    posterior: Posterior, n: int, covariates: Any, offset: ArrayLike | None
) -> tuple[Array, Array]:
    """A table of shape (n, coefficients), and n offsets."""
    fitted = _covariates_of(posterior)
    given = [] if covariates is None else _in_the_fits_order(covariates, fitted)
    if len(given) != len(fitted):
        why = f"Pass the fit's columns: {', '.join(each.name for each in fitted) or 'it has none'}."
        raise ValueError(f"covariates has {len(given)} columns. {why}")
    arguments = {each.argument: column for each, column in zip(fitted, given, strict=True)}
    order = row_orders({**arguments, "offset": offset})
    columns = []
    for covariate in fitted:
        name = covariate.argument
        for column in encode(covariate, arguments[name], order.get(name)):
            columns.append(_of_length(n, name, column[:]))
    offsets = np.zeros(n) if offset is None else _of_length(n, "offset", offset)
    return np.reshape(columns, (len(columns), n)).T, taken(offsets, order.get("offset"))


def _covariates_of(posterior: Posterior) -> tuple[Covariate, ...]:
    if isinstance(posterior, Regression):
        return posterior._covariates
    return tuple(map(Covariate, posterior.names[1:-1]))


def _in_the_fits_order(covariates: Any, fitted: tuple[Covariate, ...]) -> list[Any]:
    """The columns, by name if both they and the fit's have names, and otherwise as they come."""
    named = named_columns(covariates)
    if named is None:
        table = _as_table(covariates, has_levels=any(covariate.levels for covariate in fitted))
        named = list(zip(unnamed(table.shape[1]), table.T, strict=True))
    given = [name for name, _ in named]
    columns = [column for _, column in named]
    names = [covariate.name for covariate in fitted]
    if set(given) != set(names) and (given == unnamed(len(given)) or names == unnamed(len(names))):
        return columns
    order = column_order("covariates", given, names)
    return columns if order is None else [columns[j] for j in order]


def _as_table(covariates: ArrayLike, has_levels: bool) -> NDArray[Any]:
    """Rows of numbers, among which the levels of a category may be text."""
    if not has_levels:
        return finite_array("covariates", covariates, 2)
    table = np.asarray(covariates, dtype=object)
    if table.ndim != 2:
        raise ValueError(f"covariates has shape {table.shape}. Pass a table of rows and columns.")
    return table


def _of_length(n: int, name: str, values: ArrayLike) -> Array:
    column = finite_array(name, values, 1)
    if len(column) != n:
        raise ValueError(f"{name} has {len(column)} rows. Pass {n}.")
    return column
