"""The models of this chapter's problems. In each, one number of a conjugate pair is the unknown θ.

A pair is a prior for z and a likelihood for x. A q is given by the two parameters of its law.
"""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import sympy as sp

from vi_helpers.checking import Draw

x, z, theta, beta = sp.symbols("x z theta beta", positive=True)

Q = list[sp.Expr]


def mean(values: list[sp.Expr]) -> sp.Expr:
    return sp.Add(*values) / len(values)


class Pair:
    """What both kinds of pair share. `unknown` names the field that holds θ."""

    unknown: str

    def at(self, value: sp.Expr) -> Self:
        return replace(self, **{self.unknown: value})  # type: ignore[type-var]


@dataclass(frozen=True)
class Normals(Pair):
    """z ~ N(centre, spread) and x | z ~ N(slope · z, noise)."""

    unknown: str
    centre: sp.Expr
    spread: sp.Expr
    slope: sp.Expr
    noise: sp.Expr

    kind: ClassVar = "normal"
    statistics: ClassVar = [z, z**2]

    def prior(self) -> Q:
        return [self.centre, self.spread]

    def eta(self, seen: sp.Expr, weight: Any = 1) -> list[sp.Expr]:
        """The coefficients of the statistics in log p(z) + weight · log p(x | z)."""
        linear = self.centre / self.spread + weight * self.slope * seen / self.noise
        return [linear, -(1 / self.spread + weight * self.slope**2 / self.noise) / 2]

    def with_eta(self, eta: list[sp.Expr]) -> Q:
        return [-eta[0] / (2 * eta[1]), -1 / (2 * eta[1])]

    def eta_of(self, q: Q) -> list[sp.Expr]:
        return [q[0] / q[1], -1 / (2 * q[1])]

    def misread(self, q: Q) -> Q:
        """With the precision for the variance."""
        return [q[0], 1 / q[1]]

    def must_be_positive(self, q: Q) -> Q:
        return q[1:]

    def moments(self, q: Q) -> Q:
        """The mean and the variance of z."""
        return q

    def expected_log_joint(self, seen: sp.Expr, m: sp.Expr, v: sp.Expr) -> sp.Expr:
        """E[log p(x, z)] if z has this mean and variance, up to terms without θ."""
        if self.unknown in ("centre", "spread"):
            square, variance = (m - self.centre) ** 2 + v, self.spread
        else:
            square, variance = (seen - self.slope * m) ** 2 + self.slope**2 * v, self.noise
        return -square / (2 * variance) - sp.log(variance) / 2

    def m_step(self, data: list[sp.Expr], moments: list[Q]) -> sp.Expr:
        rows = [(seen, m, v) for seen, (m, v) in zip(data, moments, strict=True)]
        if self.unknown == "centre":
            return mean([m for _, m, _ in rows])
        if self.unknown == "spread":
            return mean([(m - self.centre) ** 2 + v for _, m, v in rows])
        if self.unknown == "slope":
            return mean([seen * m for seen, m, _ in rows]) / mean([m**2 + v for _, m, v in rows])
        return mean([(seen - self.slope * m) ** 2 + self.slope**2 * v for seen, m, v in rows])

    def log_marginal(self, seen: sp.Expr) -> sp.Expr:
        centre, variance = self.of_x()
        return -((seen - centre) ** 2) / (2 * variance) - sp.log(variance) / 2

    def of_x(self) -> Q:
        """Its mean and variance, with z integrated out."""
        return [self.slope * self.centre, self.slope**2 * self.spread + self.noise]

    def likeliest(self, data: list[sp.Expr]) -> sp.Expr:
        """The centre is zero unless it is the unknown."""
        square = mean([seen**2 for seen in data])
        if self.unknown == "centre":
            return mean(data) / self.slope
        if self.unknown == "spread":
            return (square - self.noise) / self.slope**2
        if self.unknown == "slope":
            return sp.sqrt((square - self.noise) / self.spread)
        return square - self.slope**2 * self.spread

    def mean_kl(self, shared: Q, posteriors: list[Q]) -> sp.Expr:
        centre, spread = shared
        squares = [((centre - m) ** 2 + spread) / v for m, v in posteriors]
        return (mean(squares) - 1 + mean([sp.log(v / spread) for _, v in posteriors])) / 2


