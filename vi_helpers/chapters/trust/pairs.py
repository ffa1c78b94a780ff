"""The posteriors that problems.py draws from. Each has two unknowns, and one term that joins them.

That term of the log posterior is −coupling · y₁y₂. The rest are a normal's or a gamma's. Far out,
the log importance ratio is `growth` times the `tail`, and log q₁ is −`decay` times it.
"""

from dataclasses import dataclass
from typing import ClassVar

import sympy as sp

from vi_helpers.checking import Draw, coefficients

Pair = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Normals:
    """log p = Σᵢ (linearᵢ yᵢ − precisionᵢ yᵢ²/2) − coupling · y₁y₂ + const."""

    linear: Pair
    precision: Pair
    coupling: sp.Expr

    kind: ClassVar = "normal"
    y: ClassVar = sp.symbols("y1 y2", real=True)
    m: ClassVar = sp.symbols("m1 m2", real=True)
    tail: ClassVar = y[0] ** 2

    @property
    def means(self) -> Pair:
        (h1, h2), (A, D), C = self.linear, self.precision, self.coupling
        return (D * h1 - C * h2) / (A * D - C**2), (A * h2 - C * h1) / (A * D - C**2)

    @property
    def variances(self) -> Pair:
        return 1 / self.precision[0], 1 / self.precision[1]

    def terms(self, i: int, push: sp.Expr) -> list[sp.Expr]:
        """The terms in unknown i alone, with `push` · yᵢ added."""
        return [-self.precision[i] * self.y[i] ** 2 / 2, (self.linear[i] + push) * self.y[i]]

    def update(self, i: int, push: sp.Expr) -> sp.Expr:
        """The mean of the factor whose log has those terms."""
        return (self.linear[i] + push) / self.precision[i]

    def misread_update(self, i: int, push: sp.Expr) -> sp.Expr:
        """The coefficient of y, taken for the mean."""
        return self.linear[i] + push

    def parameters(self, i: int, push: sp.Expr) -> Pair:
        return self.update(i, push), self.variances[i]

    def log_q1(self, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
        """Up to a constant."""
        return -((self.y[0] - mean) ** 2) / (2 * variance)

    def integral_of(self, update: sp.Expr) -> sp.Expr:
        """In m₁ and up to y₁, for any update of m₂ that has this family's form."""
        slope, rest = coefficients(update, self.m[0])
        return slope * self.y[0] ** 2 / 2 + rest * self.y[0]

    @property
    def log_integral(self) -> sp.Expr:
        """What integrating over y₂ adds to the log density of y₁."""
        return (self.linear[1] - self.coupling * self.y[0]) ** 2 / (2 * self.precision[1])

    @property
    def log_ratio(self) -> sp.Expr:
        return self.growth * (self.y[0] - self.means[0]) ** 2

    @property
    def growth(self) -> sp.Expr:
        return self.coupling**2 / (2 * self.precision[1])

    @property
    def decay(self) -> sp.Expr:
        return self.precision[0] / 2


@dataclass(frozen=True)
class Gammas:
    """log p = Σᵢ ((shapeᵢ − 1) log yᵢ − rateᵢ yᵢ) − coupling · y₁y₂ + const.

    The optimum's `means` come first, and decide the shapes, so that they never have a square root.
    """

    means: Pair
    rate: Pair
    coupling: sp.Expr

    kind: ClassVar = "gamma"
    y: ClassVar = sp.symbols("y1 y2", positive=True)
    m: ClassVar = sp.symbols("m1 m2", positive=True)
    tail: ClassVar = y[0]

    @property
    def shape(self) -> Pair:
        (m1, m2), (b1, b2) = self.means, self.rate
        return m1 * (b1 + self.coupling * m2), m2 * (b2 + self.coupling * m1)

    @property
    def variances(self) -> Pair:
        return self.means[0] ** 2 / self.shape[0], self.means[1] ** 2 / self.shape[1]

    def terms(self, i: int, push: sp.Expr) -> list[sp.Expr]:
        """The terms in unknown i alone, with `push` · yᵢ added."""
        return [(self.shape[i] - 1) * sp.log(self.y[i]), (push - self.rate[i]) * self.y[i]]

    def update(self, i: int, push: sp.Expr) -> sp.Expr:
        """The mean of the factor whose log has those terms."""
        return self.shape[i] / (self.rate[i] - push)

    def misread_update(self, i: int, push: sp.Expr) -> sp.Expr:
        """With the coefficient of log y taken for the shape."""
        return (self.shape[i] - 1) / (self.rate[i] - push)

    def parameters(self, i: int, push: sp.Expr) -> Pair:
        return self.shape[i], self.rate[i] - push

    def log_q1(self, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
        """Up to a constant."""
        return (mean**2 / variance - 1) * sp.log(self.y[0]) - mean / variance * self.y[0]

    def integral_of(self, update: sp.Expr) -> sp.Expr:
        """In m₁ and up to y₁, for any update of m₂ that has this family's form."""
        slope, rest = coefficients(1 / update, self.m[0])
        return sp.log(slope * self.y[0] + rest) / slope

    @property
    def log_integral(self) -> sp.Expr:
        """What integrating over y₂ adds to the log density of y₁."""
        return -self.shape[1] * sp.log(self.rate[1] + self.coupling * self.y[0])

    @property
    def log_ratio(self) -> sp.Expr:
        return self.growth * self.y[0] + self.log_integral

    @property
    def growth(self) -> sp.Expr:
        return self.coupling * self.means[1]

    @property
    def decay(self) -> sp.Expr:
        return self.rate[0] + self.growth


Posterior = Normals | Gammas


@dataclass(frozen=True)
class Model:
    """`numbers` has those that the problem states."""

    kind: str
    numbers: dict[str, sp.Expr]
    posterior: Posterior


def normal_chain(draw: Draw) -> Model:
    mean, v1 = draw.number(0, 1, -1, 2), draw.number(1, 2, 3, 4, "1/2")
    c, v2 = draw.number(1, 2, -1, -2), draw.number(1, 2, 3, 4)
    noise, x = draw.number(2, 1, 3, 4), draw.number(4, 1, 2, 3, 5, 6, -2, -3, -4)
    posterior = Normals(
        linear=(mean / v1, x / noise),
        precision=(1 / v1 + c**2 / v2, 1 / v2 + 1 / noise),
        coupling=-c / v2,
    )
    numbers = {"mean": mean, "v1": v1, "c": c, "v2": v2, "noise": noise, "x": x}
    return Model("chain of normals", numbers, posterior)


def straight_line(draw: Draw) -> Model:
    v1, v2, noise = draw.number(1, 2, "1/2"), draw.number(1, 2, "1/2"), draw.number(1, 2)
    d1, d2 = draw.one_of([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (-2, 0), (-2, -1)])
    x1, x2 = draw.number(1, 2, 3, 0, -1, -2), draw.number(2, 1, 3, 4, 5, -1, -3)
    posterior = Normals(
        linear=((x1 + x2) / noise, (d1 * x1 + d2 * x2) / noise),
        precision=(1 / v1 + 2 / noise, 1 / v2 + (d1**2 + d2**2) / noise),
        coupling=(d1 + d2) / noise,
    )
    numbers = {"v1": v1, "v2": v2, "noise": noise, "d1": d1, "d2": d2, "x1": x1, "x2": x2}
    return Model("straight line", numbers, posterior)


def product_of_rates(draw: Draw) -> Model:
    posterior, x = _gammas(draw), draw.number(1, 2, 3, 4)
    a1, a2 = (shape - x for shape in posterior.shape)
    draw.require(a1 >= 1 and a2 >= 1)
    (b1, b2), c = posterior.rate, posterior.coupling
    numbers = {"a1": a1, "b1": b1, "a2": a2, "b2": b2, "c": c, "x": x}
    return Model("product of rates", numbers, posterior)


def gamma_chain(draw: Draw) -> Model:
    posterior, k = _gammas(draw), draw.number(1, 2, 3, 4)
    a, x = posterior.shape[0] - k, posterior.shape[1] - k
    draw.require(a >= 1 and x >= 0)
    (b, exposure), c = posterior.rate, posterior.coupling
    numbers = {"a": a, "b": b, "k": k, "c": c, "exposure": exposure, "x": x}
    return Model("chain of gammas", numbers, posterior)


MODELS = [normal_chain, straight_line, product_of_rates, gamma_chain]


def _gammas(draw: Draw) -> Gammas:
    means = draw.number(1, 2, 3, 4, "1/2", "3/2"), draw.number(1, 2, 3, 4, "1/2", "3/2")
    rate = draw.number(1, 2, 3, 4, 5), draw.number(1, 2, 3, 4)
    posterior = Gammas(means, rate, draw.number(1, 2, 3))
    draw.require(all(shape.is_integer and shape <= 20 for shape in posterior.shape))
    return posterior
