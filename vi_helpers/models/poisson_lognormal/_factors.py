"""How the local factors of many counts are held, without losing digits when a count is huge."""

from dataclasses import dataclass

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


def raw_moments(
    m: Array, e1: Numbers, e2: Numbers, e3: Numbers, e4: Numbers
) -> tuple[Array, Array, Array, Array]:
    """E(m + e)ᵏ for k = 1 to 4, by the binomial theorem from eₖ = E eᵏ."""
    return (
        m + e1,
        m * (m + 2 * e1) + e2,
        m * (m * (m + 3 * e1) + 3 * e2) + e3,
        m * (m * (m * (m + 4 * e1) + 6 * e2) + 4 * e3) + e4,
    )
