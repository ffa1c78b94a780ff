"""The value of each function of the notation. parse/vocabulary.py lists their names."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vi_helpers import special
from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.values import (
    HALF,
    ONE,
    ROUNDING,
    TWO,
    ZERO,
    Value,
    exp,
    log,
    real,
)
from vi_helpers.checking.evaluate.work import count
from vi_helpers.checking.parse.tree import Unchecked

Function = Callable[..., Value]


def with_error(function: Callable[..., Any], floor: float = 0) -> Function:
    """A NumPy function of one argument, as a function of a `Value`.

    The error is how far it moves over the argument's own error, and its rounding. A function
    that is no more precise near its zeros than elsewhere has a `floor` of 1.
    """

    def of(x: Value) -> Value:
        value = function(x.value)
        count(value.size, times=10)
        moved = abs(function(x.value + 2 * x.error) - value)
        return Value(value, moved + 50 * ROUNDING * (abs(value) + floor))

    return of


def only_real(function: Function) -> Function:
    """It has no value at a complex number."""
    return lambda *arguments: function(*map(real, arguments))


sin, cos, tan = map(with_error, (np.sin, np.cos, np.tan))
floor = only_real(with_error(np.floor))
log_gamma = with_error(special.loggamma, floor=1)


def log_beta(*alpha: Value) -> Value:
    return sum(map(log_gamma, alpha), ZERO) - log_gamma(sum(alpha, ZERO))


def _binomial(n: Value, k: Value) -> Value:
    value = exp(log_gamma(n + ONE) - log_gamma(k + ONE) - log_gamma(n - k + ONE))
    are_counts = (n.value.real >= 0) & (n.value == np.rint(n.value)) & (k.value == np.rint(k.value))
    is_zero = are_counts & ((k.value.real < 0) | (k.value.real > n.value.real))
    return _piecewise(Value(is_zero), ZERO, value) if is_zero.any() else value


def _polygamma(order: Value, x: Value) -> Value:
    if order.value.shape or order.value not in range(10):
        raise Unchecked("The order of `polygamma` is a small whole number.")
    positive = Value(np.where(x.value > 0, x.value, np.nan), x.error)
    return with_error(lambda at: special.polygamma(int(order.value), at), floor=1)(positive)


def _piecewise(condition: Value, then: Value, otherwise: Value) -> Value:
    """The condition is 1 or 0. The piece that is not chosen may have no value."""
    holds = condition.value.real > 0.5
    error = np.where(holds, then.error, otherwise.error)
    is_sure = condition.error < 0.5
    return Value(np.where(holds, then.value, otherwise.value), np.where(is_sure, error, np.inf))


FUNCTIONS: dict[str, Function] = {
    "exp": exp,
    "log": log,
    "sqrt": lambda x: x**HALF,
    "abs": lambda x: Value(abs(x.value), x.error, x.log),
    "sign": with_error(np.sign),
    "max": only_real(lambda a, b: Value(np.maximum(a.value, b.value), a.error + b.error)),
    "min": only_real(lambda a, b: Value(np.minimum(a.value, b.value), a.error + b.error)),
    "floor": floor,
    "ceil": lambda x: -floor(-x),
    "piecewise": _piecewise,
    "sin": sin,
    "cos": cos,
    "tan": tan,
    "csc": lambda x: ONE / sin(x),
    "sec": lambda x: ONE / cos(x),
    "cot": lambda x: ONE / tan(x),
    "asin": with_error(np.arcsin),
    "acos": with_error(np.arccos),
    "atan": with_error(np.arctan),
    "sinh": with_error(np.sinh),
    "cosh": with_error(np.cosh),
    "tanh": with_error(np.tanh),
    "asinh": with_error(np.arcsinh),
    "acosh": with_error(np.arccosh),
    "atanh": with_error(np.arctanh),
    "erf": with_error(special.erf),
    "erfc": with_error(special.erfc),
    "sigmoid": lambda x: ONE / (ONE + exp(-x)),
    "sigmoid'": lambda x: exp(-x) / (ONE + exp(-x)) ** TWO,
    "Phi": with_error(special.ndtr),
    "logarithm": lambda x, base: log(x) / log(base),
    "loggamma": log_gamma,
    "gamma": lambda x: exp(log_gamma(x)),
    "factorial": lambda x: exp(log_gamma(x + ONE)),
    "beta": lambda *alpha: exp(log_beta(*alpha)),
    "binom": _binomial,
    "digamma": only_real(lambda x: _polygamma(ZERO, x)),
    "trigamma": only_real(lambda x: _polygamma(ONE, x)),
    "polygamma": only_real(_polygamma),
}
# These take a vector or a matrix as a whole. Any other is taken entry by entry.
OF_ARRAYS: dict[str, Function] = {
    "tr": matrices.trace,
    "det": matrices.determinant,
    "abs": matrices.determinant,
    "diag": matrices.diagonal,
    "norm": matrices.norm,
    "norm1": lambda x: matrices.summed(FUNCTIONS["abs"](x)),
    "softmax": matrices.softmax,
    "beta": lambda alpha: FUNCTIONS["beta"](*matrices.entries(alpha)),
    "odot": matrices.entrywise_product,
}
# These have a corner or a jump, so an average of one needs finer quadrature.
KINKED = ("abs", "sign", "max", "min", "floor", "ceil", "piecewise", "norm1")
