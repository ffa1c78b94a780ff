"""Measurements with an unknown mean and spread: xᵢ ~ N(μ, σ²).

The prior is conjugate: μ | σ² ~ N(m₀, σ²/κ₀) and σ² ~ InvGamma(a₀, b₀).
Bishop, Pattern Recognition and Machine Learning (2006), sections 2.3.6 and 10.1.3.
"""

from dataclasses import dataclass
from math import lgamma
from typing import ClassVar, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import (
    Array,
    Seed,
    finite_array,
    positive_number,
    refuse_huge,
    whole_number,
)
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.inference.reporting import warn

__all__ = ["cavi", "exact"]


class NormalInverseGamma(NamedTuple):
    """μ | σ² ~ N(m, σ²/κ) and σ² ~ InvGamma(a, b): the form of the prior and of the posterior."""

    m: float
    kappa: float
    a: float
    b: float

    def updated(self, x: Array) -> "NormalInverseGamma":
        """Bayes' rule."""
        n = len(x)
        mean = float(x.mean())
        kappa = self.kappa + n
        squares = np.sum((x - mean) ** 2) + self.kappa * n / kappa * (mean - self.m) ** 2
        m = (self.kappa * self.m + n * mean) / kappa
        return NormalInverseGamma(m, kappa, self.a + n / 2, self.b + float(squares) / 2)

    def log_normaliser(self) -> float:
        """log ∬ (σ²)^(−a − 3/2) exp(−(b + κ(μ − m)²/2) / σ²) dμ dσ²."""
        return float(lgamma(self.a) - self.a * np.log(self.b) + (LOG_2PI - np.log(self.kappa)) / 2)


class Factors(NamedTuple):
    """q(μ) = N(M, V) and q(σ²) = InvGamma(a, b)."""

    M: float
    V: float
    a: float
    b: float


def sigma_marginal(a: float, b: float) -> Marginal:
    """The distribution of σ, where σ² ~ InvGamma(a, b)."""
    return scipy.stats.gengamma(a, -2, scale=np.sqrt(b))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExactPosterior(Posterior):
    """μ | σ² ~ N(m, σ²/κ) and σ² ~ InvGamma(a, b). `log_evidence` is log p(x)."""

    m: float
    kappa: float
    a: float
    b: float
    log_evidence: float
    _kind: ClassVar[str] = EXACT

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        sigma = np.sqrt(self.b / rng.gamma(self.a, size=whole_number("n", n)))
        return np.column_stack([rng.normal(self.m, sigma / np.sqrt(self.kappa)), sigma])

    def _marginal(self, index: int) -> Marginal:
        mu = scipy.stats.t(2 * self.a, self.m, np.sqrt(self.b / (self.a * self.kappa)))
        return [mu, sigma_marginal(self.a, self.b)][index]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FactorisedPosterior(Posterior):
    """q(μ) = N(M, V) and q(σ²) = InvGamma(a, b).

    `path` holds a row (M, V, a, b), and `elbo` the bound, after each sweep.
    """

    M: float
    V: float
    a: float
    b: float
    path: Array
    elbo: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        sigma = np.sqrt(self.b / rng.gamma(self.a, size=whole_number("n", n)))
        return np.column_stack([rng.normal(self.M, np.sqrt(self.V), n), sigma])

    def _marginal(self, index: int) -> Marginal:
        return [scipy.stats.norm(self.M, np.sqrt(self.V)), sigma_marginal(self.a, self.b)][index]


def exact(
    x: ArrayLike,
    *,
    m0: float | None = None,
    kappa0: float = 1e-6,
    a0: float = 0.01,
    b0: float | None = None,
) -> ExactPosterior:
    """The posterior of `mu` and `sigma`, and the log evidence, in closed form.

    The default prior is vague, and takes its origin and units from the data: m₀ is their mean, and
    b₀ is a₀ times their variance. To compare evidences, pass a prior that was chosen without them.
    """
    x, prior = _checked(x, m0, kappa0, a0, b0)
    posterior = prior.updated(x)
    log_evidence = posterior.log_normaliser() - prior.log_normaliser() - len(x) * LOG_2PI / 2
    return ExactPosterior(
        names=("mu", "sigma"), **posterior._asdict(), log_evidence=log_evidence, converged=True
    )


