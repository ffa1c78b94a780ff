"""The posteriors of problems.py, one coordinate at a time, each with its step of the flow.

Under the posterior, y is N(0, τ²), where y is z₁ or its log. Under the flow, y is a ε₁.
"""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw

e1, e2, b, z2 = sp.symbols("varepsilon1 varepsilon2 b z2", real=True)
s = sp.Symbol("s", positive=True)

FOURTH = r"A standard normal has $\mathbb E[\varepsilon^4] = 3$."
SIXTH = FOURTH + r" It also has $\mathbb E[\varepsilon^6] = 15$."
EXPONENTIAL = r"A standard normal has $\mathbb E[e^{t\varepsilon}] = e^{t^2/2}$."


@dataclass(frozen=True)
class First:
    """z₁ under the posterior and under the flow."""

    a: sp.Rational
    tau: sp.Rational
    z1: sp.Symbol
    y: sp.Expr  # in z₁
    flow: sp.Expr  # z₁, in ε₁
    log_jacobian: sp.Expr  # log dz₁/dy, in ε₁
    suffix: str = ""  # of the title
    remark: str = ""

    @property
    def log_slope(self) -> sp.Expr:
        """log dz₁/dε₁."""
        return sp.log(self.a) + self.log_jacobian

    @property
    def kl(self) -> sp.Expr:
        """From N(0, a²) to N(0, τ²). No change of variables alters a KL."""
        return sp.log(self.tau / self.a) + (self.a**2 / self.tau**2 - 1) / 2


def normal(a: sp.Rational, tau: sp.Rational) -> First:
    z1 = sp.Symbol("z1", real=True)
    return First(a, tau, z1, y=z1, flow=a * e1, log_jacobian=sp.S.Zero)


def lognormal(a: sp.Rational, tau: sp.Rational) -> First:
    z1 = sp.Symbol("z1", positive=True)
    remark = r"The density of $z_1$ is that of $\log z_1$, divided by $z_1$."
    return First(
        a, tau, z1, sp.log(z1), sp.exp(a * e1), a * e1, ", with a positive unknown", remark
    )


@dataclass(frozen=True, kw_only=True)
class Second:
    """z₂ given y: its `mean` and `sd` under the posterior, and the flow's coupling layer."""

    name: str
    numbers: dict[str, sp.Rational]
    mean: Callable[[sp.Expr], sp.Expr]
    sd: Callable[[sp.Expr], sp.Expr]
    shift: sp.Expr
    log_scale: sp.Expr
    square: sp.Expr  # the flow's mean of ((z₂ − mean)/sd)²
    terms: list[sp.Expr]  # of σ² times that mean, before any square is completed
    best: sp.Rational  # the b that makes that least
    facts: str

    @property
    def sigma(self) -> sp.Rational:
        return self.numbers["sigma"]

    @property
    def scale(self) -> sp.Expr:
        return sp.exp(self.log_scale)

    @property
    def flow(self) -> sp.Expr:
        return self.shift + self.scale * e2


def _numbers(draw: Draw) -> dict[str, sp.Rational]:
    return {
        "sigma": draw.number(1, 2, "1/2", 3),
        "c": draw.number(1, -1, "1/2", "-1/2", 2, -2),
        "d": draw.number(-1, 1, 2, -2, 3, -3),
    }


def banana(draw: Draw, a: sp.Rational) -> Second:
    numbers = _numbers(draw)
    sigma, c, d = numbers.values()
    best, excess = c * a**2 + d / 3, b - c * a**2
    return Second(
        name="a banana",
        numbers=numbers,
        mean=lambda y: c * y**2 + d,
        sd=lambda y: sigma,
        shift=b * e1**2,
        log_scale=sp.log(s),
        square=(s**2 + 3 * (b - best) ** 2 + 2 * d**2 / 3) / sigma**2,
        terms=[s**2, 3 * excess**2, -2 * d * excess, d**2],
        best=best,
        facts=FOURTH,
    )


def double_bend(draw: Draw, a: sp.Rational) -> Second:
    numbers = _numbers(draw)
    sigma, c, d = numbers.values()
    best, excess = c * a**3 + d * a / 5, b - c * a**3
    return Second(
        name="a double bend",
        numbers=numbers,
        mean=lambda y: c * y**3 + d * y,
        sd=lambda y: sigma,
        shift=b * e1**3,
        log_scale=sp.log(s),
        square=(s**2 + 15 * (b - best) ** 2 + 2 * (d * a) ** 2 / 5) / sigma**2,
        terms=[s**2, 15 * excess**2, -6 * d * a * excess, (d * a) ** 2],
        best=best,
        facts=SIXTH,
    )


def funnel(draw: Draw, a: sp.Rational) -> Second:
    numbers = _numbers(draw)
    sigma, c, d = numbers.values()
    draw.require(abs(c * a) <= 1)
    return Second(
        name="a funnel",
        numbers=numbers,
        mean=lambda y: d,
        sd=lambda y: sigma * sp.exp(c * y),
        shift=d,
        log_scale=sp.log(s) + b * e1,
        square=s**2 * sp.exp(2 * (b - c * a) ** 2) / sigma**2,
        terms=[s**2 * sp.exp(2 * (b - c * a) ** 2)],
        best=c * a,
        facts=EXPONENTIAL,
    )


FIRSTS = [normal, lognormal]
SECONDS = [banana, funnel, double_bend]
