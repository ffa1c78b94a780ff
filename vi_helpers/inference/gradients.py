"""Two unbiased estimates of the ELBO's gradient, from draws of a Gaussian q.

Here q is a product of normals, and φ lists their means m and then the logs of their sds s.
In one dimension, φ = (m, log s).

The score function: Ranganath, Gerrish and Blei, Black box variational inference (2014).
Reparameterisation: Kingma and Welling, Auto-encoding variational Bayes (2014).
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole_number
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.monte_carlo import evaluate


def split_phi(phi: ArrayLike) -> tuple[Array, Array]:
    """The first parameter of every factor, and the second."""
    phi = finite_array("phi", phi, 1)
    if len(phi) % 2:
        raise ValueError(f"phi has length {len(phi)}. Give two numbers for each dimension of z.")
    return phi[: len(phi) // 2], phi[len(phi) // 2 :]


def score(z: ArrayLike, phi: ArrayLike) -> Array:
    """∇_φ log q(z | φ), from shape (draws, dim) to shape (draws, 2·dim)."""
    z = finite_array("z", z, 2)
    m, log_s = split_phi(phi)
    if z.shape[1] != len(m):
        raise ValueError(f"z has shape {z.shape}. Give it a column for each mean in phi.")
    return _score((z - m) / np.exp(log_s), np.exp(log_s))


def _score(noise: Array, s: Array) -> Array:
    """The score at z = m + s·noise. Unlike z − m, the noise survives rounding when s is tiny."""
    return np.hstack([noise / s, noise**2 - 1])


def score_weights(values: Array, *, baseline: bool) -> Array:
    """The weights w for which Σ wₛ ∇log q(zₛ) estimates ∇E_q[f], given the values f(zₛ).

    This holds for any family q. With `baseline`, each value has the mean of the other S − 1
    taken from it, which comes to centring them all and dividing by S − 1.
    """
    if baseline:
        return (values - values.mean()) / (len(values) - 1)
    return values / len(values)


def score_gradient(
    log_density: Callable[[Array], ArrayLike],
    phi: ArrayLike,
    *,
    n_draws: int = 10,
    baseline: bool = False,
    rng: Seed = 0,
) -> Array:
    """∇ELBO ≈ the mean of (log p − log q) ∇log q, with a leave-one-out baseline if asked.

    `log_density` is the log joint, from shape (draws, dim) to shape (draws,).
    """
    m, log_s = split_phi(phi)
    s = np.exp(log_s)
    n_draws = whole_number("n_draws", n_draws, least=2 if baseline else 1)
    noise = np.random.default_rng(rng).standard_normal((n_draws, len(m)))
    log_p = evaluate(log_density, m + s * noise)
    log_q = -np.sum(log_s + (noise**2 + LOG_2PI) / 2, axis=1)
    return score_weights(log_p - log_q, baseline=baseline) @ _score(noise, s)


def reparameterised_gradient(
    slope: Callable[[Array], ArrayLike], phi: ArrayLike, *, n_draws: int = 10, rng: Seed = 0
) -> Array:
    """∇ELBO by the chain rule through z = m + s·noise. The entropy adds exactly 1 for each log s.

    `slope` is the gradient of the log joint in z, from shape (draws, dim) to the same shape.
    """
    m, log_s = split_phi(phi)
    noise = np.random.default_rng(rng).standard_normal((whole_number("n_draws", n_draws), len(m)))
    offset = np.exp(log_s) * noise  # z − m, which is also the derivative of z in log s
    slopes = evaluate(slope, m + offset, name="slope", shape=noise.shape)
    in_m = slopes.mean(axis=0)
    in_log_s = (slopes * offset).mean(axis=0) + 1
    return np.concatenate([in_m, in_log_s])
