"""The step of by_gradient.py for a diagonal q, at a cost that is linear in the dimension.

Each sd moves by its own entry of E[heᵀ]. But E[h] is a poor guide for the mean, since this q knows
nothing of correlations. It overshoots across a ridge, and crawls along one, slowly enough to pass
for settled. So an ordinary step is shortened by the curvature that it meets, and every twentieth
step searches for the best mean, by L-BFGS.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.by_gradient import ELBO_DRAWS, SCHEDULE, elbo_estimate
from vi_helpers.inference.gaussian import LOG_2PI, Gaussian
from vi_helpers.inference.safeguarded import Clock, State

FEW_PAIRS = 4
SEARCH_EVERY = 20  # steps, so that the blocks which judge whether q has settled hold two searches
MOST_ITERATIONS = 500  # of one search
MOST_CUTS = 10
OVERSHOOT = 10  # how much steeper than its start the far end of a step may be
SLIGHT = 0.01  # a loss in the ELBO that may be only rounding
FLAT = 1e-8  # a curvature, in q's own units, at which a search may no longer feel the slope


@dataclass(frozen=True)
class DiagonalState(State):
    """Here `scale` is the vector of sds, and `radius` bounds each coordinate's move by itself."""

    on_a_ridge: bool = False  # whether a search has just gone far, so that another should follow

    @property
    def cov(self) -> Array:
        return self.scale**2

    def draws(self, noise: Array) -> Array:
        return self.mean + noise * self.scale

    def log_q(self, noise: Array) -> Array:
        return -np.sum(noise**2 + LOG_2PI, axis=1) / 2 - np.log(self.scale).sum()


def diagonal_step(
    target: Target, rng: np.random.Generator, state: State, clock: Clock
) -> tuple[float, State]:
    """An estimate of q's ELBO, and the next q."""
    e = rng.standard_normal((16 * clock.draws_multiplier, target.dim))
    noise = np.concatenate([e, -e])
    z = state.draws(noise)
    slopes = target.gradient(z) * state.scale
    few = slice(None, None, len(e) // FEW_PAIRS)
    elbo = LocalElbo(
        target, state.scale, z[few], rough_slope=slopes[few].mean(axis=0), slope=slopes.mean(axis=0)
    )
    log_ratios = target.log_density(z[:ELBO_DRAWS]) - state.log_q(noise[:ELBO_DRAWS])

    rho = SCHEDULE(clock.t)
    rates = rho * np.mean((slopes + noise) * noise, axis=0)
    is_due = clock.attempt > 0 and clock.attempt % SEARCH_EVERY == 0
    searching = is_due or (isinstance(state, DiagonalState) and state.on_a_ridge)
    # One extreme draw makes both a huge rate and a huge slope, so the one warns of the other.
    reach = state.radius / rho / np.abs(rates).clip(min=1)
    shift = rho * (elbo.search(reach) if searching else elbo.uphill(reach))
    goes_far = searching and np.abs(shift).max() > 0.2
    if goes_far and gain(target, z[::2], state.scale * shift) < -SLIGHT:  # its few draws misled it
        shift = rho * elbo.uphill(reach)

    at_the_radius = np.abs(shift).max() > 0.99 * state.radius
    keeps_going = at_the_radius and shift @ state.shift > 0
    return elbo_estimate(log_ratios), DiagonalState(
        mean=state.mean + state.scale * shift,
        scale=state.scale * np.exp(rates.clip(-1, 1) / 2),
        shift=shift,
        radius=2 * state.radius if keeps_going else max(1.0, state.radius / 2),
        capped=bool(at_the_radius or np.abs(rates).max() > 1),
        on_a_ridge=bool(searching and np.abs(shift).max() > 0.5),
    )


def gain(target: Target, z: Array, move: Array) -> float:
    """What the ELBO would gain by this move of the mean, as judged from the draws z."""
    return float(np.mean(target.log_density(z + move) - target.log_density(z)))


def flat_ridge(target: Target, q: Gaussian, rng: np.random.Generator) -> str:
    """Why a settled q may be short of the top of a ridge, or "".

    Tilt the ELBO slightly. q moves by the tilt over the curvature, and so far along a flat ridge.
    """
    tilt = 1e-3 * rng.standard_normal(q.dim)
    shift = shift_for_slope(target, q, tilt, rng)
    if abs(tilt @ shift) >= FLAT * (shift @ shift):
        return ""
    name = target.name_of(int(np.abs(shift).argmax()))
    return (
        f"The posterior is all but flat along a ridge that moves {name}, and a diagonal q may stop "
        "anywhere on it. Check that every parameter has a proper prior. Then centre the "
        'covariates, or pass family="full".'
    )


def shift_for_slope(target: Target, q: Gaussian, tilt: Array, rng: np.random.Generator) -> Array:
    """How far q's mean would go if the ELBO had this slope. Both are in q's own units."""
    e = rng.standard_normal((FEW_PAIRS, q.dim))
    z = q.mean + q.sd * np.concatenate([e, -e])
    try:
        rough_slope = q.sd * target.gradient(z).mean(axis=0)
        return LocalElbo(target, q.sd, z, rough_slope, tilt).search(reach=0.1 / FLAT)
    except ValueError:  # it met a wall, so it would go no further than on a round hill
        return tilt


@dataclass(frozen=True)
class LocalElbo:
    """The ELBO as a function of the shift δ, estimated cheaply from a few draws `z`.

    It is tilted so that its slope at zero is `slope`, which all the draws gave, and not the
    `rough_slope` of these few. Each method returns a δ that is within `reach` of zero in every
    entry.
    """

    target: Target
    scale: Array
    z: Array
    rough_slope: Array
    slope: Array

    def slope_at(self, shift: Array) -> Array:
        slopes = self.target.gradient(self.z + self.scale * shift)
        return self.scale * slopes.mean(axis=0) + self.slope - self.rough_slope

    def uphill(self, reach: float) -> Array:
        """The natural gradient, cut back to where the slope along it would be zero."""
        shift = self.slope.clip(-reach, reach)
        for _ in range(MOST_CUTS):
            before = self.slope @ shift
            after = self.slope_at(shift) @ shift
            if after >= -OVERSHOOT * before:
                break
            shift = shift / 2  # against a wall such as −exp z, a straight line would cut it to nil
        return shift if after >= 0 else shift * before / (before - after)

    def search(self, reach: float) -> Array:
        log_p_here = self.target.log_density(self.z)

        def loss(shift: Array) -> tuple[float, Array]:
            gains = self.target.log_density(self.z + self.scale * shift) - log_p_here
            return -gains.mean() - (self.slope - self.rough_slope) @ shift, -self.slope_at(shift)

        return scipy.optimize.minimize(
            loss,
            np.zeros(len(self.scale)),
            jac=True,
            method="L-BFGS-B",
            bounds=scipy.optimize.Bounds(-reach, reach),
            options={"maxiter": MOST_ITERATIONS, "ftol": 1e-11, "gtol": 1e-6},
        ).x
