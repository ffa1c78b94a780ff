"""In one dimension, a diffusion model's log p(x) and its ELBO can both be found without draws."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.diffusion.learning import constant, weight
from vi_helpers.models.diffusion.model import Model

REACH = 6.0  # the grid runs from −6 to 6
WIDEST_CELL = 0.05
MOST_LOST = 1e-3  # of the probability, over the ends of the grid
N_NODES = 40


def log_density(model: Model, x: ArrayLike) -> Array:
    """log p(x) at each of these numbers, where p is the density of the sampler's draws.

    p(zₜ₋₁) = ∫ p(zₜ₋₁ | zₜ) p(zₜ) dzₜ, so the density is pushed through a grid, step by step.
    """
    points = _on_a_line(model, x)
    beta = model.chain.beta
    cell = min(WIDEST_CELL, np.sqrt(beta[1:].min()))  # no wider than the narrowest step's sd
    grid = np.arange(-REACH, REACH, cell)[:, None]

    def log_step(to: Array, t: int) -> Array:
        """log p(zₜ₋₁ | zₜ), with a row for each place that it goes to."""
        return log_normal(to, model.mean(grid, t).T, np.sqrt(beta[t]))

    mass = cell * np.exp(log_normal(grid[:, 0], 0, 1))
    for t in with_progress(range(model.chain.T, 1, -1), "Steps"):
        mass = cell * np.exp(log_step(grid, t)) @ mass
    if mass.sum() < 1 - MOST_LOST:
        lost = f"{1 - mass.sum():.1%} of the probability left the grid, which ends at ±{REACH:g}"
        warn(f"{lost}, so this density is too low. Standardise the data.")
    return scipy.special.logsumexp(log_step(points, 1), b=mass, axis=1)


def elbo(model: Model, x: ArrayLike) -> Array:
    """The ELBO at each of these numbers, with each average over ε found by quadrature."""
    points = _on_a_line(model, x)
    chain = model.chain
    eps, probabilities = scipy.special.roots_hermitenorm(N_NODES)
    probabilities /= probabilities.sum()
    bound = constant(chain, points)
    for t in range(1, chain.T + 1):
        z = chain.jump(points, t, eps)  # a row for each x, and a column for each ε
        guesses = model.predict(z.reshape(-1, 1), t).reshape(z.shape)
        bound -= weight(chain, t) * (eps - guesses) ** 2 @ probabilities
    return bound


def _on_a_line(model: Model, x: ArrayLike) -> Array:
    if model.dim != 1:
        raise ValueError(f"model has {model.dim} coordinates. Pass a model of one.")
    return finite_array("x", x, 1)[:, None]
