"""Training the network of 18_diffusion with the student's own `noise_loss`."""

from collections.abc import Callable
from functools import partial

import numpy as np

from vi_helpers.chapters.diffusion.exercises import EXERCISES
from vi_helpers.chapters.diffusion.geyser import CHAIN, geyser
from vi_helpers.checking import Function
from vi_helpers.course.note import Note
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.network import Layers
from vi_helpers.models import diffusion
from vi_helpers.models.diffusion import learning
from vi_helpers.models.diffusion.chain import Step
from vi_helpers.plots import own_objective
from vi_helpers.plots.style import Picture


def train_with(noise_loss: Callable[..., float]) -> Picture | Note:
    """Train the network by minimising this function, and draw the learning curve."""
    best = diffusion.ideal(geyser(), CHAIN).predict
    training = own_objective.Training(
        next(
            each for each in EXERCISES if isinstance(each, Function) and each.name == "noise_loss"
        ),
        _loss,
        learning.initial(geyser().dim, np.random.default_rng(0)),
        learning.LEARNING_RATE,
        label="loss",
        target=lambda n, rng: learning.loss(best, CHAIN, *_batch(n, rng)),
        target_label="the best possible prediction",
        is_a_loss=True,
    )
    return own_objective.train_with(noise_loss, training)


def _batch(n: int, rng: np.random.Generator) -> tuple[Array, Step, Array]:
    x = geyser().sample(n, rng)
    return x, rng.integers(1, CHAIN.T + 1, size=n), rng.normal(size=x.shape)


def _loss(
    noise_loss: Callable[..., float], layers: Layers, n: int, rng: np.random.Generator
) -> float:
    w = np.append(0, learning.weight(CHAIN, np.arange(1, CHAIN.T + 1)))
    predict = partial(learning.predict_noise, layers, CHAIN)
    return noise_loss(predict, *_batch(n, rng), CHAIN.alpha.copy(), w)
