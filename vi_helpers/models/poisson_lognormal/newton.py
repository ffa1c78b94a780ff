"""Newton's method on the log posterior: θ ← θ + H⁻¹g, with the gradient g and information H."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal.log_posterior import Likelihood, log_prior
from vi_helpers.models.poisson_lognormal.prior import Prior

TOLERANCE = 0.05  # the distance from the peak that counts as none, in posterior sds
MOST_STEPS = 100
MOST_HALVINGS = 30
QUADRATURE_ERROR = 1e-5  # in one row's log p(x)


class Expansion:
    """The log posterior, to second order around θ."""

    def __init__(self, theta: Array, likelihood: Likelihood, prior: Prior) -> None:
        self.theta, self.likelihood = theta, likelihood
        of_prior = log_prior(theta, prior)
        self.value = float(likelihood.value + of_prior.value)
        self.gradient = likelihood.gradient + of_prior.slopes
        self.information = likelihood.information + np.diag(of_prior.bends)

    @cached_property
    def cov(self) -> Array:
        """H⁻¹. Far from the peak the surface may curve upwards, and then the sign is dropped."""
        units = np.abs(np.diag(self.information)) ** -0.5
        bends, axes = np.linalg.eigh(self.information * np.outer(units, units))
        root = units[:, None] * axes / np.sqrt(np.maximum(np.abs(bends), 1e-13))
        return root @ root.T

    @property
    def step(self) -> Array:
        return self.cov @ self.gradient

    @property
    def is_concave(self) -> bool:
        """Whether `cov` needed no sign dropped."""
        return bool(np.trace(self.cov @ self.information) > len(self.theta) - 0.5)

    @property
    def is_finite(self) -> bool:
        return all(
            np.isfinite(each).all() for each in (self.value, self.gradient, self.information)
        )

    def in_sds(self, gradient: Array) -> float:
        """The most that a Newton step on this gradient moves any combination of parameters."""
        return float(np.sqrt(abs(gradient @ self.cov @ gradient)))


class Peak(NamedTuple):
    """Where Newton's method ended, and each expansion on its way."""

    theta: Array
    visited: list[Expansion]
    converged: bool

    @property
    def cov(self) -> Array:
        return self.visited[-1].cov


def newton(
    expand: Callable[[Array], Expansion],
    start: Array,
    tolerance: float = TOLERANCE,
    shortcut: Callable[[Expansion], Array | None] | None = None,
) -> Peak:
    """Step until a step is under `tolerance` sds, or until `shortcut` can name the peak."""
    visited = [expand(start)]
    while True:
        here = visited[-1]
        if here.in_sds(here.gradient) < tolerance:
            return Peak(here.theta + here.step, visited, converged=here.is_concave)
        peak = shortcut(here) if shortcut else None
        if peak is not None:
            return Peak(peak, visited, converged=True)
        there = _uphill(expand, here) if len(visited) < MOST_STEPS else None
        if there is None:
            return Peak(here.theta, visited, converged=False)
        visited.append(there)


def _uphill(expand: Callable[[Array], Expansion], here: Expansion) -> Expansion | None:
    """Newton's step, halved for as long as it goes downhill."""
    step = here.step / max(1, abs(here.step[-1]))  # τ changes by at most a factor e
    lowest = here.value - QUADRATURE_ERROR * here.likelihood.n
    for halvings in range(MOST_HALVINGS):
        there = expand(here.theta + step / 2**halvings)
        if there.is_finite and there.value > lowest:
            return there
    return None
