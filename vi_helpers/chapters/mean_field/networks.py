"""Linear-Gaussian models of three unknowns and two readings, for `three_unknowns`.

In each, one unknown is the hub: given the readings, the other two are coupled only through it.
"""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from vi_helpers.checking import Draw, tex, tex_sum

UNKNOWNS = y1, y2, y3 = sp.symbols("y1 y2 y3", real=True)
READINGS = x1, x2 = sp.symbols("x1 x2", real=True)

Readings = dict[sp.Symbol, sp.Rational]


@dataclass(frozen=True)
class Normal:
    """variable ~ N(Σ weight · parent, variance), with a weight for each parent in `weights`."""

    variable: sp.Symbol
    weights: dict[sp.Symbol, sp.Rational]
    variance: sp.Rational

    def coefficient(self, symbol: sp.Symbol) -> sp.Rational:
        """Of this symbol in the residual, which is the variable minus its mean."""
        return sp.S.One if symbol == self.variable else -self.weights.get(symbol, sp.S.Zero)

    @property
    def terms_of_mean(self) -> list[sp.Expr]:
        return [weight * parent for parent, weight in self.weights.items()]

    @property
    def arguments(self) -> str:
        return f"{tex_sum(*self.terms_of_mean)}, {tex(self.variance)}"

    @property
    def statement(self) -> str:
        condition = rf" \mid {', '.join(map(tex, self.weights))}" if self.weights else ""
        return rf"{tex(self.variable)}{condition} \sim \mathcal N\left({self.arguments}\right)"

    @property
    def density(self) -> str:
        return f"N({tex(self.variable)}; {self.arguments})"

    @property
    def square(self) -> str:
        """Its share of −2 log p, up to a constant."""
        residual = tex_sum(self.variable, *(-term for term in self.terms_of_mean))
        square = f"({residual})^2" if self.weights else f"{residual}^2"
        return square if self.variance == 1 else rf"{tex(1 / self.variance)}\, {square}"


def coupling(normals: list[Normal], a: sp.Symbol, b: sp.Symbol) -> sp.Rational:
    """The entry for a and b in the precision matrix of a product of normals."""
    return sum(each.coefficient(a) * each.coefficient(b) / each.variance for each in normals)


def precision_of(normals: list[Normal]) -> list[list[sp.Rational]]:
    """The block for the three unknowns."""
    return [[coupling(normals, a, b) for b in UNKNOWNS] for a in UNKNOWNS]


@dataclass(frozen=True)
class Network:
    """Its log joint is −½ yᵀΛy + hᵀy + const, where Λ is `precision` and h is `linear`."""

    shape: str
    story: str
    priors: list[Normal]
    readings: list[Normal]
    hub: int

    @property
    def normals(self) -> list[Normal]:
        return self.priors + self.readings

    @property
    def ends(self) -> list[int]:
        return [i for i in range(3) if i != self.hub]

    @cached_property
    def precision(self) -> list[list[sp.Rational]]:
        return precision_of(self.normals)

    @cached_property
    def linear(self) -> list[sp.Expr]:
        return [-sum(coupling(self.readings, y, x) * x for x in READINGS) for y in UNKNOWNS]

    def update(self, i: int, means: list[sp.Expr]) -> sp.Expr:
        """The best mean of factor i, with the others held: (hᵢ − Σⱼ≠ᵢ Λᵢⱼ mⱼ) / Λᵢᵢ."""
        row = self.precision[i]
        return (self.linear[i] - sum(row[j] * means[j] for j in range(3) if j != i)) / row[i]

    def sweep(self, observed: Readings, start: list[sp.Expr]) -> list[sp.Expr]:
        means = list(start)
        for i in range(3):
            means[i] = self.update(i, means).xreplace(observed)
        return means

    def share(self, i: int, j: int) -> sp.Rational:
        """How far the update of mean i moves, for each unit of mean j."""
        return -self.precision[i][j] / self.precision[i][i]

    @property
    def round_trips(self) -> list[sp.Rational]:
        """For each end, the share of the hub's error that goes to it and comes back."""
        return [self.share(self.hub, end) * self.share(end, self.hub) for end in self.ends]

    @property
    def rate(self) -> sp.Rational:
        """What a sweep multiplies the hub's error by. It is also 1 − det Λ / (Λ₁₁ Λ₂₂ Λ₃₃)."""
        return sum(self.round_trips)


def _normal(draw: Draw, variable: sp.Symbol, *parents: sp.Symbol) -> Normal:
    weights = {parent: draw.number(1, -1, 2) for parent in parents}
    return Normal(variable, weights, draw.number(1, "1/2"))


def chain(draw: Draw) -> Network:
    story = "Three hidden states follow one another, and two of them are read with noise."
    priors = [_normal(draw, y1), _normal(draw, y2, y1), _normal(draw, y3, y2)]
    readings = [_normal(draw, x1, draw.one_of([y1, y2])), _normal(draw, x2, y3)]
    return Network("a chain", story, priors, readings, hub=1)


def fork(draw: Draw) -> Network:
    story = "One hidden cause has two hidden effects, and each effect is read with noise."
    priors = [_normal(draw, y1), _normal(draw, y2, y1), _normal(draw, y3, y1)]
    readings = [_normal(draw, x1, y2), _normal(draw, x2, y3)]
    return Network("a fork", story, priors, readings, hub=0)


def shared_cause(draw: Draw) -> Network:
    story = "Two noisy readings each have a hidden cause of their own, and share a third."
    priors = [_normal(draw, y1), _normal(draw, y2), _normal(draw, y3)]
    readings = [_normal(draw, x1, y1, y3), _normal(draw, x2, y2, y3)]
    return Network("a shared cause", story, priors, readings, hub=2)
