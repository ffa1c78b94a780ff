"""A posterior of one shape and a q of another, whose scale is fitted by each KL in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.approximation.shapes import (
    Divergence,
    Shape,
    chi,
    gamma,
    inverse_gamma,
    lam,
    laplace,
    log_normal,
    normal,
    quartic,
    sigma,
    x,
)
from vi_helpers.checking import Answer, Draw, Maximum, Minimum, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "wrong_shape.md")

Maker = Callable[[Draw, sp.Symbol, sp.Expr], Shape]


@dataclass(frozen=True)
class Variant:
    """Each of the `pairs` has a posterior and a q. On the whole line, `size` is |x|."""

    kind: str
    pairs: list[tuple[Maker, Maker]]
    size: sp.Expr = x


TAILS = Variant(
    "tails", [(gamma, inverse_gamma), (inverse_gamma, gamma), (gamma, chi), (chi, gamma)]
)
LOGS = Variant("logs", [(gamma, log_normal), (log_normal, gamma), (inverse_gamma, log_normal)])
PEAKS = Variant(
    "peaks",
    [(laplace, normal), (normal, laplace), (quartic, normal), (quartic, laplace)],
    size=sp.Abs(sp.Symbol("x", real=True)),
)


def wrong_shape(draw: Draw) -> Problem:
    variant = draw.one_of([TAILS] * 4 + [LOGS] * 3 + [PEAKS])  # by their numbers of problems
    make_p, make_q = draw.one_of(variant.pairs)
    p = make_p(draw, sigma, draw.number(1, 2, 3, 4, 5, 6, "1/2", "1/3", "1/4", "2/3", "3/2"))
    q = make_q(draw, lam, sp.S.One)
    draw.require(p.has_moment(q.power) and q.has_moment(p.power))

    reverse, forward = Divergence(q, p), Divergence(p, q)
    draw.require(reverse.best != forward.best)
    draw.keep_small(reverse.formula, reverse.best, forward.formula, forward.best, most=64)
    answers = [
        _reverse_objective(reverse, forward),
        _optimum(reverse, forward, route=lambda a: _minimum(a, reverse, forward)),
        _forward_objective(forward, reverse),
        _optimum(forward, reverse, route=lambda c: _minimum(c, forward, reverse)),
    ]
    return TEXT.filled(
        answers,
        variant=variant,
        p=p,
        q=q,
        reverse=reverse,
        forward=forward,
        x=x,
        lam=lam,
        log=sp.log,
        has_gamma=forward.formula.has(sp.gamma),
    )


def _reverse_objective(kl: Divergence, other: Divergence) -> Answer:
    return Answer(
        kl.formula,
        up_to_constant_in=[lam],
        mistakes={
            "elbo": -kl.formula,
            "no entropy": kl.formula + sp.log(lam),
            "no normaliser": kl.formula + kl.first.order * sp.log(lam),
            "not averaged": kl.objective(kl.guess),
            "other KL": other.formula,
        },
    )


def _forward_objective(kl: Divergence, other: Divergence) -> Answer:
    return Answer(
        kl.formula,
        up_to_constant_in=[lam],
        mistakes={
            "sign": -kl.formula,
            "no normaliser": kl.formula - kl.second.order * sp.log(lam),
            "not averaged": kl.objective(kl.guess),
            "other KL": other.formula,
        },
    )


def _optimum(kl: Divergence, other: Divergence, route: Callable[..., Maximum]) -> Answer:
    return Answer(
        kl.best,
        mistakes={
            "other KL": other.best ** sp.Rational(kl.degree, other.degree),
            "not averaged": kl.optimum(kl.guess),
            "upside down": 1 / kl.best,
            "root": kl.best ** sp.Rational(1, kl.degree),
        },
        follows=[route],
        positive=lambda scale: scale,
    )


def _minimum(own: sp.Expr, kl: Divergence, other: Divergence) -> Maximum:
    """An objective with a term that neither KL has could be made up, so it goes to a marker."""
    terms = list({sp.log(lam), kl.main_term, other.main_term})
    *weights, _ = coefficients(own, *terms)
    objective = sum(weight * term for weight, term in zip(weights, terms, strict=True))
    return Minimum(objective, over=[kl.unknown])
