"""Small matrices whose entries are anything that adds, multiplies and divides."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from vi_helpers.checking.parse.tree import Unchecked

LARGEST_INVERTED = 4

Matrix = np.ndarray  # with two axes, of objects


def is_matrix(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def shape_of(value: Any) -> tuple[int, ...]:
    return value.shape if is_matrix(value) else ()


def entries(value: Any) -> list[Any]:
    return list(value.flat) if is_matrix(value) else [value]


def of_rows(rows: Sequence[Sequence[Any]]) -> Any:
    """A matrix with one entry is that entry."""
    if any(is_matrix(entry) for row in rows for entry in row):
        raise Unchecked("I cannot put a matrix inside a matrix.")
    matrix = np.empty((len(rows), len(rows[0])), dtype=object)
    for i, j in np.ndindex(matrix.shape):
        matrix[i, j] = rows[i][j]
    return matrix if matrix.size > 1 else rows[0][0]


def each(function: Callable[..., Any], *values: Any) -> Any:
    """The function of each entry, for matrices of one shape, or just of the values."""
    if not is_matrix(values[0]):
        return function(*values)
    return of_rows([list(map(function, *rows)) for rows in zip(*values, strict=True)])


def total(values: Sequence[Any]) -> Any:
    return reduce(operator.add, values)


def add(a: Any, b: Any) -> Any:
    if shape_of(a) != shape_of(b):
        raise Unchecked(f"I cannot add {_described(a)} and {_described(b)}.")
    return each(operator.add, a, b)


def multiply(a: Any, b: Any) -> Any:
    if not is_matrix(b):
        return each(lambda entry: entry * b, a)
    if not is_matrix(a):
        return each(lambda entry: a * entry, b)
    if a.shape[1] != b.shape[0]:
        raise Unchecked(f"I cannot multiply {_described(a)} by {_described(b)}.")
    return of_rows([[total(list(map(operator.mul, row, column))) for column in b.T] for row in a])


def divide(a: Any, b: Any) -> Any:
    if is_matrix(b):
        raise Unchecked("I cannot divide by a matrix. Write its inverse, with `^{-1}`.")
    return each(lambda entry: entry / b, a)


def power(matrix: Matrix, exponent: int | None) -> Any:
    if exponent is None or not 0 < abs(exponent) < 10:
        raise Unchecked("A matrix can have only a small whole number as its power.")
    return reduce(multiply, [matrix if exponent > 0 else inverse(matrix)] * abs(exponent))


def transpose(matrix: Any) -> Matrix:
    return _required(matrix).T


def trace(matrix: Any) -> Any:
    return total(list(_square(matrix).diagonal()))


def determinant(matrix: Any) -> Any:
    first_row = _square(matrix)[0]
    return total([entry * _cofactor(matrix, 0, j) for j, entry in enumerate(first_row)])


def inverse(matrix: Matrix) -> Matrix:
    size = range(len(_square(matrix)))
    adjugate = of_rows([[_cofactor(matrix, j, i) for j in size] for i in size])
    return divide(adjugate, determinant(matrix))


def _cofactor(matrix: Matrix, i: int, j: int) -> Any:
    rest = np.delete(np.delete(matrix, i, axis=0), j, axis=1)
    minor = rest[0, 0] if rest.size == 1 else determinant(rest)
    return -minor if (i + j) % 2 else minor


def _required(matrix: Any) -> Matrix:
    if not is_matrix(matrix):
        raise Unchecked(
            "This needs a matrix, and a symbol is a number unless it is defined as one."
        )
    return matrix


def _square(matrix: Any) -> Matrix:
    rows, columns = _required(matrix).shape
    if rows != columns or rows > LARGEST_INVERTED:
        raise Unchecked(f"This needs a square matrix with at most {LARGEST_INVERTED} rows.")
    return matrix


def _described(value: Any) -> str:
    return "a {} × {} matrix".format(*value.shape) if is_matrix(value) else "a number"
