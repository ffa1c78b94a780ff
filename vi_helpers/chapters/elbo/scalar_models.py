"""Three models with one unknown z, whose evidence and ELBO for a normal q have closed forms."""

from dataclasses import dataclass
from typing import Any

import sympy as sp

from vi_helpers.checking import Draw, tex

z, m = sp.symbols("z m", real=True)
s = sp.Symbol("s", positive=True)


def log_of(number: sp.Expr) -> sp.Expr:
    """The log of a fraction, as a sum of logs of primes, so that like terms collect."""
    return sp.Add(*(power * sp.log(prime) for prime, power in sp.factorrat(number).items()))


LOG_TWO_PI = sp.log(2) + sp.log(sp.pi)


@dataclass(frozen=True)
class Square:
    """The term z². With it, the log joint is a quadratic and the posterior is normal."""

    term = z**2
    average = m**2 + s**2
    how_to_solve = "Set both to zero. Each equation has only one of the two unknowns."
    hint = "Under q, E[(z − c)²] = (m − c)² + s²."
    moral = "The posterior is normal, so a search that went on to (b) would close the gap."

    def how_to_integrate(self, slope: sp.Expr, weight: sp.Expr) -> str:
        return (
            r"Completing the square shows that the integral of $e^{Az - Bz^2}$ is "
            rf"$e^{{A^2/(4B)}} \sqrt{{\pi/B}}$. Here $A = {tex(slope)}$ and $B = {tex(weight)}$."
        )

    def best_q(self, slope: sp.Expr, weight: sp.Expr) -> list[sp.Expr]:
        """The mean and the variance, for the log joint slope · z − weight · term."""
        return [slope / (2 * weight), 1 / (2 * weight)]

    def mode(self, slope: sp.Expr, weight: sp.Expr) -> sp.Expr:
        return slope / (2 * weight)

    def log_area(self, slope: sp.Expr, weight: sp.Expr) -> sp.Expr:
        """The log of the integral of exp(slope · z − weight · term)."""
        return slope**2 / (4 * weight) + (sp.log(sp.pi) - log_of(weight)) / 2


@dataclass(frozen=True)
class Exponential:
    """The term exp(sign · z). With it, the posterior is skewed, and no normal matches it."""

    sign: int

    how_to_solve = (
        "Set both to zero. The first equation gives the value of the exponential. With that, the "
        "second gives $s^2$, and then the first gives $m$."
    )
    hint = "The average of an exponential is not the exponential of the average."
    moral = "The posterior is skewed, so even the best normal, in (b), would leave a small gap."

    def how_to_integrate(self, slope: sp.Expr, weight: sp.Expr) -> str:
        return (
            f"What is left has the prior's form, now with $a = {tex(abs(slope))}$ and "
            rf"$b = {tex(weight)}$. So its integral is $\Gamma(a)/b^a$, at those values."
        )

    @property
    def term(self) -> sp.Expr:
        return sp.exp(self.sign * z)

    @property
    def average(self) -> sp.Expr:
        return sp.exp(self.sign * m + s**2 / 2)

    def best_q(self, slope: sp.Expr, weight: sp.Expr) -> list[sp.Expr]:
        variance = 1 / abs(slope)
        return [self.mode(slope, weight) - self.sign * variance / 2, variance]

    def mode(self, slope: sp.Expr, weight: sp.Expr) -> sp.Expr:
        return sp.log((abs(slope) / weight) ** self.sign)

    def log_area(self, slope: sp.Expr, weight: sp.Expr) -> sp.Expr:
        return log_of(sp.gamma(abs(slope)) / weight ** abs(slope))


@dataclass(frozen=True)
class LogDensity:
    """constant + slope · z − weight · term, where the term is z² or an exponential of z."""

    constant: sp.Expr
    slope: sp.Expr
    weight: sp.Expr

    def __add__(self, other: "LogDensity") -> "LogDensity":
        return LogDensity(
            self.constant + other.constant, self.slope + other.slope, self.weight + other.weight
        )

    def at(self, z: sp.Expr, term: sp.Expr) -> sp.Expr:
        return self.constant + self.slope * z - self.weight * term


@dataclass(frozen=True, kw_only=True)
class Model:
    """`values` fill `story`. The stated log densities are for the derivation checker."""

    kind: str
    story: str
    values: dict[str, Any]
    stated_prior: str
    stated_likelihood: str
    curve: Square | Exponential
    prior: LogDensity
    likelihood: LogDensity

    @property
    def joint(self) -> LogDensity:
        return self.prior + self.likelihood


def _log_normal(x: sp.Expr, gain: sp.Expr, variance: sp.Expr) -> LogDensity:
    """log N(x; gain · z, variance)."""
    constant = -(LOG_TWO_PI + log_of(variance) + x**2 / variance) / 2
    return LogDensity(constant, gain * x / variance, gain**2 / (2 * variance))


def _log_poisson(x: sp.Expr, t: sp.Expr) -> LogDensity:
    """log Poisson(x; t · exp z)."""
    return LogDensity(log_of(t**x / sp.factorial(x)), x, t)


def _log_centred_normal(x: sp.Expr, t: sp.Expr) -> LogDensity:
    """log N(x; 0, t · exp z)."""
    return LogDensity(-(LOG_TWO_PI + log_of(t)) / 2, -sp.S.Half, x**2 / (2 * t))


