"""What hamiltonian.py samples: a model's log density, in coordinates whitened by a fitted q."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vi_helpers.inference._fit.ascent import ascend
from vi_helpers.inference._fit.gradient_check import check_model
from vi_helpers.inference._fit.jumps import find_jump
from vi_helpers.inference._fit.result import CHANGED, BlackBoxFit
from vi_helpers.inference._fit.start import q_of
from vi_helpers.inference._fit.target import Gradient, Target, read_target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.black_box import check_size, fit_target
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.diagonal import in_own_units, times_scale
from vi_helpers.inference.gaussian import Gaussian

LARGEST_FULL_METRIC = 500  # unknowns; beyond them, the first fit is a diagonal one
MOST_STEPS = 1000  # of that fit, which need not settle: the chains have their own diagnostics
NUDGE = 1e-3  # of a difference, in q's sds


@dataclass(frozen=True)
class Surface:
    """Each method takes rows e, which stand for z = m + Le. `caution` is that of the fit."""

    target: Target
    q: Gaussian
    caution: str = ""
    has_jumps: bool = False

    def values(self, e: Array) -> Array:
        """The parameters, on their own scales."""
        return self.target.parameters.constrain(self._z(e))

    def log_density(self, e: Array) -> Array:
        """It is NaN, and the user's function is spared the call, where e has overflowed."""
        is_finite = np.isfinite(e).all(axis=1)
        z = self._z(np.where(np.isfinite(e), e, 0))
        return np.where(is_finite, self.target.unchecked_log_density(z), np.nan)

    def gradient(self, e: Array) -> Array:
        """∇log p in e. It cannot show a jump, so if log p has one, ∇log q is used instead."""
        if self.has_jumps:
            wider = 1 + 0.7 / np.sqrt(self.q.dim)  # so that it reaches tails that q makes too thin
            return -e / wider**2
        if not self.target.has_gradient:
            return self._differences(e)
        z = self._z(np.where(np.isfinite(e), e, 0))
        return in_own_units(self.q, self.target.unchecked_gradient(z))

    def starts(self, n_chains: int, rng: np.random.Generator) -> Array:
        """Draws from q. One at which the density is zero gives way to q's mean."""
        e = rng.standard_normal((n_chains, self.q.dim))
        e[~np.isfinite(self.log_density(e))] = 0
        self.target.log_density(self._z(e))  # which says where and why, if that is no better
        return e

    def _z(self, e: Array) -> Array:
        return self.q.mean + times_scale(self.q, e)

    def _differences(self, e: Array) -> Array:
        """Their small errors cost only a few more rejections, and do not bias the draws."""
        dim = self.q.dim
        nudged = e[:, None] + NUDGE * np.vstack([np.eye(dim), -np.eye(dim)])
        log_p = self.log_density(nudged.reshape(-1, dim)).reshape(len(e), 2, dim)
        return (log_p[:, 0] - log_p[:, 1]) / (2 * NUDGE)


def read_surface(
    log_density: Any,
    dim: int | None,
    gradient: Gradient,
    parameters: Mapping[str, Constraint] | None,
    names: Sequence[str] | None,
    start: Any,
    rng: np.random.Generator,
) -> Surface:
    """From the arguments of `hmc`."""
    if isinstance(log_density, BlackBoxFit):
        if any(each is not None for each in (dim, gradient, parameters, names, start)):
            raise ValueError("A fit already gives the model and the start. Pass hmc the fit alone.")
        return _surface_of(log_density, rng)
    is_unnamed = names is None and parameters is None
    if isinstance(start, BlackBoxFit) and is_unnamed and dim == start.q.dim:
        names = start.names
    target = read_target(log_density, dim, gradient, parameters, names)
    if isinstance(start, BlackBoxFit):
        check_model(target, q_of(start, target))
    else:
        family = "full" if target.dim <= LARGEST_FULL_METRIC else "diagonal"
        check_size(target, family, depth=3)
        start, _ = fit_target(target, start, family, MOST_STEPS, rng)
    return _surface(target, start.q, start.caution)


def _surface_of(fitted: BlackBoxFit, rng: np.random.Generator) -> Surface:
    """A diagonal q is a poor metric on a ridge, so it gives way to a full one where it can."""
    if fitted._has_changed:
        raise ValueError(CHANGED)
    target, q = fitted._target, fitted.q
    if q.dim <= LARGEST_FULL_METRIC and np.count_nonzero(q.cov) == q.dim:
        q = ascend(target, Gaussian(q.mean, q.cov), "full", MOST_STEPS, rng).q
    return _surface(target, q, fitted.caution)


def _surface(target: Target, q: Gaussian, caution: str) -> Surface:
    return Surface(target, q, caution, has_jumps=bool(find_jump(target, q)))
