"""Rough values of SymPy formulas, to tell a sign or a zero without any algebra."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import sympy as sp

SCALES = ("0.013", "0.61", "7.3")
DIGITS = 40
NOISE = 1e-25


def spot_values(formulas: Sequence[sp.Expr]) -> np.ndarray:
    """A row for each formula, with small, middling and large symbols. NaN is not a real number."""
    return np.array([_values(sp.S(formula)) for formula in formulas])


@lru_cache(maxsize=1024)
def _values(formula: sp.Expr) -> list[float]:
    if not formula.free_symbols:
        return [_real(formula)] * len(SCALES)
    points = [{x: _value(x, scale) for x in formula.free_symbols} for scale in SCALES]
    return [_real(formula.xreplace(point)) for point in points]


def _value(symbol: sp.Symbol, scale: str) -> sp.Float:
    return sp.Float(scale, DIGITS) * random.Random(str(symbol)).uniform(0.7, 1.3)


def _real(number: sp.Expr) -> float:
    value = number.evalf(DIGITS)
    if not value.is_Number or not value.is_finite:
        return math.nan
    return float(value) if abs(value) > NOISE else 0.0
