"""The three functions that students write: each right answer, its test inputs and its slips."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.vae import kl_to_prior, log_likelihood

Fit = tuple[Array, float]  # w and σ²
Encoder = Callable[[Array], tuple[Array, Array]]
Network = Callable[[Array], Array]
Cases = list[tuple[Any, ...]]


# EM, with one latent dimension


def e_step(x: Array, w: Array, variance: float) -> tuple[Array, float]:
    """Each image's m, and the s² that they share."""
    total = float(w @ w) + variance
    return x @ w / total, variance / total


def best_w(x: Array, m: Array, s2: float) -> Array:
    return m @ x / np.sum(m**2 + s2)


def best_variance(x: Array, w: Array, m: Array, s2: float) -> float:
    return float(np.mean((x - np.outer(m, w)) ** 2 + s2 * w**2))


def em(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w = best_w(x, m, s2)
        variance = best_variance(x, w, m, s2)
    return w, variance


def em_cases(rng: np.random.Generator) -> Cases:
    small, large = np.array([[1.0, 2], [-2, 0], [1, -2]]), rng.normal(size=(12, 4))
    return [
        (small, np.array([1.0, 1]), 2.0, 1),
        (small, np.array([1.0, 1]), 2.0, 2),
        (large - large.mean(axis=0), rng.normal(size=4), rng.uniform(0.3, 0.8), 5),
    ]


def em_with_the_means_alone(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, _ = e_step(x, w, variance)
        w = best_w(x, m, 0)
        variance = best_variance(x, w, m, 0)
    return w, variance


def em_with_the_residuals_alone(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w = best_w(x, m, s2)
        variance = best_variance(x, w, m, 0)
    return w, variance


def em_with_one_s2(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w = m @ x / (m @ m + s2)
        variance = best_variance(x, w, m, s2)
    return w, variance


def em_with_the_old_w(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w, variance = best_w(x, m, s2), best_variance(x, w, m, s2)
    return w, variance


def em_summing_the_pixels(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        w, variance = em(x, w, variance, 1)
        variance *= len(w)
    return w, variance


def em_with_one_e_step(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    return em(x, w, variance, 1)


# The autoencoder's bound


def vae_elbo(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    s = np.exp(log_s)
    return log_likelihood(x, decoder(m + s * eps)) - kl_to_prior(m, s)


def elbo_cases(rng: np.random.Generator) -> Cases:
    A, B, C = rng.normal(scale=0.4, size=(3, 5, 3))
    pixels = rng.integers(2, size=(4, 5)).astype(float)
    return [
        (
            np.array([[1.0, 0], [1, 1]]),
            lambda x: (x / 2, x - 2),
            lambda z: 2 * z,
            np.array([[1.0, -1], [2, 0]]),
        ),
        (pixels, lambda x: (x @ A, x @ B - 1), lambda z: z @ C.T, rng.normal(size=(4, 3))),
    ]


def elbo_at_the_mean(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    return vae_elbo(x, encoder, decoder, 0 * eps)


def elbo_scaled_by_the_variance(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    return vae_elbo(x, encoder, decoder, np.exp(encoder(x)[1]) * eps)


def elbo_adding_the_kl(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    return vae_elbo(x, encoder, decoder, eps) + 2 * kl_to_prior(m, np.exp(log_s))


def elbo_from_the_log_variance(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    return vae_elbo(x, lambda x: (m, log_s / 2), decoder, eps)


def elbo_averaging_the_pixels(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    s = np.exp(log_s)
    return log_likelihood(x, decoder(m + s * eps)) / x.shape[1] - kl_to_prior(m, s)


def elbo_with_a_sampled_kl(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    s = np.exp(log_s)
    z = m + s * eps
    return log_likelihood(x, decoder(z)) + np.sum(log_normal(z, 0, 1) - log_normal(z, m, s), axis=1)


# The importance-weighted bound


def log_ratios(log_joint: Network, m: Array, s: Array, eps: Array) -> Array:
    z = m + s * eps
    return log_joint(z) - log_normal(z, m, s).sum(axis=1)


def log_mean_exp(values: Array) -> float:
    return scipy.special.logsumexp(values) - np.log(len(values))


def weighted_bound(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return log_mean_exp(log_ratios(log_joint, m, s, eps))


def bound_cases(rng: np.random.Generator) -> Cases:
    m, s, eps = rng.normal(size=3), rng.uniform(0.3, 0.9, size=3), rng.normal(size=(20, 3))
    return [
        (
            lambda z: -np.sum(z**2, axis=-1),
            np.array([1.0, 0]),
            np.array([0.5, 3]),
            np.array([[0.0, 0], [-2, 0], [1, 1]]),
        ),
        (lambda z: -np.sum(np.abs(z), axis=-1), m, s, eps),
        (lambda z: -1000 - np.sum(z**2, axis=-1), m, s, eps),
    ]


def bound_averaging_the_logs(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return log_ratios(log_joint, m, s, eps).mean()


def bound_summing_the_ratios(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return weighted_bound(log_joint, m, s, eps) + np.log(len(eps))


def bound_without_q(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return log_mean_exp(log_joint(m + s * eps))


def bound_with_the_density_of_eps(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return weighted_bound(log_joint, m, s, eps) - np.log(s).sum()


def bound_without_two_pi(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return weighted_bound(log_joint, m, s, eps) - len(m) * np.log(2 * np.pi) / 2


def bound_that_underflows(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return np.log(np.mean(np.exp(log_ratios(log_joint, m, s, eps))))
