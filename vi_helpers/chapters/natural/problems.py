"""Problems for 08_natural_gradient: an ordinary and a natural step from the same q."""

from functools import cache

import sympy as sp

from vi_helpers.chapters.natural.conjugate_models import MODELS, Model, Start, phi1, phi2
from vi_helpers.chapters.natural.pairs import (
    Pair,
    Square,
    determinant,
    diagonal,
    dot,
    inverse,
    pulled_back,
    stepped,
    times,
)
from vi_helpers.checking import Answer, Draw, Problem, ProblemText, coefficients

TEXT = ProblemText(__file__, "two_steps.md")
rho = sp.Symbol("rho", positive=True)


def two_steps(draw: Draw) -> Problem:
    model = draw.one_of(MODELS)(draw)
    jacobian = [_slopes(label) for label in model.labels]
    jacobian_here = [model.here(row) for row in jacobian]
    fisher_here = pulled_back(model.here(model.fisher), jacobian_here)
    start = Start(model.start, jacobian_here, model.here(model.gradient), fisher_here)
    draw.require(0 not in start.gradient + start.natural and start.natural != start.gradient)
    draw.keep_small(start.fisher, start.gradient, start.natural, most=30)
    draw.keep_small(dot(start.gradient, start.natural) / 2, most=99)

    answers = [
        _fisher(model.in_phi(model.fisher), jacobian),
        _ordinary_step(start),
        _natural_step(model, start),
        _length(model, start),
        _step_in_eta(model),
    ]
    draw.require(answers[4].value not in [answers[1].value, answers[2].value])
    draw.keep_small(*(answer.value for answer in answers), most=99)
    return TEXT.filled(
        answers, model=model, jacobian=jacobian, start=start, inverse=inverse(start.fisher)
    )


FAMILIES = [two_steps]


@cache
def _slopes(formula: sp.Expr) -> Pair:
    return [formula.diff(phi1), formula.diff(phi2)]


def _direction(step: Pair) -> Pair:
    """Of a step that ends at φ + ρ · direction."""
    return [coefficients(entry, rho)[0] for entry in step]


def _at_the_start(model: Model, fisher: sp.Matrix) -> Square:
    return [model.here(row) for row in fisher.tolist()]


def _natural(model: Model, fisher: sp.Matrix, ordinary_step: Pair) -> Pair:
    """F⁻¹ g, from the answers to (a) and (b)."""
    return times(inverse(_at_the_start(model, fisher)), _direction(ordinary_step))


def _fisher(usual: Pair, jacobian: Square) -> Answer:
    fisher = pulled_back(usual, jacobian)
    return Answer(
        fisher,
        mistakes={
            "usual parameters": diagonal(usual),
            "diagonal": diagonal([fisher[0][0], fisher[1][1]]),
            "halved": [[entry / 2 for entry in row] for row in fisher],
        },
        positive=lambda a: [a[0, 0], determinant(a.tolist())],
    )


def _ordinary_step(start: Start) -> Answer:
    return Answer(
        stepped(start.phi, rho, start.gradient),
        mistakes={
            "downhill": stepped(start.phi, -rho, start.gradient),
            "usual parameters": stepped(start.phi, rho, start.usual_gradient),
            "only the step": [rho * entry for entry in start.gradient],
        },
    )


def _natural_step(model: Model, start: Start) -> Answer:
    def from_the_start(a: sp.Matrix, b: Pair) -> Pair:
        return stepped(start.phi, rho, _natural(model, a, b))

    def from_where_b_starts(a: sp.Matrix, b: Pair) -> Pair:
        return stepped([entry.xreplace({rho: 0}) for entry in b], rho, _natural(model, a, b))

    divided = [start.gradient[i] / start.fisher[i][i] for i in range(2)]
    return Answer(
        stepped(start.phi, rho, start.natural),
        mistakes={
            "not inverted": stepped(start.phi, rho, times(start.fisher, start.gradient)),
            "diagonal": stepped(start.phi, rho, divided),
            "downhill": stepped(start.phi, -rho, start.natural),
            "only the step": [rho * entry for entry in start.natural],
        },
        follows=[from_the_start, from_where_b_starts],
    )


def _length(model: Model, start: Start) -> Answer:
    def kl(direction: Pair, fisher: Square) -> sp.Expr:
        return dot(direction, times(fisher, direction)) * rho**2 / 2

    return Answer(
        kl(start.natural, start.fisher),
        mistakes={
            "not halved": 2 * kl(start.natural, start.fisher),
            "flat": kl(start.natural, diagonal([1, 1])),
            "ordinary step": kl(start.gradient, start.fisher),
        },
        follows=[
            lambda a, c: kl(_direction(c), _at_the_start(model, a)),
            lambda b, c: dot(_direction(b), _direction(c)) * rho**2 / 2,
            lambda a, b: dot(_direction(b), _natural(model, a, b)) * rho**2 / 2,
        ],
        positive=lambda d: d,
    )


def _step_in_eta(model: Model) -> Answer:
    eta, eta_hat = model.here(model.eta), model.here(model.eta_hat)

    def by_the_chain_rule(c: Pair) -> Pair:
        """A natural gradient is the same direction in every parametrisation."""
        jacobian = [model.here(_slopes(entry)) for entry in model.in_phi(model.eta)]
        return stepped(eta, rho, times(jacobian, _direction(c)))

    natural = [eta_hat[i] - eta[i] for i in range(2)]
    landed = stepped(eta, rho, natural)
    return Answer(
        landed,
        mistakes={
            "no fading": stepped(eta, rho, eta_hat),
            "whole step": eta_hat,
            "swapped": stepped(eta_hat, -rho, natural),
            "precision": [landed[0], -2 * landed[1]] if model.kind == "one normal" else landed,
            "sign": [-entry for entry in landed],
        },
        follows=[by_the_chain_rule],
    )
