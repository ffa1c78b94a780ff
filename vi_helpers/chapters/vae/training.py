"""Training the VAE of 16_autoencoders with the student's own `vae_elbo`."""

from collections.abc import Callable
from functools import partial

import autograd.numpy as np
from numpy.random import Generator, default_rng

from vi_helpers.chapters.vae import digits
from vi_helpers.chapters.vae.exercises import EXERCISES
from vi_helpers.checking import Function
from vi_helpers.course.note import Note
from vi_helpers.inference import network
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.network import Layers
from vi_helpers.models import vae
from vi_helpers.models.vae.model import LEARNING_RATE, initial
from vi_helpers.plots import own_objective
from vi_helpers.plots.style import Picture

DIM, HIDDEN = 2, 32


def train_with(vae_elbo: Callable[..., Array]) -> Picture | Note:
    """Train both networks by maximising this function, and draw the learning curve."""
    training = own_objective.Training(
        next(each for each in EXERCISES if isinstance(each, Function) and each.name == "vae_elbo"),
        _mean_elbo,
        initial(digits.training().shape[1], HIDDEN, DIM, default_rng(0)),
        LEARNING_RATE,
        label="ELBO per image",
        target=lambda n, rng: vae.elbo(digits.trained(1, 0), *_batch(n, rng)).mean(),
        target_label="the result of vae.fit",
    )
    return own_objective.train_with(vae_elbo, training)


def _batch(n: int, rng: Generator) -> tuple[Array, Array]:
    return rng.choice(digits.training(), n), rng.normal(size=(n, DIM))


def _mean_elbo(
    vae_elbo: Callable[..., Array], weights: tuple[Layers, Layers], n: int, rng: Generator
) -> float:
    phi, theta = weights

    def encoder(x: Array) -> tuple[Array, Array]:
        outputs = network.forward(phi, x)
        return outputs[:, :DIM], outputs[:, DIM:]

    x, eps = _batch(n, rng)
    return np.mean(np.array(vae_elbo(x, encoder, partial(network.forward, theta), eps)))
