"""A worked-out formula as SymPy, if it is small enough for SymPy to handle at once."""

import math
from collections.abc import Mapping
from typing import Any

import sympy as sp

from vi_helpers.checking.parse.from_sympy import name_of
from vi_helpers.checking.parse.tree import Node, Unchecked, has_power_t

MOST_NODES = 400
MOST_TERMS = 500  # once it is multiplied out
HIGHEST_DEGREE = 64
MOST_DIGITS = 20
LARGEST_ARGUMENT = 200  # of a special function, which SymPy works out term by term
TOO_HARD = "This is too involved to carry on from."

CONSTANTS = {"e": sp.E, "pi": sp.pi}
PLAIN = {"log": sp.log, "sqrt": sp.sqrt, "abs": sp.Abs}
SPECIAL = {
    "gamma": sp.gamma,
    "loggamma": sp.loggamma,
    "factorial": sp.factorial,
    "digamma": sp.digamma,
    "trigamma": sp.trigamma,
    "polygamma": sp.polygamma,
}


def to_sympy(tree: Node, symbols: Mapping[str, sp.Symbol]) -> Any:
    """`symbols` are by `name_of`. Any other name is a new symbol, and `const` is 0."""
    if len(tree.walk()) > MOST_NODES:
        raise Unchecked(TOO_HARD)
    try:
        return _converted(tree, symbols)
    except (TypeError, ValueError):  # as for the log of a matrix
        raise Unchecked(TOO_HARD) from None


def _converted(node: Node, symbols: Mapping[str, sp.Symbol]) -> Any:
    parts = [_converted(part, symbols) for part in node.args]
    match node.kind:
        case "number" if len(node.name) <= MOST_DIGITS and _is_everyday(float(node.name)):
            return sp.Rational(node.name)
        case "symbol" | "constant":
            name = name_of(node.key)
            return symbols.get(name, CONSTANTS.get(name, sp.Symbol(name)))
        case "const":
            return sp.S.Zero
        case "row":
            return parts
        case "matrix":
            return sp.Matrix([sp.flatten(row) for row in parts])
        case "transpose" | "pow" if isinstance(parts[0], sp.MatrixBase) and _transposes(node):
            return parts[0].T
        case "group":
            return parts[0]
        case "neg":
            return -parts[0]
        case "add":
            return _bounded(sum(parts[1:], parts[0]))
        case "mul":
            return _bounded(math.prod(parts[1:], start=parts[0]))
        case "div":
            return _bounded(parts[0] / parts[1])
        case "pow" if parts[0] == sp.E:
            return _bounded(sp.exp(_argument(parts[1])))
        case "pow" if parts[1].is_Rational and max(abs(parts[1].p), parts[1].q) <= HIGHEST_DEGREE:
            return _bounded(parts[0] ** parts[1])
        case "function" if node.name == "exp":
            return _bounded(sp.exp(_argument(parts[0])))
        case "function" if node.name in PLAIN:
            return _bounded(PLAIN[node.name](*parts))
        case "function" if node.name in SPECIAL and all(_degree(part) <= 1 for part in parts):
            return _bounded(SPECIAL[node.name](*map(_argument, parts)))
    raise Unchecked(TOO_HARD)


def _transposes(node: Node) -> bool:
    return node.kind == "transpose" or has_power_t(node)


def _is_everyday(number: float) -> bool:
    return number == 0 or 10.0**-MOST_DIGITS < number < 10.0**MOST_DIGITS


def _argument(formula: sp.Expr) -> sp.Expr:
    """Of exp, or of a special function. Neither may be inside it, or they could make a tower."""
    is_large = any(abs(number) > LARGEST_ARGUMENT for number in formula.atoms(sp.Rational))
    if is_large or any(each.func is not sp.log for each in formula.atoms(sp.Function)):
        raise Unchecked(TOO_HARD)
    return formula


def _bounded(value: Any) -> Any:
    for formula in value if isinstance(value, sp.MatrixBase) else [value]:
        numbers = formula.atoms(sp.Rational)
        is_long = any(max(abs(number.p), number.q) > 10**MOST_DIGITS for number in numbers)
        if is_long or _degree(formula) > HIGHEST_DEGREE or _n_terms(formula) > MOST_TERMS:
            raise Unchecked(TOO_HARD)
    return value


def _degree(formula: sp.Expr) -> float:
    if formula.is_Pow and formula.exp.is_Rational:
        return _degree(formula.base) * max(abs(formula.exp.p), formula.exp.q)
    degrees = list(map(_degree, formula.args))
    return sum(degrees) if formula.is_Mul else max(degrees, default=not formula.is_Number)


def _n_terms(formula: sp.Expr) -> int:
    """At most, in it or in any function's argument."""
    counts = list(map(_n_terms, formula.args))
    if formula.is_Pow and formula.exp.is_Rational:
        exponent = math.ceil(abs(formula.exp))
        return math.comb(counts[0] + exponent - 1, exponent)
    return sum(counts) if formula.is_Add else math.prod(counts)
