"""What the figures say of a q: its KL, its Pareto k and its tails, and the Gaussian to beat."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
import scipy

from vi_helpers.inference import flows
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.pareto import pareto_k
from vi_helpers.models.shapes import Bent, Shape

Sampler = Callable[[Array], tuple[Array, Array]]
"""Any q, as the map from noise of shape (draws, 2) to its draws, and to log q at each."""


def of_flow(flow: flows.Flow) -> Sampler:
    return partial(flows.forward, flow)


def of_shape(shape: Bent) -> Sampler:
    def sampler(eps: Array) -> tuple[Array, Array]:
        z = shape.from_noise(eps)
        return z, shape.log_density(z)

    return sampler


def of_gaussian(q: Gaussian) -> Sampler:
    def sampler(eps: Array) -> tuple[Array, Array]:
        z = q.mean + eps @ q.cholesky.T
        return z, q.log_density(z)

    return sampler


def kl(q: Sampler, target: Shape, n_points: int = 121) -> float:
    eps, weights = flows.noise_grid(n_points)
    z, log_q = q(eps)
    return float(weights @ (log_q - target.log_density(z)))


@cache
def best_gaussian(target: Bent) -> Gaussian:
    """The Gaussian of any mean and covariance with the smallest KL(q ‖ p)."""

    def gaussian(phi: Array) -> Gaussian:
        root = np.array([[np.exp(phi[2]), 0], [phi[3], np.exp(phi[4])]])
        return Gaussian(phi[:2], root @ root.T)

    def divergence(phi: Array) -> float:
        return kl(of_gaussian(gaussian(phi)), target, n_points=21)  # smooth, so few are needed

    return gaussian(scipy.optimize.minimize(divergence, np.zeros(5)).x)


def pareto_ks(q: Sampler, target: Shape, n_sets: int = 5, n_draws: int = 4000) -> list[float]:
    """Pareto k from each of several sets of draws, to show how much of it is chance."""
    noise = np.random.default_rng(0).normal(size=(n_sets, n_draws, 2))
    return [pareto_k(target.log_density(z) - log_q) for z, log_q in map(q, noise)]


def mass_beyond(q: Sampler, distances: Array) -> Array:
    """The probability that z is further than each distance from the origin."""
    eps, weights = flows.noise_grid(301)
    z, _ = q(eps)
    return (np.linalg.norm(z, axis=1) > distances[:, None]) @ weights
