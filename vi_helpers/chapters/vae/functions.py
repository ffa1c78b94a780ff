"""The three functions that students write: each right answer, and its slips."""

from collections.abc import Callable

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.vae import kl_to_prior, log_likelihood

Fit = tuple[Array, float]  # w and σ²
Encoder = Callable[[Array], tuple[Array, Array]]
Network = Callable[[Array], Array]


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


def em_with_no_s2_in_w(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w = best_w(x, m, 0)
        variance = best_variance(x, w, m, s2)
    return w, variance


def em_with_s2_unweighted(x: Array, w: Array, variance: float, n_rounds: int) -> Fit:
    for _ in range(n_rounds):
        m, s2 = e_step(x, w, variance)
        w = best_w(x, m, s2)
        variance = best_variance(x, w, m, 0) + s2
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


def elbo_with_the_mean_kl(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    m, log_s = encoder(x)
    s = np.exp(log_s)
    return log_likelihood(x, decoder(m + s * eps)) - kl_to_prior(m, s) / m.shape[1]


def elbo_without_the_constant(x: Array, encoder: Encoder, decoder: Network, eps: Array) -> Array:
    return vae_elbo(x, encoder, decoder, eps) - eps.shape[1] / 2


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


def bound_without_its_largest(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    logs = log_ratios(log_joint, m, s, eps)
    return log_mean_exp(logs - logs.max())


def bound_that_underflows(log_joint: Network, m: Array, s: Array, eps: Array) -> float:
    return np.log(np.mean(np.exp(log_ratios(log_joint, m, s, eps))))
