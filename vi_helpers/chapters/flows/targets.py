"""The posteriors of problems.py, one coordinate at a time, each with its step of the flow.

Under the posterior, y is N(0, τ²), where y is z₁ or its log. Under the flow, y is a ε₁.
"""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw

e1, e2, b, z2 = sp.symbols("varepsilon1 varepsilon2 b z2", real=True)
s = sp.Symbol("s", positive=True)


@dataclass(frozen=True)
class First:
    """z₁ under the posterior and under the flow."""

    a: sp.Rational
    tau: sp.Rational
    z1: sp.Symbol
    y: sp.Expr  # in z₁
    flow: sp.Expr  # z₁, in ε₁
    log_jacobian: sp.Expr  # log dz₁/dy, in ε₁

    @property
    def kl(self) -> sp.Expr:
        """From N(0, a²) to N(0, τ²). No change of variables alters a KL."""
        return sp.log(self.tau / self.a) + (self.a**2 / self.tau**2 - 1) / 2


def normal(a: sp.Rational, tau: sp.Rational) -> First:
    z1 = sp.Symbol("z1", real=True)
    return First(a, tau, z1, y=z1, flow=a * e1, log_jacobian=sp.S.Zero)


def lognormal(a: sp.Rational, tau: sp.Rational) -> First:
    z1 = sp.Symbol("z1", positive=True)
    return First(a, tau, z1, y=sp.log(z1), flow=sp.exp(a * e1), log_jacobian=a * e1)


@dataclass(frozen=True)
class Second:
    """z₂ given y: its `mean` and `sd` under the posterior, and the flow's coupling layer."""

    kind: str
    sigma: sp.Rational
    c: sp.Rational
    d: sp.Rational
    mean: Callable[[sp.Expr], sp.Expr]
    sd: Callable[[sp.Expr], sp.Expr]
    shift: sp.Expr
    log_scale: sp.Expr
    square: sp.Expr  # the flow's mean of ((z₂ − mean)/sd)²
    best: sp.Rational  # the b that makes that least

    @property
    def scale(self) -> sp.Expr:
        return sp.exp(self.log_scale)

    @property
    def flow(self) -> sp.Expr:
        return self.shift + self.scale * e2


def _numbers(draw: Draw) -> tuple[sp.Rational, sp.Rational, sp.Rational]:
    sigma, c = draw.number(1, 2, "1/2", 3), draw.number(1, -1, "1/2", "-1/2", 2, -2)
    return sigma, c, draw.number(-1, 1, 2, -2, 3, -3)


def banana(draw: Draw, a: sp.Rational) -> Second:
    sigma, c, d = numbers = _numbers(draw)
    best = c * a**2 + d / 3
    return Second(
        "banana",
        *numbers,
        mean=lambda y: c * y**2 + d,
        sd=lambda y: sigma,
        shift=b * e1**2,
        log_scale=sp.log(s),
        square=(s**2 + 3 * (b - best) ** 2 + 2 * d**2 / 3) / sigma**2,
        best=best,
    )


def double_bend(draw: Draw, a: sp.Rational) -> Second:
    sigma, c, d = numbers = _numbers(draw)
    best = c * a**3 + d * a / 5
    return Second(
        "double bend",
        *numbers,
        mean=lambda y: c * y**3 + d * y,
        sd=lambda y: sigma,
        shift=b * e1**3,
        log_scale=sp.log(s),
        square=(s**2 + 15 * (b - best) ** 2 + 2 * (d * a) ** 2 / 5) / sigma**2,
        best=best,
    )


def funnel(draw: Draw, a: sp.Rational) -> Second:
    sigma, c, d = numbers = _numbers(draw)
    draw.require(abs(c * a) <= 1)
    return Second(
        "funnel",
        *numbers,
        mean=lambda y: d,
        sd=lambda y: sigma * sp.exp(c * y),
        shift=d,
        log_scale=sp.log(s) + b * e1,
        square=s**2 * sp.exp(2 * (b - c * a) ** 2) / sigma**2,
        best=c * a,
    )


FIRSTS = [normal, lognormal]
SECONDS = [banana, funnel, double_bend]