@dataclass(frozen=True)
class Counts(Pair):
    """z ~ Gamma(shape, rate) and x | z ~ Poisson(exposure · z)."""

    unknown: str
    shape: sp.Expr
    rate: sp.Expr
    exposure: sp.Expr

    kind: ClassVar = "gamma"
    statistics: ClassVar = [sp.log(z), z]

    def prior(self) -> Q:
        return [self.shape, self.rate]

    def eta(self, seen: sp.Expr, weight: Any = 1) -> list[sp.Expr]:
        return [self.shape - 1 + weight * seen, -self.rate - weight * self.exposure]

    def with_eta(self, eta: list[sp.Expr]) -> Q:
        return [eta[0] + 1, -eta[1]]

    def eta_of(self, q: Q) -> list[sp.Expr]:
        return [q[0] - 1, -q[1]]

    def misread(self, q: Q) -> Q:
        """With the power of z for the shape."""
        return [q[0] - 1, q[1]]

    def must_be_positive(self, q: Q) -> Q:
        return q

    def moments(self, q: Q) -> Q:
        return [q[0] / q[1], q[0] / q[1] ** 2]

    def expected_log_joint(self, seen: sp.Expr, m: sp.Expr, v: sp.Expr) -> sp.Expr:
        power = self.shape if self.unknown == "rate" else seen
        return power * sp.log(theta) - theta * m

    def m_step(self, data: list[sp.Expr], moments: list[Q]) -> sp.Expr:
        power = self.shape if self.unknown == "rate" else mean(data)
        return power / mean([m for m, _ in moments])

    def log_marginal(self, seen: sp.Expr) -> sp.Expr:
        power = self.shape if self.unknown == "rate" else seen
        return power * sp.log(theta) - (self.shape + seen) * sp.log(self.rate + self.exposure)

    def likeliest(self, data: list[sp.Expr]) -> sp.Expr:
        if self.unknown == "rate":
            return self.shape * self.exposure / mean(data)
        return mean(data) * self.rate / self.shape

    def mean_kl(self, shared: Q, posteriors: list[Q]) -> sp.Expr:
        """For a shared q whose shape and rate are the means of theirs, so that the rest cancels."""
        shape, rate = shared
        ratios = [sp.gamma(a) / sp.gamma(shape) * (rate / b) ** a for a, b in posteriors]
        return sp.log(sp.prod(ratios)) / len(posteriors)


Model = Normals | Counts


def normals(draw: Draw, unknown: str) -> tuple[Model, list[sp.Expr]]:
    """A model, and two observations."""
    spread, slope, noise = draw.number(1, 2, 3, "1/2"), draw.number(1, 2), draw.number(1, 2, 3, 4)
    first = draw.number(-1, 0, 1, 2, -2)
    data = [first, first + draw.number(4, 2, 3, 1, 5, 6)]
    return Normals(unknown, sp.S.Zero, spread, slope, noise).at(theta), data


def counts(draw: Draw, unknown: str) -> tuple[Model, list[sp.Expr]]:
    """The counts have a whole mean, which keeps the gamma function's values whole."""
    shape, rate, exposure = draw.number(1, 2, 3, 4), draw.number(1, 2, 3), draw.number(1, 2, 3)
    first = draw.number(0, 1, 2, 3)
    return Counts(unknown, shape, rate, exposure).at(theta), [first, first + draw.number(2, 4)]


MODELS = [
    (normals, "slope"),
    (normals, "slope"),  # twice, since its draws are the most often refused
    (normals, "centre"),
    (normals, "spread"),
    (normals, "noise"),
    (counts, "rate"),
    (counts, "exposure"),
]
