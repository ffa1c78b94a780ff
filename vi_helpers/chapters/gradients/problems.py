"""Problems for 06_gradient_estimators: two estimators of one derivative, and their noise."""

from dataclasses import dataclass, replace

import sympy as sp

from vi_helpers.chapters.gradients.samplers import SAMPLERS, Sampler, eps, z
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "two_estimators.md")
c = sp.Symbol("c", real=True)


@dataclass(frozen=True)
class ScoreMoments:
    """The averages under q that make up the variance of (f − c) h."""

    fh: sp.Rational
    hh: sp.Rational
    fhh: sp.Rational
    ffhh: sp.Rational

    @property
    def best_baseline(self) -> sp.Rational:
        return self.fhh / self.hh

    def mean_square(self, baseline: sp.Expr) -> sp.Expr:
        return self.ffhh - 2 * self.fhh * baseline + self.hh * baseline**2

    def variance(self, baseline: sp.Expr) -> sp.Expr:
        return self.mean_square(baseline) - self.fh**2


def two_estimators(draw: Draw) -> Problem:
    q = draw.one_of(SAMPLERS)(draw)
    f, h, mean = q.polynomial(q.f), q.polynomial(q.score), q.noise.mean
    moments = ScoreMoments(mean(f * h), mean(h**2), mean(f * h**2), mean((f * h) ** 2))
    best = moments.best_baseline
    draw.require(moments.fh != 0 and best != 0)
    draw.keep_small(moments.variance(c), moments.variance(best), best, most=99)
    draw.require(moments.variance(0).q <= 4)
    S = draw.number(4, 3, 5, 6, 8, 10)

    height, slope = q.in_noise(q.f), q.in_noise(q.f.diff(z))
    mean_height = mean(sp.Poly(height, eps))
    g, estimate = q.derivative(mean_height), q.derivative(height)
    answers = [
        _exact(q, mean_height, g),
        _reparameterised(q, estimate, slope, g),
        _reparameterised_variance(q, q.polynomial(estimate), S),
        _score_variance(q, moments, spread=mean(f**2) - mean(f) ** 2),
        _best_baseline(moments, typical=mean(f)),
        _obvious_baseline(q, moments.fh, S),
    ]
    draw.require(answers[2].value != answers[5].value)
    draw.keep_small(*(answer.value for answer in answers), most=99)
    return TEXT.filled(
        answers, z=z, c=c, q=q, f=f, h=h, moments=moments, S=S, mean_height=mean_height, slope=slope
    )


FAMILIES = [two_estimators]


def _exact(q: Sampler, mean_height: sp.Expr, g: sp.Expr) -> Answer:
    at_the_mean = q.f.xreplace({z: q.path.xreplace({eps: q.noise.moments[1]})})
    return Answer(
        g,
        mistakes={
            "not differentiated": mean_height,
            "not in the log": g / q.stretch,
            "no variance": q.derivative(at_the_mean),
            "sign": -g,
        },
    )


def _reparameterised(q: Sampler, estimate: sp.Expr, slope: sp.Expr, g: sp.Expr) -> Answer:
    return Answer(
        estimate,
        mistakes={
            "only the slope": slope,
            "not in the log": estimate / q.stretch,
            "score function": (q.f * q.score).xreplace({z: q.path}),
            "mean": g,
        },
    )


def _reparameterised_variance(q: Sampler, estimate: sp.Poly, S: sp.Rational) -> Answer:
    mean = q.noise.mean

    def as_polynomial(b: sp.Expr) -> sp.Poly:
        return sp.Poly(coefficients(q.here(b), eps**4, eps**3, eps**2, eps), eps)

    def from_one_estimate(b: sp.Expr) -> sp.Expr:
        own = as_polynomial(b)
        return (mean(own**2) - mean(own) ** 2) / S

    def with_g_as_its_mean(a: sp.Expr, b: sp.Expr) -> sp.Expr | None:
        """A g of 0 leaves nothing to subtract, and an estimate without ε nothing to average."""
        if a == 0 or not b.has(eps):
            return None
        return (mean(as_polynomial(b) ** 2) - q.here(a) ** 2) / S

    mean_square = mean(estimate**2)
    variance = mean_square - mean(estimate) ** 2
    return Answer(
        variance / S,
        mistakes={"one draw": variance, "S squared": variance / S**2, "raw": mean_square / S},
        follows=[from_one_estimate, with_g_as_its_mean],
        positive=lambda variance: variance,
    )


def _score_variance(q: Sampler, moments: ScoreMoments, spread: sp.Rational) -> Answer:
    def with_g_as_its_mean(a: sp.Expr) -> sp.Expr | None:
        """A g of 0 leaves nothing to subtract."""
        return replace(moments, fh=q.here(a)).variance(c) if a != 0 else None

    return Answer(
        moments.variance(c),
        mistakes={
            "raw": moments.mean_square(c),
            "added": moments.variance(-c),
            "no covariance": moments.variance(0) + moments.hh * c**2,
            "product": spread * moments.hh,
        },
        follows=[with_g_as_its_mean],
        positive=lambda d: d,
    )


def _best_baseline(moments: ScoreMoments, typical: sp.Rational) -> Answer:
    def lowest_point(d: sp.Expr) -> list[sp.Expr] | None:
        quadratic, linear, constant = coefficients(d, c**2, c)
        if not quadratic.is_positive:
            return None
        return [-linear / (2 * quadratic), constant - linear**2 / (4 * quadratic)]

    best = moments.best_baseline
    return Answer(
        [best, moments.variance(best)],
        mistakes={
            "mean of f": [typical, moments.variance(typical)],
            "sign": [-best, moments.variance(best)],
            "raw": [best, moments.mean_square(best)],
        },
        follows=[lowest_point],
        positive=lambda e: e[1],
    )


def _obvious_baseline(q: Sampler, g: sp.Rational, S: sp.Rational) -> Answer:
    left = 1 - 1 / S
    return Answer(
        left * g,
        mistakes={"unbiased": g, "share": g / S, "factor": left},
        follows=[lambda a: left * q.here(a)],
    )
