"""The value of a SymPy expression at a point, in a time that no expression can stretch.

SymPy's `simplify`, `equals` and `evalf` all hang on some wrong answers. Here the tree is walked
bottom-up in 50-digit floats, and anything too large to matter is undefined.
"""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import accumulate
from typing import Any

import mpmath
import sympy as sp
from sympy.functions.elementary.piecewise import ExprCondPair

from vi_helpers.checking.parse.from_sympy import simple_fraction

mp = mpmath.MPContext()
mp.dps = DIGITS = 50

Number = Any  # an mpmath float or complex number; NaN where undefined

LARGEST_ARGUMENT = mp.mpf(1e15)
LARGEST_EXPONENT = 10**9  # of a value, in bits
LONGEST_INTEGER = 4000  # bits
MANY_DIGITS = 8 * DIGITS
BITS_TO_SPARE = 80
MOST_WORK = 4000  # nodes visited for one value, which bounds the terms of a sum
SERIES_TERMS = 60  # of an infinite sum or product

UNKNOWN = mp.inf  # a value that may well exist, but that could not be computed


class _DigitsLost(Exception):
    """Terms cancelled, and took the working precision with them."""


class _CannotTell(Exception):
    pass


def _polygamma(order: Number, x: Number) -> Number:
    """mpmath's recurrences take a step for each unit of the order, and of x below zero."""
    return _psi(int(order), x, mp.prec) if order in range(10) and x > 0 else mp.nan


@lru_cache(maxsize=4096)
def _psi(order: int, x: Number, _precision: int) -> Number:
    """This is slow, and the entries of a Fisher matrix ask for it at the same points."""
    return mp.psi(order, x)


@lru_cache(maxsize=4096)
def _fraction(numerator: int, denominator: int, _precision: int) -> Number:
    return mp.mpf(numerator) / denominator


