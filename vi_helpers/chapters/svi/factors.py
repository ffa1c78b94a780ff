"""The two families of factor in problems.py, with exact parameters, and how to write about each."""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Mistake, tex, tex_sum

x, z = sp.symbols("x z", real=True)
Pair = tuple[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Normal:
    mean: sp.Expr
    variance: sp.Expr

    NAME = "normal"
    PARAMETERS = "(mean, variance)"
    NATURAL = r"$\eta = (M/V,\; 1/V)$ for the natural parameters of $\mathcal N(M, V)$"
    SYMBOLS = "(m, v)"
    GENERAL = r"The log of $\mathcal N(z; m, v)$ is $(m/v)\, z - (1/v)\, z^2/2 + \text{const}$"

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

    @property
    def written(self) -> str:
        return rf"\mathcal N{tex(self.parameters)}"

    @staticmethod
    def terms(eta: Pair, variable: sp.Symbol) -> str:
        """What adding `eta` to the natural parameters adds to the log density."""
        return tex_sum(_times(eta[0], variable), _times(-eta[1] / 2, variable**2))

    def log_density(self) -> str:
        """At z, less its constant."""
        return self.terms(self.natural, z)

    def matched(self) -> tuple[str, str]:
        """The equations that match the coefficients of `GENERAL` with this log density's."""
        return f"m/v = {tex(self.natural[0])}", f"1/v = {tex(self.natural[1])}"

    def misreadings(self) -> list[Mistake]:
        return [
            Mistake([self.mean, 1 / self.variance], "The second entry is the precision."),
            Mistake([self.natural[0], self.variance], "The coefficient of z is mean/variance."),
        ]


@dataclass(frozen=True)
class Gamma:
    shape: sp.Expr
    rate: sp.Expr

    NAME = "a gamma"
    PARAMETERS = "(shape, rate)"
    NATURAL = (
        r"$\eta = (a, b)$ for the natural parameters of $\text{Gamma}(a, b)$, "
        "since a sign or a shift makes no difference to a step"
    )
    SYMBOLS = "(a, b)"
    GENERAL = r"The log of $\text{Gamma}(z; a, b)$ is $(a - 1) \log z - b z + \text{const}$"

    @property
    def parameters(self) -> Pair:
        return self.shape, self.rate

    @property
    def natural(self) -> Pair:
        return self.shape, self.rate

    @property
    def mean(self) -> sp.Expr:
        return self.shape / self.rate

    @property
    def written(self) -> str:
        return rf"\text{{Gamma}}{tex(self.parameters)}"

    @staticmethod
    def terms(eta: Pair, variable: sp.Symbol) -> str:
        """What adding `eta` to the natural parameters adds to the log density."""
        return tex_sum(_times(eta[0], sp.log(variable)), _times(-eta[1], variable))

    def log_density(self) -> str:
        """At z, less its constant."""
        return self.terms((self.shape - 1, self.rate), z)

    def matched(self) -> tuple[str, str]:
        """The equations that match the coefficients of `GENERAL` with this log density's."""
        return f"a - 1 = {tex(self.shape - 1)}", f"b = {tex(self.rate)}"

    def misreadings(self) -> list[Mistake]:
        return [
            Mistake([self.shape - 1, self.rate], "The coefficient of log z is the shape less 1."),
            Mistake([self.shape, 1 / self.rate], "The second entry is the scale, 1/rate."),
        ]


def _times(coefficient: sp.Expr, statistic: sp.Expr) -> str:
    """The product, with a coefficient that is a sum kept in brackets in front."""
    if not coefficient.is_Add:
        return tex(coefficient * statistic)
    if coefficient.could_extract_minus_sign():
        return rf"-\left({tex(-coefficient)}\right) {tex(statistic)}"
    return rf"\left({tex(coefficient)}\right) {tex(statistic)}"
