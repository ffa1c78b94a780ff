"""Problems for 02_kl_and_elbo: the ELBO of a normal q, its maximum, the evidence and the gap."""

from dataclasses import replace

import sympy as sp

from vi_helpers.chapters.elbo.scalar_models import (
    LOG_TWO_PI,
    Model,
    Quadratic,
    Skewed,
    counts,
    errors,
    log_of,
    m,
    readings,
    s,
    z,
)
from vi_helpers.checking import Answer, Draw, Maximum, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "bound_and_gap.md")
STANDARD_ENTROPY = (LOG_TWO_PI + 1) / 2
ENTROPY = sp.log(s) + STANDARD_ENTROPY
LARGEST_SHAPE = 100  # SymPy works out Γ(shape) in full, and a student's shape may be anything


def bound_and_gap(draw: Draw) -> Problem:
    model = draw.one_of([readings, counts, errors])(draw)
    mean, variance = draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2")
    joint, best = model.joint, model.joint.best_q()
    draw.require(joint.slope != 0 and mean != best[0] and variance != best[1])
    draw.require(joint.mode() != model.prior.mode())
    draw.keep_small(joint.weight, best, most=20)

    answers = [_bound(model), _best_q(joint), _evidence(model), _gap(joint, mean, variance)]
    draw.keep_small(*(answer.value for answer in answers))
    return TEXT.filled(
        answers,
        **model.numbers,
        model=model,
        exp=sp.exp,
        z=z,
        m=m,
        s=s,
        mean=mean,
        variance=variance,
        early_elbo=_elbo_at(joint, mean, variance),
    )


def _elbo_at(joint: Quadratic | Skewed, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    average = joint.average.xreplace({m: mean, s**2: variance})
    return joint.at(mean, average) + log_of(variance) / 2 + STANDARD_ENTROPY


def _with_q(elbo: sp.Expr, mean: sp.Expr, variance: sp.Expr) -> sp.Expr:
    return elbo.xreplace({m: mean, s: sp.sqrt(variance)})


def _bound(model: Model) -> Answer:
    joint = model.joint
    elbo = joint.at(m, joint.average) + ENTROPY
    return Answer(
        elbo,
        mistakes={
            "no entropy": elbo - ENTROPY,
            "entropy's sign": elbo - 2 * ENTROPY,
            "no half": elbo - sp.S.Half,
            "log of the variance": elbo + sp.log(s),
            "m for z": joint.at(m, joint.term.xreplace({z: m})) + ENTROPY,
            "no prior": model.likelihood.at(m, joint.average) + ENTROPY,
            "no constants": elbo - joint.constant,
        },
        positive=lambda a: [-a.diff(m, 2), -a.diff(s, 2)],  # it curves down, at least somewhere
    )


def _best_q(joint: Quadratic | Skewed) -> Answer:
    mean, variance = joint.best_q()
    return Answer(
        [mean, variance],
        mistakes={
            "root": [mean, sp.sqrt(variance)],
            "precision": [mean, 1 / variance],
            "peak": [joint.mode(), variance],
            "spike": [joint.mode(), 0],
        },
        follows=[lambda a: Maximum(a, over=[m, s**2])],
        positive=lambda b: b[1],
    )


def _evidence(model: Model) -> Answer:
    joint = model.joint

    def by_integrating(a: sp.Expr) -> sp.Expr | None:
        """The log joint behind an ELBO is what is left of it at s = 0, without the entropy."""
        at_m = sp.expand(a).xreplace({sp.log(s): 0}).xreplace({s: 0}) - STANDARD_ENTROPY
        slope, of_term, constant = coefficients(at_m, m, joint.term.xreplace({z: m}))
        own = replace(joint, constant=constant, slope=slope, weight=-of_term)
        if isinstance(own, Skewed) and not 0 < own.shape <= LARGEST_SHAPE:
            return None
        return own.constant + own.log_area()

    def as_the_best_elbo(a: sp.Expr, b: list[sp.Expr]) -> sp.Expr:
        return _with_q(a, *b)

    def by_completing_the_square(b: list[sp.Expr]) -> sp.Expr:
        mean, variance = b
        return joint.constant + (mean**2 / variance + sp.log(2 * sp.pi * variance)) / 2

    if_normal = (as_the_best_elbo, by_completing_the_square) if isinstance(joint, Quadratic) else ()
    return Answer(
        joint.constant + joint.log_area(),
        mistakes={
            "no constants": joint.log_area(),
            "upside down": joint.constant - joint.log_area(),
            "only constants": joint.constant,
        },
        follows=[by_integrating, *if_normal],
        positive=(lambda c: -c) if model.kind == "counts" else None,  # a probability is below 1
    )


def _gap(joint: Quadratic | Skewed, mean: sp.Expr, variance: sp.Expr) -> Answer:
    def by_subtracting(a: sp.Expr, c: sp.Expr) -> sp.Expr:
        return c - _with_q(a, mean, variance)

    def between_normals(b: list[sp.Expr]) -> sp.Expr:
        return (sp.log(b[1] / variance) + (variance + (mean - b[0]) ** 2) / b[1] - 1) / 2

    if_normal = [between_normals] if isinstance(joint, Quadratic) else []
    log_evidence, elbo = joint.constant + joint.log_area(), _elbo_at(joint, mean, variance)
    return Answer(
        log_evidence - elbo,
        mistakes={
            "sign": elbo - log_evidence,
            "minus the ELBO": -elbo,
            "s for the variance": log_evidence - _elbo_at(joint, mean, variance**2),
        },
        follows=[by_subtracting, *if_normal],
        positive=lambda d: d,
    )


FAMILIES = [bound_and_gap]
