"""The local step: the best factor q(z) for a count x, when z has the prior N(mean, 1/τ).

The arguments x, mean and τ broadcast against one another, and are not checked. Work and memory
grow as rows × nodes, so pass a few thousand rows at a time.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI

Numbers = Array | float


@dataclass(frozen=True, eq=False)
class Factors:
    """A factor for each count in `x`, known by its moments mₖ = E_q (z − mean)ᵏ.

    `log_marginal` is split into log Poisson(x | eᵘ), which few callers need, and the `rest`.
    """

    m1: Array
    m2: Array
    m3: Array
    m4: Array
    x: Numbers
    u: Array
    rest: Array

    @property
    def var(self) -> Array:
        return self.m2 - self.m1**2

    @property
    def log_marginal(self) -> Array:
        """E_q[log p(x, z) − log q(z)]: log p(x) if q is free-form, and less if it is Gaussian."""
        return log_poisson(self.x, self.u) + self.rest


def log_poisson(x: Numbers, z: Numbers) -> Array:
    """x z − eᶻ − log x!, arranged so that huge terms do not cancel when x is huge."""
    y = np.maximum(x, 1.0)
    log_y = np.log(y)
    stirling = -(LOG_2PI + log_y) / 2 - 1 / (12 * y)
    at_log_y = np.where(x > 1000, stirling, x * log_y - y - scipy.special.gammaln(x + 1))
    return at_log_y + x * (z - log_y) - y * np.expm1(z - log_y)


def log_rate(x: Numbers, mean: Numbers, tau: Numbers, tolerance: float = 1e-8) -> Array:
    """u = log E_q[eᶻ] for the best Gaussian factor N(m, v), by Newton's method.

    With λ = eᵘ, the ELBO is stationary at v = 1/(τ + λ) and m = u − v/2 = mean + (x − λ)/τ.
    """
    guess = ((x + 0.5) * np.log(x + 0.5) + tau * mean) / (x + 0.5 + tau)
    u = np.minimum(guess, np.log(x + 1 + tau * np.maximum(mean, 0)))  # the root is below this
    pull = mean + x / tau
    for _ in range(200):
        rate = np.exp(u)
        half_v, ratio = 0.5 / (tau + rate), rate / tau
        step = (pull - ratio - u + half_v) / (1 + ratio + 2 * rate * half_v**2)
        u = u + np.minimum(step, 1)  # a long step up would overshoot, as eᵘ is so steep
        if np.abs(step).max() < tolerance:
            break
    return u


def gaussian_factors(x: Numbers, mean: Numbers, tau: Numbers) -> Factors:
    """The best Gaussian q(z)."""
    u = log_rate(x, mean, tau)
    v = 1 / (tau + np.exp(u))
    m = u - v / 2 - mean
    rest = (1 + np.log(tau * v) - tau * (m**2 + v) - x * v) / 2
    return Factors(*_shifted(m, 0.0, v, 0.0, 3 * v**2), x, u, rest)


def free_factors(x: Numbers, mean: Numbers, tau: Numbers, nodes: int | None = 20) -> Factors:
    """The best q(z) of any form, ∝ exp(x z − eᶻ − τ (z − mean)²/2), by quadrature.

    The rule is Gauss-Hermite, centred and scaled by the Gaussian factor. With 20 nodes log p(x) is
    good to 1e-4 for σ ≤ 2. `nodes=None` takes a slower rule that is good to 1e-9 for any σ.
    """
    if nodes is None:
        return _by_trapezoids(x, mean, tau)
    u = log_rate(x, mean, tau, tolerance=1e-3)
    rate = np.exp(u)
    v = 1 / (tau + rate)
    m, sd = u - v / 2 - mean, np.sqrt(v)
    # At z = mean + m + sd·t, log[q(z)/N(t; 0, 1)] is a quadratic in t less λ(eᶻ⁻ᵘ − 1).
    powers, weighted_powers = _hermite(nodes)
    quadratic = np.reshape([-x * v / 2, (x - tau * m) * sd, rate * v / 2], (3, -1))
    ratio = powers[:, :2] @ np.reshape([-v / 2, sd], (2, -1))  # z − u
    np.expm1(ratio, out=ratio)
    ratio *= -np.ravel(rate)
    ratio += powers[:, :3] @ quadratic
    np.exp(ratio, out=ratio)
    total, t1, t2, t3, t4 = (weighted_powers @ ratio).reshape(5, *np.shape(u))
    moments = _shifted(m, sd * t1 / total, v * t2 / total, sd * v * t3 / total, v * v * t4 / total)
    return Factors(*moments, x, u, np.log(total * np.sqrt(tau * v)) - tau * m**2 / 2)


@cache
def _hermite(nodes: int) -> tuple[Array, Array]:
    """tᵏ for k = 0 to 4 at each node, and the matrix that turns f(t) into E[tᵏ f(t)]."""
    t, weights = np.polynomial.hermite_e.hermegauss(nodes)
    powers = np.vander(t, 5, increasing=True)
    return powers, powers.T * weights / weights.sum()


def _shifted(
    m: Array, e1: Numbers, e2: Numbers, e3: Numbers, e4: Numbers
) -> tuple[Array, Array, Array, Array]:
    """The first four moments of m + e, from those of e."""
    return (
        m + e1,
        m * (m + 2 * e1) + e2,
        m * (m * (m + 3 * e1) + 3 * e2) + e3,
        m * (m * (m * (m + 4 * e1) + 6 * e2) + 4 * e3) + e4,
    )


def _by_trapezoids(x: Numbers, mean: Numbers, tau: Numbers) -> Factors:
    """When σ is large, q has a long tail on the left and a cliff on the right, where eᶻ takes off.

    No Gaussian fits both. So span all of q with nodes z = right − 4 sinh s, for evenly spaced s:
    close together at the cliff, and ever further apart in the tail.
    """
    mode, left, right = _extent(x, mean, tau)
    reach = np.arcsinh((left + right) / 4)
    nodes = int(24 + 14 * reach.max())
    s = np.multiply.outer(np.linspace(0, 1, nodes), reach)
    e = right - 4 * np.sinh(s)  # z − mode
    m, u = mode - mean, np.maximum(mode, 0)
    log_q = x * e - np.exp(u) * np.expm1(e + (mode - u)) - tau * e * (m + e / 2)
    top = log_q.max(axis=0)
    weights = np.exp(log_q - top) * np.cosh(s)
    total = weights.sum(axis=0)
    e1, e2, e3, e4 = [(weights := weights * e).sum(axis=0) / total for _ in range(4)]
    area = total * 4 * reach / (nodes - 1)
    rest = top + x * (mode - u) + np.log(area) + (np.log(tau) - LOG_2PI - tau * m**2) / 2
    return Factors(*_shifted(m, e1, e2, e3, e4), x, u, rest)


def _extent(x: Numbers, mean: Numbers, tau: Numbers, drop: float = 36) -> tuple[Array, ...]:
    """The mode of q, and distances to its left and right at which log q has fallen by `drop`.

    At mode + e it has fallen by λ(eᵉ − 1 − e) + τe²/2, where λ = exp(mode).
    """
    pull = mean + x / tau
    ratio = scipy.special.wrightomega(pull - np.log(tau))  # λ/τ
    mode = np.where(ratio < 1, pull - ratio, np.log(tau * np.maximum(ratio, 1)))
    rate = np.maximum(tau * ratio, 1e-100)
    left = (drop + np.sqrt(drop**2 + 8 * rate * drop)) / (2 * rate)
    right = np.sqrt(2 * drop / (tau + rate))
    cliff = np.logaddexp(np.log1p(right), np.log(drop) - mode)
    return mode, np.minimum(left, np.sqrt(2 * drop / tau)), np.minimum(right, cliff)
