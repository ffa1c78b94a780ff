"""Reading whatever a student gave as a formula: text, numbers or SymPy, in any container."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import sympy as sp
from sympy.logic.boolalg import Boolean
from sympy.printing.latex import LatexPrinter

from vi_helpers.checking.kinds.exercise import BLANK, Unusable
from vi_helpers.checking.mp_evaluate import can_evaluate
from vi_helpers.checking.parse import matrices
from vi_helpers.checking.parse.from_sympy import as_text, simple_fraction, with_fractions
from vi_helpers.checking.parse.grammar import parse_text
from vi_helpers.checking.parse.to_sympy import to_sympy
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.typeset import typeset
from vi_helpers.checking.parse.vocabulary import Vocabulary

MOST_NODES = 2000
MOST_DEPTH = 40
MOST_NODES_SHOWN = 400
MOST_SCALES = 4
TOO_LONG = f"This has over {MOST_NODES} parts, which is more than any answer here needs."


class Typesetter(LatexPrinter):
    def _print_polygamma(self, expression: Any, exp: str | None = None) -> str:
        """As ψ and ψ′, which is how the course writes them."""
        order, argument = expression.args
        name = {0: r"\psi", 1: r"\psi'"}.get(order, rf"\psi^{{({self._print(order)})}}")
        typeset = rf"{name}\left({self._print(argument)}\right)"
        return typeset if exp is None else f"{typeset}^{{{exp}}}"


@dataclass(frozen=True)
class Expressions:
    """A formula's entries, flat, and its shape. A row, a column and a flat vector are alike.

    One that came as text, in whole or in part, keeps that as `typed`.
    """

    entries: list[Any]
    shape: tuple[int, ...]
    typed: str = ""
    vocabulary: Vocabulary = Vocabulary()

    @cached_property
    def numbers(self) -> set[Any]:
        return {number for entry in self.entries for number in entry.atoms(sp.Rational, sp.Float)}

    @cached_property
    def is_rounded(self) -> bool:
        """Whether it holds a float such as `np.log(2)`, which is no simple fraction."""
        return any(x.is_Float and simple_fraction(float(x)) is None for x in self.numbers)

    @cached_property
    def scales(self) -> list[float]:
        """The sizes of its numbers that lie beyond the everyday, from the least."""
        sizes = {abs(float(number)) for number in self.numbers}
        return sorted(x for x in sizes if 8 < x < 1e12 or 1e-12 < x < 0.12)[-MOST_SCALES:]

    @property
    def nested(self) -> Any:
        entries = list(map(with_fractions, self.entries))
        return np.array(entries, dtype=object).reshape(self.shape).tolist()

    @property
    def written(self) -> str:
        """In the notation of derivations."""
        return self.typed or as_text(self.nested)

    @cached_property
    def symbols(self) -> set[sp.Symbol]:
        return {symbol for entry in self.entries for symbol in entry.free_symbols}

    def shown(self) -> dict[str, str]:
        """The formula as text and as LaTeX, or nothing if it is too long to be read."""
        if self.typed:
            tree = parse_text(self.typed, self.vocabulary)
            is_short = len(list(tree.walk())) <= MOST_NODES_SHOWN
            return (
                {"text": " ".join(self.typed.split()), "latex": typeset(tree)} if is_short else {}
            )
        nodes = [node for entry in self.entries for node in sp.preorder_traversal(entry)]
        huge = any(node.is_Rational and max(abs(node.p), node.q) > 10**40 for node in nodes)
        if huge or len(nodes) > MOST_NODES_SHOWN or len(self.shape) > 2:
            return {}
        nested = self.nested
        whole = sp.Matrix(nested) if self.shape else nested
        return {"text": sp.sstr(nested, full_prec=False), "latex": Typesetter().doprint(whole)}


def read(answer: object, vocabulary: Vocabulary = Vocabulary()) -> Expressions:  # noqa: B008
    """Raises `Unusable`, with advice, for anything that is not a formula."""
    entries, shape = flatten(answer)
    if not any(isinstance(entry, str) for entry in entries):
        return _evaluable(Expressions(entries, _squeezed(shape)))
    _evaluable(Expressions([entry for entry in entries if not isinstance(entry, str)], ()))
    texts = [entry if isinstance(entry, str) else as_text(entry) for entry in entries]
    text = _bracketed(np.array(texts, dtype=object).reshape(_squeezed(shape)).tolist())
    try:
        built = to_sympy(parse_text(text, vocabulary))
    except Unchecked as problem:
        raise Unusable(problem.placed_in(text), "unchecked") from None
    shape = _squeezed(matrices.shape_of(built))
    return _evaluable(Expressions(matrices.entries(built), shape, text, vocabulary))


def _squeezed(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(size for size in shape if size != 1)


def _bracketed(texts: Any) -> str:
    return texts if isinstance(texts, str) else f"[{', '.join(map(_bracketed, texts))}]"


def nodes_of(entries: list[Any]) -> list[Any]:
    """Every part of SymPy expressions, unless they are past the limits."""
    nodes, level = list(entries), entries
    for _ in range(MOST_DEPTH):
        if len(nodes) > MOST_NODES:
            raise Unusable(TOO_LONG)
        level = [argument for node in level for argument in node.args]
        nodes += level
    if level:
        raise Unusable(f"This is nested over {MOST_DEPTH} deep, more than any answer here needs.")
    return nodes


def _evaluable(formula: Expressions) -> Expressions:
    for node in nodes_of(formula.entries):
        if not can_evaluate(node):
            raise Unusable(
                f"This contains `{type(node).__name__}`, which the checker cannot evaluate. "
                "Work it out, by hand or with `.doit()`, and give the result.",
                "unchecked",
            )
    return formula


def flatten(answer: Any, depth: int = 0) -> tuple[list[Any], tuple[int, ...]]:
    """The entries, each SymPy or text, and the shape."""
    if hasattr(type(answer), "to_numpy"):  # a pandas Series or table
        answer = answer.to_numpy()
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
    rows = [flatten(row, depth + 1) for row in answer]
    if not rows:
        raise Unusable("This is empty. If it came from `sp.solve`, there was no solution.")
    if len({shape for _, shape in rows}) > 1:
        raise Unusable("The rows of this matrix have different lengths.")
    return [entry for entries, _ in rows for entry in entries], (len(rows), *rows[0][1])


def is_blank(answer: object) -> bool:
    is_dots = isinstance(answer, str) and not answer.strip(".… \t\r\n")
    return answer is ... or answer is None or is_dots


def _expression(entry: object) -> sp.Expr | str:
    if is_blank(entry):
        raise Unusable(BLANK, "blank")
    if isinstance(entry, sp.Expr | str):
        return entry
    if isinstance(entry, Number) and not isinstance(entry, bool):
        return sp.sympify(entry)
    advice: list[tuple[Any, str]] = [
        (dict, "This is a dictionary, as `sp.solve` returns. Take the formula out: `result[x]`."),
        (sp.Xor, "In Python `^` is not a power. Write `x**2`."),
        (sp.Rel, "This is an equation or an inequality. Give only the formula on one side."),
        (bool | Boolean, "This is true or false, not a formula. Is there an `==` in it?"),
    ]
    fallback = f"This is a `{type(entry).__name__}`, not a number, a formula or a matrix of them."
    raise Unusable(next((why for kind, why in advice if isinstance(entry, kind)), fallback))