def expected_squares(M: float, V: float, x: Array, prior: NormalInverseGamma) -> float:
    """E_q[Σ(xᵢ − μ)² + κ₀(μ − m₀)²], where μ has mean M and variance V."""
    return float(np.sum((x - M) ** 2 + V) + prior.kappa * ((M - prior.m) ** 2 + V))


def sweep(tau: float, x: Array, prior: NormalInverseGamma) -> Factors:
    """The best q(μ) given τ = E_q[1/σ²], and then the best q(σ²) given that."""
    n = len(x)
    M = (prior.kappa * prior.m + float(x.sum())) / (prior.kappa + n)
    V = 1 / ((prior.kappa + n) * tau)
    a = prior.a + (n + 1) / 2
    b = prior.b + expected_squares(M, V, x, prior) / 2
    return Factors(M, V, a, b)


def elbo(q: Factors, x: Array, prior: NormalInverseGamma) -> float:
    """E_q[log p(x, μ, σ²)] plus the entropies of both factors, with every constant."""
    n = len(x)
    digamma = scipy.special.digamma(q.a)
    tau = q.a / q.b  # E_q[1/σ²]
    log_variance = np.log(q.b) - digamma  # E_q[log σ²]
    log_joint = (
        -(prior.a + (n + 3) / 2) * log_variance
        - tau * (prior.b + expected_squares(q.M, q.V, x, prior) / 2)
        - prior.log_normaliser()
        - n * LOG_2PI / 2
    )
    mu_entropy = (1 + LOG_2PI + np.log(q.V)) / 2
    variance_entropy = q.a + np.log(q.b) + lgamma(q.a) - (1 + q.a) * digamma
    return float(log_joint + mu_entropy + variance_entropy)


def cavi(
    x: ArrayLike,
    *,
    m0: float | None = None,
    kappa0: float = 1e-6,
    a0: float = 0.01,
    b0: float | None = None,
    max_sweeps: int = 1000,
) -> FactorisedPosterior:
    """The best q(μ) q(σ²), by coordinate ascent from the prior's E[1/σ²]. Priors as in `exact`."""
    x, prior = _checked(x, m0, kappa0, a0, b0)
    tau = prior.a / prior.b
    path = []
    for _ in range(whole_number("max_sweeps", max_sweeps)):
        q = sweep(tau, x, prior)
        path.append(q)
        before = tau
        tau = q.a / q.b
        converged = abs(tau - before) <= 1e-12 * tau
        if converged:
            break
    else:
        warn(f"The factors were still changing after {max_sweeps} sweeps. Raise max_sweeps.")
    return FactorisedPosterior(
        names=("mu", "sigma"),
        **q._asdict(),
        path=np.array(path),
        elbo=np.array([elbo(each, x, prior) for each in path]),
        converged=converged,
    )


def _checked(
    x: ArrayLike, m0: float | None, kappa0: float, a0: float, b0: float | None
) -> tuple[Array, NormalInverseGamma]:
    x = _squarable("x", x, 1)
    a0 = positive_number("a0", a0)
    if a0 + len(x) / 2 <= 1:
        raise ValueError("x has one value, which shows no spread. Add more, or set a0 above 0.5.")
    m0 = float(x.mean() if m0 is None else _squarable("m0", m0, 0))
    b0 = a0 * _variance(x) if b0 is None else positive_number("b0", b0)
    return x, NormalInverseGamma(m0, positive_number("kappa0", kappa0), a0, b0)


def _squarable(name: str, values: ArrayLike, ndim: int) -> Array:
    array = finite_array(name, values, ndim)
    refuse_huge(name, array)
    return array


def _variance(x: Array) -> float:
    variance = float(np.var(x - x[0]))  # exactly zero if the values are all equal
    if variance < 1e-200:
        raise ValueError("x does not vary, so it gives the prior no scale. Pass b0.")
    return variance
