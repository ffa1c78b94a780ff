"""The posteriors that problems.py draws from. Each has two unknowns, and one term that joins them.

That term of the log posterior is −coupling · y₁y₂. The rest are a normal's or a gamma's.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import sympy as sp

from vi_helpers.checking import Draw, Mistake, tex

Pair = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Normals:
    """log p = Σᵢ (linearᵢ yᵢ − precisionᵢ yᵢ²/2) − coupling · y₁y₂ + const."""

    linear: Pair
    precision: Pair
    coupling: sp.Expr

    y: ClassVar = sp.symbols("y1 y2", real=True)
    m: ClassVar = sp.symbols("m1 m2", real=True)
    CONVENTION = "A normal's second argument is its variance."
    READING = r"In a normal's log, the mean is the coefficient of $y$ over that of $-y^2/2$."
    DOMAIN = ""
    OVER_Y2 = r"\int"
    INTEGRAL = r"$\int e^{hy - Dy^2/2}\, dy = \sqrt{2\pi/D}\, e^{h^2/(2D)}$"
    QUALITY = "Both are exact, since mean field finds a normal's means whatever the tilt."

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

    def misread_updates(self, pushes: Pair) -> Mistake:
        coefficients = [self.linear[i] + pushes[i] for i in (0, 1)]
        return Mistake(coefficients, "In a normal's log, the coefficient of y is mean/variance.")

    def factor(self, i: int, push: sp.Expr) -> str:
        return rf"\mathcal N{tex([self.update(i, push), self.variances[i]])}"

    @property
    def log_integral(self) -> sp.Expr:
        """What integrating over y₂ adds to the log density of y₁."""
        return (self.linear[1] - self.coupling * self.y[0]) ** 2 / (2 * self.precision[1])

    @property
    def log_ratio(self) -> sp.Expr:
        return self.growth * (self.y[0] - self.means[0]) ** 2

    @property
    def tail(self) -> sp.Expr:
        """Far out, log w is `growth` times this, and log q₁ is −`decay` times it."""
        return self.y[0] ** 2

    @property
    def growth(self) -> sp.Expr:
        return self.coupling**2 / (2 * self.precision[1])

    @property
    def decay(self) -> sp.Expr:
        return self.precision[0] / 2

    def slower_terms(self, power: sp.Expr) -> list[sp.Expr]:
        """The rest of log q₁ + power · log w."""
        return [2 * self.means[0] * (self.decay - power * self.growth) * self.y[0]]


@dataclass(frozen=True)
class Gammas:
    """log p = Σᵢ ((shapeᵢ − 1) log yᵢ − rateᵢ yᵢ) − coupling · y₁y₂ + const.

    The optimum's `means` come first, and decide the shapes, so that they are never surds.
    """

    means: Pair
    rate: Pair
    coupling: sp.Expr

    y: ClassVar = sp.symbols("y1 y2", positive=True)
    m: ClassVar = sp.symbols("m1 m2", positive=True)
    CONVENTION = (
        r"$\text{Gamma}(a, b)$ has the shape $a$ and the rate $b$: its density at $y$ is "
        r"$b^a y^{a - 1} e^{-by} / \Gamma(a)$, its mean is $a/b$, and its variance is $a/b^2$."
    )
    READING = r"Each is a gamma's log, $(a - 1) \log y - by$, and so has the mean $a/b$."
    DOMAIN = "y_1, y_2, m_1, m_2 > 0; "
    OVER_Y2 = r"\int_0^\infty"
    INTEGRAL = r"$\int_0^\infty y^{a - 1} e^{-by}\, dy = \Gamma(a)/b^a$"
    QUALITY = "These are only estimates, since here the means of $q$ are not the exact ones."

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

    def misread_updates(self, pushes: Pair) -> Mistake:
        modes = [(self.shape[i] - 1) / (self.rate[i] - pushes[i]) for i in (0, 1)]
        return Mistake(modes, "In a gamma's log, the coefficient of log y is the shape less 1.")

    def factor(self, i: int, push: sp.Expr) -> str:
        return rf"\text{{Gamma}}{tex([self.shape[i], self.rate[i] - push])}"

    @property
    def log_integral(self) -> sp.Expr:
        """What integrating over y₂ adds to the log density of y₁."""
        return -self.shape[1] * sp.log(self.rate[1] + self.coupling * self.y[0])

    @property
    def log_ratio(self) -> sp.Expr:
        return self.growth * self.y[0] + self.log_integral

    @property
    def tail(self) -> sp.Expr:
        """Far out, log w is `growth` times this, and log q₁ is −`decay` times it."""
        return self.y[0]

    @property
    def growth(self) -> sp.Expr:
        return self.coupling * self.means[1]

    @property
    def decay(self) -> sp.Expr:
        return self.rate[0] + self.growth

    def slower_terms(self, power: sp.Expr) -> list[sp.Expr]:
        """The rest of log q₁ + power · log w."""
        return [(self.shape[0] - 1) * sp.log(self.y[0]), power * self.log_integral]


@dataclass(frozen=True, kw_only=True)
class Model:
    """`story` describes it to the student, and `density` is its joint density for the checker."""

    title: str
    story: str
    density: str
    numbers: dict[str, Any]
    posterior: Normals | Gammas


def normal_chain(draw: Draw) -> Model:
    mean, v1 = draw.number(0, 1, -1, 2), draw.number(1, 2, 3, 4, "1/2")
    c, v2 = draw.number(1, 2, -1, -2), draw.number(1, 2, 3, 4)
    noise, x = draw.number(2, 1, 3, 4), draw.number(4, 1, 2, 3, 5, 6, -2, -3, -4)
    return Model(
        title="trusting a fit to a chain of normals",
        story=r"""
        Two unknowns and a reading form a chain: $y_1 \sim \mathcal N(<<mean>>, <<v1>>)$,
        $y_2 \mid y_1 \sim \mathcal N(<<link>>, <<v2>>)$ and
        $x \mid y_2 \sim \mathcal N(y_2, <<noise>>)$. We observe $x = <<x>>$.
        """,
        density="N(y_1; <<mean>>, <<v1>>) N(y_2; <<link>>, <<v2>>) N(<<x>>; y_2, <<noise>>)",
        numbers={"mean": mean, "v1": v1, "c": c, "v2": v2, "noise": noise, "x": x}
        | {"link": c * Normals.y[0]},
        posterior=Normals(
            (mean / v1, x / noise), (1 / v1 + c**2 / v2, 1 / v2 + 1 / noise), -c / v2
        ),
    )


def straight_line(draw: Draw) -> Model:
    v1, v2, noise = draw.number(1, 2, "1/2"), draw.number(1, 2, "1/2"), draw.number(1, 2)
    d1, d2 = draw.one_of([(0, 1), (0, 2), (1, 2), (0, 3), (1, 3), (2, 3), (-2, 0), (-2, -1)])
    x1, x2 = draw.number(1, 2, 3, 0, -1, -2), draw.number(2, 1, 3, 4, 5, -1, -3)
    y1, y2 = Normals.y
    return Model(
        title="trusting a fit to a straight line",
        story=r"""
        A line has the intercept $y_1 \sim \mathcal N(0, <<v1>>)$ and, independently, the slope
        $y_2 \sim \mathcal N(0, <<v2>>)$. Given these, two readings are independent, with
        $x_1 \sim \mathcal N(<<line1>>, <<noise>>)$ and $x_2 \sim \mathcal N(<<line2>>, <<noise>>)$.
        We observe $x = (x_1, x_2) = (<<x1>>, <<x2>>)$.
        """,
        density="N(y_1; 0, <<v1>>) N(y_2; 0, <<v2>>) "
        "N(<<x1>>; <<line1>>, <<noise>>) N(<<x2>>; <<line2>>, <<noise>>)",
        numbers={"v1": v1, "v2": v2, "noise": noise, "d1": d1, "d2": d2, "x1": x1, "x2": x2}
        | {"line1": y1 + d1 * y2, "line2": y1 + d2 * y2},
        posterior=Normals(
            linear=((x1 + x2) / noise, (d1 * x1 + d2 * x2) / noise),
            precision=(1 / v1 + 2 / noise, 1 / v2 + (d1**2 + d2**2) / noise),
            coupling=(d1 + d2) / noise,
        ),
    )


def product_of_rates(draw: Draw) -> Model:
    posterior, x = _gammas(draw), draw.number(1, 2, 3, 4)
    a1, a2 = (shape - x for shape in posterior.shape)
    (b1, b2), c = posterior.rate, posterior.coupling
    draw.require(a1 >= 1 and a2 >= 1)
    return Model(
        title="trusting a fit to a product of rates",
        story=r"""
        A count depends on two independent unknowns, $y_1 \sim \text{Gamma}(<<a1>>, <<b1>>)$ and
        $y_2 \sim \text{Gamma}(<<a2>>, <<b2>>)$, through
        $x \mid y_1, y_2 \sim \text{Poisson}(<<link>>)$. We observe $x = <<x>>$.
        """,
        density="Gamma(y_1; <<a1>>, <<b1>>) Gamma(y_2; <<a2>>, <<b2>>) Poisson(<<x>>; <<link>>)",
        numbers={"a1": a1, "b1": b1, "a2": a2, "b2": b2, "c": c, "x": x}
        | {"link": c * Gammas.y[0] * Gammas.y[1]},
        posterior=posterior,
    )


def gamma_chain(draw: Draw) -> Model:
    posterior, k = _gammas(draw), draw.number(1, 2, 3, 4)
    a, x = posterior.shape[0] - k, posterior.shape[1] - k
    draw.require(a >= 1 and x >= 0)
    (b, exposure), c = posterior.rate, posterior.coupling
    return Model(
        title="trusting a fit to a chain of gammas",
        story=r"""
        Two unknowns and a count form a chain: $y_1 \sim \text{Gamma}(<<a>>, <<b>>)$,
        $y_2 \mid y_1 \sim \text{Gamma}(<<k>>, <<link>>)$ and
        $x \mid y_2 \sim \text{Poisson}(<<expected>>)$. We observe $x = <<x>>$.
        """,
        density="Gamma(y_1; <<a>>, <<b>>) Gamma(y_2; <<k>>, <<link>>) Poisson(<<x>>; <<expected>>)",
        numbers={"a": a, "b": b, "k": k, "c": c, "exposure": exposure, "x": x}
        | {"link": c * Gammas.y[0], "expected": exposure * Gammas.y[1]},
        posterior=posterior,
    )


MODELS: list[Callable[[Draw], Model]] = [normal_chain, straight_line, product_of_rates, gamma_chain]


def _gammas(draw: Draw) -> Gammas:
    means = draw.number(1, 2, 3, 4, "1/2", "3/2"), draw.number(1, 2, 3, 4, "1/2", "3/2")
    rate = draw.number(1, 2, 3, 4, 5), draw.number(1, 2, 3, 4)
    posterior = Gammas(means, rate, draw.number(1, 2, 3))
    draw.require(all(shape.is_integer and shape <= 20 for shape in posterior.shape))
    return posterior
