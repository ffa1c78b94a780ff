"""A normal posterior with two scales, and a q with only one. Number 0 is the notebook's own."""

from dataclasses import dataclass, replace

import sympy as sp

from vi_helpers.checking import Answer, Draw, Minimum, Problem, ProblemText, coefficients, is_same

TEXT = ProblemText(__file__, "shared_variance.md")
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

    def spread_under_q(self, first: "Axis") -> sp.Expr:
        """The variance of x − `mean`, where `first` is the axis of x₁."""
        return (self.share + self.slope**2 * first.share) * lam**2

    def square_under_p(self, first: "Axis") -> sp.Expr:
        return self.variance + self.offset**2 + self.slope**2 * first.variance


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


def shared_variance(draw: Draw) -> Problem:
    axes = draw.one_of([two_axes, three_axes, off_centre, correlated])(draw)
    growing, fixed = draw.one_of([(sigma2, sigma1), (sigma1, sigma2)])
    draw.keep_small(volume_ratio(axes, reverse_optimum(axes)), forward_optimum(axes), most=99)
    return TEXT.filled(
        [_objective(axes), _optimum(axes), _gap(axes), _limit(axes, growing), _forward(axes)],
        axes=axes,
        lam=lam,
        growing=growing,
        fixed=fixed,
        precision=precision(axes),
        volume_ratio=volume_ratio(axes, lam**2),
        offset_cost=offset_cost(axes),
    )


def precision(axes: list[Axis]) -> sp.Expr:
    """The A of J(λ) = −d log λ + A λ²/2 + const, where d counts the axes."""
    return sum(axis.spread_under_q(axes[0]) / (lam**2 * axis.variance) for axis in axes)


def objective(axes: list[Axis]) -> sp.Expr:
    return -len(axes) * sp.log(lam) + lam**2 * (precision(axes) / 2)


def reverse_optimum(axes: list[Axis]) -> sp.Expr:
    """It is d/A, as one fraction."""
    both = sigma1**2 * sigma2**2
    terms = sp.Add.make_args(precision(axes))
    common_factor, rest = sp.Add(*(term * both for term in terms)).primitive()
    return len(axes) / common_factor * both / rest


def forward_optimum(axes: list[Axis]) -> sp.Expr:
    return sum(axis.square_under_p(axes[0]) / axis.share for axis in axes) / len(axes)


def volume_ratio(axes: list[Axis], variance: sp.Expr) -> sp.Expr:
    """The determinant of p's covariance over that of q's, when λ² is `variance`."""
    return sp.Mul(*(axis.variance / axis.share for axis in axes)) / variance ** len(axes)


def offset_cost(axes: list[Axis]) -> sp.Expr:
    return sum(axis.offset**2 / (2 * axis.variance) for axis in axes)


def smallest_kl(axes: list[Axis], best: sp.Expr) -> sp.Expr:
    """At the `best` λ², the two exponents have the same average but for the offsets."""
    return sp.log(volume_ratio(axes, best)) / 2 + offset_cost(axes)


def untied(axes: list[Axis]) -> list[Axis]:
    return [replace(axis, share=1) for axis in axes]


def uncoupled(axes: list[Axis]) -> list[Axis]:
    return [replace(axis, offset=sp.S.Zero, slope=sp.S.Zero) for axis in axes]


def _without_constant(a: sp.Expr) -> sp.Expr:
    """A J of another form could be made up to show its minimum, so it goes to a marker."""
    of_log, of_square, _ = coefficients(a, sp.log(lam), lam**2)
    return of_log * sp.log(lam) + of_square * lam**2


def _objective(axes: list[Axis]) -> Answer:
    right, entropy = objective(axes), len(axes) * sp.log(lam)
    return Answer(
        right,
        up_to_constant_in=[lam],
        mistakes={
            "elbo": -right,
            "one axis": right + entropy - sp.log(lam),
            "sign": right + 2 * entropy,
            "no half": 2 * right + entropy,
            "untied": objective(untied(axes)),
            "uncoupled": objective(uncoupled(axes)),
        },
    )


def _optimum(axes: list[Axis]) -> Answer:
    best = reverse_optimum(axes)
    return Answer(
        best,
        mistakes={
            "root": sp.sqrt(best),
            "upside down": 1 / best,
            "one axis": best / len(axes),
            "other KL": forward_optimum(axes),
            "untied": reverse_optimum(untied(axes)),
            "uncoupled": reverse_optimum(uncoupled(axes)),
        },
        follows=[lambda a: Minimum(_without_constant(a), over=[lam**2])],
        positive=lambda b: b,
    )


def _gap(axes: list[Axis]) -> Answer:
    best, half_d = reverse_optimum(axes), sp.Rational(len(axes), 2)
    gap, from_means = smallest_kl(axes, best), offset_cost(axes)

    def with_the_constants_restored(a: sp.Expr, b: sp.Expr) -> sp.Expr:
        constants = sp.log(volume_ratio(axes, 1)) / 2 - half_d + from_means
        return _without_constant(a).xreplace({lam: sp.sqrt(b)}) + constants

    def with_the_slip_twice(a: sp.Expr) -> sp.Expr | None:
        """Whoever took each variance of q to be λ² in (a) does so in the constants too."""
        for model in (axes, untied(axes)):
            if is_same(_without_constant(a), objective(model)):
                return smallest_kl(model, reverse_optimum(model))
        return None

    return Answer(
        gap,
        mistakes={
            "no constants": half_d - half_d * sp.log(best),
            "own exponent": gap + half_d,
            "no half": 2 * gap - from_means,
            "no offset": gap - from_means,
        },
        follows=[with_the_constants_restored, lambda b: smallest_kl(axes, b), with_the_slip_twice],
        positive=lambda c: c,
    )


def _limit(axes: list[Axis], growing: sp.Symbol) -> Answer:
    def by_leading_terms(b: sp.Expr) -> sp.Expr | None:
        """Of a fraction in σ, which is squared in case it has a root."""
        powers = [growing**k for k in (4, 3, 2, 1)]
        above, below = (coefficients(each, *powers) for each in (b**2).as_numer_denom())
        top, bottom = next(pair for pair in zip(above, below, strict=True) if any(pair))
        return sp.sqrt(top / bottom) if bottom else None

    limit = len(axes) / precision(axes).xreplace({growing: sp.oo})
    return Answer(
        limit,
        mistakes={"one axis": limit / len(axes), "root": sp.sqrt(limit), "zero": 0},
        follows=[by_leading_terms],
        positive=lambda d: d,
    )


def _forward(axes: list[Axis]) -> Answer:
    best = forward_optimum(axes)
    return Answer(
        best,
        mistakes={
            "other KL": reverse_optimum(axes),
            "one axis": best * len(axes),
            "root": sp.sqrt(best),
            "untied": forward_optimum(untied(axes)),
            "uncoupled": forward_optimum(uncoupled(axes)),
        },
    )
