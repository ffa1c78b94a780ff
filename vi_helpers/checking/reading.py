"""Reading whatever a student gave as a formula: numbers and SymPy expressions, in any container."""

from dataclasses import dataclass
from numbers import Number
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean
from sympy.printing.latex import LatexPrinter

from vi_helpers.checking.evaluate import can_evaluate
from vi_helpers.checking.exercise import BLANK, Unusable

MOST_NODES = 2000
MOST_DEPTH = 40
MOST_NODES_SHOWN = 400
TOO_LONG = f"This has over {MOST_NODES} parts, which is more than any answer here needs."


class _Typesetter(LatexPrinter):
    def _print_polygamma(self, expression: Any, exp: str | None = None) -> str:
        """As ψ and ψ′, which is how the course writes them."""
        order, argument = expression.args
        name = {0: r"\psi", 1: r"\psi'"}.get(order, rf"\psi^{{({self._print(order)})}}")
        typeset = rf"{name}\left({self._print(argument)}\right)"
        return typeset if exp is None else f"{typeset}^{{{exp}}}"


@dataclass(frozen=True)
class Expressions:
    """A formula's entries, flat, and its shape. A row, a column and a flat vector are alike."""

    entries: list[Any]
    shape: tuple[int, ...]

    @property
    def symbols(self) -> set[sp.Symbol]:
        return {symbol for entry in self.entries for symbol in entry.free_symbols}

    def shown(self) -> dict[str, str]:
        """The formula as text and as LaTeX, or nothing if it is too long to be read."""
        nodes = [node for entry in self.entries for node in sp.preorder_traversal(entry)]
        huge = any(node.is_Rational and max(abs(node.p), node.q) > 10**40 for node in nodes)
        if huge or len(nodes) > MOST_NODES_SHOWN or len(self.shape) > 2:
            return {}
        nested = np.array(self.entries, dtype=object).reshape(self.shape).tolist()
        whole = sp.Matrix(nested) if self.shape else nested
        return {"text": sp.sstr(nested, full_prec=False), "latex": _Typesetter().doprint(whole)}


def read(answer: object) -> Expressions:
    """Raises `Unusable`, with advice, for anything that is not a formula."""
    entries, shape = _flatten(answer, depth=0)
    nodes, level = list(entries), entries
    for _ in range(MOST_DEPTH):
        if len(nodes) > MOST_NODES:
            raise Unusable(TOO_LONG)
        level = [argument for node in level for argument in node.args]
        nodes += level
    if level:
        raise Unusable(f"This is nested over {MOST_DEPTH} deep, more than any answer here needs.")
    for node in nodes:
        if not can_evaluate(node):
            raise Unusable(
                f"This contains `{type(node).__name__}`, which the checker cannot evaluate. "
                "Work it out, by hand or with `.doit()`, and give the result."
            )
    return Expressions(entries, tuple(size for size in shape if size != 1))


def _flatten(answer: Any, depth: int) -> tuple[list[sp.Expr], tuple[int, ...]]:
    if isinstance(answer, sp.MatrixExpr) and not isinstance(answer, sp.MatrixBase):
        raise Unusable("Write the matrix out entry by entry, or call `.as_explicit()` on it.")
    if isinstance(answer, np.ndarray | np.generic | sp.MatrixBase | sp.NDimArray):
        if np.prod(answer.shape) > MOST_NODES:
            raise Unusable(TOO_LONG)
        answer = answer.tolist()
    if not isinstance(answer, list | tuple | sp.Tuple):
        return [_expression(answer)], ()
    if len(answer) > MOST_NODES or depth > 3:
        raise Unusable(TOO_LONG)
    rows = [_flatten(row, depth + 1) for row in answer]
    if not rows:
        raise Unusable("This is empty. If it came from `sp.solve`, there was no solution.")
    if len({shape for _, shape in rows}) > 1:
        raise Unusable("The rows of this matrix have different lengths.")
    return [entry for entries, _ in rows for entry in entries], (len(rows), *rows[0][1])


def _expression(entry: object) -> sp.Expr:
    if entry is ... or entry is None:
        raise Unusable(BLANK, "blank")
    if isinstance(entry, sp.Expr):
        return entry
    if isinstance(entry, Number) and not isinstance(entry, bool):
        return sp.sympify(entry)
    advice: list[tuple[Any, str]] = [
        (str, "This is text. Leave out the quotes, so that Python builds the formula."),
        (dict, "This is a dictionary, as `sp.solve` returns. Take the formula out: `result[x]`."),
        (sp.Xor, "In Python `^` is not a power. Write `x**2`."),
        (sp.Rel, "This is an equation or an inequality. Give only the formula on one side."),
        (bool | Boolean, "This is true or false, not a formula. Is there an `==` in it?"),
    ]
    fallback = f"This is a `{type(entry).__name__}`, not a number, a formula or a matrix of them."
    raise Unusable(next((why for kind, why in advice if isinstance(entry, kind)), fallback))
