"""A small neural network: linear maps with a tanh between them, which autograd differentiates."""

from collections.abc import Sequence
from itertools import pairwise

import autograd.numpy as np
from numpy.random import Generator

from vi_helpers.inference.arrays import Array

Layers = list[tuple[Array, Array]]
"""Each layer's weights, of shape (inputs, outputs), and its biases, of shape (outputs,)."""


def initial(sizes: Sequence[int], rng: Generator, last_scale: float = 1.0) -> Layers:
    """Random layers between these numbers of units, from the inputs to the outputs.

    Weights of variance 1/inputs keep each layer's values about as large as the last one's.
    With `last_scale=0` the network starts by returning zeros.
    """
    layers = [
        (rng.normal(size=(n_in, n_out)) / np.sqrt(n_in), np.zeros(n_out))
        for n_in, n_out in pairwise(sizes)
    ]
    weights, biases = layers[-1]
    return [*layers[:-1], (last_scale * weights, biases)]


def forward(layers: Layers, inputs: Array) -> Array:
    """From (rows, inputs) to (rows, outputs). The last layer is linear."""
    hidden = inputs
    for weights, biases in layers[:-1]:
        hidden = np.tanh(hidden @ weights + biases)
    weights, biases = layers[-1]
    return hidden @ weights + biases
