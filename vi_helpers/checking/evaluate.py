"""The value of a SymPy expression at a point, in a time that no expression can stretch.

SymPy's `simplify`, `equals` and `evalf` all hang on some wrong answers. Here the tree is walked
bottom-up in 50-digit floats, and anything too large to matter is undefined.
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import mpmath
import sympy as sp

mp = mpmath.MPContext()
mp.dps = DIGITS = 50

Number = Any  # an mpmath float or complex number; NaN where undefined

LARGEST_ARGUMENT = 1e15
LARGEST_EXPONENT = 10**9  # of a value, in bits
LONGEST_INTEGER = 4000  # bits


class _DigitsLost(Exception):
    """Huge terms cancelled, and took the working precision with them."""


def _add(*terms: Number) -> Number:
    total = mp.fsum(terms)
    if mp.dps == DIGITS and max(map(mp.mag, terms)) > max(mp.mag(total), 0) + 80:
        raise _DigitsLost
    return total


def _polygamma(order: Number, x: Number) -> Number:
    """mpmath's recurrences take a step for each unit of the order, and of x below zero."""
    return mp.psi(int(order), x) if order in range(10) and x > 0 else mp.nan


_ANY_ARGUMENT: dict[Any, Callable[..., Number]] = {
    sp.Add: _add,
    sp.Mul: lambda *factors: mp.fprod(factors),
    sp.Pow: lambda base, power: base**power if abs(power) < LARGEST_ARGUMENT else mp.nan,
    sp.log: mp.log,
    sp.Abs: abs,
    sp.Max: max,
    sp.Min: min,
    sp.UnevaluatedExpr: lambda value: value,
    sp.conjugate: mp.conj,
    sp.re: mp.re,
    sp.im: mp.im,
    sp.sign: mp.sign,
}
_NAMED_ALIKE = (
    "exp sin cos tan cot sec csc asin acos atan sinh cosh tanh asinh acosh atanh "
    "gamma loggamma factorial binomial beta floor"
)
_MODEST_ARGUMENT: dict[Any, Callable[..., Number]] = {
    **{getattr(sp, name): getattr(mp, name) for name in _NAMED_ALIKE.split()},
    sp.ceiling: mp.ceil,
    sp.erf: lambda x: mp.erf(mp.mpf(x)),
    sp.erfc: lambda x: mp.erfc(mp.mpf(x)),
    sp.polygamma: _polygamma,
}
_CONSTANTS = {sp.pi: mp.pi, sp.E: mp.e, sp.I: mp.j, sp.EulerGamma: mp.euler}


def can_evaluate(node: sp.Basic) -> bool:
    return node.is_Atom or node.func in _ANY_ARGUMENT or node.func in _MODEST_ARGUMENT


def evaluate(expression: sp.Basic, point: Mapping[sp.Symbol, Number]) -> Number:
    """The value at `point`, complex if need be, or NaN where it is undefined or enormous."""
    try:
        try:
            return _walk(expression, point)
        except _DigitsLost:
            with mp.workdps(8 * DIGITS):
                return _walk(expression, point)
    except (ArithmeticError, ValueError, TypeError):  # a pole; an order among complex numbers
        return mp.nan


def _walk(node: Any, point: Mapping[sp.Symbol, Number]) -> Number:
    if node.is_Symbol:
        return point[node]
    if node.is_Rational:
        if max(node.p.bit_length(), node.q.bit_length()) > LONGEST_INTEGER:
            raise OverflowError
        return mp.mpf(node.p) / node.q
    if node.is_Float:
        value = _as_meant(node)
    elif node.is_Atom:
        value = +_CONSTANTS.get(node, mp.nan)
    else:
        arguments = [_walk(argument, point) for argument in node.args]
        if node.func in _MODEST_ARGUMENT and max(map(abs, arguments)) > LARGEST_ARGUMENT:
            raise OverflowError
        value = (_ANY_ARGUMENT.get(node.func) or _MODEST_ARGUMENT[node.func])(*arguments)
    if not mp.isfinite(value) or mp.mag(value) > LARGEST_EXPONENT:
        raise OverflowError
    return value if mp.mag(value) > -LARGEST_EXPONENT else mp.zero


def _as_meant(number: sp.Float) -> Number:
    """Python's `1/3` is a third: a float within rounding of a simple fraction is that fraction."""
    value = mp.mpf(number._mpf_)
    if abs(value) < LARGEST_ARGUMENT:
        fraction = Fraction(float(value)).limit_denominator(10_000)
        simple = mp.mpf(fraction.numerator) / fraction.denominator
        if abs(simple - value) <= 1e-15 * abs(value):
            return simple
    return value
