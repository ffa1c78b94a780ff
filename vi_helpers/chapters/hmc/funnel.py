"""Divergences in the eight schools: one trajectory from each of many exact draws."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vi_helpers import datasets
from vi_helpers.inference import fit
from vi_helpers.inference._fit.target import Gradient, read_target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.hamiltonian import DIVERGENCE, energy, leapfrog
from vi_helpers.inference.monte_carlo import LogDensity
from vi_helpers.inference.surface import Surface
from vi_helpers.models import eight_schools
from vi_helpers.models.eight_schools import SCALE

N_DRAWS = 2000
N_LEAPS = 10


def centred_gradient(x: Array, s: Array, draws: Array) -> Array:
    """The gradient of `eight_schools.centred`, at each row (μ, u, z₁, z₂, ...)."""
    mu, u, z = draws[:, :1], draws[:, 1:2], draws[:, 2:]
    offsets, variance = z - mu, np.exp(2 * u)
    by_mu = np.sum(offsets / variance, axis=1, keepdims=True) - mu / SCALE**2
    by_u = np.sum(offsets**2 / variance - 1, axis=1, keepdims=True) + prior_slope(u)
    return np.hstack([by_mu, by_u, (x - z) / s**2 - offsets / variance])


def non_centred_gradient(x: Array, s: Array, draws: Array) -> Array:
    """The gradient of `eight_schools.non_centred`, at each row (μ, u, ε₁, ε₂, ...)."""
    mu, u, noise = draws[:, :1], draws[:, 1:2], draws[:, 2:]
    sigma = np.exp(u)
    by_z = (x - mu - sigma * noise) / s**2
    by_mu = np.sum(by_z, axis=1, keepdims=True) - mu / SCALE**2
    by_u = np.sum(by_z * sigma * noise, axis=1, keepdims=True) + prior_slope(u)
    return np.hstack([by_mu, by_u, sigma * by_z - noise])


def prior_slope(u: Array) -> Array:
    """The derivative of log p(u), where σ = eᵘ is half-Cauchy."""
    return -np.tanh(u - np.log(SCALE))


class Form(NamedTuple):
    """One way to write the model, whitened by its own q, with exact draws in its own variables."""

    surface: Surface
    draws: Array

    def diverges(self, size: float) -> NDArray[np.bool_]:
        """For each draw, whether a trajectory from it diverges. The momenta are always the same."""
        q = self.surface.q
        start = np.linalg.solve(q.cholesky, (self.draws - q.mean).T).T.astype(float)
        momentum = np.random.default_rng(1).standard_normal(start.shape)
        with np.errstate(all="ignore"):
            end = leapfrog(self.surface.gradient, start, momentum, size, N_LEAPS)
            rise = energy(self.surface, *end) - energy(self.surface, start, momentum)
        return ~(np.abs(rise) < DIVERGENCE)


@cache
def forms(seed: int = 0) -> tuple[Form, Form]:
    """The centred form and the non-centred one, with the same draws."""
    x, s = datasets.load("eight_schools")[["effect", "se"]].to_numpy(dtype=float).T
    draws = eight_schools.exact_draws(x, s, N_DRAWS, rng=seed)
    mu, u, z = draws[:, :1], draws[:, 1:2], draws[:, 2:]
    standardised = np.hstack([mu, u, (z - mu) / np.exp(u)])

    def surface(log_density: LogDensity, gradient: Gradient) -> Surface:
        q = fit(log_density, draws.shape[1], gradient=gradient, rng=seed).q
        return Surface(read_target(log_density, q.dim, gradient, None, None), q)

    centred = surface(eight_schools.centred(x, s), partial(centred_gradient, x, s))
    non_centred = surface(eight_schools.non_centred(x, s), partial(non_centred_gradient, x, s))
    return Form(centred, draws), Form(non_centred, standardised)
