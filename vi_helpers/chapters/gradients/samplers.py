"""The models of this chapter's problems: a q with one free parameter, and a log joint f."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw

z, m, eps = sp.symbols("z m varepsilon", real=True)
s, lam = sp.symbols("s lambda", positive=True)


@dataclass(frozen=True)
class Noise:
    """The distribution of ε. `moments` has E[εᵏ] for k = 0, 1, …, 8."""

    moments: tuple[int, ...]

    def mean(self, polynomial: sp.Poly) -> sp.Expr:
        return sp.Add(*(factor * self.moments[k] for (k,), factor in polynomial.terms()))

    def terms_that_count(self, polynomial: sp.Poly) -> list[sp.Expr]:
        """All but the powers of ε whose mean is zero."""
        return [factor * eps**k for (k,), factor in polynomial.terms() if self.moments[k]]


STANDARD_NORMAL = Noise((1, 0, 1, 0, 3, 0, 15, 0, 105))
UNIT_GAMMAS = {shape: Noise(tuple(int(sp.rf(shape, k)) for k in range(9))) for shape in (1, 2, 3)}


@dataclass(frozen=True)
class Sampler:
    """A draw from q is `path`, a function of the noise and of the `parameter`.

    Derivatives are in `phi`, which is the parameter or its logarithm. Variances are found where
    the parameter equals `at`.
    """

    kind: str
    f: sp.Expr
    fixed: sp.Rational  # the other parameter of q
    parameter: sp.Symbol
    phi: sp.Expr
    at: sp.Rational
    noise: Noise
    path: sp.Expr
    score: sp.Expr

    @property
    def stretch(self) -> sp.Expr:
        """The derivative of the parameter in φ."""
        return sp.S.One if self.phi == self.parameter else self.parameter

    def derivative(self, formula: sp.Expr) -> sp.Expr:
        """In φ."""
        return sp.expand_mul(formula.diff(self.parameter) * self.stretch)

    def in_noise(self, formula: sp.Expr) -> sp.Expr:
        return sp.expand(formula.xreplace({z: self.path}))

    def here(self, formula: sp.Expr) -> sp.Expr:
        """At the chosen value of the parameter."""
        return formula.xreplace({self.parameter: self.at})

    def polynomial(self, formula: sp.Expr) -> sp.Poly:
        """In ε, at the chosen value of the parameter."""
        return sp.Poly(self.here(formula.xreplace({z: self.path})), eps)


def normal_mean(draw: Draw) -> Sampler:
    mean, sd = draw.number(0, 1, -1, 2, -2), draw.number(1, 2)
    return Sampler(
        "normal mean",
        f=_parabola(draw, mean, sd, curvature=draw.number("1/2", 1, 2, "3/2")),
        fixed=sd,
        parameter=m,
        phi=m,
        at=mean,
        noise=STANDARD_NORMAL,
        path=m + sd * eps,
        score=(z - m) / sd**2,
    )


def normal_log_sd(draw: Draw) -> Sampler:
    mean, sd = draw.number(0, 1, -1, 2, -2), draw.number(1, 2)
    return Sampler(
        "normal log sd",
        f=_parabola(draw, mean, sd, curvature=draw.number("1/2", 1)),
        fixed=mean,
        parameter=s,
        phi=sp.log(s),
        at=sd,
        noise=STANDARD_NORMAL,
        path=mean + s * eps,
        score=(z - mean) ** 2 / s**2 - 1,
    )


def gamma_rate(draw: Draw) -> Sampler:
    shape = draw.one_of([1, 2, 3])
    phi = draw.one_of([lam, sp.log(lam)])
    rate = draw.number(1, 2, 3)
    return Sampler(
        "gamma rate",
        f=draw.number(0, 1, 2, 3, 4, 5, 6, -1) - draw.number(1, 2, "1/2") * rate * z,
        fixed=sp.S(shape),
        parameter=lam,
        phi=phi,
        at=rate,
        noise=UNIT_GAMMAS[shape],
        path=eps / lam,
        score=shape / lam - z if phi == lam else shape - lam * z,
    )


def _parabola(draw: Draw, mean: sp.Rational, sd: sp.Rational, curvature: sp.Rational) -> sp.Expr:
    """Its numbers are drawn in standard units, since those are the ones that are multiplied up."""
    slope, height = draw.number(1, -1, 2, -2, 0), draw.number(0, 1, 2, 3, 4, -1)
    standard = (z - mean) / sd
    return sp.expand(height + slope * standard - curvature * standard**2)


SAMPLERS = [normal_mean, normal_log_sd, gamma_rate]
