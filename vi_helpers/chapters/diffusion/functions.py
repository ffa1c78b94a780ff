"""The three functions that students write in 18_diffusion, each with its usual mistakes."""

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.diffusion.chain import Step
from vi_helpers.models.diffusion.model import Predictor


def noise_loss(predict: Predictor, x: Array, t: Step, eps: Array, alpha: Array, w: Array) -> float:
    z = np.sqrt(alpha[t, None]) * x + np.sqrt(1 - alpha[t, None]) * eps
    return _weighted(eps - predict(z, t), t, w)


def _weighted(error: Array, t: Step, w: Array) -> float:
    T = len(w) - 1
    return T * np.mean(w[t] * np.sum(error**2, axis=1))


def loss_without_roots(
    predict: Predictor, x: Array, t: Step, eps: Array, alpha: Array, w: Array
) -> float:
    z = alpha[t, None] * x + (1 - alpha[t, None]) * eps
    return _weighted(eps - predict(z, t), t, w)


def loss_without_weights(
    predict: Predictor, x: Array, t: Step, eps: Array, alpha: Array, w: Array
) -> float:
    return noise_loss(predict, x, t, eps, alpha, np.ones_like(w))


def loss_of_one_step(
    predict: Predictor, x: Array, t: Step, eps: Array, alpha: Array, w: Array
) -> float:
    return noise_loss(predict, x, t, eps, alpha, w) / (len(w) - 1)


def loss_with_a_step_too_many(
    predict: Predictor, x: Array, t: Step, eps: Array, alpha: Array, w: Array
) -> float:
    return len(w) * loss_of_one_step(predict, x, t, eps, alpha, w)


def mixture_score(z: Array, alpha: float, weights: Array, means: Array, variances: Array) -> Array:
    return score(z, weights, *_noised(alpha, means, variances))


def _noised(alpha: float, means: Array, variances: Array) -> tuple[Array, Array]:
    return np.sqrt(alpha) * means, alpha * variances + 1 - alpha


def _joint(z: Array, weights: Array, means: Array, variances: Array) -> Array:
    return weights * np.exp(log_normal(z[:, None], means, np.sqrt(variances)))


def score(z: Array, weights: Array, means: Array, variances: Array) -> Array:
    joint = _joint(z, weights, means, variances)
    return np.average((means - z[:, None]) / variances, weights=joint, axis=1)


def score_by_prior_weights(
    z: Array, alpha: float, weights: Array, means: Array, variances: Array
) -> Array:
    means, variances = _noised(alpha, means, variances)
    return (means - z[:, None]) / variances @ weights


def score_without_normalisers(
    z: Array, alpha: float, weights: Array, means: Array, variances: Array
) -> Array:
    means, variances = _noised(alpha, means, variances)
    return score(z, weights * np.sqrt(variances), means, variances)


def score_with_variances_as_sds(
    z: Array, alpha: float, weights: Array, means: Array, variances: Array
) -> Array:
    means, variances = _noised(alpha, means, variances)
    joint = _joint(z, weights, means, variances**2)
    return np.average((means - z[:, None]) / variances, weights=joint, axis=1)


def slope_of_the_density(
    z: Array, alpha: float, weights: Array, means: Array, variances: Array
) -> Array:
    components = (weights, *_noised(alpha, means, variances))
    return score(z, *components) * _joint(z, *components).sum(axis=1)


def sampler(predict: Predictor, beta: Array, alpha: Array, noise: Array) -> Array:
    z = noise[-1]
    for t in range(len(beta) - 1, 0, -1):
        mean = (z - beta[t] / np.sqrt(1 - alpha[t]) * predict(z, t)) / np.sqrt(1 - beta[t])
        z = mean + np.sqrt(beta[t]) * noise[t - 1]
    return z


def sampler_with_variances(predict: Predictor, beta: Array, alpha: Array, noise: Array) -> Array:
    scales = np.append(np.sqrt(beta[1:]), 1)
    return sampler(predict, beta, alpha, scales[:, None, None] * noise)


def sampler_without_noise(predict: Predictor, beta: Array, alpha: Array, noise: Array) -> Array:
    return sampler(predict, beta, alpha, np.concatenate([0 * noise[:-1], noise[-1:]]))


def sampler_without_last_noise(
    predict: Predictor, beta: Array, alpha: Array, noise: Array
) -> Array:
    return sampler(predict, beta, alpha, np.concatenate([0 * noise[:1], noise[1:]]))


def sampler_with_the_noise_above(
    predict: Predictor, beta: Array, alpha: Array, noise: Array
) -> Array:
    return sampler(predict, beta, alpha, np.concatenate([noise[1:], noise[-1:]]))


def sampler_that_undoes_every_shrinking(
    predict: Predictor, beta: Array, alpha: Array, noise: Array
) -> Array:
    z = noise[-1]
    for t in range(len(beta) - 1, 0, -1):
        mean = (z - beta[t] / np.sqrt(1 - alpha[t]) * predict(z, t)) / np.sqrt(alpha[t])
        z = mean + np.sqrt(beta[t]) * noise[t - 1]
    return z


def sampler_that_stops_early(predict: Predictor, beta: Array, alpha: Array, noise: Array) -> Array:
    return sampler(lambda z, t: predict(z, t + 1), beta[1:], alpha[1:], noise[1:])
