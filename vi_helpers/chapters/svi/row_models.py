"""The models that problems.py draws from. Each has one global variable, and a local z in each row.

In each, the global variable's complete conditional is in its prior's family. So the coordinate
update of η is the prior's η plus one term for each row.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy as sp

from vi_helpers.checking import Draw

x, z, mu, w = sp.symbols("x z mu w", real=True)
beta, tau = sp.symbols("beta tau", positive=True)
HALF = sp.Rational(1, 2)
Pair = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Normal:
    mean: sp.Expr
    variance: sp.Expr

    kind = "normal"

    @classmethod
    def with_natural(cls, eta1: sp.Expr, eta2: sp.Expr) -> "Normal":
        return cls(eta1 / eta2, 1 / eta2)

    @property
    def parameters(self) -> Pair:
        return self.mean, self.variance

    @property
    def natural(self) -> Pair:
        return self.mean / self.variance, 1 / self.variance

    @property
    def mean_square(self) -> sp.Expr:
        return self.mean**2 + self.variance

    @staticmethod
    def must_be_positive(pair: Pair) -> list[sp.Expr]:
        """Of its parameters, or of its natural ones."""
        return [pair[1]]

    def misreadings(self) -> dict[str, Pair]:
        return {
            "precision": (self.mean, 1 / self.variance),
            "linear term": (self.natural[0], self.variance),
        }


@dataclass(frozen=True)
class Gamma:
    shape: sp.Expr
    rate: sp.Expr

    kind = "gamma"

    @property
    def parameters(self) -> Pair:
        return self.shape, self.rate

    natural = parameters

    @property
    def mean(self) -> sp.Expr:
        return self.shape / self.rate

    @staticmethod
    def must_be_positive(pair: Pair) -> list[sp.Expr]:
        return list(pair)

    def misreadings(self) -> dict[str, Pair]:
        return {"shape less 1": (self.shape - 1, self.rate), "scale": (self.shape, 1 / self.rate)}


Factor = Normal | Gamma


@dataclass(frozen=True, kw_only=True)
class Model:
    """`local` is the factor of a row that has x, and `local_slips` are known mistakes in it.

    Given any local factor, `terms` has what its row adds to η, under "right", and what each known
    mistake makes of that. `numbers` are those that describe a row.
    """

    kind: str
    unknown: sp.Symbol
    prior: Factor
    current: Factor
    numbers: dict[str, sp.Rational]
    possible_x: range
    local: Factor
    local_slips: dict[str, Factor]
    terms: Callable[[Any], dict[str, Pair]]
    noisy_entry: int


def shared_mean(draw: Draw) -> Model:
    """z ~ N(μ, v), and x ~ N(c z, noise)."""
    prior = Normal(draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2"))
    current = Normal(draw.number(1, 2, 3, -1, -2), draw.number("1/2", 1, 2, "1/3"))
    v, c, noise = draw.number(2, 1, 3, "1/2"), draw.number(1, 2, -1), draw.number(2, 1, 3, 4)

    def local_given(centre: sp.Expr, spread: sp.Expr) -> Normal:
        return Normal.with_natural(centre / spread + c * x / noise, 1 / spread + c**2 / noise)

    return Model(
        kind="mean",
        unknown=mu,
        prior=prior,
        current=current,
        numbers={"v": v, "c": c, "noise": noise},
        possible_x=range(-3, 6),
        local=local_given(current.mean, v),
        local_slips={
            "density averaged": local_given(current.mean, v + current.variance),
            "prior": local_given(prior.mean, v),
        },
        terms=lambda local: {
            "right": (local.mean / v, 1 / v),
            "x for z": (x / v, 1 / v),
            "not divided": (local.mean, 1),
        },
        noisy_entry=1,
    )


def shared_rate(draw: Draw) -> Model:
    """z ~ Gamma(k, β), and x ~ Poisson(c z)."""
    prior = Gamma(draw.number(1, 2, 3), draw.number(1, 2, 3))
    current = Gamma(draw.number(4, 2, 3, 6, 8), draw.number(2, 1, 3, 4))
    k, c = draw.number(2, 3, 4), draw.number(1, 2, 3)
    return Model(
        kind="rate",
        unknown=beta,
        prior=prior,
        current=current,
        numbers={"k": k, "c": c},
        possible_x=range(8),
        local=Gamma(k + x, current.mean + c),
        local_slips={
            "no Poisson mean": Gamma(k + x, current.mean),
            "mean upside down": Gamma(k + x, 1 / current.mean + c),
            "prior": Gamma(k + x, prior.mean + c),
        },
        terms=lambda local: {
            "right": (k, local.mean),
            "x for z": (k, x),
            "power of 1": (1, local.mean),
            "no normaliser": (0, local.mean),
        },
        noisy_entry=2,
    )


def shared_precision(draw: Draw) -> Model:
    """z ~ N(0, 1/τ), and x ~ N(c z, noise)."""
    prior = Gamma(draw.number(1, 2, 3), draw.number(1, 2, 3))
    mean, rate = draw.number(1, 2, 3, "1/2"), draw.number(2, 4)
    current = Gamma(mean * rate, rate)
    c = draw.number(1, 2, -1)
    noise = c**2 * draw.number(1, "1/2")

    def local_given(precision: sp.Expr) -> Normal:
        return Normal.with_natural(c * x / noise, precision + c**2 / noise)

    local = local_given(current.mean)
    return Model(
        kind="precision",
        unknown=tau,
        prior=prior,
        current=current,
        numbers={"c": c, "noise": noise},
        possible_x=_with_whole_means(local),
        local=local,
        local_slips={
            "as a variance": local_given(1 / current.mean),
            "prior": local_given(prior.mean),
        },
        terms=lambda local: {
            "right": (HALF, local.mean_square / 2),
            "no variance": (HALF, local.mean**2 / 2),
            "no half": (HALF, local.mean_square),
            "no root": (1, local.mean_square / 2),
        },
        noisy_entry=2,
    )


def shared_weight(draw: Draw) -> Model:
    """z ~ N(0, v), and x ~ N(w z, noise)."""
    prior = Normal(draw.number(0, 1, -1, 2), draw.number(1, 2, 4, "1/2"))
    current = Normal(draw.number(1, 2, -1, -2), draw.number(1, 2))
    v, noise = draw.number(1, 2, "1/2"), current.mean_square / draw.number(1, 2)

    def local_given(mean_square: sp.Expr) -> Normal:
        return Normal.with_natural(current.mean * x / noise, 1 / v + mean_square / noise)

    local = local_given(current.mean_square)
    return Model(
        kind="weight",
        unknown=w,
        prior=prior,
        current=current,
        numbers={"v": v, "noise": noise},
        possible_x=_with_whole_means(local),
        local=local,
        local_slips={"no variance": local_given(current.mean**2)},
        terms=lambda local: {
            "right": (x * local.mean / noise, local.mean_square / noise),
            "no variance": (x * local.mean / noise, local.mean**2 / noise),
            "not divided": (x * local.mean, local.mean_square),
        },
        noisy_entry=1,
    )


MODELS = [shared_mean, shared_rate, shared_precision, shared_weight]


def _with_whole_means(local: Normal) -> range:
    """Values of x that give a whole local mean, whose square is then easy to work with."""
    step = local.mean.coeff(x).q
    return range(-2 * step, 4 * step, step)
