"""Training a diffusion model. Its ELBO is a weighted sum of errors in predicting the noise:

ELBO(x) = c(x) − Σₜ wₜ E‖ε − ε̂(zₜ, t)‖²,    where zₜ = √αₜ x + √(1 − αₜ) ε.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference import adam, network
from vi_helpers.inference.arrays import Array, Seed, finite_array, whole_number
from vi_helpers.inference.reporting import brief
from vi_helpers.models.diffusion.chain import Chain, Step
from vi_helpers.models.diffusion.exact import Mixture
from vi_helpers.models.diffusion.model import Model, Predictor

HIDDEN = (16, 16)
BATCH = 256
LEARNING_RATE = 0.03


def weight(chain: Chain, t: Step) -> Array:
    """wₜ: what a squared error at step t costs in the ELBO."""
    beta, alpha = chain.beta[t], chain.alpha[t]
    return beta / (2 * (1 - beta) * (1 - alpha))


def constant(chain: Chain, x: Array) -> Array:
    """c(x), of shape (n,): the terms of the ELBO that no prediction of the noise can change."""
    T, beta, alpha = chain.T, chain.beta, chain.alpha
    last_kl = (alpha[T] * x**2 - alpha[T] - np.log(1 - alpha[T])) / 2
    ratio = (1 - alpha[1:T]) / (1 - alpha[2:])  # of q's variance to p's, in steps 2 to T
    middle_kls = np.sum(ratio - 1 - np.log(ratio)) / 2
    normaliser = np.log(2 * np.pi * beta[1]) / 2  # of p(x | z₁)
    return -np.sum(last_kl + middle_kls + normaliser, axis=1)


def loss(predict: Predictor, chain: Chain, x: Array, t: Step, eps: Array) -> float:
    """An unbiased estimate of the sum's mean over x, if each row's t is uniform on 1, ..., T."""
    error = eps - predict(chain.jump(x, t, eps), t)
    return chain.T * (weight(chain, t) * (error**2).sum(axis=1)).mean()


def predict_noise(layers: network.Layers, chain: Chain, z: Array, t: Step) -> Array:
    """ε̂(z, t): the best prediction for standard normal data, plus a correction scaled by √αₜ."""
    alpha = np.broadcast_to(chain.alpha[t, None], (len(z), 1))
    signal = np.sqrt(alpha)
    noise = np.sqrt(1 - alpha)
    correction = network.forward(layers, np.hstack([z, noise]))
    return noise * (z + signal * correction)


def initial(dim: int, rng: np.random.Generator) -> network.Layers:
    """A network whose correction starts at zero."""
    return network.initial([dim + 1, *HIDDEN, dim], rng, last_scale=0)


def train(data: Mixture | ArrayLike, chain: Chain, *, n_steps: int = 1000, rng: Seed = 0) -> Model:
    """Maximise the ELBO with Adam, on batches drawn from a mixture or from a table of shape (n, d).

    The network is small. It suits data of a few coordinates, each of mean 0 and variance 1.
    """
    from autograd import grad

    source = data if isinstance(data, Mixture) else finite_array("data", data, 2)

    def gradient(layers: network.Layers, rng: np.random.Generator) -> network.Layers:
        x = _batch(source, rng)
        t = rng.integers(1, chain.T + 1, size=BATCH)
        eps = rng.normal(size=x.shape)

        def objective(theta: network.Layers) -> float:
            return -loss(partial(predict_noise, theta, chain), chain, x, t, eps)

        return grad(objective)(layers)

    generator = np.random.default_rng(rng)
    first = _batch(source, generator)
    _check_scale(first)
    dim = first.shape[1]
    start = initial(dim, generator)
    rates = np.linspace(LEARNING_RATE, 0, whole_number("n_steps", n_steps), endpoint=False)
    layers = adam.ascend(gradient, start, rates, rng=generator, label="Training")
    return Model(chain, partial(predict_noise, layers, chain), dim)


def _batch(source: Mixture | Array, rng: np.random.Generator) -> Array:
    return source.sample(BATCH, rng) if isinstance(source, Mixture) else rng.choice(source, BATCH)


def _check_scale(x: Array) -> None:
    size = np.sqrt(np.mean(x**2, axis=0))
    if np.any((size < 1 / 3) | (size > 3)):
        why = "The chain and the network expect about 1, so standardise each column."
        raise ValueError(f"data has columns with root mean squares near {brief(size)}. {why}")