def _log_gamma_prior(a: sp.Expr, b: sp.Expr, sign: int) -> LogDensity:
    """The log density of z, if exp(sign · z) has a gamma distribution with shape a and rate b."""
    return LogDensity(log_of(b**a / sp.gamma(a)), sign * a, b)


READINGS = r"""
An unknown $z$ has the prior $z \sim \mathcal N(<<mu>>, <<variance>>)$. Two instruments read it,
independently given $z$:

$$x_1 \mid z \sim \mathcal N(<<signal1>>, <<v1>>), \qquad
x_2 \mid z \sim \mathcal N(<<signal2>>, <<v2>>).$$
"""


def readings(draw: Draw) -> Model:
    mu, variance = draw.number(0, 1, -1, 2), draw.number(1, 2, "1/2")
    x1, x2 = draw.number(1, 2, 3, -1), draw.number(2, 0, 1, -1, -2)
    w1, w2 = draw.number(1, -1), draw.number(1, -1, 2, -2)
    v1, v2 = draw.number(1, 2), draw.number(1, 2)
    values = {"mu": mu, "variance": variance, "x1": x1, "x2": x2, "v1": v1, "v2": v2}
    return Model(
        kind="readings",
        story=READINGS,
        values=values | {"w1": w1, "w2": w2, "signal1": w1 * z, "signal2": w2 * z},
        stated_prior=f"log N(z; {mu}, {variance})",
        stated_likelihood=f"log N({x1}; {w1} z, {v1}) + log N({x2}; {w2} z, {v2})",
        curve=Square(),
        prior=_log_normal(mu, sp.S.One, variance),
        likelihood=_log_normal(x1, w1, v1) + _log_normal(x2, w2, v2),
    )


COUNTS = r"""
A log rate $z$ has the prior

$$p(z) = \frac{b^a}{\Gamma(a)} \exp\left(a z - b e^{z}\right),$$

with $a = <<a>>$ and $b = <<b>>$. This density integrates to one for every $a, b > 0$, and
$\Gamma(a) = (a - 1)!$ for a whole number $a$. Two counts are independent given $z$:

$$x_1 \mid z \sim \text{Poisson}(<<scaled1>>), \qquad x_2 \mid z \sim \text{Poisson}(<<scaled2>>),$$

where $\text{Poisson}(k; \lambda) = \lambda^k e^{-\lambda}/k!$.
"""


def counts(draw: Draw) -> Model:
    a, b = draw.number(1, 2, 3), draw.number(1, 2, 3)
    x1, x2 = draw.number(1, 2, 3), draw.number(0, 1, 2, 3)
    t1, t2 = draw.number(1, 2), draw.number(1, 2, 3)
    draw.require(a + x1 + x2 <= 7)
    scaled1, scaled2 = t1 * sp.exp(z), t2 * sp.exp(z)
    values = {"a": a, "b": b, "x1": x1, "x2": x2, "t1": t1, "t2": t2}
    return Model(
        kind="counts",
        story=COUNTS,
        values=values | {"scaled1": scaled1, "scaled2": scaled2},
        stated_prior=f"log({b}^{a}/Gamma({a})) + {a} z - {b} e^z",
        stated_likelihood=f"log Poisson({x1}; {tex(scaled1)}) + log Poisson({x2}; {tex(scaled2)})",
        curve=Exponential(1),
        prior=_log_gamma_prior(a, b, 1),
        likelihood=_log_poisson(x1, t1) + _log_poisson(x2, t2),
    )


ERRORS = r"""
A log variance $z$ has the prior

$$p(z) = \frac{b^a}{\Gamma(a)} \exp\left(-a z - b e^{-z}\right),$$

with $a = <<a>>$ and $b = <<b>>$. This density integrates to one for every $a, b > 0$, and
$\Gamma(a) = (a - 1)!$ for a whole number $a$. Two errors are independent given $z$:

$$x_1 \mid z \sim \mathcal N(0, <<scaled1>>), \qquad x_2 \mid z \sim \mathcal N(0, <<scaled2>>).$$
"""


def errors(draw: Draw) -> Model:
    a, b = draw.number(1, 2, 3, 4), draw.number(1, 2, 3)
    x1, x2 = draw.number(1, -1, 2, -2, 3), draw.number(1, 0, 2, -2, 4)
    t1, t2 = draw.number(1, 2), draw.number(1, 2, 4)
    scaled1, scaled2 = t1 * sp.exp(z), t2 * sp.exp(z)
    values = {"a": a, "b": b, "x1": x1, "x2": x2, "t1": t1, "t2": t2}
    return Model(
        kind="errors",
        story=ERRORS,
        values=values | {"scaled1": scaled1, "scaled2": scaled2},
        stated_prior=f"log({b}^{a}/Gamma({a})) - {a} z - {b} exp(-z)",
        stated_likelihood=f"log N({x1}; 0, {tex(scaled1)}) + log N({x2}; 0, {tex(scaled2)})",
        curve=Exponential(-1),
        prior=_log_gamma_prior(a, b, -1),
        likelihood=_log_centred_normal(x1, t1) + _log_centred_normal(x2, t2),
    )
