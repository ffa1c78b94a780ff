"""Exact algebra in two dimensions, on plain lists. SymPy's matrices are too slow for a draw."""

import sympy as sp

Pair = list[sp.Expr]
Square = list[Pair]  # a 2 × 2 matrix, by rows


def dot(u: Pair, v: Pair) -> sp.Expr:
    return u[0] * v[0] + u[1] * v[1]


def times(matrix: Square, vector: Pair) -> Pair:
    return [dot(row, vector) for row in matrix]


def stepped(start: Pair, size: sp.Expr, direction: Pair) -> Pair:
    return [start[i] + size * direction[i] for i in range(2)]


def diagonal(entries: Pair) -> Square:
    return [[entries[0], sp.S.Zero], [sp.S.Zero, entries[1]]]


def transposed(matrix: Square) -> Square:
    return [list(column) for column in zip(*matrix, strict=True)]


def determinant(matrix: Square) -> sp.Expr:
    (a, b), (c, d) = matrix
    return a * d - b * c


def inverse(matrix: Square) -> Square:
    (a, b), (c, d) = matrix
    det = determinant(matrix)
    if det == 0:
        raise ZeroDivisionError("A singular matrix has no inverse.")
    return [[d / det, -b / det], [-c / det, a / det]]


def pulled_back(entries: Pair, jacobian: Square) -> Square:
    """Jᵀ D J, for the diagonal D with these entries."""
    columns = transposed(jacobian)
    return [[dot(u, times(diagonal(entries), v)) for v in columns] for u in columns]
