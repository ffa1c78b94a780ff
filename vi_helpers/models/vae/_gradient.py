"""The gradient of `vae.elbo`, written out. It is autograd's result, in a fraction of the time.

A name that begins `d_` is the derivative of the mean ELBO in that quantity.
"""

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.network import Layers


def forward(layers: Layers, inputs: Array) -> list[Array]:
    """What `network.forward` computes, with each layer's input kept. The outputs come last."""
    values = [inputs]
    for weights, biases in layers[:-1]:
        values.append(np.tanh(values[-1] @ weights + biases))
    weights, biases = layers[-1]
    return [*values, values[-1] @ weights + biases]


def backward(layers: Layers, values: list[Array], d_outputs: Array) -> tuple[Layers, Array]:
    """The chain rule, from the last layer to the first. It gives `d_layers` and `d_inputs`."""
    d_layers = []
    d_value = d_outputs
    for i in reversed(range(len(layers))):
        d_layers.append((values[i].T @ d_value, d_value.sum(axis=0)))
        d_value = d_value @ layers[i][0].T
        if i > 0:  # this layer's input came out of a tanh
            d_value = d_value * (1 - values[i] ** 2)
    return d_layers[::-1], d_value


def elbo_gradient(
    encoder: Layers, decoder: Layers, x: Array, eps: Array, beta: float
) -> tuple[Layers, Layers]:
    """The gradient in the encoder's layers, and in the decoder's."""
    encoded = forward(encoder, x)
    m, log_s = np.hsplit(encoded[-1], 2)
    s = np.exp(log_s)
    decoded = forward(decoder, m + s * eps)

    d_logits = (x - scipy.special.expit(decoded[-1])) / len(x)
    d_decoder, d_z = backward(decoder, decoded, d_logits)
    d_m = d_z - beta * m / len(x)
    d_log_s = d_z * s * eps - beta * (s**2 - 1) / len(x)
    d_encoder, _ = backward(encoder, encoded, np.hstack([d_m, d_log_s]))
    return d_encoder, d_decoder
