"""A tree as SymPy, left unevaluated, so that no text can start a long computation."""

from functools import partial, reduce
from typing import Any

import sympy as sp

from vi_helpers.checking.parse import matrices
from vi_helpers.checking.parse.tree import Node, Unchecked, key_at, whole_number

MOST_TERMS = 50
CONSTANTS = {"pi": sp.pi, "e": sp.E, "infty": sp.oo}
# Each part is told not to evaluate. Turning that off for all of SymPy would empty its cache.
Add, Mul, Pow = (partial(kind, evaluate=False) for kind in (sp.Add, sp.Mul, sp.Pow))
FUNCTIONS = {
    "abs": sp.Abs,
    "max": sp.Max,
    "min": sp.Min,
    "binom": sp.binomial,
    "digamma": partial(sp.polygamma, 0),
    "trigamma": partial(sp.polygamma, 1),
}
CANNOT_EVALUATE = "I cannot evaluate this in a formula. Work it out, and give the result."


def to_sympy(node: Node) -> Any:
    """An expression, or an array of them. A `const` becomes 0."""
    return _built(node, {})


def _built(node: Node, indices: dict[str, int]) -> Any:
    try:
        if node.kind == "series":
            return _series(node, indices)
        if node.kind == "matrix":
            return matrices.of_rows([[_built(x, indices) for x in row.args] for row in node.args])
        args = [_built(arg, indices) for arg in node.args]
        is_for_matrices = node.kind == "transpose" or (
            node.kind == "function" and node.name in ("tr", "det")
        )
        if is_for_matrices or any(map(matrices.is_matrix, args)):
            with sp.evaluate(False):
                return _of_matrices(node, args)
        return _of_scalars(node, args, indices)
    except Unchecked as problem:
        if not problem.end:
            problem.start, problem.end = node.start, node.end
        raise


def _of_scalars(node: Node, args: list[Any], indices: dict[str, int]) -> Any:
    match node.kind:
        case "number":
            is_rounded = len(node.name.partition("e")[0].strip("0.")) > 12
            return sp.Float(float(node.name)) if is_rounded else sp.Rational(node.name)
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
            return Add(*args)
        case "neg":
            return Mul(-1, args[0])
        case "mul":
            return Mul(*args)
        case "div":
            return Mul(args[0], Pow(args[1], -1))
        case "pow":
            return sp.exp(args[1], evaluate=False) if args[0] is sp.E else Pow(*args)
        case "function" if node.name == "sqrt":
            return Pow(args[0], sp.S.Half)
        case "function" if node.name == "sigmoid":
            return Pow(Add(1, sp.exp(Mul(-1, args[0]), evaluate=False)), -1)
        case "function" if node.name != "beta" or len(args) == 2:
            return (FUNCTIONS.get(node.name) or getattr(sp, node.name))(*args, evaluate=False)
        case "derivative" if node.marks[0].kind == "symbol":
            variable = sp.Symbol(node.marks[0].key)
            return sp.Expr.__new__(sp.Derivative, args[0], sp.Tuple(variable, 1))
    raise Unchecked(CANNOT_EVALUATE)


def _of_matrices(node: Node, args: list[Any]) -> Any:
    match node.kind:
        case "group":
            return args[0]
        case "add":
            return reduce(matrices.add, args)
        case "neg":
            return matrices.multiply(sp.S.NegativeOne, args[0])
        case "mul":
            return reduce(matrices.multiply, args)
        case "div":
            return matrices.divide(*args)
        case "transpose":
            return matrices.transpose(args[0])
        case "pow" if matrices.is_matrix(args[0]) and node.args[1].key == "T":
            return args[0].T
        case "pow" if matrices.is_matrix(args[0]):
            return matrices.power(args[0], whole_number(node.args[1], {}))
        case "function" if node.name in ("tr", "det"):
            return (matrices.trace if node.name == "tr" else matrices.determinant)(args[0])
    raise Unchecked(CANNOT_EVALUATE)


def _series(node: Node, indices: dict[str, int]) -> Any:
    """With numbers as its limits it is written out, so that x_i is x_1, x_2 and so on."""
    (index, low, high, left_out), body = node.marks, node.args[0]
    first, last = whole_number(low, indices), whole_number(high, indices)
    has_data = any(index.key in symbol.subscripts for symbol in body.symbols())
    if has_data and first is not None and last is not None and 0 <= last - first < MOST_TERMS:
        if len(indices) > 1:
            raise Unchecked("I write out no more than two sums, one inside the other.")
        parts = [_built(body, indices | {index.key: at}) for at in range(first, last + 1)]
        with sp.evaluate(False):
            return reduce(matrices.add if node.name == "sum" else matrices.multiply, parts)
    term = None if has_data or left_out.written or not low.written else _built(body, indices)
    if term is None or matrices.is_matrix(term):
        raise Unchecked("I cannot evaluate this sum in a formula. Use the exercise's own symbols.")
    limits = sp.Tuple(sp.Symbol(index.key), _built(low, indices), _built(high, indices))
    return sp.Expr.__new__(sp.Sum if node.name == "sum" else sp.Product, term, limits)
