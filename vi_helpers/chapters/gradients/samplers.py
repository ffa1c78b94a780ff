"""The models of this chapter's problems: a q with one free parameter, and a log joint f."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw, tex, tex_sum

z, m, eps = sp.symbols("z m varepsilon", real=True)
s, lam = sp.symbols("s lambda", positive=True)


@dataclass(frozen=True)
class Noise:
    """The distribution of ε. `moments` has E[εᵏ] for k = 0, 1, 2, and so on."""

    law: str
    moments: tuple[int, ...]
    reminder: str

    def mean(self, polynomial: sp.Poly) -> sp.Expr:
        return sp.Add(*(factor * self.moments[k] for (k,), factor in polynomial.terms()))

    def to_average(self, polynomial: sp.Poly) -> str:
        """Its mean as LaTeX, multiplied out and without the powers of ε whose mean is zero."""
        kept = [factor * eps**k for (k,), factor in polynomial.terms() if self.moments[k]]
        return rf"\mathbb E\left[{tex_sum(*kept)}\right]"


STANDARD_NORMAL = Noise(
    r"\mathcal N(0, 1)",
    moments=(1, 0, 1, 0, 3, 0, 15, 0, 105),
    reminder=r"""Odd powers of $\varepsilon$ have mean zero, and its 2nd, 4th, 6th and 8th powers
have the means 1, 3, 15 and 105.""",
)


def unit_gamma(shape: int) -> Noise:
    moments = tuple(int(sp.rf(shape, k)) for k in range(5))
    means = "{}, {}, {} and {}".format(*moments[1:])
    reminder = rf"The first four powers of $\varepsilon$ have the means {means}."
    return Noise(rf"\operatorname{{Gamma}}({shape}, 1)", moments, reminder)


@dataclass(frozen=True)
class Sampler:
    """A draw from q is `path`, a function of the noise and of the `parameter`.

    Derivatives are in `phi`, which is the parameter or its logarithm. Variances are found where
    the parameter equals `at`.
    """

    f: sp.Expr
    law: str
    convention: str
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

    def here(self, formula: sp.Expr) -> sp.Poly:
        """As a polynomial in ε, at the chosen value of the parameter."""
        return sp.Poly(formula.xreplace({z: self.path}).xreplace({self.parameter: self.at}), eps)


def normal_mean(draw: Draw) -> Sampler:
    mean, sd = draw.number(0, 1, -1, 2, -2), draw.number(1, 2)
    return Sampler(
        f=_parabola(draw, mean, sd, curvature=draw.number("1/2", 1, 2, "3/2")),
        law=rf"\mathcal N(m, {tex(sd**2)})",
        convention="whose second argument is its variance",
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
        f=_parabola(draw, mean, sd, curvature=draw.number("1/2", 1)),
        law=rf"\mathcal N({mean}, s^2)",
        convention="whose standard deviation is $s$",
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
    kernel = tex(lam**shape * z ** (shape - 1))
    return Sampler(
        f=draw.number(0, 1, 2, 3, 4, 5, 6, -1) - draw.number(1, 2, "1/2") * rate * z,
        law=rf"\operatorname{{Gamma}}({shape}, \lambda)",
        convention=rf"whose density is ${kernel} e^{{-\lambda z}}$ times a number, for $z > 0$",
        fixed=sp.S(shape),
        parameter=lam,
        phi=phi,
        at=rate,
        noise=unit_gamma(shape),
        path=eps / lam,
        score=shape / lam - z if phi == lam else shape - lam * z,
    )


def _parabola(draw: Draw, mean: sp.Rational, sd: sp.Rational, curvature: sp.Rational) -> sp.Expr:
    """Its numbers are drawn in standard units, since those are the ones that are multiplied up."""
    slope, height = draw.number(1, -1, 2, -2, 0), draw.number(0, 1, 2, 3, 4, -1)
    standard = (z - mean) / sd
    return sp.expand(height + slope * standard - curvature * standard**2)


SAMPLERS = [normal_mean, normal_log_sd, gamma_rate]
