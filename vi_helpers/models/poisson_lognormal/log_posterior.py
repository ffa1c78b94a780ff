"""The log posterior with every zᵢ integrated out, and its first two derivatives: notebook 10.

A free-form factor is the exact p(z | x, mean, τ). So its share of the ELBO is log p(x | mean, τ),
and the derivatives of that are moments of the factor. They already allow for how each local factor
responds to a change in the global parameters: this is linear response.

The parameters are θ = (w, log τ), and a row's mean is wᵀd. Without covariates d = 1 and w = μ.
A "bend" is minus a second derivative, and the matrix of bends is the information.

Giordano, Broderick and Jordan, Covariances, robustness, and variational Bayes (2018).
"""

from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.poisson_lognormal._factors import Numbers
from vi_helpers.models.poisson_lognormal.local import free_factors
from vi_helpers.models.poisson_lognormal.prior import Prior


class RowTerms(NamedTuple):
    """For each row: log p(x | mean, τ), and its derivatives in the mean and in log τ."""

    log_p: Array
    slope_mean: Array
    slope_log_tau: Array
    bend_mean: Array
    bend_mixed: Array
    bend_log_tau: Array


def row_terms(x: Array, mean: Numbers, tau: Numbers, nodes: int | None) -> RowTerms:
    q = free_factors(x, mean, tau, nodes)  # q.m1 to q.m4 are the moments of z − mean
    return RowTerms(
        log_p=q.log_marginal,
        slope_mean=tau * q.m1,
        slope_log_tau=(1 - tau * q.m2) / 2,
        bend_mean=np.maximum(tau - tau**2 * q.var, 0),
        bend_mixed=tau**2 * (q.m3 - q.m1 * q.m2) / 2 - tau * q.m1,
        bend_log_tau=tau * q.m2 / 2 - tau**2 * (q.m4 - q.m2**2) / 4,
    )


class Likelihood(NamedTuple):
    """Sums over n rows: their log likelihood, and its derivatives in θ."""

    value: float
    gradient: Array
    information: Array
    n: float
    sum_d2: float  # Σ |dᵢ|², which the ELBO needs


def log_likelihood(terms: RowTerms, d: Array) -> Likelihood:
    """The chain rule from each row's mean to w, summed over the rows d, of shape (rows, dim)."""
    gradient = np.append(terms.slope_mean @ d, terms.slope_log_tau.sum())
    information = np.empty((len(gradient), len(gradient)))
    root = d.T * np.sqrt(terms.bend_mean)
    information[:-1, :-1] = root @ root.T
    information[:-1, -1] = information[-1, :-1] = terms.bend_mixed @ d
    information[-1, -1] = terms.bend_log_tau.sum()
    return Likelihood(terms.log_p.sum(), gradient, information, len(d), float(np.vdot(d.T, d.T)))


def log_likelihood_of_distinct(terms: RowTerms, times: Array) -> Likelihood:
    """The same without covariates, where each distinct count occurs so many `times`."""
    as_one_row = RowTerms(*(np.array([times @ term]) for term in terms))
    n = times.sum()
    return log_likelihood(as_one_row, d=np.ones((1, 1)))._replace(n=n, sum_d2=n)


class PriorTerms(NamedTuple):
    """log p(θ), and its derivatives in each entry of θ. It has no mixed ones."""

    value: Array
    slopes: Array
    bends: Array


def log_prior(theta: Array, prior: Prior) -> PriorTerms:
    """At one θ, or at each row of a matrix of them. τ = 1/σ² is Gamma(a₀, b₀)."""
    w = theta[..., :-1]
    tau = np.exp(theta[..., -1:])
    m0 = prior.mean(w.shape[-1])
    s0 = prior.s0
    a0 = prior.a0
    b0 = prior.b0
    of_w = log_normal(w, m0, s0)
    of_log_tau = a0 * np.log(b0 * tau) - b0 * tau - scipy.special.gammaln(a0)
    return PriorTerms(
        value=of_w.sum(axis=-1) + of_log_tau.sum(axis=-1),
        slopes=np.concatenate([(m0 - w) / s0**2, a0 - b0 * tau], axis=-1),
        bends=np.concatenate([np.full(w.shape, s0**-2), b0 * tau], axis=-1),
    )
