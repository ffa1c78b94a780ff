"""The step sizes of this chapter's problems. What each leaves of the start has a closed form."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import tex

t, T = sp.symbols("t T", positive=True)


@dataclass(frozen=True)
class Schedule:
    """Step t removes the `share` aρₜ of the mean error, and T steps leave the fraction `left`.

    `factors` is 1 − share, written so that its product over t can be seen to telescope.
    """

    share: sp.Expr
    factors: str
    left: sp.Expr
    left_for_good: sp.Rational = sp.S.Zero


def harmonic(delay: sp.Rational) -> Schedule:
    n = t + delay
    return Schedule(1 / n, _ratio(n - 1, n), left=delay / (T + delay))


def twice_harmonic(delay: sp.Rational) -> Schedule:
    n = t + delay + 1
    left = delay * (delay + 1) / ((T + delay) * (T + delay + 1))
    return Schedule(2 / n, _ratio(n - 2, n), left)


def inverse_square(delay: sp.Rational) -> Schedule:
    n = t + delay
    left = delay / (delay + 1) * ((T + delay + 1) / (T + delay))
    factors = rf"{_ratio(n - 1, n)} \cdot {_ratio(n + 1, n)}"
    return Schedule(1 / n**2, factors, left, left_for_good=delay / (delay + 1))


def _ratio(above: sp.Expr, below: sp.Expr) -> str:
    return rf"\frac{{{tex(above)}}}{{{tex(below)}}}"


SCHEDULES = [harmonic, twice_harmonic, inverse_square]
