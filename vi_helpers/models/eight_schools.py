"""Measurements xⱼ ~ N(zⱼ, sⱼ²) of related effects zⱼ ~ N(μ, σ²), with the sⱼ known.

The priors are μ ~ N(0, 5²) and σ ~ half-Cauchy(0, 5). Each log density is over μ, u = log σ and
one coordinate for each j, and keeps every constant, so that their ELBOs can be compared.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, refuse, whole_number
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.labels import row_orders, taken
from vi_helpers.models._fixed_priors import refuse_beyond_prior

__all__ = ["centred", "exact_draws", "non_centred"]

SCALE = 5.0  # of both priors


def centred(x: ArrayLike, s: ArrayLike) -> Callable[[Array], Array]:
    """The log joint density of the data and (μ, u, z₁, z₂, ...), at each row of its argument."""
    x, s = _checked(x, s)

    def log_density(draws: Array) -> Array:
        mu, u, z = draws[:, :1], draws[:, 1:2], draws[:, 2:]
        schools = log_normal(z, mu, np.exp(u)) + log_normal(x, z, s)
        return _log_prior(mu, u)[:, 0] + schools.sum(axis=1)

    return log_density


def non_centred(x: ArrayLike, s: ArrayLike) -> Callable[[Array], Array]:
    """The same model in (μ, u, ε₁, ε₂, ...), where zⱼ = μ + σ εⱼ."""
    x, s = _checked(x, s)

    def log_density(draws: Array) -> Array:
        mu, u, noise = draws[:, :1], draws[:, 1:2], draws[:, 2:]
        schools = log_normal(noise, 0, 1) + log_normal(x, mu + np.exp(u) * noise, s)
        return _log_prior(mu, u)[:, 0] + schools.sum(axis=1)

    return log_density


def exact_draws(x: ArrayLike, s: ArrayLike, n: int, *, rng: Seed = 0) -> Array:
    """Independent draws of (μ, u, z₁, z₂, ...) from the posterior, a row each.

    Given σ everything else is Gaussian. So draw u from a fine grid, then μ, and then the zⱼ.
    """
    x, s = _checked(x, s)
    rng = np.random.default_rng(rng)
    lowest = min(0, np.log(s.min())) - 12
    highest = np.log(SCALE + np.abs(x).max() + s.max()) + 8
    u = np.arange(lowest, highest, 0.005)[:, None]
    variances = s**2 + np.exp(2 * u)  # of xⱼ, given μ and σ
    sd = (SCALE**-2 + np.sum(1 / variances, axis=1, keepdims=True)) ** -0.5  # of μ, given σ
    mean = sd**2 * np.sum(x / variances, axis=1, keepdims=True)
    log_likelihood = log_normal(x, mean, np.sqrt(variances)).sum(axis=1)
    log_p = log_likelihood + (_log_prior(mean, u) + np.log(sd))[:, 0]
    p = np.exp(log_p - log_p.max())
    rows = rng.choice(len(u), whole_number("n", n), p=p / p.sum())
    mu = rng.normal(mean[rows], sd[rows])
    weight = np.exp(2 * u[rows]) / variances[rows]  # on a school's own measurement, as against μ
    z = rng.normal(mu + weight * (x - mu), s * np.sqrt(weight))
    return np.hstack([mu, u[rows], z])


def _log_prior(mu: Array, u: Array) -> Array:
    """The last term is the log-Jacobian, log |dσ/du|."""
    half_cauchy = np.log(2 / (np.pi * SCALE)) - np.logaddexp(0, 2 * (u - np.log(SCALE)))
    return log_normal(mu, 0, SCALE) + half_cauchy + u


def _checked(x: ArrayLike, s: ArrayLike) -> tuple[Array, Array]:
    """Both as arrays, in the order of x."""
    order = row_orders({"x": x, "s": s})
    x = finite_array("x", x, 1)
    s = finite_array("s", s, 1)
    refuse("s", s, s <= 0, "is not above zero. Pass standard errors")
    if len(x) != len(s):
        raise ValueError(f"s has {len(s)} entries and x has {len(x)}. Give one for each.")
    refuse_beyond_prior("The centre of x", float(np.median(x)), 5 * SCALE)
    return x, taken(s, order["s"])
