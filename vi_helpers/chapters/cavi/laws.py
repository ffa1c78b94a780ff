"""The distributions of a conditionally conjugate model, each such as z ~ N(mean, variance).

A log density leaves out terms that are only numbers. One that can be a factor of q is linear in
its two `statistics`, and `matching` turns their coefficients back into its parameters.
Its `mismatches` and `careless_averages` are what students often get instead.
"""

from dataclasses import dataclass

import sympy as sp

Pair = tuple[sp.Expr, sp.Expr]
Averages = dict[sp.Expr, sp.Expr]
Mistakes = dict[str, list[sp.Expr]]


def log(product: sp.Expr) -> sp.Expr:
    """A term for each factor that is not a number."""
    return sp.Add(*(sp.log(factor) for factor in sp.Mul.make_args(product) if not factor.is_number))


@dataclass(frozen=True)
class Normal:
    z: sp.Expr
    parameters: Pair

    kind = "Normal"

    def log_kernel(self) -> sp.Expr:
        mean, variance = self.parameters
        return -((self.z - mean) ** 2) / (2 * variance)

    def log_normaliser(self) -> sp.Expr:
        return -log(self.parameters[1]) / 2

    def statistics(self) -> Pair:
        return self.z**2, self.z

    def averages(self) -> Averages:
        mean, variance = self.parameters
        return {self.z**2: mean**2 + variance, self.z: mean}

    def careless_averages(self) -> Averages:
        return {self.z: self.parameters[0]}

    def coefficients(self) -> Pair:
        mean, variance = self.parameters
        return -1 / (2 * variance), mean / variance

    def matching(self, of_square: sp.Expr, of_z: sp.Expr) -> Pair:
        precision, denominator = (-2 * of_square).as_numer_denom()
        top, bottom = of_z.as_numer_denom()
        return top * (denominator / bottom) / precision, denominator / precision

    def positive(self, parameters: list[sp.Expr]) -> list[sp.Expr]:
        """Those that must be above 0."""
        return parameters[1:]

    def mismatches(self, mean: sp.Expr, variance: sp.Expr) -> Mistakes:
        return {"precision": [mean, 1 / variance], "linear term": [mean / variance, variance]}


@dataclass(frozen=True)
class Gamma:
    z: sp.Expr
    parameters: Pair

    kind = "Gamma"

    def log_kernel(self) -> sp.Expr:
        shape, rate = self.parameters
        return (shape - 1) * log(self.z) - rate * self.z

    def log_normaliser(self) -> sp.Expr:
        shape, rate = self.parameters
        return shape * log(rate)

    def statistics(self) -> Pair:
        return sp.log(self.z), self.z

    def averages(self) -> Averages:
        shape, rate = self.parameters
        return {self.z: shape / rate}

    def careless_averages(self) -> Averages:
        shape, rate = self.parameters
        return {self.z: shape * rate}

    def coefficients(self) -> Pair:
        shape, rate = self.parameters
        return shape - 1, -rate

    def matching(self, of_log: sp.Expr, of_z: sp.Expr) -> Pair:
        return of_log + 1, -of_z

    def positive(self, parameters: list[sp.Expr]) -> list[sp.Expr]:
        return parameters

    def mismatches(self, shape: sp.Expr, rate: sp.Expr) -> Mistakes:
        return {"power for shape": [shape - 1, rate], "scale": [shape, 1 / rate]}


@dataclass(frozen=True)
class InverseGamma:
    z: sp.Expr
    parameters: Pair

    kind = "InvGamma"

    def log_kernel(self) -> sp.Expr:
        shape, scale = self.parameters
        return -(shape + 1) * log(self.z) - scale / self.z

    def log_normaliser(self) -> sp.Expr:
        shape, scale = self.parameters
        return shape * log(scale)

    def statistics(self) -> Pair:
        return sp.log(self.z), 1 / self.z

    def averages(self) -> Averages:
        shape, scale = self.parameters
        return {1 / self.z: shape / scale}

    def careless_averages(self) -> Averages:
        shape, scale = self.parameters
        return {1 / self.z: (shape - 1) / scale}

    def coefficients(self) -> Pair:
        shape, scale = self.parameters
        return -(shape + 1), -scale

    def matching(self, of_log: sp.Expr, of_inverse: sp.Expr) -> Pair:
        return -of_log - 1, -of_inverse

    def positive(self, parameters: list[sp.Expr]) -> list[sp.Expr]:
        return parameters

    def mismatches(self, shape: sp.Expr, scale: sp.Expr) -> Mistakes:
        return {"power for shape": [shape + 1, scale], "sign": [shape, -scale]}


@dataclass(frozen=True)
class Poisson:
    z: sp.Expr
    parameters: tuple[sp.Expr]

    kind = "Poisson"

    def log_kernel(self) -> sp.Expr:
        return self.z * log(self.parameters[0])

    def log_normaliser(self) -> sp.Expr:
        return -self.parameters[0]


Factor = Normal | Gamma | InverseGamma
Law = Factor | Poisson


def log_density(law: Law) -> sp.Expr:
    return law.log_kernel() + law.log_normaliser()
