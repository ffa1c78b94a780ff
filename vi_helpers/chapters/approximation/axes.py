"""Normal posteriors, one axis at a time, and the best q whose variances are multiples of λ²."""

from dataclasses import dataclass, replace

import sympy as sp

from vi_helpers.checking import Draw

x1, x2, x3 = sp.symbols("x1 x2 x3", real=True)
lam, sigma1, sigma2 = sp.symbols("lambda sigma1 sigma2", positive=True)

MULTIPLES = (1, 2, 3, 4, "1/2")


@dataclass(frozen=True)
class Axis:
    """Under p, x ~ N(offset + slope · x₁, variance). Under q, x ~ N(0, share · λ²)."""

    x: sp.Symbol
    variance: sp.Expr
    share: int
    offset: sp.Expr = sp.S.Zero
    slope: sp.Expr = sp.S.Zero

    @property
    def mean(self) -> sp.Expr:
        return self.offset + self.slope * x1


def two_axes(draw: Draw) -> list[Axis]:
    shares = draw.one_of([(1, 1), (1, 2), (2, 1), (1, 3), (3, 1), (1, 4), (4, 1)])
    return [
        Axis(x1, draw.number(*MULTIPLES) * sigma1**2, shares[0]),
        Axis(x2, draw.number(*MULTIPLES) * sigma2**2, shares[1]),
    ]


def three_axes(draw: Draw) -> list[Axis]:
    variance = draw.number(*MULTIPLES) * draw.one_of([sigma1, sigma2]) ** 2
    return [*two_axes(draw), Axis(x3, variance, draw.one_of([1, 2]))]


def off_centre(draw: Draw) -> list[Axis]:
    first, second = two_axes(draw)
    k1, k2 = draw.one_of([(1, 0), (0, 1), (2, 0), (0, 2), (-1, 0), (0, -3), (1, -1), (-2, 1)])
    return [replace(first, offset=k1 * sigma1), replace(second, offset=k2 * sigma2)]


def correlated(draw: Draw) -> list[Axis]:
    first, second = two_axes(draw)
    return [first, replace(second, slope=draw.number(1, -1, 2, -2, 3))]


POSTERIORS = [two_axes, three_axes, off_centre, correlated]


def spreads_under_q(axes: list[Axis]) -> list[sp.Expr]:
    """The variance under q of each x less its mean under p."""
    return [(axis.share + axis.slope**2 * axes[0].share) * lam**2 for axis in axes]


def squares_under_p(axes: list[Axis]) -> list[sp.Expr]:
    return [axis.variance + axis.offset**2 + axis.slope**2 * axes[0].variance for axis in axes]


def precision(axes: list[Axis]) -> sp.Expr:
    """The A of J(λ) = −d log λ + A λ²/2 + const, where d counts the axes."""
    spreads = zip(spreads_under_q(axes), axes, strict=True)
    return sum(spread / (lam**2 * axis.variance) for spread, axis in spreads)


def reverse_optimum(axes: list[Axis]) -> sp.Expr:
    both = sigma1**2 * sigma2**2
    terms = sp.Add.make_args(precision(axes))
    common_factor, rest = sp.Add(*(term * both for term in terms)).primitive()
    return len(axes) / common_factor * both / rest


def forward_optimum(axes: list[Axis]) -> sp.Expr:
    squares = squares_under_p(axes)
    return sum(square / axis.share for square, axis in zip(squares, axes, strict=True)) / len(axes)


def volume_ratio(axes: list[Axis], variance: sp.Expr) -> sp.Expr:
    """The determinant of p's covariance over that of q's, when λ² is `variance`."""
    return sp.Mul(*(axis.variance / axis.share for axis in axes)) / variance ** len(axes)


def offset_cost(axes: list[Axis]) -> sp.Expr:
    return sum(axis.offset**2 / (2 * axis.variance) for axis in axes)


def untied(axes: list[Axis]) -> list[Axis]:
    return [replace(axis, share=1) for axis in axes]


def uncoupled(axes: list[Axis]) -> list[Axis]:
    return [replace(axis, offset=sp.S.Zero, slope=sp.S.Zero) for axis in axes]
