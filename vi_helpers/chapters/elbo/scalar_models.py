"""Three models with one unknown z, whose evidence and ELBO for a normal q have closed forms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import sympy as sp

from vi_helpers.checking import Draw

z, m = sp.symbols("z m", real=True)
s = sp.Symbol("s", positive=True)

LOG_TWO_PI = sp.log(2) + sp.log(sp.pi)


def log_of(number: sp.Expr) -> sp.Expr:
    """The log of a fraction, as a sum of logs of small primes, so that like terms collect."""
    factors = sp.factorrat(number, limit=100) if number.is_Rational else {number: 1}
    return sp.Add(*(power * sp.log(factor) for factor, power in factors.items()))


@dataclass(frozen=True)
class LogDensity:
    """constant + slope · z − weight · term, where each kind below has its own term."""

    constant: sp.Expr
    slope: sp.Expr
    weight: sp.Expr

    def __add__(self, other: "LogDensity") -> Self:
        return replace(
            self,
            constant=self.constant + other.constant,
            slope=self.slope + other.slope,
            weight=self.weight + other.weight,
        )

    def at(self, z: sp.Expr, term: sp.Expr) -> sp.Expr:
        return self.constant + self.slope * z - self.weight * term


@dataclass(frozen=True)
class Quadratic(LogDensity):
    """Its term is z², whose mean under q is `average`. The density has a normal's shape."""

    term = z**2
    average = m**2 + s**2

    def mode(self) -> sp.Expr:
        return self.slope / (2 * self.weight)

    def best_q(self) -> list[sp.Expr]:
        """The mean and the variance of the normal with the largest ELBO."""
        return [self.mode(), 1 / (2 * self.weight)]

    def log_area(self) -> sp.Expr:
        """The log of the integral of exp(slope · z − weight · term)."""
        return self.slope**2 / (4 * self.weight) + (sp.log(sp.pi) - log_of(self.weight)) / 2


@dataclass(frozen=True)
class Skewed(LogDensity):
    """Its term is exp(sign · z), and no normal matches it."""

    sign: int

    @property
    def term(self) -> sp.Expr:
        return sp.exp(self.sign * z)

    @property
    def average(self) -> sp.Expr:
        return sp.exp(self.sign * m + s**2 / 2)

    @property
    def shape(self) -> sp.Expr:
        """The term has a gamma distribution, with this shape and with `weight` as its rate."""
        return self.sign * self.slope

    def mode(self) -> sp.Expr:
        return sp.log((self.shape / self.weight) ** self.sign)

    def best_q(self) -> list[sp.Expr]:
        return [self.mode() - self.sign / (2 * self.shape), 1 / self.shape]

    def log_area(self) -> sp.Expr:
        return log_of(sp.gamma(self.shape)) - self.shape * log_of(self.weight)


@dataclass(frozen=True)
class Model:
    """`numbers` are those in its statement, by their names in bound_and_gap.md."""

    kind: str
    numbers: dict[str, sp.Rational]
    prior: Quadratic | Skewed
    likelihood: Quadratic | Skewed

    @cached_property
    def joint(self) -> Quadratic | Skewed:
        return self.prior + self.likelihood


def _log_normal(x: sp.Expr, gain: sp.Expr, variance: sp.Expr) -> Quadratic:
    """log N(x; gain · z, variance)."""
    constant = -(LOG_TWO_PI + log_of(variance) + x**2 / variance) / 2
    return Quadratic(constant, gain * x / variance, gain**2 / (2 * variance))


def _log_poisson(x: sp.Expr, t: sp.Expr) -> Skewed:
    """log Poisson(x; t · exp z)."""
    return Skewed(log_of(t**x / sp.factorial(x)), x, t, sign=1)


def _log_centred_normal(x: sp.Expr, t: sp.Expr) -> Skewed:
    """log N(x; 0, t · exp z)."""
    return Skewed(-(LOG_TWO_PI + log_of(t)) / 2, -sp.S.Half, x**2 / (2 * t), sign=-1)


def _log_gamma_prior(a: sp.Expr, b: sp.Expr, sign: int) -> Skewed:
    """The log density of z, if exp(sign · z) has a gamma distribution with shape a and rate b."""
    return Skewed(log_of(b**a / sp.gamma(a)), sign * a, b, sign)


def readings(draw: Draw) -> Model:
    mu, v0 = draw.number(0, 1, -1, 2), draw.number(1, 2, "1/2")
    x1, x2 = draw.number(1, 2, 3, -1), draw.number(2, 0, 1, -1, -2)
    w1, w2 = draw.number(1, -1), draw.number(1, -1, 2, -2)
    v1, v2 = draw.number(1, 2), draw.number(1, 2)
    return Model(
        "readings",
        {"mu": mu, "v0": v0, "x1": x1, "x2": x2, "w1": w1, "w2": w2, "v1": v1, "v2": v2},
        prior=_log_normal(mu, sp.S.One, v0),
        likelihood=_log_normal(x1, w1, v1) + _log_normal(x2, w2, v2),
    )


def counts(draw: Draw) -> Model:
    a, b = draw.number(1, 2, 3), draw.number(1, 2, 3)
    x1, x2 = draw.number(1, 2, 3), draw.number(0, 1, 2, 3)
    t1, t2 = draw.number(1, 2), draw.number(1, 2, 3)
    draw.require(a + x1 + x2 <= 7)
    return Model(
        "counts",
        {"a": a, "b": b, "x1": x1, "x2": x2, "t1": t1, "t2": t2},
        prior=_log_gamma_prior(a, b, 1),
        likelihood=_log_poisson(x1, t1) + _log_poisson(x2, t2),
    )


def errors(draw: Draw) -> Model:
    a, b = draw.number(1, 2, 3, 4), draw.number(1, 2, 3)
    x1, x2 = draw.number(1, -1, 2, -2, 3), draw.number(1, 0, 2, -2, 4)
    t1, t2 = draw.number(1, 2), draw.number(1, 2, 4)
    return Model(
        "errors",
        {"a": a, "b": b, "x1": x1, "x2": x2, "t1": t1, "t2": t2},
        prior=_log_gamma_prior(a, b, -1),
        likelihood=_log_centred_normal(x1, t1) + _log_centred_normal(x2, t2),
    )
