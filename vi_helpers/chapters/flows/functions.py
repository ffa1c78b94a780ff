"""The functions that students write in 17_flows: right ones, wrong ones, and their inputs."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.flows import OfPoints, log_base

Layer = Callable[[Array], tuple[Array, Array]]  # from the kept values to m and log s
Layers = Sequence[Layer]


# Layers and a log joint to try an answer on. A student is shown each one's formula.


def bend(kept: Array) -> tuple[Array, Array]:
    return kept**2, kept / 2


def lean(kept: Array) -> tuple[Array, Array]:
    return 1 - kept, np.tanh(kept)


def wave(kept: Array) -> tuple[Array, Array]:
    return np.sin(kept), np.cos(kept) / 2


def log_joint(z: Array) -> Array:
    return -(z[:, 0] ** 2) - np.abs(z[:, 1] - 1)


# One layer.


def couple(layer: Layer, u: Array) -> tuple[Array, Array]:
    m, log_s = layer(u[:, 0])
    return np.column_stack([u[:, 0], m + np.exp(log_s) * u[:, 1]]), log_s


def couple_without_exp(layer: Layer, u: Array) -> tuple[Array, Array]:
    m, log_s = layer(u[:, 0])
    return np.column_stack([u[:, 0], m + log_s * u[:, 1]]), log_s


def couple_shifting_first(layer: Layer, u: Array) -> tuple[Array, Array]:
    m, log_s = layer(u[:, 0])
    return np.column_stack([u[:, 0], np.exp(log_s) * (m + u[:, 1])]), log_s


def couple_reading_the_moved(layer: Layer, u: Array) -> tuple[Array, Array]:
    m, log_s = layer(u[:, 1])
    return np.column_stack([u[:, 0], m + np.exp(log_s) * u[:, 1]]), log_s


def couple_reporting(wrong: Callable[[Array], Array]) -> Callable[..., tuple[Array, Array]]:
    """The right points, with some function of the log determinant in its place."""

    def mistaken(layer: Layer, u: Array) -> tuple[Array, Array]:
        z, log_det = couple(layer, u)
        return z, wrong(log_det)

    return mistaken


# The ELBO.


def push(layers: Layers, eps: Array) -> tuple[Array, Array]:
    """The draws, and each layer's log determinants, (layers, draws)."""
    u, log_dets = eps.copy(), []
    for i, layer in enumerate(layers):
        m, log_s = layer(u[:, i % 2])
        u[:, 1 - i % 2] = m + np.exp(log_s) * u[:, 1 - i % 2]
        log_dets.append(log_s)
    return u, np.array(log_dets)


def flow_elbo(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, log_dets = push(layers, eps)
    return np.mean(log_joint(z) - log_base(eps) + log_dets.sum(axis=0))


def elbo_without_determinants(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, _ = push(layers, eps)
    return float(np.mean(log_joint(z) - log_base(eps)))


def elbo_less_determinants(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, log_dets = push(layers, eps)
    return np.mean(log_joint(z) - log_base(eps) - log_dets.sum(axis=0))


def elbo_with_last_determinant(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, log_dets = push(layers, eps)
    return np.mean(log_joint(z) - log_base(eps) + log_dets[-1])


def elbo_with_base_at_z(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, log_dets = push(layers, eps)
    return np.mean(log_joint(z) - log_base(z) + log_dets.sum(axis=0))


def elbo_without_turns(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    z, log_q = eps, log_base(eps)
    for layer in layers:
        z, log_det = couple(layer, z)
        log_q = log_q - log_det
    return float(np.mean(log_joint(z) - log_q))


def elbo_moving_the_first_first(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    return flow_elbo(layers, lambda z: log_joint(z[:, ::-1]), eps[:, ::-1])


def elbo_left_swapped(layers: Layers, log_joint: OfPoints, eps: Array) -> float:
    return flow_elbo(layers, lambda z: log_joint(z[:, ::-1] if len(layers) % 2 else z), eps)


# The density.


def undo(u: Array, i: int, layer: Layer) -> tuple[Array, Array]:
    """The input of layer number i, from its output, and its log determinant."""
    m, log_s = layer(u[:, i % 2])
    before = u.copy()
    before[:, 1 - i % 2] = (u[:, 1 - i % 2] - m) / np.exp(log_s)
    return before, log_s


def undo_scale_first(u: Array, i: int, layer: Layer) -> tuple[Array, Array]:
    m, log_s = layer(u[:, i % 2])
    before = u.copy()
    before[:, 1 - i % 2] = u[:, 1 - i % 2] / np.exp(log_s) - m
    return before, log_s


def undo_all(
    numbered: Iterable[tuple[int, Layer]], z: Array, step: Callable[..., Any] = undo
) -> tuple[Array, Array]:
    """Undo these layers in the order given. Returns the noise, and the total log determinant."""
    u, total = z, np.zeros(len(z))
    for i, layer in numbered:
        u, log_det = step(u, i, layer)
        total = total + log_det
    return u, total


def last_first(layers: Layers) -> list[tuple[int, Layer]]:
    return list(enumerate(layers))[::-1]


def flow_log_density(layers: Layers, z: Array) -> Array:
    eps, log_det = undo_all(last_first(layers), z)
    return log_base(eps) - log_det


def density_without_determinants(layers: Layers, z: Array) -> Array:
    eps, _ = undo_all(last_first(layers), z)
    return log_base(eps)


def density_plus_determinants(layers: Layers, z: Array) -> Array:
    eps, log_det = undo_all(last_first(layers), z)
    return log_base(eps) + log_det


def density_with_base_at_z(layers: Layers, z: Array) -> Array:
    _, log_det = undo_all(last_first(layers), z)
    return log_base(z) - log_det


def density_first_layer_first(layers: Layers, z: Array) -> Array:
    eps, log_det = undo_all(enumerate(layers), z)
    return log_base(eps) - log_det


def density_renumbered(layers: Layers, z: Array) -> Array:
    eps, log_det = undo_all(enumerate(reversed(layers)), z)
    return log_base(eps) - log_det


def density_scale_first(layers: Layers, z: Array) -> Array:
    eps, log_det = undo_all(last_first(layers), z, undo_scale_first)
    return log_base(eps) - log_det
