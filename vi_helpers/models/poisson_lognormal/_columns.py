"""The user's covariates as columns of numbers, with a 0-or-1 column for a level of a category."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference.arrays import MISSING, chunks, refuse_masked
from vi_helpers.inference.labels import Order, taken
from vi_helpers.models.poisson_lognormal._inputs import check_finite, numbers

MOST_LEVELS = 1000  # a fit's time grows with the square of its number of coefficients
NO_ROW = -1  # the code of a level that no row has

Rows = slice | NDArray[np.integer]


@dataclass(frozen=True)
class Covariate:
    """One of the user's columns. It is a category if it has `levels`; the first is the baseline."""

    name: str
    levels: tuple[Hashable, ...] = ()

    @property
    def coefficients(self) -> list[str]:
        """The names of its coefficients."""
        return [f"{self.name}[{level}]" for level in self.levels[1:]] or [self.name]

    @property
    def argument(self) -> str:
        """What an error calls it."""
        return f"covariates[{self.name!r}]"


@dataclass(frozen=True, eq=False)
class Indicator:
    """A column that says which rows have one level. It is worked out only for the rows read."""

    codes: NDArray[np.integer]
    code: int

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> NDArray[np.bool_]:
        return self.codes[rows] == self.code


Column = NDArray[Any] | Indicator


def unnamed(n_columns: int) -> list[str]:
    """The names for columns that have none."""
    return [f"column_{j}" for j in range(n_columns)]


def named_columns(covariates: Any) -> list[tuple[str, Any]] | None:
    """Those of a DataFrame, a dict, a Series or a single column. A table of numbers gives None."""
    refuse_masked("covariates", covariates)
    if hasattr(covariates, "columns") or isinstance(covariates, Mapping):
        return [(str(name), column) for name, column in covariates.items()]
    if np.ndim(covariates[:1] if isinstance(covariates, list | tuple) else covariates) == 1:
        return [(str(getattr(covariates, "name", None) or "column_0"), covariates)]
    return None


def by_argument(named: list[tuple[str, Any]]) -> dict[str, Any]:
    """The columns, under the names that an error calls them by."""
    return {Covariate(name).argument: column for name, column in named}


def describe(name: str, column: Any) -> Covariate:
    """A column as a fit sees it. A category keeps the levels that some row has, in their order."""
    if not _is_category(column):
        return Covariate(name)
    argument = Covariate(name).argument
    levels, codes = _levels_and_codes(argument, column)
    used = tuple(levels[code] for code in _used(codes))
    if len(used) < 2:
        why = "Leave out such columns: an intercept is always fitted."
        raise ValueError(f"{argument} is a category with fewer than two levels in use. {why}")
    if len(used) > MOST_LEVELS:
        why = f"Merge them into at most {MOST_LEVELS}, or for one slope use `.astype(float)`."
        raise ValueError(f"{argument} has {len(used)} levels, each with a coefficient. {why}")
    return Covariate(name) if used == (0, 1) else Covariate(name, used)  # 0 and 1 need no coding


def encode(covariate: Covariate, column: Any, order: Order) -> list[Column]:
    """A column of numbers for each of the covariate's coefficients, with its rows in this order."""
    if not covariate.levels:
        _refuse_text(covariate.argument, column)
        values = numbers(covariate.argument, column)
        if order is not None:  # while an error can still name the row that the user knows
            check_finite(covariate.argument, values)
        return [taken(values, order)]
    levels, codes = _levels_and_codes(covariate.argument, column)
    code_of = {levels[code]: code for code in _used(codes)}
    if unseen := [level for level in code_of if level not in covariate.levels]:
        why = f"Use the fit's levels: {', '.join(map(repr, covariate.levels))}."
        raise ValueError(f"{covariate.argument} has the new level {unseen[0]!r}. {why}")
    codes = taken(codes, order)
    return [Indicator(codes, code_of.get(level, NO_ROW)) for level in covariate.levels[1:]]


def _is_category(column: Any) -> bool:
    return getattr(getattr(column, "dtype", None), "name", None) == "category"


def _levels_and_codes(argument: str, column: Any) -> tuple[list[Hashable], NDArray[np.integer]]:
    """The levels, and each row's place among them."""
    import pandas as pd  # only a user of pandas has categories

    refuse_masked(argument, column)
    if np.ndim(column) != 1:
        raise ValueError(f"{argument} has shape {np.shape(column)}. Pass a level for each row.")
    category = pd.array(column, copy=False) if _is_category(column) else pd.Categorical(column)
    if category.codes.min(initial=0) < 0:
        raise ValueError(f"{argument}[{category.codes.argmin()}] {MISSING}.")
    return category.categories.tolist(), category.codes


def _used(codes: NDArray[np.integer]) -> list[int]:
    """The codes that some row has, in increasing order."""
    used: set[int] = set()
    for rows in chunks(len(codes)):
        used.update(np.bincount(codes[rows]).nonzero()[0].tolist())
    return sorted(used)


def _refuse_text(argument: str, column: Any) -> None:
    first = next(iter(column), None) if np.iterable(column) else None
    if isinstance(first, str):
        why = 'Convert it, or fit its values as levels by making it a Series `.astype("category")`.'
        raise ValueError(f"{argument}[0] = {str(first)!r} is not a number. {why}")
