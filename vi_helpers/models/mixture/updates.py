"""The updates of notebook 11: a global step for the components, and a local step for the points."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models.mixture._inputs import Prior

Components = tuple[NormalWishart, ...]


class State(NamedTuple):
    """The factors after a sweep, and their ELBO. `r` holds the responsibilities."""

    alpha: Array
    components: Components
    r: Array
    elbo: float


def global_step(points: Array, responsibilities: Array, prior: Prior) -> tuple[Array, Components]:
    """The best q(π) and q(μₖ, Λₖ): the prior's updates, had component k seen point i rᵢₖ times."""
    alpha = prior.concentration + responsibilities.sum(axis=0)
    components = tuple(prior.component.update(points, column) for column in responsibilities.T)
    return alpha, components


def local_step(points: Array, alpha: Array, components: Components) -> tuple[Array, Array]:
    """The best rᵢₖ ∝ exp(E[log πₖ] + E[log N(xᵢ; μₖ, Λₖ⁻¹)]), and each row's log normaliser."""
    scores = np.array([component.expected_log_density(points) for component in components]).T
    scores += dirichlet.expected_log(alpha)
    return normalise(scores)


def normalise(scores: Array) -> tuple[Array, Array]:
    """exp(scores) with each row scaled to sum to 1, and the log of each row's sum before that."""
    top = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total)).ravel()


def sweeps(points: Array, r: Array, prior: Prior) -> Iterator[State]:
    """Coordinate ascent from responsibilities r, for ever.

    Just after a local step, point i's terms in the ELBO add up to its log normaliser.
    """
    while True:
        alpha, components = global_step(points, r, prior)
        r, log_normalisers = local_step(points, alpha, components)
        penalty = dirichlet.kl(alpha, prior.concentration)
        penalty += sum(component.kl(prior.component) for component in components)
        yield State(alpha, components, r, elbo=float(log_normalisers.sum() - penalty))
