"""The distributions of a conjugate model. Each is a statement such as z ~ N(mean, variance).

A log density leaves out terms that are only numbers. One that can be a factor of q is linear in
its two `statistics`, and `matching` turns their coefficients back into its parameters.
"""

from dataclasses import dataclass

import sympy as sp

from vi_helpers.checking import Mistake

Pair = tuple[sp.Expr, sp.Expr]
Averages = dict[sp.Expr, sp.Expr]


def log(product: sp.Expr) -> sp.Expr:
    """A term for each factor that is not a number."""
    return sp.Add(*(sp.log(factor) for factor in sp.Mul.make_args(product) if not factor.is_number))


@dataclass(frozen=True)
class Normal:
    z: sp.Expr
    parameters: Pair

    name = r"\mathcal N"
    definition = r"$\mathcal N(m, v)$ has the mean $m$ and the variance $v$."
    log_form = r"$\log \mathcal N(z; m, v) = -z^2/(2v) + zm/v + \text{const}$"
    moments = r"$\mathbb E[z^2] = m^2 + v$ under $\mathcal N(m, v)$"
    careless = "An average has moved inside a square: E[z²] is not (E z)²."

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

    def mismatches(self, mean: sp.Expr, variance: sp.Expr) -> list[Mistake]:
        return [
            Mistake([mean, 1 / variance], "The second entry is the precision, 1/variance."),
            Mistake([mean / variance, variance], "The linear term's coefficient is mean/variance."),
        ]


@dataclass(frozen=True)
class Gamma:
    z: sp.Expr
    parameters: Pair

    name = r"\text{Gamma}"
    definition = (
        r"$\text{Gamma}(a, b)$ has the density $b^a z^{a - 1} e^{-bz} / \Gamma(a)$ on $z > 0$, "
        r"and the mean $a/b$."
    )
    log_form = r"$\log \text{Gamma}(z; a, b) = (a - 1) \log z - bz + \text{const}$"
    moments = r"$\mathbb E[z] = a/b$ under $\text{Gamma}(a, b)$"
    careless = "A gamma's second parameter is a rate here, so its mean is not the product."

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

    def mismatches(self, shape: sp.Expr, rate: sp.Expr) -> list[Mistake]:
        return [
            Mistake([shape - 1, rate], "The coefficient of the logarithm is a − 1, and not a."),
            Mistake([shape, 1 / rate], "The second entry is the scale, 1/rate."),
        ]


@dataclass(frozen=True)
class InverseGamma:
    z: sp.Expr
    parameters: Pair

    name = r"\text{InvGamma}"
    definition = (
        r"$\text{InvGamma}(a, b)$ has the density $b^a z^{-a - 1} e^{-b/z} / \Gamma(a)$ on "
        r"$z > 0$, and under it $\mathbb E[1/z] = a/b$."
    )
    log_form = r"$\log \text{InvGamma}(z; a, b) = -(a + 1) \log z - b/z + \text{const}$"
    moments = r"$\mathbb E[1/z] = a/b$ under $\text{InvGamma}(a, b)$"
    careless = "This takes E[1/σ²] to be 1/E[σ²], which is not the same."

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

    def mismatches(self, shape: sp.Expr, scale: sp.Expr) -> list[Mistake]:
        return [
            Mistake([shape + 1, scale], "The coefficient of log σ² is −(a + 1), and not −a."),
            Mistake([shape, -scale], "The coefficient of 1/σ² is −b, and not b."),
        ]


@dataclass(frozen=True)
class Poisson:
    z: sp.Expr
    parameters: tuple[sp.Expr]

    name = r"\text{Poisson}"
    definition = r"$\text{Poisson}(r)$ gives the count $x$ the probability $r^x e^{-r} / x!$."

    def log_kernel(self) -> sp.Expr:
        return self.z * log(self.parameters[0])

    def log_normaliser(self) -> sp.Expr:
        return -self.parameters[0]


Factor = Normal | Gamma | InverseGamma
Law = Factor | Poisson


def log_density(law: Law) -> sp.Expr:
    return law.log_kernel() + law.log_normaliser()
