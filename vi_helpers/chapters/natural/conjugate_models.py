"""The models of this chapter's problems: a log joint, and a q that two numbers φ label."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp

from vi_helpers.chapters.natural.pairs import Pair, Square, inverse, times, transposed
from vi_helpers.checking import Draw, tex

phi1, phi2, v, lam1, lam2 = sp.symbols("phi1 phi2 v lambda1 lambda2", positive=True)
z, z1, z2, m, m1, m2 = sp.symbols("z z1 z2 m m1 m2", real=True)

NORMAL, GAMMA = r"\mathcal N", r"\operatorname{Gamma}"
EACH_FACTOR = "the coefficient of each $z_i$ in the log joint, averaged over the other unknown"


@dataclass(frozen=True)
class Factor:
    """One unknown's distribution under q. Its `arguments` are in the usual parameters."""

    unknown: sp.Symbol
    name: str
    arguments: tuple[sp.Expr, sp.Expr]

    def density(self, labels: dict[sp.Symbol, sp.Expr]) -> str:
        first, second = (tex(each.xreplace(labels)) for each in self.arguments)
        return rf"{self.name}\left({tex(self.unknown)};\, {first},\, {second}\right)"

    @property
    def given(self) -> str:
        return f"{tex(self.unknown)} ~ {self.name}{tex(self.arguments)}"


@dataclass(frozen=True)
class Model:
    """q has the `usual` parameters θ, which `labels` gives in terms of φ. We stand at φ = `start`.

    The `score`, the diagonal of the `fisher` matrix, the `elbo` and its `gradient`, the natural
    parameters `eta` and the coordinate update `eta_hat` are all in θ. `matching` says in words how
    `eta_hat` is read off the log joint f, and `coefficients` says it to the checker. `entropy` says
    in words what the ELBO needs beside the means.
    """

    terms: list[sp.Expr]  # of the log joint
    factors: list[Factor]
    convention: str
    statistics: str
    numbers: dict[str, sp.Expr]
    usual: list[sp.Symbol]
    labels: Pair
    start: Pair
    score: Pair
    fisher: Pair
    elbo: sp.Expr
    gradient: Pair
    eta: Pair
    eta_hat: Pair
    entropy: str
    matching: str
    coefficients: str

    def law_with(self, parameters: Pair) -> str:
        labels = dict(zip(self.usual, parameters, strict=True))
        return r"\, ".join(factor.density(labels) for factor in self.factors)

    @property
    def elbo_by_definition(self) -> str:
        """The unknowns are independent under q, so each average is over one of them."""
        products = [sp.Mul.make_args(term) for term in self.terms]
        means = [" ".join(f"E[{tex(each)}]" for each in product) for product in products]
        entropies = [f"E[log {factor.density({})}]" for factor in self.factors]
        return " - ".join([" + ".join(means), *entropies])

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
        terms=[linear * z, -precision * z**2 / 2],
        factors=[Factor(z, NORMAL, (m, v))],
        convention="A normal's last argument is its variance.",
        statistics="(z, z^2)",
        numbers={"family": "one normal", "b": linear, "a": precision},
        usual=[m, v],
        labels=[mean, variance],
        start=_start(draw),
        score=[(z - m) / v, ((z - m) ** 2 - v) / (2 * v**2)],
        fisher=[1 / v, 1 / (2 * v**2)],
        elbo=linear * m - precision * (m**2 + v) / 2 + sp.log(v) / 2,
        gradient=[linear - precision * m, 1 / (2 * v) - precision / 2],
        eta=[m / v, -1 / (2 * v)],
        eta_hat=[linear, -precision / 2],
        entropy=r"That is $\frac12 \log v$ plus a constant, and $\mathbb E[z^2] = m^2 + v$.",
        matching="the coefficients of $z$ and $z^2$ in the log joint",
        coefficients="(f'(0), f''(0)/2)",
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
        terms=terms,
        factors=[Factor(z1, NORMAL, (m1, v1)), Factor(z2, NORMAL, (m2, v2))],
        convention="A normal's last argument is its variance.",
        statistics="(z_1, z_2)",
        numbers={"family": "two normals", "b1": b1, "b2": b2, "w": coupling, "v1": v1, "v2": v2},
        usual=[m1, m2],
        labels=means,
        start=_start(draw),
        score=[(z1 - m1) / v1, (z2 - m2) / v2],
        fisher=[1 / v1, 1 / v2],
        elbo=sp.Add(*terms).xreplace({z1: m1, z2: m2}),
        gradient=[b1 - m1 / v1 + coupling * m2, b2 - m2 / v2 + coupling * m1],
        eta=[m1 / v1, m2 / v2],
        eta_hat=[b1 + coupling * m2, b2 + coupling * m1],
        entropy="That is a constant, since the variances are fixed.",
        matching=EACH_FACTOR,
        coefficients=_slopes_less(f"-z_1/({v1})", f"-z_2/({v2})"),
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
        terms=[(k1 - 1) * sp.log(z1), (k2 - 1) * sp.log(z2), *terms],
        factors=[Factor(z1, GAMMA, (k1, lam1)), Factor(z2, GAMMA, (k2, lam2))],
        convention=rf"""Both unknowns are positive. ${GAMMA}(z; k, \lambda)$ is the density
$\lambda^k z^{{k-1}} e^{{-\lambda z}} / \Gamma(k)$, with the mean $k/\lambda$ and the variance
$k/\lambda^2$.""",
        statistics="(z_1, z_2)",
        numbers={"family": "two gammas", "b1": b1, "b2": b2, "w": coupling, "k1": k1, "k2": k2},
        usual=[lam1, lam2],
        labels=rates,
        start=_start(draw),
        score=[mean1 - z1, mean2 - z2],
        fisher=[k1 / lam1**2, k2 / lam2**2],
        elbo=expected - k1 * sp.log(lam1) - k2 * sp.log(lam2),
        gradient=[k1 / lam1**2 * (best1 - lam1), k2 / lam2**2 * (best2 - lam2)],
        eta=[-lam1, -lam2],
        eta_hat=[-best1, -best2],
        entropy=r"A rate only rescales $z$. So up to constants, both a factor's entropy and its "
        r"$\mathbb E[\log z]$ are $-\log\lambda$.",
        matching=EACH_FACTOR,
        coefficients=_slopes_less(f"{k1 - 1}/z_1", f"{k2 - 1}/z_2"),
    )


def _slopes_less(first: str, second: str) -> str:
    """The mean slopes of f in z₁ and z₂, less those of the terms that q holds fixed."""
    return f"(∂/∂z_1 (f(z_1, E[z_2])) - ({first}), ∂/∂z_2 (f(E[z_1], z_2)) - ({second}))"


def _start(draw: Draw) -> Pair:
    return [draw.number(1, 2), draw.number(1, 2)]


MODELS = [one_normal, two_normals, two_gammas]
