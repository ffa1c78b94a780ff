"""The best factor q(z) for one count x, when z has the prior N(mean, 1/τ): notebook 05.

In the notebook the mean is M. The arguments x, mean and τ broadcast against one another, and are
not checked. Work and memory grow as rows × nodes, so pass a few thousand rows at a time.
"""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal import _quadrature
from vi_helpers.models.poisson_lognormal._factors import Factors, Numbers, raw_moments


def free_factors(x: Numbers, mean: Numbers, tau: Numbers, nodes: int | None = 20) -> Factors:
    """The best q(z) of any form: log q(z) = x z − eᶻ − τ (z − mean)²/2 + const.

    This is `updates.local_step`, made fast by placing a few `nodes` where q has its mass. With 20,
    log p(x) is good to 1e-4 for σ ≤ 2. `nodes=None` is slower, and good to 1e-9 for any σ.
    """
    if nodes is None:
        return _quadrature.by_trapezoids(x, mean, tau)
    u = log_rate(x, mean, tau, tolerance=1e-3)  # the best Gaussian factor says where the mass is
    return _quadrature.by_gauss_hermite(x, mean, tau, u, nodes)


def gaussian_factors(x: Numbers, mean: Numbers, tau: Numbers) -> Factors:
    """The best Gaussian q(z) = N(m, v), where the ELBO's gradient in m and v is zero."""
    u = log_rate(x, mean, tau)
    v = 1 / (tau + np.exp(u))
    m = u - v / 2
    kl_from_prior = (tau * ((m - mean) ** 2 + v) - 1 - np.log(tau * v)) / 2
    moments = raw_moments(m - mean, 0.0, v, 0.0, 3 * v**2)
    return Factors(*moments, x=x, u=u, rest=-x * v / 2 - kl_from_prior)


def log_rate(x: Numbers, mean: Numbers, tau: Numbers, tolerance: float = 1e-8) -> Array:
    """u = log E_q[eᶻ] = m + v/2 for the best Gaussian factor, by Newton's method.

    With the rate λ = eᵘ, the gradient is zero at v = 1/(τ + λ) and m = mean + (x − λ)/τ.
    """
    guess = ((x + 0.5) * np.log(x + 0.5) + tau * mean) / (x + 0.5 + tau)
    ceiling = np.log(x + 1 + tau * np.maximum(mean, 0))  # the root is below this
    u = np.minimum(guess, ceiling)
    for _ in range(200):
        rate = np.exp(u)
        v = 1 / (tau + rate)
        m = mean + (x - rate) / tau
        step = (m + v / 2 - u) / (1 + rate / tau + rate * v**2 / 2)
        u = u + np.minimum(step, 1)  # a long step up would overshoot, as eᵘ is so steep
        if np.abs(step).max() < tolerance:
            break
    return u
