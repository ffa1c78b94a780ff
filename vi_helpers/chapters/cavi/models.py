"""Small conditionally conjugate models, each with two unknowns."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.chapters.cavi.laws import Factor, Gamma, InverseGamma, Law, Normal, Poisson
from vi_helpers.checking import Draw

w, z1, z2, M, M1, M2 = sp.symbols("w z1 z2 M M1 M2", real=True)
sigma, r1, r2, V, V1, V2 = sp.symbols("sigma r1 r2 V V1 V2", positive=True)
a, b, a1, b1, a2, b2 = sp.symbols("a b a1 b1 a2 b2", positive=True)

READINGS = (1, 2, 3, 0, -1, -2)
COUNTS = (2, 0, 1, 3, 4, 5, 7)


@dataclass(frozen=True)
class Model:
    """`likelihood` has a law for each observed value, and `factors` has q's, with symbols."""

    kind: str
    priors: list[Factor]
    likelihood: list[Law]
    factors: list[Factor]

    @property
    def laws(self) -> list[Law]:
        return [*self.priors, *self.likelihood]

    def parents(self, law: Law) -> list[sp.Expr]:
        """The unknowns that its parameters depend on."""
        unknowns = sorted((factor.z for factor in self.factors), key=str)
        return [z for z in unknowns if sp.Tuple(*law.parameters).has(z)]


def _shape_and_rate(draw: Draw) -> tuple[sp.Expr, sp.Expr]:
    return draw.number(2, 1, 3, 4), draw.number(1, 2, 3)


def unknown_noise(draw: Draw) -> Model:
    inputs = draw.one_of([(1, 2), (1, -1), (2, -1), (1, 1, 2), (1, -1, 1), (1, -1, 2)])
    return Model(
        "unknown noise",
        priors=[
            Normal(w, (draw.number(0, 1, -1, 2), draw.number(1, "1/2", 2))),
            InverseGamma(sigma**2, _shape_and_rate(draw)),
        ],
        likelihood=[Normal(draw.number(*READINGS), (t * w, sigma**2)) for t in inputs],
        factors=[Normal(w, (M, V)), InverseGamma(sigma**2, (a, b))],
    )


def unknown_prior(draw: Draw) -> Model:
    inputs, noise = draw.one_of([(1, 2), (1, -1), (2, -1), (1, 1, -1)]), draw.number(1, 2)
    return Model(
        "unknown prior",
        priors=[
            InverseGamma(sigma**2, _shape_and_rate(draw)),
            Normal(w, (draw.number(1, 0, -1, 2), draw.number(1, 2, "1/2") * sigma**2)),
        ],
        likelihood=[Normal(draw.number(*READINGS), (t * w, noise)) for t in inputs],
        factors=[Normal(w, (M, V)), InverseGamma(sigma**2, (a, b))],
    )


def unknown_gain(draw: Draw) -> Model:
    return Model(
        "unknown gain",
        priors=[
            Normal(z1, (draw.number(0, 1, -1), draw.number(1, 2))),
            Normal(z2, (draw.number(1, 2, -1), draw.number(1, 2, "1/2"))),
        ],
        likelihood=[
            Normal(draw.number(*READINGS), (z1, draw.number(1, 2))),
            Normal(draw.number(2, 1, 3, 4, -1, -2), (z1 * z2, draw.number(1, 2))),
        ],
        factors=[Normal(z1, (M1, V1)), Normal(z2, (M2, V2))],
    )


def multiplied_rates(draw: Draw) -> Model:
    rates = [r1, r1 * r2, draw.one_of([r1 * r2, r2])]
    return Model(
        "multiplied rates",
        priors=[Gamma(r1, _shape_and_rate(draw)), Gamma(r2, _shape_and_rate(draw))],
        likelihood=[Poisson(draw.number(*COUNTS), (draw.number(1, 2, 3) * r,)) for r in rates],
        factors=[Gamma(r1, (a1, b1)), Gamma(r2, (a2, b2))],
    )


def nested_rates(draw: Draw) -> Model:
    exposures = draw.one_of([(1, 2), (1, 3), (2, 3), (1, 1, 2), (1, 2, 3)])
    return Model(
        "nested rates",
        priors=[
            Gamma(r2, _shape_and_rate(draw)),
            Gamma(r1, (draw.number(2, 3, 4), draw.number(1, 2, 3) * r2)),
        ],
        likelihood=[Poisson(draw.number(*COUNTS), (t * r1,)) for t in exposures],
        factors=[Gamma(r1, (a1, b1)), Gamma(r2, (a2, b2))],
    )


MODELS = [unknown_noise, unknown_prior, unknown_gain, multiplied_rates, nested_rates]
