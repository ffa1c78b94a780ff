"""Problems for 17_flows: invert a flow of two steps, and fit it to a posterior from targets.py."""

import sympy as sp

from vi_helpers.chapters.flows.targets import FIRSTS, SECONDS, First, Second, b, e1, e2, s, z2
from vi_helpers.checking import Answer, Draw, Maximum, Problem, ProblemText, coefficients, is_same

TEXT = ProblemText(__file__, "two_steps.md")
HALF = sp.Rational(1, 2)


def two_steps(draw: Draw) -> Problem:
    first = draw.one_of(FIRSTS)(draw.number(1, 2, "1/2"), draw.number(2, 1, 3, "1/2"))
    second = draw.one_of(SECONDS)(draw, first.a)
    elbo = -first.kl + sp.log(s / second.sigma) + HALF - second.square / 2
    least_kl = -elbo.xreplace({b: second.best, s: second.sigma})
    draw.keep_small(elbo, second.best, least_kl)

    log_det = sp.log(first.a) + first.log_jacobian + second.log_scale
    answers = [
        _log_determinant(first, second, log_det),
        _inverse(first, second),
        _elbo(first, second, log_det, elbo),
        _best_flow(second),
        _gap(first, second, least_kl),
    ]
    return TEXT.filled(answers, first=first, second=second, e1=e1, e2=e2, b=b, s=s, log=sp.log)


FAMILIES = [two_steps]


def _log_determinant(first: First, second: Second, log_det: sp.Expr) -> Answer:
    slope = first.flow.diff(e1)
    return Answer(
        log_det,
        mistakes={
            "inverse": -log_det,
            "no log": slope * second.scale,
            "second only": second.log_scale,
            "trace": sp.log(slope + second.scale),
        },
    )


def _inverse(first: First, second: Second) -> Answer:
    noise, shift, scale = first.y / first.a, second.shift, second.scale

    def undone(shift: sp.Expr, scale: sp.Expr, first_noise: sp.Expr = noise) -> list[sp.Expr]:
        return [noise, ((z2 - shift) / scale).subs(e1, first_noise)]

    return Answer(
        undone(shift, scale),
        mistakes={
            "multiplied": undone(shift, 1 / scale),
            "added": undone(-shift, scale),
            "order": undone(shift * scale, scale),
            "z for noise": undone(shift, scale, first_noise=first.z1),
        },
    )


def _elbo(first: First, second: Second, log_det: sp.Expr, elbo: sp.Expr) -> Answer:
    mean_log_det = log_det.subs(e1, 0)
    return Answer(
        elbo,
        mistakes={
            "kl": -elbo,
            "no determinant": elbo - mean_log_det,
            "sign": elbo - 2 * mean_log_det,
            "no noise": elbo - 1,
            "one noise": elbo - HALF,
            "not halved": elbo - second.square / 2,
            "no normalisers": elbo + sp.log(first.tau * second.sigma),
        },
        follows=[lambda a: elbo - mean_log_det + _mean(a.subs(first.z1, first.flow))],
    )


def _mean(formula: sp.Expr) -> sp.Expr:
    """Over the noise, of a linear function of it or a multiple of exp(rate · ε₁)."""
    factor, varying = sp.powsimp(formula).as_independent(e1, e2, as_Add=False)
    if isinstance(varying, sp.exp):
        rate, offset = coefficients(varying.exp, e1)
        return factor * sp.exp(offset + rate**2 / 2)
    return coefficients(formula, e1, e2)[-1]


def _is_an_attempt(elbo: sp.Expr, second: Second) -> bool:
    """Whether it has a log of s or the true term in s². With neither, it may be made up."""
    has_a_log = any(log.has(s) for log in elbo.atoms(sp.log))
    return has_a_log or is_same(elbo.diff(s, 2), -second.square.diff(s, 2) / 2)


def _best_flow(second: Second) -> Answer:
    best, sigma = second.best, second.sigma
    return Answer(
        [best, sigma],
        mistakes={
            "variance": [best, sigma**2],
            "collapsed": [best, 0],
            "factor of 2": [best, sigma / sp.sqrt(2)],
            "copied": [second.c, sigma],
        },
        follows=[lambda c: Maximum(c, over=[b, s]) if _is_an_attempt(c, second) else None],
        positive=lambda d: d[1],
    )


def _gap(first: First, second: Second, least_kl: sp.Expr) -> Answer:
    def minus_the_elbo(c: sp.Expr, d: list[sp.Expr]) -> sp.Expr | None:
        return -c.xreplace({b: d[0], s: d[1]}) if _is_an_attempt(c, second) else None

    return Answer(
        least_kl,
        mistakes={
            "elbo": -least_kl,
            "second only": least_kl - first.kl,
            "first only": first.kl,
            "constant": least_kl + HALF,
        },
        follows=[minus_the_elbo],
        positive=None if least_kl == 0 else lambda e: e,
    )
