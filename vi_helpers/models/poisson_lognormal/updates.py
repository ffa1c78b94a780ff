"""The updates of notebook 09, in its symbols. svi.py and cavi.py each loop over them.

The factors are q(μ) = N(M, V), q(σ²) = InvGamma(a, b) with τ = a/b, and a q(zᵢ) for each of the n
rows, with the mean mᵢ and the variance vᵢ. A batch has B rows.

With covariates, row i has the mean wᵀdᵢ in place of μ. So M is a vector here, and V a matrix.
Without covariates they have one entry each, and dᵢ = 1.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import blend
from vi_helpers.models.poisson_lognormal.prior import Prior


class Globals(NamedTuple):
    """q(μ) = N(M, V) and q(σ²) = InvGamma(a, b)."""

    M: Array
    V: Array
    a: float
    b: float

    @property
    def tau(self) -> float:
        """E_q[1/σ²]."""
        return self.a / self.b


class Sums(NamedTuple):
    """All that the global factors need to know about a batch."""

    B: float
    sum_m: Array  # Σ mᵢ dᵢ
    sum_sq: float  # Σ [(mᵢ − Mᵀdᵢ)² + vᵢ]
    sum_dd: Array  # Σ dᵢ dᵢᵀ, which without covariates is B
    sum_bounds: float  # Σ E_q[log p(xᵢ, zᵢ | M, τ) − log q(zᵢ)], for the ELBO alone


def local_step(x: Array, M: float, tau: float, grid: Array) -> tuple[Array, Array]:
    """The mean m and the variance v of each count's factor, from a grid of values of z.

    The fits call `local.free_factors`, which gets the same numbers from about 20 points.
    """
    log_q = x[:, None] * grid - np.exp(grid) - tau / 2 * (grid - M) ** 2  # a row for each count
    weights = scipy.special.softmax(log_q, axis=1)
    m = weights @ grid
    v = np.sum(weights * (grid - m[:, None]) ** 2, axis=1)
    return m, v


def target_mu(q: Globals, batch: Sums, n: float, prior: Prior) -> tuple[Array, Array]:
    """The coordinate update of M/V and 1/V, estimated from a batch."""
    m0 = prior.mean(len(q.M))  # m₀, and then a zero for each covariate
    s0, B = prior.s0, batch.B
    eta1 = m0 / s0**2 + q.tau * n / B * batch.sum_m
    eta2 = np.eye(len(q.M)) / s0**2 + q.tau * n / B * batch.sum_dd  # 1/s₀² + nτ
    return eta1, eta2


def target_b(q: Globals, batch: Sums, n: float, prior: Prior) -> float:
    """The coordinate update of b, estimated from a batch."""
    sum_V = np.vdot(q.V, batch.sum_dd)  # Σ dᵢᵀV dᵢ, which without covariates is B·V
    return prior.b0 + n / batch.B * (batch.sum_sq + sum_V) / 2


def global_step(q: Globals, batch: Sums, n: float, rho: float, prior: Prior) -> Globals:
    """A natural-gradient step: η = (M/V, 1/V, b) moves a fraction ρ of the way to its target."""
    precision = np.linalg.inv(q.V)
    target1, target2 = target_mu(q, batch, n, prior)
    eta1 = blend(precision @ q.M, target1, rho)
    eta2 = blend(precision, target2, rho)
    b = blend(q.b, target_b(q, batch, n, prior), rho)
    V = np.linalg.inv(eta2)
    M = V @ eta1  # η₁/η₂
    return Globals(M, V, q.a, b)


def batch_elbo(q: Globals, batch: Sums, n: float, prior: Prior) -> float:
    """An unbiased estimate of the ELBO, with every constant. With all the rows it is exact."""
    G = global_term(q, prior)
    sum_L = local_terms(q, batch.B, batch.sum_dd, batch.sum_bounds)
    return G + n / batch.B * sum_L


def global_term(q: Globals, prior: Prior) -> float:
    """G: minus the KL of q(μ) from its prior, and minus that of q(σ²)."""
    s0 = prior.s0
    a0 = prior.a0
    b0 = prior.b0
    dim = len(q.M)
    expected_square = np.sum((q.M - prior.mean(dim)) ** 2) + np.trace(q.V)
    log_det = np.linalg.slogdet(q.V / s0**2).logabsdet
    kl_mu = (expected_square / s0**2 - dim - log_det) / 2
    from_shape = (q.a - a0) * scipy.special.digamma(q.a) - lgamma(q.a) + lgamma(a0)
    from_scale = a0 * np.log(q.b / b0) + q.tau * b0 - q.a
    return float(-kl_mu - from_shape - from_scale)


def local_terms(q: Globals, B: float, sum_dd: Array, sum_bounds: float) -> float:
    """Σ Lᵢ. `sum_bounds` holds μ and 1/σ² at M and τ, and averaging over them lowers it twice."""
    from_mu = q.tau * np.vdot(q.V, sum_dd) / 2  # E(z − μ)² is V more than E(z − M)²
    from_sigma = B * (np.log(q.a) - scipy.special.digamma(q.a)) / 2  # E log(1/σ²) is below log τ
    return float(sum_bounds - from_mu - from_sigma)


def centred_on(M: Array, sigma: float, n: float, sum_dd: Array, prior: Prior) -> Globals:
    """Where a fit starts: factors around a guess of M and σ, as wide as n rows would make them."""
    V = np.linalg.inv(np.eye(len(M)) / prior.s0**2 + sum_dd / sigma**2).astype(float)
    a = prior.shape(n)
    return Globals(M, V, a, b=a * sigma**2)
