"""Training a flow of 17_flows with the student's own `flow_elbo`."""

from collections.abc import Callable

import numpy as np

from vi_helpers.chapters.flows.exercises import EXERCISES
from vi_helpers.chapters.flows.functions import Layer
from vi_helpers.checking import Function
from vi_helpers.course.note import Note
from vi_helpers.inference import flows
from vi_helpers.inference.arrays import Array
from vi_helpers.models.shapes import BANANA
from vi_helpers.plots import own_objective
from vi_helpers.plots.style import Picture

POSTERIOR = BANANA.turned(45)


def train_with(flow_elbo: Callable[..., float]) -> Picture | Note:
    """Fit four layers to the banana by maximising this function, and draw the learning curve."""
    training = own_objective.Training(
        next(each for each in EXERCISES if isinstance(each, Function) and each.name == "flow_elbo"),
        _elbo,
        flows.initial(n_layers=4, n_units=12, rng=np.random.default_rng(0)),
        learning_rate=0.02,
        label="ELBO",
        target=lambda n, rng: 0.0,
        target_label="log p(x)",
    )
    return own_objective.train_with(flow_elbo, training)


def _elbo(
    flow_elbo: Callable[..., float], flow: flows.Flow, n: int, rng: np.random.Generator
) -> float:
    layers = [_layer(weights) for weights in flow]
    return flow_elbo(layers, POSTERIOR.log_density, rng.normal(size=(n, 2)))


def _layer(weights: Array) -> Layer:
    return lambda kept: flows.network(weights, kept)[:2]
