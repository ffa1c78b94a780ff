"""Linear response: the ELBO's slope and curvature, with every local factor re-solved.

A free-form factor is the exact p(z | x, mean, τ), so its share of the ELBO is log p(x | mean, τ),
and the derivatives of that are moments of the factor. The parameters are θ = (w, l), where
l = log τ and a row's mean is wᵀd. Without covariates d = 1 and w = μ.

Giordano, Broderick and Jordan, Covariances, robustness, and variational Bayes (2018).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal.inputs import Prior
from vi_helpers.models.poisson_lognormal.local import Numbers, free_factors

TOLERANCE = 0.05  # the distance from the optimum that counts as none, in posterior sds
MOST_STEPS, MOST_HALVINGS = 100, 30
QUADRATURE_ERROR = 1e-5  # in one row's log p(x)


def row_terms(x: Array, mean: Numbers, tau: float) -> Array:
    """log p(x), its slopes g, and minus its second derivatives h, in the mean and l: (6, rows)."""
    sigma = tau**-0.5  # the larger it is, the more skewed the factors
    q = free_factors(x, mean, tau, nodes=20 if sigma < 1.25 else 60 if sigma < 3 else None)
    g_mean, g_l = tau * q.m1, (1 - tau * q.m2) / 2
    h_mean = np.maximum(tau - tau**2 * q.var, 0)
    h_cross = tau**2 * (q.m3 - q.m1 * q.m2) / 2 - tau * q.m1
    h_l = tau * q.m2 / 2 - tau**2 * (q.m4 - q.m2**2) / 4
    return np.array([q.log_marginal, g_mean, g_l, h_mean, h_cross, h_l])


def sum_rows(terms: Array, d: Array) -> Array:
    """The chain rule from each row's mean to w, summed over the rows d of shape (rows, dim).

    The result is one matrix, so that sums over chunks can be added: [[H, g], [Σ|d|², log p(x)]].
    """
    log_p, g_mean, g_l, h_mean, h_cross, h_l = terms
    sums = np.zeros((d.shape[1] + 2,) * 2)
    root = d.T * np.sqrt(h_mean)
    sums[:-2, :-2] = root @ root.T
    sums[:-2, -2] = sums[-2, :-2] = h_cross @ d
    sums[:-2, -1] = g_mean @ d
    sums[-2, -2:] = h_l.sum(), g_l.sum()
    sums[-1, [0, -1]] = np.vdot(d.T, d.T), log_p.sum()
    return sums


@dataclass(frozen=True, eq=False)
class Expansion:
    """The log posterior to second order about θ, from the `sums` over n rows."""

    theta: Array
    sums: Array
    n: float
    prior: Prior

    @property
    def log_likelihood(self) -> float:
        return float(self.sums[-1, -1])

    @cached_property
    def pull(self) -> Array:
        """w less its prior mean, in prior sds."""
        return (self.theta[:-1] - self.prior.mean(len(self.theta) - 1)) / self.prior.s0

    @property
    def value(self) -> float:
        """The log posterior, up to a constant."""
        log_prior_of_l = self.prior.a0 * self.theta[-1] - self.prior.b0 * np.exp(self.theta[-1])
        return self.log_likelihood - self.pull @ self.pull / 2 + log_prior_of_l

    @cached_property
    def gradient(self) -> Array:
        in_l = self.prior.a0 - self.prior.b0 * np.exp(self.theta[-1])
        return self.sums[:-1, -1] + np.append(-self.pull / self.prior.s0, in_l)

    @cached_property
    def information(self) -> Array:
        """H, minus the matrix of second derivatives."""
        in_w = np.full(len(self.pull), self.prior.s0**-2)
        return self.sums[:-1, :-1] + np.diag([*in_w, self.prior.b0 * np.exp(self.theta[-1])])

    @cached_property
    def cov(self) -> Array:
        """H⁻¹. Far from the optimum the surface may curve upwards, and then the sign is dropped."""
        units = np.abs(np.diag(self.information)) ** -0.5
        bends, axes = np.linalg.eigh(self.information * np.outer(units, units))
        root = units[:, None] * axes / np.sqrt(np.maximum(np.abs(bends), 1e-13))
        return root @ root.T

    @property
    def is_concave(self) -> bool:
        """Whether `cov` needed no sign dropped."""
        return bool(np.trace(self.cov @ self.information) > len(self.theta) - 0.5)

    @cached_property
    def step(self) -> Array:
        """Newton's step, H⁻¹g."""
        return self.cov @ self.gradient

    @property
    def elbo(self) -> float:
        """The mean-field bound, with q(w) = N(w, vI), q(τ) = Gamma(a, a/τ) and the best v and a."""
        s0, a0, b0, dim = self.prior.s0, self.prior.a0, self.prior.b0, len(self.pull)
        tau, a = np.exp(self.theta[-1]), a0 + self.n / 2
        v = 1 / (s0**-2 + tau * self.sums[-1, 0] / dim)
        of_w = (dim * np.log(v / s0**2) - self.pull @ self.pull) / 2
        log_gammas = scipy.special.gammaln(a) - scipy.special.gammaln(a0)
        of_tau = a0 * np.log(b0 * tau) - b0 * tau + a - a * np.log(a) + log_gammas
        return float(self.log_likelihood + of_w + of_tau)

    def in_sds(self, gradient: Array) -> float:
        """The most that a Newton step on this gradient moves any combination of parameters."""
        return float(np.sqrt(abs(gradient @ self.cov @ gradient)))


class Ascent(NamedTuple):
    """Where Newton's method ended, and each expansion on its way."""

    theta: Array
    trace: list[Expansion]
    converged: bool


def newton(
    expand: Callable[[Array], Expansion],
    start: Array,
    tolerance: float = TOLERANCE,
    shortcut: Callable[[Expansion], Array | None] = lambda _: None,
) -> Ascent:
    """Newton's method, until a step is under `tolerance` sds or `shortcut` can name the peak."""
    trace = [expand(start)]
    while True:
        here = trace[-1]
        if here.in_sds(here.gradient) < tolerance:
            return Ascent(here.theta + here.step, trace, here.is_concave)
        if (peak := shortcut(here)) is not None:
            return Ascent(peak, trace, True)
        if len(trace) >= MOST_STEPS or (there := _uphill(expand, here)) is None:
            return Ascent(here.theta, trace, False)
        trace.append(there)


def _uphill(expand: Callable[[Array], Expansion], here: Expansion) -> Expansion | None:
    """Newton's step, halved for as long as it goes downhill."""
    step = here.step / max(1, abs(here.step[-1]))  # τ changes by at most a factor e
    for halvings in range(MOST_HALVINGS):
        there = expand(here.theta + step / 2**halvings)
        if np.isfinite(there.sums).all() and there.value > here.value - QUADRATURE_ERROR * here.n:
            return there
    return None
