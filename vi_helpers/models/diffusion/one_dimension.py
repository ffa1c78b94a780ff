"""In one dimension, a diffusion model's log p(x) and its ELBO can both be found without draws."""

from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.diffusion.exact import Mixture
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


class Shortfall(NamedTuple):
    """Why the mean ELBO is below the mean of log q(x), in nats. The parts add up to the whole."""

    prior: float  # q(z_T) is not exactly N(0, 1)
    mean: float  # μₜ is not the mean of the true reverse step q(zₜ₋₁ | zₜ)
    variance: float  # βₜ is not its variance, which depends on zₜ
    non_normality: float  # the true reverse step is not normal


def shortfall(model: Model, data: Mixture) -> Shortfall:
    """Split E[log q(x) − ELBO(x)] by its causes, for data whose density q(x) is known.

    It equals KL(q(z_T) ‖ p(z_T)) + Σₜ E KL(q(zₜ₋₁ | zₜ) ‖ p(zₜ₋₁ | zₜ)). Each step's KL is that
    from the true step to the normal with its mean and variance, plus that from this normal to p.
    """
    if (model.dim, data.dim) != (1, 1):
        sizes = f"model has {model.dim} coordinates, and data has {data.dim}"
        raise ValueError(f"{sizes}. Both must have one.")
    chain = model.chain
    cell = min(WIDEST_CELL, np.sqrt(min(chain.beta[1:].min(), data.covariances.min())) / 2)
    grid = np.arange(-REACH, REACH, cell)[:, None]
    log_q = [data.noised(alpha).log_density(grid) for alpha in chain.alpha]
    if cell * np.exp(log_q[0]).sum() < 1 - MOST_LOST:
        raise ValueError(f"data goes beyond the grid, which ends at ±{REACH:g}. Standardise it.")

    parts = np.zeros(3)
    for t in with_progress(range(1, chain.T + 1), "Steps"):
        beta = chain.beta[t]
        forward = log_normal(grid, np.sqrt(1 - beta) * grid.T, np.sqrt(beta))
        reverse = scipy.special.softmax(log_q[t - 1] + forward, axis=1)  # a row for each zₜ
        mean = reverse @ grid
        variance = np.sum(reverse * (grid.T - mean) ** 2, axis=1)
        entropy = scipy.special.entr(reverse).sum(axis=1) + np.log(cell)
        kls = [
            (mean - model.mean(grid, t))[:, 0] ** 2 / (2 * beta),
            (variance / beta - 1 - np.log(variance / beta)) / 2,
            np.log(2 * np.pi * np.e * variance) / 2 - entropy,
        ]
        parts += kls @ (cell * np.exp(log_q[t]))
    prior = cell * np.exp(log_q[-1]) @ (log_q[-1] - log_normal(grid[:, 0], 0, 1))
    return Shortfall(float(prior), *map(float, parts))


def _on_a_line(model: Model, x: ArrayLike) -> Array:
    if model.dim != 1:
        raise ValueError(f"model has {model.dim} coordinates. Pass a model of one.")
    return finite_array("x", x, 1)[:, None]