_ANY_ARGUMENT: dict[Any, Callable[..., Number]] = {
    sp.Add: lambda *terms: mp.fsum(terms),
    sp.Mul: lambda *factors: reduce(operator.mul, factors),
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
_CONDITIONS: dict[Any, Callable[..., bool]] = {
    sp.Lt: operator.lt,
    sp.Le: operator.le,
    sp.Gt: operator.gt,
    sp.Ge: operator.ge,
    sp.Eq: operator.eq,
    sp.Ne: operator.ne,
    sp.Not: operator.not_,
    sp.And: lambda *truths: all(truths),
    sp.Or: lambda *truths: any(truths),
}
_STRUCTURES = (sp.Sum, sp.Product, sp.Derivative, sp.Piecewise, sp.Tuple, ExprCondPair)
_ZERO_BY_CANCELLING = (sp.Add, sp.log, sp.sin, sp.cos, sp.tan, sp.loggamma)


def can_evaluate(node: sp.Basic) -> bool:
    known = (*_ANY_ARGUMENT, *_MODEST_ARGUMENT, *_CONDITIONS, *_STRUCTURES)
    return node.is_Atom or node.func in known


def is_plain(node: sp.Basic) -> bool:
    """Whether its value follows from those of its arguments, as a sum's over an index does not."""
    return node.is_Atom or node.func in _ANY_ARGUMENT or node.func in _MODEST_ARGUMENT


Point = Mapping[sp.Symbol, Number]


def evaluate(expression: sp.Basic, point: Point, far: bool = False) -> Number:
    """The value at `point`, complex if need be, or NaN where it is undefined or enormous.

    Terms that still cancel with many more digits make zero. At a `far` point that may be only
    for want of digits, so there any trouble makes the value unknown.
    """
    try:
        try:
            return _Walk().value(expression, point)
        except _DigitsLost:
            if far:
                return UNKNOWN
            with mp.workdps(2 * DIGITS if expression.has(sp.polygamma) else MANY_DIGITS):
                return _Walk(is_last_try=True).value(expression, point)
    except _CannotTell:
        return UNKNOWN
    except (ArithmeticError, ValueError, TypeError):  # a pole; an order among complex numbers
        return UNKNOWN if far else mp.nan


def applied(kind: Any, arguments: Sequence[Number | None]) -> Number | None:
    """One step of `evaluate`, from its arguments' values. None if that takes any special care."""
    if any(argument is None for argument in arguments):
        return None
    try:
        return _in_range(_Walk().applied(kind, arguments))
    except (_DigitsLost, ArithmeticError, ValueError, TypeError):
        return None


@dataclass
class _Walk:
    is_last_try: bool = False
    work: int = 0

    def value(self, node: Any, point: Point) -> Number:
        self.work += 1
        if self.work > MOST_WORK:
            raise _CannotTell
        if node.is_Symbol:
            return point[node]
        if node.is_Rational:
            if max(node.p.bit_length(), node.q.bit_length()) > LONGEST_INTEGER:
                raise OverflowError
            return _fraction(node.p, node.q, mp.prec)
        return _in_range(self.compound(node, point) if node.args else _of_atom(node))

    def compound(self, node: Any, point: Point) -> Number:
        if node.func in (sp.Sum, sp.Product):
            return self.series(node.func, node.args[0], node.args[1:], point)
        if node.func is sp.Derivative:
            return self.derivative(node, point)
        if node.func is sp.Piecewise:
            pieces = (piece for piece, condition in node.args if self.holds(condition, point))
            return self.value(next(pieces, sp.nan), point)
        return self.applied(node.func, [self.value(argument, point) for argument in node.args])

    def applied(self, kind: Any, arguments: Sequence[Number]) -> Number:
        if kind in _MODEST_ARGUMENT and max(map(abs, arguments)) > LARGEST_ARGUMENT:
            raise OverflowError
        function = _ANY_ARGUMENT.get(kind) or _MODEST_ARGUMENT.get(kind)
        if not function:
            raise TypeError
        value = function(*arguments)
        return self.uncancelled(value, arguments) if kind in _ZERO_BY_CANCELLING else value

    def uncancelled(self, value: Number, parts: Sequence[Number]) -> Number:
        lost = max(map(mp.mag, parts)) - mp.mag(value) if any(parts) else 0
        if not self.is_last_try and lost > BITS_TO_SPARE:
            raise _DigitsLost
        return mp.zero if lost > mp.prec - BITS_TO_SPARE else value

    def holds(self, condition: Any, point: Point) -> bool:
        if condition.func not in _CONDITIONS:
            return bool(condition)
        side = self.value if condition.is_Relational else self.holds
        return _CONDITIONS[condition.func](*(side(each, point) for each in condition.args))

    def derivative(self, node: Any, point: Point) -> Number:
        variables, orders = zip(*node.args[1:], strict=True)
        if not all(x.is_Symbol for x in variables) or sum(orders) not in range(5):
            raise _CannotTell

        def function(*at: Number) -> Number:
            return self.value(node.args[0], {**point, **dict(zip(variables, at, strict=True))})

        at = [point.get(variable, mp.one) for variable in variables]
        slope = mp.diff(function, at, tuple(map(int, orders)))
        return self.uncancelled(slope, [function(*at)])

    def series(self, kind: Any, term: Any, limits: tuple[Any, ...], point: Point) -> Number:
        if not limits:
            return self.value(term, point)
        index, low, high = limits[-1]
        first = self.value(low, point)
        last = first + SERIES_TERMS if high == sp.oo else self.value(high, point)
        if not (mp.isint(first) and mp.isint(last) and 0 <= last - first + 1 < MOST_WORK):
            raise _CannotTell
        with mp.extradps(DIGITS):
            places = mp.arange(first, last + 1)
            terms = [self.series(kind, term, limits[:-1], {**point, index: k}) for k in places]
            combine, empty = (operator.add, mp.zero) if kind is sp.Sum else (operator.mul, mp.one)
            partial = list(accumulate(terms, combine, initial=empty))
            total = _limit_of(partial) if high == sp.oo else partial[-1]
        return self.uncancelled(total, terms) if kind is sp.Sum else total


def _in_range(value: Number) -> Number:
    bits = mp.mag(value)
    if bits > LARGEST_EXPONENT or mp.isnan(value):
        raise OverflowError
    return value if bits > -LARGEST_EXPONENT else mp.zero


def _limit_of(partial: list[Number]) -> Number:
    """Of a series that has settled, or else whose extrapolations to its limit agree."""
    if all(mp.almosteq(partial[-1], each, 1e-16, 0) for each in partial[-6:]):
        return partial[-1]
    coarse, fine = (mp.richardson(terms)[0] for terms in (partial[:-10], partial))
    is_slowing = abs(partial[-1] - partial[-2]) < abs(partial[-11] - partial[-12])
    if not (is_slowing and mp.almosteq(coarse, fine, 1e-16, 0)):
        raise _CannotTell
    return fine


def _of_atom(node: Any) -> Number:
    if not node.is_Float:
        return +_CONSTANTS.get(node, mp.nan)
    fraction = simple_fraction(float(node))
    return mp.mpf(fraction.numerator) / fraction.denominator if fraction else mp.mpf(node._mpf_)
