"""Three likelihoods for a positive unknown θ, each with its conjugate prior, for the problems."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Draw, tex

theta = sp.Symbol("theta", positive=True)


@dataclass(frozen=True)
class Prior:
    """With parameters α and β, it says that θ^sign has a gamma distribution: shape α and rate β."""

    name: str
    sign: int
    second_parameter: str
    density: str
    moments: str
    mean: Callable[[sp.Expr, sp.Expr], sp.Expr]
    variance: Callable[[sp.Expr, sp.Expr], sp.Expr]
    mean_square: Callable[[sp.Expr, sp.Expr], sp.Expr]

    def kernel(self, power: sp.Expr, coefficient: sp.Expr) -> str:
        """θ^power · exp(−coefficient · θ^sign), typeset."""
        factor = f"({tex(coefficient)})" if coefficient.is_Add else tex(coefficient)
        exponent = rf"{factor}\theta" if self.sign == 1 else rf"{factor}/\theta"
        return rf"\theta^{{{power}}}\, e^{{-{exponent}}}".replace("^{1}", "")


GAMMA = Prior(
    name="Gamma",
    sign=1,
    second_parameter="rate",
    density=r"\theta^{\alpha - 1} e^{-\beta\theta}",
    moments=r"mean $\alpha/\beta$ and variance $\alpha/\beta^2$",
    mean=lambda shape, rate: shape / rate,
    variance=lambda shape, rate: shape / rate**2,
    mean_square=lambda shape, rate: shape * (shape + 1) / rate**2,
)
INVERSE_GAMMA = Prior(
    name="InvGamma",
    sign=-1,
    second_parameter="scale",
    density=r"\theta^{-\alpha - 1} e^{-\beta/\theta}",
    moments=r"mean $\frac{\beta}{\alpha - 1}$ and variance "
    r"$\frac{\beta^2}{(\alpha - 1)^2 (\alpha - 2)}$ if $\alpha > 2$",
    mean=lambda shape, scale: scale / (shape - 1),
    variance=lambda shape, scale: scale**2 / ((shape - 1) ** 2 * (shape - 2)),
    mean_square=lambda shape, scale: scale**2 / ((shape - 1) * (shape - 2)),
)


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Values `x`, with known multipliers `t`.

    Their likelihood is constant · u^power · exp(−total · u), where u = θ^sign, as for the prior,
    and each observation adds one of the `exponents` to the total.
    `law`, `mean` and `variance` describe one observation, given the product t θ.
    """

    kind: str
    story: str
    x: list[sp.Integer]
    t: list[sp.Integer]
    prior: Prior
    constant: sp.Expr
    power: sp.Expr
    exponents: list[sp.Expr]
    law: Callable[[sp.Expr], tuple[str, str]]
    mean: Callable[[sp.Expr], sp.Expr]
    variance: Callable[[sp.Expr], sp.Expr]

    @property
    def total(self) -> sp.Expr:
        return sp.Add(*self.exponents)

    def log_likelihood(self, z: sp.Expr) -> sp.Expr:
        """At θ = exp(z), up to a constant."""
        return self.power * self.prior.sign * z - self.total * sp.exp(self.prior.sign * z)

    def densities(self, unknown: sp.Expr) -> str:
        """The likelihood with `unknown` for θ, as the derivation checker reads it."""
        laws = [self.law(t * unknown) for t in self.t]
        pairs = zip(self.x, laws, strict=True)
        return " ".join(f"{name}({x}; {parameters})" for x, (name, parameters) in pairs)


def counts(draw: Draw) -> Observations:
    t = [draw.number(1, 2, 3) for _ in range(draw.one_of([2, 3]))]
    x = [draw.number(1, 0, 2, 3) for _ in t]
    draw.require(1 <= sum(x) <= 5)
    return Observations(
        kind="counts",
        story=r"""Faults occur at an unknown rate $\theta$ a day. Machine $i$ is watched for $t_i$
days, and has $x_i$ faults. This count is Poisson with mean $t_i \theta$:

$$p(x_i \mid \theta) = \frac{(t_i \theta)^{x_i}\, e^{-t_i \theta}}{x_i!}.$$""",
        x=x,
        t=t,
        prior=GAMMA,
        constant=sp.prod(t_i**x_i / sp.factorial(x_i) for x_i, t_i in zip(x, t, strict=True)),
        power=sum(x),
        exponents=t,
        law=lambda rate: ("Poisson", tex(rate)),
        mean=lambda rate: rate,
        variance=lambda rate: rate,
    )


def waits(draw: Draw) -> Observations:
    t = [draw.number(1, 2, 3) for _ in range(draw.one_of([2, 3]))]
    x = [draw.number(1, 2, 3, 4, 6) for _ in t]
    return Observations(
        kind="waits",
        story=r"""A server takes an unknown time $\theta$, on average, for each unit of work. Job
$i$ has size $t_i$, and takes the time $x_i$. This time is exponential, with mean $t_i \theta$ and
variance $(t_i \theta)^2$:

$$p(x_i \mid \theta) = \frac{1}{t_i \theta} \exp\left(-\frac{x_i}{t_i \theta}\right).$$""",
        x=x,
        t=t,
        prior=INVERSE_GAMMA,
        constant=1 / sp.prod(t),
        power=sp.S(len(x)),
        exponents=[x_i / t_i for x_i, t_i in zip(x, t, strict=True)],
        law=lambda mean: ("Gamma", f"1, {tex(1 / mean)}"),
        mean=lambda mean: mean,
        variance=lambda mean: mean**2,
    )


def measurements(draw: Draw) -> Observations:
    centre = draw.number(1, 2, 3, 4, 5)
    t = [draw.number(1, 2, 4) for _ in range(draw.one_of([2, 4]))]
    errors = [draw.number(2, -2, 0, 1, -1, 4) for _ in t]
    return Observations(
        kind="measurements",
        story=rf"""A quantity that is known to be ${centre}$ is measured, to learn the noise level
$\theta$ of an instrument. At the setting $t_i$, the measurement $x_i$ is normal, with mean
${centre}$ and variance $t_i \theta$:

$$p(x_i \mid \theta) = \frac{{1}}{{\sqrt{{2\pi t_i \theta}}}}
\exp\left(-\frac{{(x_i - {centre})^2}}{{2 t_i \theta}}\right).$$""",
        x=[centre + error for error in errors],
        t=t,
        prior=INVERSE_GAMMA,
        constant=1 / sp.sqrt(sp.prod(2 * sp.pi * t_i for t_i in t)),
        power=sp.Rational(len(t), 2),
        exponents=[error**2 / (2 * t_i) for error, t_i in zip(errors, t, strict=True)],
        law=lambda variance: ("N", f"{centre}, {tex(variance)}"),
        mean=lambda _: centre,
        variance=lambda variance: variance,
    )
