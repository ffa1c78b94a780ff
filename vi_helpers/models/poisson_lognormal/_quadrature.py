"""The integrals of a free-form factor, from a few nodes placed where it has its mass.

`updates.local_step` is the plain version, on a grid.
"""

from functools import cache

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.models.poisson_lognormal._factors import Factors, Numbers, raw_moments

DROP = 36  # the trapezoids end where log q has fallen by this much


def nodes_for(tau: float) -> int | None:
    """The `nodes` that a fit gives to `free_factors`. A larger σ makes the factors more skewed.

    The yardsticks, `log_pmf`, `exact` and `cavi`, always take the slowest and best, None.
    """
    sigma = tau**-0.5
    if sigma < 1.25:
        return 20
    return 60 if sigma < 3 else None


def by_gauss_hermite(x: Numbers, mean: Numbers, tau: Numbers, u: Array, nodes: int) -> Factors:
    """The nodes are z = m + sd·t, where N(m, sd²) is the best Gaussian factor and u its log rate.

    There log[q(z) / N(t; 0, 1)] is a quadratic in t, less λ(eᶻ⁻ᵘ − 1). Polynomials in t are matrix
    products, and the one large array, of shape (nodes, rows), is updated in place.
    """
    rate = np.exp(u)
    v = 1 / (tau + rate)
    sd = np.sqrt(v)
    offset = u - v / 2 - mean
    powers, weighted_powers = _hermite(nodes)

    line = np.reshape([-v / 2, sd], (2, -1))  # the coefficients of z − u
    quadratic = np.reshape([-x * v / 2, (x - tau * offset) * sd, rate * v / 2], (3, -1))
    ratio = powers[:, :2] @ line
    np.expm1(ratio, out=ratio)
    ratio *= -np.ravel(rate)
    ratio += powers[:, :3] @ quadratic
    np.exp(ratio, out=ratio)

    sums = (weighted_powers @ ratio).reshape(5, *np.shape(u))
    total = sums[0]
    t1, t2, t3, t4 = sums[1:] / total  # the moments of t under q
    moments = raw_moments(offset, sd * t1, v * t2, sd * v * t3, v * v * t4)
    rest = np.log(total * np.sqrt(tau * v)) - tau * offset**2 / 2
    return Factors(*moments, x=x, u=u, rest=rest)


@cache
def _hermite(nodes: int) -> tuple[Array, Array]:
    """tᵏ for k = 0 to 4 at each node, and the matrix that turns f(t) into E[tᵏ f(t)]."""
    t, weights = np.polynomial.hermite_e.hermegauss(nodes)
    powers = np.vander(t, 5, increasing=True)
    return powers, powers.T * weights / weights.sum()


def by_trapezoids(x: Numbers, mean: Numbers, tau: Numbers) -> Factors:
    """When σ is large, q has a long tail on the left and a cliff on the right, where eᶻ takes off.

    No Gaussian fits both. So span all of q with nodes z = right − 4 sinh s, for evenly spaced s:
    close together at the cliff, and ever further apart in the tail.
    """
    mode, left, right = _extent(x, mean, tau)
    last_s = np.arcsinh((left + right) / 4)
    nodes = int(24 + 14 * last_s.max())
    s = np.multiply.outer(np.linspace(0, 1, nodes), last_s)
    e = right - 4 * np.sinh(s)  # z − mode

    offset = mode - mean
    u = np.maximum(mode, 0)
    log_q = x * e - np.exp(u) * np.expm1(e + (mode - u)) - tau * e * (offset + e / 2)
    top = log_q.max(axis=0)
    weights = np.exp(log_q - top) * np.cosh(s)
    total = weights.sum(axis=0)

    moments_of_e = []
    for _ in range(4):
        weights = weights * e
        moments_of_e.append(weights.sum(axis=0) / total)
    area = total * 4 * last_s / (nodes - 1)
    log_prior_at_mode = (np.log(tau) - LOG_2PI - tau * offset**2) / 2
    rest = top + x * (mode - u) + np.log(area) + log_prior_at_mode
    return Factors(*raw_moments(offset, *moments_of_e), x=x, u=u, rest=rest)


def _extent(x: Numbers, mean: Numbers, tau: Numbers) -> tuple[Array, Array, Array]:
    """The mode of q, and distances to its left and right at which log q has fallen by DROP.

    At mode + e it has fallen by λ(eᵉ − 1 − e) + τe²/2, where λ = exp(mode).
    """
    without_rate = mean + x / tau  # the mode is this, less λ/τ
    ratio = scipy.special.wrightomega(without_rate - np.log(tau))  # λ/τ
    mode = np.where(ratio < 1, without_rate - ratio, np.log(tau * np.maximum(ratio, 1)))
    rate = np.maximum(tau * ratio, 1e-100)
    left = (DROP + np.sqrt(DROP**2 + 8 * rate * DROP)) / (2 * rate)
    right = np.sqrt(2 * DROP / (tau + rate))
    cliff = np.logaddexp(np.log1p(right), np.log(DROP) - mode)
    return mode, np.minimum(left, np.sqrt(2 * DROP / tau)), np.minimum(right, cliff)
