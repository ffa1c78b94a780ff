"""A tree as SymPy, left unevaluated, so that no text can start a long computation."""

from functools import reduce
from typing import Any

import sympy as sp

from vi_helpers.checking.notation import matrices
from vi_helpers.checking.notation.tree import Node, Unchecked, key_at, whole_number

MOST_TERMS = 50
CONSTANTS = {"pi": sp.pi, "e": sp.E, "infty": sp.oo}
FUNCTIONS = {
    "abs": sp.Abs,
    "max": sp.Max,
    "min": sp.Min,
    "binom": sp.binomial,
    "digamma": lambda x: sp.polygamma(0, x),
    "trigamma": lambda x: sp.polygamma(1, x),
    "sigmoid": lambda x: 1 / (1 + sp.exp(-x)),
    "sqrt": lambda x: sp.Pow(x, sp.S.Half),
}


def to_sympy(node: Node) -> Any:
    """An expression, or an array of them. A `const` becomes 0."""
    with sp.evaluate(False):
        return _built(node, {})


def _built(node: Node, indices: dict[str, int]) -> Any:
    try:
        if node.kind == "series":
            return _series(node, indices)
        if node.kind == "matrix":
            return matrices.of_rows([[_built(x, indices) for x in row.args] for row in node.args])
        return _applied(node, [_built(arg, indices) for arg in node.args], indices)
    except Unchecked as problem:
        if not problem.end:
            problem.start, problem.end = node.start, node.end
        raise


def _applied(node: Node, args: list[Any], indices: dict[str, int]) -> Any:
    has_matrix = any(map(matrices.is_matrix, args))
    match node.kind:
        case "number":
            is_rounded = len(node.name.partition("e")[0].strip("0.")) > 12
            return sp.Float(float(node.name)) if is_rounded else _exact(node.name)
        case "constant":
            return CONSTANTS[node.name]
        case "const":
            return sp.S.Zero
        case "symbol":
            key = key_at(node, indices)
            return sp.Integer(indices[key]) if key in indices else sp.Symbol(key)
        case "group":
            return args[0]
        case "add":
            return reduce(matrices.add, args) if has_matrix else sp.Add(*args)
        case "neg":
            return matrices.multiply(sp.S.NegativeOne, args[0])
        case "mul":
            return reduce(matrices.multiply, args) if has_matrix else sp.Mul(*args)
        case "div":
            return matrices.divide(*args)
        case "transpose":
            return matrices.transpose(args[0])
        case "pow" if matrices.is_matrix(args[0]):
            is_transposed = node.args[1].key == "T"
            return (
                args[0].T
                if is_transposed
                else matrices.power(args[0], whole_number(node.args[1], {}))
            )
        case "pow" if not has_matrix:
            return sp.exp(args[1]) if args[0] is sp.E else sp.Pow(*args)
        case "function" if node.name in ("tr", "det"):
            return (matrices.trace if node.name == "tr" else matrices.determinant)(args[0])
        case "function" if not has_matrix and (node.name != "beta" or len(args) == 2):
            return (FUNCTIONS.get(node.name) or getattr(sp, node.name))(*args)
        case "derivative" if node.marks[0].kind == "symbol" and not has_matrix:
            variable = sp.Symbol(node.marks[0].key)
            return sp.Expr.__new__(sp.Derivative, args[0], sp.Tuple(variable, 1))
    raise Unchecked("I cannot evaluate this in a formula. Work it out, and give the result.")


def _exact(text: str) -> sp.Rational:
    with sp.evaluate(True):
        return sp.Rational(text)


def _series(node: Node, indices: dict[str, int]) -> Any:
    """With numbers as its limits it is written out, so that x_i is x_1, x_2 and so on."""
    (index, low, high, left_out), body = node.marks, node.args[0]
    first, last = whole_number(low, indices), whole_number(high, indices)
    has_data = any(index.key in symbol.subscripts for symbol in body.symbols())
    if has_data and first is not None and last is not None and 0 <= last - first < MOST_TERMS:
        if len(indices) > 1:
            raise Unchecked("I write out no more than two sums, one inside the other.")
        parts = [_built(body, indices | {index.key: at}) for at in range(first, last + 1)]
        return reduce(matrices.add if node.name == "sum" else matrices.multiply, parts)
    term = None if has_data or left_out.written or not low.written else _built(body, indices)
    if term is None or matrices.is_matrix(term):
        raise Unchecked("I cannot evaluate this sum in a formula. Use the exercise's own symbols.")
    limits = sp.Tuple(sp.Symbol(index.key), _built(low, indices), _built(high, indices))
    return sp.Expr.__new__(sp.Sum if node.name == "sum" else sp.Product, term, limits)
