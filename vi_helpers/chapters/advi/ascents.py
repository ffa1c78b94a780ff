"""For the exercises on Adam and ADVI: the right answers, the wrong ones, and densities to try."""

from collections.abc import Callable
from functools import partial
from typing import Any

import autograd.numpy as np
from autograd import grad

from vi_helpers.inference import adam
from vi_helpers.inference.adam import BETA_1, BETA_2, TINY
from vi_helpers.inference.advi import Phi
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.monte_carlo import LogDensity

Moved = tuple[Any, Any, Any]  # φ, r and v
Objective = Callable[[LogDensity, Array, Array, Array], Any]  # of log p, m, the scale, and noise


def normal_at_two(z: Array) -> Array:
    return -np.sum((z - 2) ** 2, axis=1) / 2


def coupled(z: Array) -> Array:
    return 3 * z[:, 0] - np.exp(z[:, 0]) - np.sum((z[:, 1:] - z[:, :-1]) ** 2, axis=1)


# One step of Adam


def adam_step(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    state = adam.step(adam.State(phi, r, v, t - 1), g, rho)
    return state.phi, state.mean, state.square


def averages(r: Array, v: Array, g: Array) -> Phi:
    return BETA_1 * r + (1 - BETA_1) * g, BETA_2 * v + (1 - BETA_2) * g**2


def uncorrected(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    r, v = averages(r, v, g)
    return phi + rho * r / (np.sqrt(v) + TINY), r, v


def corrected_without_t(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    return adam_step(phi, r, v, g, 1, rho)


def returns_corrected(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    phi, r, v = adam_step(phi, r, v, g, t, rho)
    return phi, r / (1 - BETA_1**t), v / (1 - BETA_2**t)


def without_root(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    r, v = averages(r, v, g)
    return phi + rho * r / (1 - BETA_1**t) / (v / (1 - BETA_2**t) + TINY), r, v


def tiny_under_the_root(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    r, v = averages(r, v, g)
    return phi + rho * r / (1 - BETA_1**t) / np.sqrt(v / (1 - BETA_2**t) + TINY), r, v


def downhill(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    return adam_step(phi, r, v, g, t, -rho)


# The whole of mean-field ADVI


def elbo(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Any:
    return np.mean(log_density(m + np.exp(log_s) * noise)) + np.sum(log_s)


def ascend_elbo(
    objective: Objective,
    log_density: LogDensity,
    noise: Array,
    rho: float,
    step: Callable[..., Moved] = adam_step,
) -> Phi:
    phi = r = v = np.zeros((2, noise.shape[2]))
    for t, eps in enumerate(noise, start=1):
        g = np.array(gradient_of(objective, log_density, phi[0], phi[1], eps))
        phi, r, v = step(phi, r, v, g, t, rho)
    return phi[0], np.exp(phi[1])


def gradient_of(
    objective: Objective, log_density: LogDensity, m: Array, scale: Array, noise: Array
) -> Phi:
    return grad(partial(objective, log_density), (0, 1))(m, scale, noise)


def mean_field_advi(log_density: LogDensity, noise: Array, rho: float) -> Phi:
    return ascend_elbo(elbo, log_density, noise, rho)


def no_entropy(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Any:
    return elbo(log_density, m, log_s, noise) - np.sum(log_s)


def entropy_subtracted(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Any:
    return no_entropy(log_density, m, log_s, noise) - np.sum(log_s)


def entropy_averaged(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Any:
    return no_entropy(log_density, m, log_s, noise) + np.mean(log_s)


def draws_summed(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Any:
    return len(noise) * no_entropy(log_density, m, log_s, noise) + np.sum(log_s)


def forgetful_step(phi: Array, r: Array, v: Array, g: Array, t: int, rho: float) -> Moved:
    return adam_step(phi, 0 * r, 0 * v, g, t, rho)


def first_noise_throughout(log_density: LogDensity, noise: Array, rho: float) -> Phi:
    return mean_field_advi(log_density, np.array([noise[0]] * len(noise)), rho)


def returns_log_s(log_density: LogDensity, noise: Array, rho: float) -> Phi:
    m, s = mean_field_advi(log_density, noise, rho)
    return m, np.log(s)


# The gradient for a full-rank q


def lower(A: Array) -> Array:
    return np.tril(A, -1) + np.diag(np.exp(np.diag(A)))


def mean_log_p(log_density: LogDensity, m: Array, L: Array, noise: Array) -> Any:
    return np.mean(log_density(m + noise @ L.T))


def full_rank_elbo(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return mean_log_p(log_density, m, lower(A), noise) + np.trace(A)


def full_rank_gradient(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Phi:
    return gradient_of(full_rank_elbo, log_density, m, A, noise)


def not_transposed(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return mean_log_p(log_density, m, lower(A).T, noise) + np.trace(A)


def no_log_det(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return full_rank_elbo(log_density, m, A, noise) - np.trace(A)


def log_det_of_cov(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return full_rank_elbo(log_density, m, A, noise) + np.trace(A)


def log_det_without_logs(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return no_log_det(log_density, m, A, noise) + np.trace(lower(A))


def diagonal_in_every_row(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    L = np.tril(A, -1) + np.exp(np.diag(A))
    return mean_log_p(log_density, m, L, noise) + np.trace(A)


def diagonal_twice(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    L = np.tril(A) + np.diag(np.exp(np.diag(A)))
    return mean_log_p(log_density, m, L, noise) + np.trace(A)


def all_exponentiated(log_density: LogDensity, m: Array, A: Array, noise: Array) -> Any:
    return mean_log_p(log_density, m, np.tril(np.exp(A)), noise) + np.trace(A)


# The sticking-the-landing estimator


def path_gradient(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Phi:
    in_m, in_log_s = gradient_of(no_entropy, log_density, m, log_s, noise)
    return in_m + noise.mean(axis=0) / np.exp(log_s), in_log_s + np.mean(noise**2, axis=0)


def path_plus_entropy(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Phi:
    in_m, in_log_s = path_gradient(log_density, m, log_s, noise)
    return in_m, in_log_s + 1


def log_q_added(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Phi:
    in_m, in_log_s = gradient_of(no_entropy, log_density, m, log_s, noise)
    return in_m - noise.mean(axis=0) / np.exp(log_s), in_log_s - np.mean(noise**2, axis=0)


def averaged_twice(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Phi:
    return path_gradient(lambda z: log_density(z) / len(noise), m, log_s, noise)


def path_in_s(log_density: LogDensity, m: Array, log_s: Array, noise: Array) -> Phi:
    in_m, in_log_s = path_gradient(log_density, m, log_s, noise)
    return in_m, in_log_s / np.exp(log_s)
