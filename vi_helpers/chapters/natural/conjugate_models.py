"""The models of this chapter's problems: a log joint, and a q with two parameters φ."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from vi_helpers.chapters.natural.pairs import Pair, Square, inverse, times, transposed
from vi_helpers.checking import Draw

phi1, phi2, v, lam1, lam2 = sp.symbols("phi1 phi2 v lambda1 lambda2", positive=True)
z, z1, z2, m, m1, m2 = sp.symbols("z z1 z2 m m1 m2", real=True)


@dataclass(frozen=True)
class Factor:
    """One unknown's distribution under q. Its `arguments` are in the usual parameters."""

    unknown: sp.Symbol
    arguments: Pair


@dataclass(frozen=True)
class Model:
    """q has the `usual` parameters θ, which `labels` gives in terms of φ. We start at φ = `start`.

    The `score`, the diagonal of the `fisher` matrix, the `elbo` and its `gradient`, the natural
    parameters `eta` and the coordinate update `eta_hat` are all in θ.
    """

    kind: str
    terms: list[sp.Expr]  # of the log joint
    factors: list[Factor]
    usual: list[sp.Symbol]
    labels: Pair
    start: Pair
    score: Pair
    fisher: Pair
    elbo: sp.Expr
    gradient: Pair
    eta: Pair
    eta_hat: Pair

    def in_phi(self, formulas: Pair) -> Pair:
        labels = dict(zip(self.usual, self.labels, strict=True))
        return [formula.xreplace(labels) for formula in formulas]

    @cached_property
    def _starting_values(self) -> dict[sp.Symbol, sp.Expr]:
        phi = {phi1: self.start[0], phi2: self.start[1]}
        return phi | {self.usual[i]: self.labels[i].xreplace(phi) for i in range(2)}

    def here(self, formulas: Pair) -> Pair:
        return [formula.xreplace(self._starting_values) for formula in formulas]


@dataclass(frozen=True)
class Start:
    """Where the steps start: φ, and there ∂θ/∂φ, the gradient in θ, and the Fisher matrix."""

    phi: Pair
    jacobian: Square
    usual_gradient: Pair
    fisher: Square

    @cached_property
    def gradient(self) -> Pair:
        return times(transposed(self.jacobian), self.usual_gradient)

    @cached_property
    def natural(self) -> Pair:
        return times(inverse(self.fisher), self.gradient)


def one_normal(draw: Draw) -> Model:
    k = draw.number(1, 2, 3)
    mean = draw.one_of([phi1, k * phi1, phi1 / phi2, phi1 * phi2, phi1 - k * phi2])
    variance = draw.one_of([k * phi2, k * phi2**2, k / phi2])
    linear, precision = draw.number(3, 1, 2, 4, -1, -2, -3), draw.number(2, 1, 3, 4)
    return Model(
        "one normal",
        terms=[linear * z, -precision * z**2 / 2],
        factors=[Factor(z, [m, v])],
        usual=[m, v],
        labels=[mean, variance],
        start=_start(draw),
        score=[(z - m) / v, ((z - m) ** 2 - v) / (2 * v**2)],
        fisher=[1 / v, 1 / (2 * v**2)],
        elbo=linear * m - precision * (m**2 + v) / 2 + sp.log(v) / 2,
        gradient=[linear - precision * m, 1 / (2 * v) - precision / 2],
        eta=[m / v, -1 / (2 * v)],
        eta_hat=[linear, -precision / 2],
    )


def two_normals(draw: Draw) -> Model:
    v1, v2 = draw.number(1, 2, "1/2"), draw.number(1, 2, "1/2", "1/3")
    b1, b2 = draw.number(3, 1, 2, -1, -2), draw.number(1, 2, 3, -1, -2)
    coupling, k = draw.number(1, -1, "1/2", "-1/2"), draw.number(1, 2, 3)
    draw.require(coupling**2 * v1 * v2 < 1)  # so that the posterior exists
    means = draw.one_of(
        [[phi1, phi1 + k * phi2], [phi1 + phi2, phi1 - k * phi2], [k * phi1, phi1 * phi2]]
    )
    terms = [b1 * z1, b2 * z2, -(z1**2) / (2 * v1), -(z2**2) / (2 * v2), coupling * z1 * z2]
    return Model(
        "two normals",
        terms=terms,
        factors=[Factor(z1, [m1, v1]), Factor(z2, [m2, v2])],
        usual=[m1, m2],
        labels=means,
        start=_start(draw),
        score=[(z1 - m1) / v1, (z2 - m2) / v2],
        fisher=[1 / v1, 1 / v2],
        elbo=sp.Add(*terms).xreplace({z1: m1, z2: m2}),
        gradient=[b1 - m1 / v1 + coupling * m2, b2 - m2 / v2 + coupling * m1],
        eta=[m1 / v1, m2 / v2],
        eta_hat=[b1 + coupling * m2, b2 + coupling * m1],
    )


def two_gammas(draw: Draw) -> Model:
    k1, k2 = draw.number(2, 1, 3), draw.number(1, 2)
    b1, b2, coupling = draw.number(2, 1, 3, 4), draw.number(1, 2, 3, 4), draw.number(1, 2)
    rates = draw.one_of(
        [[phi1, phi1 * phi2], [phi1, phi2 / phi1], [phi1 / phi2, phi2], [phi1 * phi2, 1 / phi2]]
    )
    terms = [-b1 * z1, -b2 * z2, -coupling * z1 * z2]
    mean1, mean2 = k1 / lam1, k2 / lam2
    best1, best2 = b1 + coupling * mean2, b2 + coupling * mean1
    expected = sp.Add(*terms).xreplace({z1: mean1, z2: mean2})
    return Model(
        "two gammas",
        terms=[(k1 - 1) * sp.log(z1), (k2 - 1) * sp.log(z2), *terms],
        factors=[Factor(z1, [k1, lam1]), Factor(z2, [k2, lam2])],
        usual=[lam1, lam2],
        labels=rates,
        start=_start(draw),
        score=[mean1 - z1, mean2 - z2],
        fisher=[k1 / lam1**2, k2 / lam2**2],
        elbo=expected - k1 * sp.log(lam1) - k2 * sp.log(lam2),
        gradient=[k1 / lam1**2 * (best1 - lam1), k2 / lam2**2 * (best2 - lam2)],
        eta=[-lam1, -lam2],
        eta_hat=[-best1, -best2],
    )


def _start(draw: Draw) -> Pair:
    return [draw.number(1, 2), draw.number(1, 2)]


MODELS = [one_normal, two_normals, two_gammas]
