"""Densities on x > 0 that are known but for a scale, and the KL between two of them.

The KL depends on the scales only through their ratio r, the first density's over the second's.
A density that is symmetric about zero stands here as that of |x|, which has the same KL.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from vi_helpers.checking import Draw

x, lam, sigma = sp.symbols("x lambda sigma", positive=True)


@dataclass(frozen=True)
class GeneralisedGamma:
    """The density ∝ x^(order − 1) exp(−rate · (x/scale)^power)."""

    kind: str
    scale: sp.Symbol
    order: sp.Expr
    power: int
    rate: sp.Expr

    @property
    def gamma_shape(self) -> sp.Expr:
        """Minus the exponent has a gamma distribution, with this shape and the rate 1."""
        return self.order / self.power

    def exponent(self, size: sp.Expr) -> sp.Expr:
        """With `size` for x."""
        return -self.rate * (size / self.scale) ** self.power

    @property
    def normaliser(self) -> sp.Expr:
        area = sp.gamma(self.gamma_shape) / (abs(self.power) * self.rate**self.gamma_shape)
        return area * self.scale**self.order

    def has_moment(self, k: int) -> bool:
        return bool((self.order + k) / self.power > 0)

    def moment(self, k: int) -> sp.Expr:
        """E xᵏ."""
        step = sp.Rational(k, self.power)
        gammas = sp.gamma(self.gamma_shape + step) / sp.gamma(self.gamma_shape)
        return gammas * self.scale**k / self.rate**step

    def mean_log(self) -> sp.Expr:
        digamma = sp.polygamma(0, self.gamma_shape, evaluate=False)
        return sp.log(self.scale / self.rate ** sp.Rational(1, self.power)) + digamma / self.power

    def statistic(self, first: "Shape") -> tuple[sp.Expr, sp.Expr]:
        """What KL(first ‖ self) needs the average of, and that average."""
        return x**self.power, first.moment(self.power)

    def divergence(self, first: "Shape", average: sp.Expr) -> sp.Expr:
        """KL(first ‖ self) up to a number, from the average of the `statistic`."""
        from_logs = self.order * (sp.log(self.scale) - sp.log(first.scale))
        return from_logs + self.rate * average / self.scale**self.power

    def best_ratio(self, first: "Shape", average: sp.Expr) -> sp.Expr:
        """The r^|power| at which the `divergence` is least."""
        ratio = self.order * first.scale**self.power / (self.power * self.rate * average)
        return ratio if self.power > 0 else 1 / ratio


@dataclass(frozen=True)
class LogNormal:
    """log x ~ N(log(multiple · scale), variance). Its methods mean the same as those above."""

    scale: sp.Symbol
    multiple: sp.Expr
    variance: sp.Expr

    kind = "log-normal"
    order = sp.S.Zero
    power = 1

    @property
    def normaliser(self) -> sp.Expr:
        return sp.sqrt(2 * sp.pi * self.variance)

    def has_moment(self, k: int) -> bool:
        return True

    def moment(self, k: int) -> sp.Expr:
        return (self.multiple * self.scale) ** k * sp.exp(k**2 * self.variance / 2)

    def mean_log(self) -> sp.Expr:
        return sp.log(self.multiple * self.scale)

    def statistic(self, first: "Shape") -> tuple[sp.Expr, sp.Expr]:
        return sp.log(x), first.mean_log()

    def divergence(self, first: "Shape", average: sp.Expr) -> sp.Expr:
        return (average - self.mean_log()) ** 2 / (2 * self.variance)

    def best_ratio(self, first: "Shape", average: sp.Expr) -> sp.Expr:
        return self.multiple * first.scale / sp.exp(average)


Shape = GeneralisedGamma | LogNormal


@dataclass(frozen=True)
class Divergence:
    """KL(first ‖ second), as a function of λ."""

    first: Shape
    second: Shape

    @property
    def statistic(self) -> sp.Expr:
        return self.second.statistic(self.first)[0]

    @cached_property
    def average(self) -> sp.Expr:
        return self.second.statistic(self.first)[1]

    @cached_property
    def guess(self) -> sp.Expr:
        """The statistic at x = scale, which is easily taken for its average."""
        return self.statistic.xreplace({x: self.first.scale})

    @property
    def degree(self) -> int:
        return abs(self.second.power)

    @property
    def unknown(self) -> sp.Expr:
        """The power of λ that can be found without taking a root."""
        return lam**self.degree

    @property
    def main_term(self) -> sp.Expr:
        """The `formula` is a multiple of this, plus a multiple of log λ."""
        if isinstance(self.second, LogNormal):
            return sp.log(lam) ** 2
        return lam ** (self.second.power if self.first.scale == lam else -self.second.power)

    @cached_property
    def formula(self) -> sp.Expr:
        return self.objective(self.average)

    @cached_property
    def best(self) -> sp.Expr:
        return self.optimum(self.average)

    def objective(self, average: sp.Expr) -> sp.Expr:
        terms = sp.Add.make_args(self.second.divergence(self.first, average))
        return sp.Add(*(term for term in terms if term.has(lam)))

    def optimum(self, average: sp.Expr) -> sp.Expr:
        """The best value of the `unknown`."""
        ratio = self.second.best_ratio(self.first, average)
        return sigma**self.degree * (ratio if self.first.scale == lam else 1 / ratio)


def gamma(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    options = [("exponential" if shape == 1 else "gamma", shape) for shape in (3, 1, 2, 4, 5, 6)]
    kind, shape = draw.one_of(options)
    return GeneralisedGamma(kind, scale, sp.S(shape), 1, rate)


def inverse_gamma(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    return GeneralisedGamma("inverse gamma", scale, -draw.number(2, 3, 4, 5, 6), -1, rate)


def chi(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    options = [("Rayleigh", 2), ("half-normal", 1), ("chi", 3), ("chi", 4), ("chi", 5)]
    kind, order = draw.one_of(options)
    return GeneralisedGamma(kind, scale, sp.S(order), 2, rate)


def log_normal(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    return LogNormal(scale, 1 / rate, draw.number(1, 2, 3, 4, "1/2", "1/4"))


def normal(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    return GeneralisedGamma("normal", scale, sp.S.One, 2, rate / 2)


def laplace(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    return GeneralisedGamma("Laplace", scale, sp.S.One, 1, rate)


def quartic(draw: Draw, scale: sp.Symbol, rate: sp.Expr) -> Shape:
    """The rate is squared so that no answer has a fourth root."""
    return GeneralisedGamma("flat-topped", scale, sp.S.One, 4, rate**2)
