"""Numbers for many worlds at once, each with a bound on its error.

The last axis of an array is the worlds. The one before it is kept for trying alternatives, and each
variable that is being averaged or integrated over has an axis before that.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from vi_helpers.checking.parse.tree import Unchecked

ROUNDING = 2.0**-52
UNDERFLOW = 1e-300
LARGEST_ARRAY = 2_000_000


class TooMuchWork(Unchecked):
    def __init__(self) -> None:
        super().__init__("This needs more computing than I allow myself.")


class Value:
    """A density or an exponential also keeps its `log`, which survives where it underflows."""

    __slots__ = ("error", "log", "value")

    def __init__(self, value: Any, error: Any = 0.0, log: "Value | None" = None) -> None:
        self.value, self.error, self.log = np.asarray(value, dtype=float), error, log

    def __neg__(self) -> "Value":
        return Value(-self.value, self.error)

    def __add__(self, other: "Value") -> "Value":
        _afford(self, other)
        return _rounded(self.value + other.value, self.error + other.error)

    def __sub__(self, other: "Value") -> "Value":
        return self + -other

    def __mul__(self, other: "Value") -> "Value":
        if self.log and other.log:
            return exp(self.log + other.log)
        _afford(self, other)
        error = (abs(self.value) + self.error) * other.error + abs(other.value) * self.error
        return _rounded(self.value * other.value, error)

    def __truediv__(self, other: "Value") -> "Value":
        if self.log and other.log:
            return exp(self.log - other.log)
        _afford(self, other)
        value = self.value / other.value
        least = np.maximum(abs(other.value) - other.error, 0)
        return _rounded(value, (self.error + abs(value) * other.error) / least)

    def __pow__(self, other: "Value") -> "Value":
        if self.log:
            return exp(self.log * other)
        _afford(self, other)
        is_whole = abs(other.value - np.rint(other.value)) <= other.error
        exponent = np.where(is_whole, np.rint(other.value), other.value)
        value, size = self.value**exponent, abs(self.value)
        from_base = abs((size + self.error) ** exponent - abs(value))
        from_exponent = abs(value * np.log(size + UNDERFLOW)) * other.error
        return _rounded(value, from_base + from_exponent + UNDERFLOW * (size > 0))

    def part(self, worlds: slice) -> "Value":
        value, error = np.broadcast_arrays(self.value, self.error)
        return (
            self
            if value.shape[-1:] in ((), (1,))
            else Value(value[..., worlds], error[..., worlds])
        )


ZERO, HALF, ONE, TWO = Value(0), Value(0.5), Value(1), Value(2)


def _rounded(value: Any, error: Any) -> Value:
    return Value(value, error + ROUNDING * abs(value))


def _afford(a: Value, b: Value) -> None:
    may_be_large = a.value.size * b.value.size > LARGEST_ARRAY
    if (
        may_be_large
        and math.prod(np.broadcast_shapes(a.value.shape, b.value.shape)) > LARGEST_ARRAY
    ):
        raise TooMuchWork


def of_literal(text: str) -> Value:
    """A decimal with twelve digits or more is taken to have been rounded by a computer."""
    value = float(text)
    if value.is_integer() and abs(value) < 2**53:
        return Value(value)
    digits = len(text.partition("e")[0].replace(".", "").strip("0"))
    return Value(value, abs(value) * (1e-13 if digits >= 12 else ROUNDING))


def exp(x: Value) -> Value:
    value = np.exp(x.value)
    error = np.exp(x.value + x.error) - value + value * np.minimum(x.error, 1)
    return Value(value, error + ROUNDING * value + UNDERFLOW, log=x)


def log(x: Value) -> Value:
    return x.log or _rounded(np.log(x.value), x.error / np.maximum(x.value - x.error, 0))


def _smooth(function: Callable[..., Any], floor: float = 0) -> Callable[[Value], Value]:
    """The error is how far the function moves over the argument's own error, and its rounding."""

    def of(x: Value) -> Value:
        value = function(x.value)
        moved = abs(function(x.value + 2 * x.error) - value)
        return Value(value, moved + 50 * ROUNDING * (abs(value) + floor))

    return of


log_gamma = _smooth(lambda x: np.where(x > 0, scipy.special.gammaln(x), np.nan), floor=1)
sin = _smooth(np.sin)


def log_beta(*alpha: Value) -> Value:
    return sum(map(log_gamma, alpha), ZERO) - log_gamma(sum(alpha, ZERO))


def _binomial(n: Value, k: Value) -> Value:
    return exp(log_gamma(n + ONE) - log_gamma(k + ONE) - log_gamma(n - k + ONE))


def _polygamma(order: Value, x: Value) -> Value:
    if order.value.shape or order.value not in range(10):
        raise Unchecked("The order of `polygamma` is a small whole number.")
    positive = Value(np.where(x.value > 0, x.value, np.nan), x.error)
    return _smooth(lambda at: scipy.special.polygamma(int(order.value), at), floor=1)(positive)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "exp": exp,
    "log": log,
    "sqrt": lambda x: x**HALF,
    "abs": lambda x: Value(abs(x.value), x.error, x.log),
    "sign": _smooth(np.sign),
    "max": lambda a, b: Value(np.maximum(a.value, b.value), a.error + b.error),
    "min": lambda a, b: Value(np.minimum(a.value, b.value), a.error + b.error),
    **{name: _smooth(getattr(np, name)) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "atan": _smooth(np.arctan),
    "erf": _smooth(lambda x: scipy.special.erf(x)),
    "sigmoid": lambda x: ONE / (ONE + exp(-x)),
    "loggamma": log_gamma,
    "gamma": lambda x: exp(log_gamma(x)),
    "factorial": lambda x: exp(log_gamma(x + ONE)),
    "beta": lambda *alpha: exp(log_beta(*alpha)),
    "binom": _binomial,
    "digamma": lambda x: _polygamma(ZERO, x),
    "trigamma": lambda x: _polygamma(ONE, x),
    "polygamma": _polygamma,
}
KINKED = ("abs", "sign", "max", "min")
CONSTANTS = {"pi": Value(np.pi, ROUNDING * np.pi), "e": exp(ONE)}
