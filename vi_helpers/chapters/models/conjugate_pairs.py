"""Three likelihoods for a positive unknown θ, each with its conjugate prior, for the problems."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw


@dataclass(frozen=True)
class Prior:
    """With parameters α and β, it says that θ^sign has a gamma distribution: shape α and rate β."""

    name: str
    sign: int
    mean: Callable[[sp.Expr, sp.Expr], sp.Expr]
    variance: Callable[[sp.Expr, sp.Expr], sp.Expr]
    mean_square: Callable[[sp.Expr, sp.Expr], sp.Expr]


GAMMA = Prior(
    name="Gamma",
    sign=1,
    mean=lambda shape, rate: shape / rate,
    variance=lambda shape, rate: shape / rate**2,
    mean_square=lambda shape, rate: shape * (shape + 1) / rate**2,
)
INVERSE_GAMMA = Prior(
    name="InvGamma",
    sign=-1,
    mean=lambda shape, scale: scale / (shape - 1),
    variance=lambda shape, scale: scale**2 / ((shape - 1) ** 2 * (shape - 2)),
    mean_square=lambda shape, scale: scale**2 / ((shape - 1) * (shape - 2)),
)


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Values `x`, with known multipliers `t`.

    Their likelihood is constant · u^power · exp(−total · u), where u = θ^sign, as for the prior,
    and each observation adds one of the `exponents` to the total.
    `mean` and `variance` are those of one observation, given the product t θ.
    """

    kind: str
    x: list[sp.Integer]
    t: list[sp.Integer]
    prior: Prior
    constant: sp.Expr
    power: sp.Expr
    exponents: list[sp.Expr]
    mean: Callable[[sp.Expr], sp.Expr]
    variance: Callable[[sp.Expr], sp.Expr]

    @property
    def total(self) -> sp.Expr:
        return sp.Add(*self.exponents)

    def log_likelihood(self, z: sp.Expr) -> sp.Expr:
        """At θ = exp(z), up to a constant."""
        return self.power * self.prior.sign * z - self.total * sp.exp(self.prior.sign * z)


def counts(draw: Draw) -> Observations:
    machines = draw.one_of([range(2), range(3)])
    t = [draw.number(1, 2, 3) for _ in machines]
    x = [draw.number(1, 0, 2, 3) for _ in machines]
    draw.require(1 <= sum(x) <= 5)
    return Observations(
        kind="counts",
        x=x,
        t=t,
        prior=GAMMA,
        constant=sp.prod(t_i**x_i / sp.factorial(x_i) for x_i, t_i in zip(x, t, strict=True)),
        power=sum(x),
        exponents=t,
        mean=lambda rate: rate,
        variance=lambda rate: rate,
    )


def waits(draw: Draw) -> Observations:
    jobs = draw.one_of([range(2), range(3)])
    t = [draw.number(1, 2, 3) for _ in jobs]
    x = [draw.number(1, 2, 3, 4, 6) for _ in jobs]
    return Observations(
        kind="waits",
        x=x,
        t=t,
        prior=INVERSE_GAMMA,
        constant=1 / sp.prod(t),
        power=sp.S(len(x)),
        exponents=[x_i / t_i for x_i, t_i in zip(x, t, strict=True)],
        mean=lambda mean: mean,
        variance=lambda mean: mean**2,
    )


def measurements(draw: Draw) -> Observations:
    centre = draw.number(1, 2, 3, 4, 5)
    settings = draw.one_of([range(2), range(4)])
    t = [draw.number(1, 2, 4) for _ in settings]
    errors = [draw.number(2, -2, 0, 1, -1, 4) for _ in settings]
    return Observations(
        kind="measurements",
        x=[centre + error for error in errors],
        t=t,
        prior=INVERSE_GAMMA,
        constant=1 / sp.sqrt(sp.prod(2 * sp.pi * t_i for t_i in t)),
        power=sp.Rational(len(t), 2),
        exponents=[error**2 / (2 * t_i) for error, t_i in zip(errors, t, strict=True)],
        mean=lambda _: centre,
        variance=lambda variance: variance,
    )
