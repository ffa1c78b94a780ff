"""The autoencoder's two networks, their ELBO, and their training.

Kingma and Welling, Auto-encoding variational Bayes (2014).
"""

from dataclasses import dataclass

import autograd.numpy as np
import scipy
from numpy.random import Generator, default_rng
from numpy.typing import ArrayLike

from vi_helpers.inference import adam, network
from vi_helpers.inference.arrays import (
    Array,
    Seed,
    finite_array,
    positive_number,
    refuse,
    whole_number,
)
from vi_helpers.inference.network import Layers
from vi_helpers.models.vae._gradient import elbo_gradient

BATCH = 100  # images in each step
LEARNING_RATE = 0.02  # at the first step. It then falls linearly to zero


@dataclass(frozen=True, eq=False)
class Autoencoder:
    """Two networks. Images have the shape (images, pixels), and z the shape (images, dim)."""

    encoder: Layers
    decoder: Layers

    @property
    def dim(self) -> int:
        return len(self.decoder[0][0])

    def encode(self, x: Array) -> tuple[Array, Array]:
        """The m and the s of each image's q."""
        outputs = network.forward(self.encoder, x)
        return outputs[:, : self.dim], np.exp(outputs[:, self.dim :])

    def logits(self, z: Array) -> Array:
        return network.forward(self.decoder, z)

    def decode(self, z: Array) -> Array:
        """Each pixel's probability of being on."""
        return scipy.special.expit(self.logits(z))


def log_likelihood(x: Array, logits: Array) -> Array:
    """log p(x | z) = Σⱼ xⱼηⱼ − log(1 + exp ηⱼ), for each image."""
    return np.sum(x * logits - np.logaddexp(0, logits), axis=1)


def kl_to_prior(m: Array, s: Array) -> Array:
    """KL(q ‖ N(0, I)), for each image."""
    return np.sum((m**2 + s**2 - 1) / 2 - np.log(s), axis=1)


def elbo(model: Autoencoder, x: Array, eps: Array, beta: float = 1.0) -> Array:
    """Each image's ELBO, from the one draw z = m + sε, with the weight β on its KL."""
    m, s = model.encode(x)
    return log_likelihood(x, model.logits(m + s * eps)) - beta * kl_to_prior(m, s)


def initial(n_pixels: int, hidden: int, dim: int, rng: Generator) -> tuple[Layers, Layers]:
    """A random encoder and decoder, whose outputs start small."""
    encoder = network.initial([n_pixels, hidden, 2 * dim], rng, last_scale=0.1)
    decoder = network.initial([dim, hidden, n_pixels], rng, last_scale=0.1)
    return encoder, decoder


def fit(
    x: ArrayLike,
    *,
    dim: int = 2,
    hidden: int = 32,
    beta: float = 1.0,
    n_steps: int = 1000,
    rng: Seed = 0,
) -> Autoencoder:
    """Train both networks by Adam on the rows of x. Each has one layer of `hidden` units."""
    images = binary(x)
    beta = positive_number("beta", beta)
    generator = default_rng(rng)
    n_pixels = images.shape[1]
    dim = whole_number("dim", dim)
    hidden = whole_number("hidden", hidden)

    def gradient(networks: tuple[Layers, Layers], rng: Generator) -> tuple[Layers, Layers]:
        """What `autograd.grad` gives for the mean of `elbo` over a random batch."""
        batch = images[rng.integers(len(images), size=BATCH)]
        eps = rng.normal(size=(BATCH, dim))
        return elbo_gradient(*networks, batch, eps, beta)

    start = initial(n_pixels, hidden, dim, generator)
    rates = np.linspace(LEARNING_RATE, 0, whole_number("n_steps", n_steps), endpoint=False)
    trained = adam.ascend(gradient, start, rates, rng=generator, label=f"VAE, β = {beta:g}")
    return Autoencoder(*trained)


def binary(x: ArrayLike) -> Array:
    """x as a table of zeros and ones, or a ValueError."""
    images = finite_array("x", x, 2)
    refuse("x", images, (images != 0) & (images != 1), "is not 0 or 1. Apply a threshold first")
    return images


def images_for(model: Autoencoder, x: ArrayLike) -> Array:
    """x as images of the size that `model` was trained on, or a ValueError."""
    images = binary(x)
    n_pixels = len(model.encoder[0][0])
    if images.shape[1] != n_pixels:
        raise ValueError(f"x has {images.shape[1]} pixels a row, and the model has {n_pixels}.")
    return images
