"""A SymPy expression as text in the notation, so that one reader serves both."""

import re
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import sympy as sp
from sympy.printing.str import StrPrinter

from vi_helpers.checking.parse.grammar import parse_text
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.parse.vocabulary import ACCENTS, Vocabulary


@lru_cache(maxsize=1024)
def name_of(symbol: sp.Symbol | str) -> str:
    """The name that symbols are matched by: `m_2` is `m2`, and `lam` is `lambda`."""
    name = re.sub(r"[{}\\]", "", str(symbol))
    name = re.sub(r"^lam(da)?(?![a-z])", "lambda", name)
    name = re.sub(r"^(eps|varepsilon)(?![a-z])", "epsilon", name)
    return name.replace("_", "")


def spelling(symbol: sp.Symbol) -> str:
    return re.sub(r"[{}\\]", "", symbol.name)


def vocabulary_of(symbols: Iterable[sp.Symbol]) -> Vocabulary:
    """`E_log_lik` is declared whole. For `d1` it is the letter, so that `d_1` is read alike."""
    return Vocabulary(symbols=frozenset(filter(None, map(_declared, map(spelling, symbols)))))


@lru_cache(maxsize=1024)
def _declared(name: str) -> str:
    try:
        node = parse_text(name, Vocabulary())
    except Unchecked:
        return name
    if node.kind != "symbol" or name_of(node.key) != name_of(name):
        return name
    return "" if node.name.endswith(ACCENTS) else node.name


def domains_of(symbols: Iterable[sp.Symbol]) -> list[str]:
    """What the symbols assume of their sign, as givens."""
    signs = {x: ">" if x.is_nonnegative else "<" if x.is_nonpositive else "" for x in symbols}
    return sorted(f"{spelling(symbol)} {sign} 0" for symbol, sign in signs.items() if sign)


def simple_fraction(value: float) -> Fraction | None:
    """Python's `1/3` is a third: a float within rounding of a simple fraction is that fraction."""
    if not abs(value) < 1e15:
        return None
    fraction = Fraction(value).limit_denominator(10_000)
    return fraction if abs(fraction - Fraction(value)) <= 1e-15 * abs(value) else None


def with_fractions(expression: Any) -> Any:
    """With the 2/3 that was typed in place of its 0.666666666666667. A short decimal stays."""
    floats = (x for x in expression.atoms(sp.Float) if len(repr(float(x))) > 12)
    fractions = {x: sp.Rational(found) for x in floats if (found := simple_fraction(float(x)))}
    return expression.xreplace(fractions)


def as_text(expression: Any) -> str:
    """Of an expression, or of lists of them."""
    return _Printer({"full_prec": False}).doprint(expression)


class _Printer(StrPrinter):
    def _print_Symbol(self, symbol: sp.Symbol) -> str:
        return spelling(symbol)

    def _print_Exp1(self, _: Any) -> str:
        return "exp(1)"

    def _print_gamma(self, call: Any) -> str:
        return f"exp(loggamma({self._print(call.args[0])}))"

    def _print_beta(self, call: Any) -> str:
        return f"B({self.stringify(call.args, ', ')})"

    def _print_Indexed(self, entry: Any) -> str:
        return f"{entry.base}_{{{self.stringify(entry.indices, ', ')}}}"

    def _print_Sum(self, total: Any, word: str = "sum") -> str:
        text = self._print(total.function)
        for index, first, last in total.limits:
            text = f"({word}_{{{index} = {self._print(first)}}}^{{{self._print(last)}}} ({text}))"
        return text

    def _print_Product(self, total: Any) -> str:
        return self._print_Sum(total, "prod")

    def _print_Integral(self, integral: Any) -> str:
        text = self._print(integral.function)
        for variable, *ends in integral.limits:
            if len(ends) != 2:
                raise Unchecked("Give this integral both of its limits.")
            low, high = map(self._print, ends)
            text = f"(int_{{{low}}}^{{{high}}} ({text}) d {variable})"
        return text

    def _print_Derivative(self, derivative: Any) -> str:
        text = self._print(derivative.expr)
        for variable in derivative.variables:
            text = f"(∂/∂ {variable} ({text}))"
        return text
