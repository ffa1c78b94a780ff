"""Automatic differentiation variational inference (ADVI), in the plain form of notebook 14.

Map the unknowns to the real line, draw them as z = m + Lε, and follow the ELBO's pathwise
gradient with Adam. The chain rule from z to φ is written out, and autograd supplies ∇log p.
That gradient is unbiased only if log p is continuous in z.

For real work prefer `inference.fit(gradient=...)`. It looks for the same q, but by natural
gradients, so it needs no step sizes and does not mind the units of z, and it stops by itself.

Kucukelbir, Tran, Ranganath, Gelman and Blei, Automatic differentiation variational inference
(2017), whose rule for the step sizes is a relative of Adam's.
The "path" estimator is the path derivative of Roeder, Wu and Duvenaud, Sticking the landing (2017).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import adam
from vi_helpers.inference._fit.diagonal_step import shift_for_slope
from vi_helpers.inference._fit.gradient_check import check_model
from vi_helpers.inference._fit.jumps import check_limits, check_smooth
from vi_helpers.inference._fit.peaks import other_peak
from vi_helpers.inference._fit.result import BlackBoxFit, take_fingerprint
from vi_helpers.inference._fit.start import SD_AT_A_POINT, read_start
from vi_helpers.inference._fit.target import Gradient, Target, read_target
from vi_helpers.inference.arrays import Array, Seed, finite_array, refuse, whole_number
from vi_helpers.inference.black_box import check_size
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.diagonal import Diagonal, in_own_units, times_scale
from vi_helpers.inference.gaussian import Gaussian, log_normal
from vi_helpers.inference.reporting import warn

__all__ = ["fit"]

STEP_SIZES = np.linspace(0.05, 0, 1000)
CHECKING_PAIRS = 500
ADVICE = "Try other `step_sizes`, or start from a mean-field fit, or use inference.fit."

Phi = tuple[Array, Array]  # φ, or a gradient that is laid out as φ is


@dataclass(frozen=True)
class MeanField:
    """q = N(m, diag s²). Here and below, `noise` and `slopes` have shape (draws, dim)."""

    m: Array
    log_s: Array

    @staticmethod
    def phi_of(q: Gaussian) -> Phi:
        return q.mean, np.log(q.sd)

    def draws(self, noise: Array) -> Array:
        return self.m + np.exp(self.log_s) * noise

    def log_det(self) -> float:
        return float(self.log_s.sum())

    def log_det_gradient(self) -> Array:
        return np.ones_like(self.log_s)

    def own_slopes(self, noise: Array) -> Array:
        """∇log q at the draws."""
        return -noise / np.exp(self.log_s)

    def chain_rule(self, slopes: Array, noise: Array) -> Phi:
        """The gradient in φ of the mean of f(z), from the `slopes` of f at the draws."""
        return slopes.mean(axis=0), np.exp(self.log_s) * np.mean(slopes * noise, axis=0)

    def gaussian(self) -> Gaussian:
        return Diagonal(self.m, np.exp(2 * self.log_s))


@dataclass(frozen=True)
class FullRank:
    """q = N(m, LLᵀ). L has A's entries below the diagonal, and their exponentials on it."""

    m: Array
    A: Array

    @staticmethod
    def phi_of(q: Gaussian) -> Phi:
        return q.mean, np.tril(q.cholesky, -1) + np.diag(np.log(np.diag(q.cholesky)))

    @cached_property
    def L(self) -> Array:
        return np.tril(self.A, -1) + np.diag(np.exp(np.diag(self.A)))

    def draws(self, noise: Array) -> Array:
        return self.m + noise @ self.L.T

    def log_det(self) -> float:
        return float(np.trace(self.A))

    def log_det_gradient(self) -> Array:
        return np.eye(len(self.m))

    def own_slopes(self, noise: Array) -> Array:
        """∇log q at the draws, which is −L⁻ᵀε."""
        return -scipy.linalg.solve_triangular(self.L.T, noise.T).T

    def chain_rule(self, slopes: Array, noise: Array) -> Phi:
        in_L = slopes.T @ noise / len(noise)
        return slopes.mean(axis=0), np.tril(in_L, -1) + np.diag(np.diag(in_L) * np.diag(self.L))

    def gaussian(self) -> Gaussian:
        try:
            return Gaussian(self.m, self.L @ self.L.T)
        except ValueError:
            raise ValueError(f"ADVI's steps have made q's covariance singular. {ADVICE}") from None


Family = MeanField | FullRank


def plain_gradient(q: Family, slopes: Array, noise: Array) -> Phi:
    """∇ELBO, from ∇log p at q's draws, and the exact gradient of the entropy, log det L."""
    in_m, in_scale = q.chain_rule(slopes, noise)
    return in_m, in_scale + q.log_det_gradient()


def path_gradient(q: Family, slopes: Array, noise: Array) -> Phi:
    """∇ELBO, with a stop-gradient on φ in log q. If q is the posterior, every draw gives zero."""
    return q.chain_rule(slopes - q.own_slopes(noise), noise)


