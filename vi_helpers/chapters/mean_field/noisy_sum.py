"""Two independent causes and one reading, x = w₁y₁ + w₂y₂ + n. Number 0 is the notebook's own."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients, is_same

TEXT = ProblemText(__file__, "noisy_sum.md")
x, y1, y2, n, m1, m2 = sp.symbols("x y1 y2 n m1 m2", real=True)


@dataclass(frozen=True)
class Cause:
    """y ~ N(mean, variance), which adds `weight` · y to the reading. `m` is its mean under q."""

    number: int
    y: sp.Symbol
    m: sp.Symbol
    mean: sp.Rational
    variance: sp.Rational
    weight: sp.Rational

    def precision(self, noise: sp.Rational) -> sp.Rational:
        """Of this cause, given the reading and the other cause."""
        return 1 / self.variance + self.weight**2 / noise

    def update(self, rest: sp.Expr, noise: sp.Rational) -> sp.Expr:
        """Its mean, if `rest` is what the other cause leaves of the reading."""
        return (self.mean / self.variance + self.weight * rest / noise) / self.precision(noise)


def noisy_sum(draw: Draw) -> Problem:
    means = draw.one_of([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (2, 0), (0, 2), (1, 1), (1, -1)])
    v1, w1 = draw.number(1, 2, 3, 4, "1/2"), draw.number(1, 2, 3)
    v2, w2 = draw.number(1, 2, 3, 4, "1/2"), draw.number(1, -1, 2, -2, 3, -3)
    noise = draw.number(1, 2, 3, 4)
    first, second = (
        Cause(1, y1, m1, sp.S(means[0]), v1, w1),
        Cause(2, y2, m2, sp.S(means[1]), v2, w2),
    )
    own, other = draw.one_of([(first, second), (second, first)])

    spread = w1**2 * v1 + w2**2 * v2 + noise
    draw.require(spread.is_integer and spread <= 24)
    joint = _matrix(first, second, w1 * v1, w2 * v2, spread)
    answers = [
        _covariance(first, second, noise, joint),
        _factor(own, other, noise),
        _fixed_point(own, other, noise, joint),
        _posterior_covariance(joint),
        _narrowing(own, noise, joint),
    ]
    draw.keep_small(*(answer.value for answer in answers), most=40)
    return TEXT.filled(
        answers,
        x=x,
        first=first,
        second=second,
        own=own,
        other=other,
        noise=noise,
        spread=spread,
        prior=joint[:2, :2],
        with_x=joint[:2, 2],
    )


def _matrix(first: Cause, second: Cause, c1: sp.Expr, c2: sp.Expr, last: sp.Expr) -> sp.Matrix:
    return sp.Matrix([[first.variance, 0, c1], [0, second.variance, c2], [c1, c2, last]])


def _given_x(joint: sp.Matrix) -> sp.Matrix:
    """The covariance of the two causes."""
    return joint[:2, :2] - joint[:2, 2] * joint[2, :2] / joint[2, 2]


def _covariance(first: Cause, second: Cause, noise: sp.Rational, joint: sp.Matrix) -> Answer:
    c1, c2, spread = joint[2, :]
    return Answer(
        joint,
        mistakes={
            "no noise": _matrix(first, second, c1, c2, spread - noise),
            "weights not squared": _matrix(first, second, c1, c2, c1 + c2 + noise),
            "independent": _matrix(first, second, 0, 0, spread),
            "only noise": _matrix(first, second, c1, c2, noise),
            "only weights": _matrix(first, second, first.weight, second.weight, spread),
        },
        positive=lambda a: a.diagonal(),
    )


def _factors(own: Cause, other: Cause, noise: sp.Rational) -> dict[str, list[sp.Expr]]:
    """The mean and variance of the best factor for one cause, right and with each mistake."""
    rest, variance = x - other.weight * other.m, 1 / own.precision(noise)
    mean = own.update(rest, noise)
    return {
        "right": [mean, variance],
        "precision": [mean, 1 / variance],
        "linear term": [mean / variance, variance],
        "sign": [own.update(x + other.weight * other.m, noise), variance],
        "no prior mean": [mean - variance * own.mean / own.variance, variance],
        "no prior": [rest / own.weight, noise / own.weight**2],
    }


def _factor(own: Cause, other: Cause, noise: sp.Rational) -> Answer:
    slips = _factors(own, other, noise)
    return Answer(slips.pop("right"), mistakes=slips, positive=lambda b: b[1])


def _fixed_point(own: Cause, other: Cause, noise: sp.Rational, joint: sp.Matrix) -> Answer:
    first, second = causes = sorted([own, other], key=lambda cause: cause.number)
    surprise = x - first.weight * first.mean - second.weight * second.mean

    def by_conditioning(a: sp.Matrix) -> list[sp.Expr]:
        return [each.mean + a[k, 2] / a[2, 2] * surprise for k, each in enumerate(causes)]

    def solved(own_update: sp.Expr, others_update: sp.Expr) -> list[sp.Expr]:
        slope, rest = coefficients(own_update.subs(other.m, others_update), own.m)
        means = {own.m: rest / (1 - slope), other.m: others_update.subs(own.m, rest / (1 - slope))}
        return [means[m1], means[m2]]

    def with_one_slip(b: list[sp.Expr]) -> list[sp.Expr]:
        return solved(b[0], _factors(other, own, noise)["right"][0])

    def with_the_slip_twice(b: list[sp.Expr]) -> list[sp.Expr] | None:
        """The other update is found in the same way as that in (b)."""
        for slip, (mean, _) in _factors(own, other, noise).items():
            if is_same(mean, b[0]):
                return solved(mean, _factors(other, own, noise)[slip][0])
        return None

    after_one = first.update(x, noise)
    return Answer(
        by_conditioning(joint),
        mistakes={
            "others zero": [cause.update(x, noise) for cause in causes],
            "one sweep": [after_one, second.update(x - first.weight * after_one, noise)],
            "no prior means": [joint[k, 2] / joint[2, 2] * x for k in range(2)],
        },
        follows=[with_one_slip, with_the_slip_twice, by_conditioning],
    )


def _posterior_covariance(joint: sp.Matrix) -> Answer:
    prior, exact = joint[:2, :2], _given_x(joint)
    explained = prior - exact
    return Answer(
        exact,
        mistakes={
            "sign": prior + explained,
            "not divided": prior - explained * joint[2, 2],
            "precision": exact.adjugate() / exact.det(),
            "independent": sp.diag(*exact.diagonal()),
        },
        follows=[lambda a: _given_x(a)],
        positive=lambda d: d.diagonal(),
    )


def _narrowing(own: Cause, noise: sp.Rational, joint: sp.Matrix) -> Answer:
    k = own.number - 1
    exact = _given_x(joint)[k, k]
    ratio = 1 / own.precision(noise) / exact
    return Answer(
        ratio,
        mistakes={
            "upside down": 1 / ratio,
            "against the prior": ratio * exact / own.variance,
            "root": sp.sqrt(ratio),
        },
        follows=[lambda b, d: b[1] / d[k, k]],
    )