FAMILIES: dict[str, type[Family]] = {"full": FullRank, "diagonal": MeanField}
ESTIMATORS = {"plain": plain_gradient, "path": path_gradient}


def fit(
    log_density: Callable[..., Any],
    dim: int | None = None,
    *,
    gradient: Gradient = "auto",
    parameters: Mapping[str, Constraint] | None = None,
    start: Any = None,
    names: Sequence[str] | None = None,
    family: str = "diagonal",
    estimator: str = "plain",
    step_sizes: ArrayLike = STEP_SIZES,
    n_draws: int = 10,
    rng: Seed = 0,
) -> BlackBoxFit:
    """The Gaussian q after a step of Adam with `n_draws` for each learning rate in `step_sizes`.

    The model, `start` and the result are as for `inference.fit`. `family` is "diagonal" for mean
    field, or "full" for full rank. `estimator` is "plain", or "path" for sticking the landing,
    which has the lower variance near the posterior. Far from it, "path" can make a large full-rank
    q diverge, so start from an earlier fit.

    No entry of φ moves much further than the sum of the step sizes, so scale the unknowns to be
    of about size 1. The fit warns if the steps end short of the best q.
    """
    target = read_target(log_density, dim, gradient, parameters, names)
    step_sizes = finite_array("step_sizes", step_sizes, 1)
    n_draws = whole_number("n_draws", n_draws)
    _check_choices(target, family, estimator, step_sizes)
    check_size(target, family, depth=2)
    first = read_start(start, target)
    if start is None:  # a narrow q, since Adam would long remember the gradient at a wild draw
        first = Diagonal(first.mean, np.full(target.dim, SD_AT_A_POINT**2))
    check_model(target, first)

    make_q = FAMILIES[family]
    elbo_gradient = ESTIMATORS[estimator]
    elbo = []

    def noisy_gradient(phi: Phi, rng: np.random.Generator) -> Phi:
        q = make_q(*phi)
        noise = rng.standard_normal((n_draws, target.dim))
        z = q.draws(noise)
        log_q = log_normal(noise, 0, 1).sum(axis=1) - q.log_det()
        elbo.append(np.mean(target.log_density(z) - log_q))
        return elbo_gradient(q, target.gradient(z), noise)

    rng = np.random.default_rng(rng)
    phi = adam.ascend(noisy_gradient, make_q.phi_of(first), step_sizes, rng=rng, label="ADVI")
    q = make_q(*phi).gaussian()
    check_smooth(target, q)
    check_limits(target, q)
    fault = fault_of(target, q, rng)
    if fault:
        warn(fault)
    return BlackBoxFit(
        names=target.names,
        q=q,
        elbo=np.array(elbo),
        converged=not fault,
        caution="",
        _target=target,
        _fingerprint=take_fingerprint(target, q),
        _seed=int(rng.integers(2**63)),
    )


def fault_of(target: Target, q: Gaussian, rng: np.random.Generator) -> str:
    """Why q is not the best of its family, or ""."""
    if not is_level(target, q, rng):
        return f"The ELBO is not level where ADVI ended, so this is not the best q. {ADVICE}"
    if (peak := other_peak(target, q)) is not None:
        where = target.place(peak.mean)
        return f"ADVI has missed a peak near {where}. Use inference.fit, which compares them."
    return ""


def is_level(target: Target, q: Gaussian, rng: np.random.Generator) -> bool:
    """A rough test that q is near the top, from the ELBO's slopes in q's own units.

    No slope in a mean or a variance may be above ½, and the gain that the slopes promise must be
    small for so many unknowns.
    """
    e = rng.standard_normal((CHECKING_PAIRS, q.dim))
    noise = np.concatenate([e, -e])
    h = in_own_units(q, target.gradient(q.mean + times_scale(q, noise))) + noise
    slope = h.mean(axis=0)
    stretch = np.mean(h * noise, axis=0) if isinstance(q, Diagonal) else h.T @ noise / len(noise)
    if max(np.abs(slope).max(), np.abs(stretch).max()) > 0.5:
        return False
    # A mean-field q knows nothing of a ridge, along which a slight slope can lead far.
    shift = shift_for_slope(target, q, slope, rng) if isinstance(q, Diagonal) else slope
    gain = slope @ shift / 2 + np.sum(stretch**2) / 4  # in nats
    return bool(gain < 0.05 + 0.02 * q.dim)


def _check_choices(target: Target, family: str, estimator: str, step_sizes: Array) -> None:
    if not target.has_gradient:
        raise ValueError('gradient = None. ADVI needs one: pass a function, or "auto".')
    if family not in FAMILIES:
        raise ValueError(f'family = {family!r}. Choose "diagonal" or "full".')
    if estimator not in ESTIMATORS:
        raise ValueError(f'estimator = {estimator!r}. Choose "plain" or "path".')
    refuse("step_sizes", step_sizes, step_sizes < 0, "is below zero")
