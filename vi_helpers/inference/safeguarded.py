"""One step of the black-box fit: the lecture's three ideas, with safeguards.

q is N(m, LLᵀ), and a draw from it is z = m + Le, with e standard normal. A step is described in
q's own units, by a vector δ and a symmetric matrix A, which are both zero for no move:

    m ← m + Lδ,    L ← L exp(A/2).

In these coordinates every q looks like N(0, I), whatever the units of z, and the ideas are short.

1. The score function. ∇log q is e for δ, and (eeᵀ − I)/2 for A. The ELBO's gradient is the mean
   of the score times f = log p − log q, so log p is never differentiated.
2. The natural gradient. The Fisher matrix, the score's covariance, is 1 for δ and ½ for A.
   Dividing by it leaves E[f e] and E[f (eeᵀ − I)].
3. Robbins-Monro. Move a fraction ρ of that noisy estimate, and let ρ shrink.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.gradients import score_weights
from vi_helpers.inference.monte_carlo import LogDensity
from vi_helpers.inference.robbins_monro import Schedule


@dataclass(frozen=True)
class State:
    """q = N(mean, scale scaleᵀ), and what the safeguards remember of the step that led to it."""

    mean: Array
    scale: Array
    shift: Array  # δ, before it was cut to the radius
    radius: float = 1.0  # how far the mean may move in one step, in q's sds
    capped: bool = False  # whether a safeguard shortened the step
    retreated: bool = False  # whether it met a value that was not finite

    @property
    def cov(self) -> Array:
        """q's covariance."""
        return self.scale @ self.scale.T

    def draws(self, noise: Array) -> Array:
        return self.mean + noise @ self.scale.T

    def log_q(self, noise: Array) -> Array:
        return -np.sum(noise**2 + LOG_2PI, axis=1) / 2 - np.linalg.slogdet(self.scale)[1]


class Clock(NamedTuple):
    """`t` sets the step size, and stands still while q is far away. `attempt` counts every step."""

    t: int
    attempt: int

    @property
    def draws_multiplier(self) -> int:
        """A fit that needs many steps is a noisy one, so it multiplies its draws by this."""
        return min(1 + self.attempt // 80, 16)


def score_step(
    log_density: LogDensity, rng: np.random.Generator, state: State, clock: Clock, *, diagonal: bool
) -> tuple[float, State]:
    """An estimate of q's ELBO, and the next q."""
    dim = len(state.mean)
    noise = antithetic_noise(dim, clock.t, rng)
    log_ratios = log_density(state.draws(noise)) - state.log_q(noise)
    log_ratios = log_ratios.clip(-1e300, 1e300)  # so that their sums cannot overflow
    shift, stretch = natural_direction(log_ratios, noise)
    # With dim² entries of the covariance to estimate, a long step would amplify its own noise.
    schedule = Schedule(first=min(0.5, 10 / (10 + dim)), hold=30, delay=10)
    moved = step(state, shift, stretch, schedule(clock.t), diagonal=diagonal)
    return float(log_ratios.mean()), moved


def antithetic_noise(dim: int, t: int, rng: np.random.Generator) -> Array:
    """Standard normal rows e for step t, and then their mirror images −e.

    A fit that needs many steps is a noisy one, so late steps take more draws.
    """
    n_pairs = max(16, 5 * dim, min(t // 4, 250))
    noise = rng.standard_normal((n_pairs, dim))
    return np.concatenate([noise, -noise])


def natural_direction(log_ratios: Array, noise: Array) -> tuple[Array, Array]:
    """Score-function estimates of the natural gradient, for δ and for A, from antithetic draws.

    The score for δ is odd in e, so only the odd part of f counts towards it, and likewise the even
    part for A. A pair of draws separates the two, and neither adds its noise to the other.
    A constant in log p cancels from the odd part, and the baseline takes it from the even part.
    The weights then sum to zero, so the −I of the score drops out.
    """
    half = len(noise) // 2
    e = noise[:half]
    plus, minus = log_ratios[:half], log_ratios[half:]  # f at e, and at −e
    odd = (plus - minus) / 2
    even = (plus + minus) / 2
    shift = score_weights(odd, baseline=False) @ e
    stretch = score_weights(even, baseline=True) * e.T @ e
    return shift, stretch


def step(state: State, shift: Array, stretch: Array, rho: float, *, diagonal: bool) -> State:
    """Move ρ along the natural gradient, but no further than it can be trusted.

    It describes the ELBO only near q. So no variance changes by more than a factor of e, and the
    mean stays within a radius, which doubles for as long as the mean moves the same way.
    """
    rates, axes = np.linalg.eigh(stretch)
    safe_rho = rho / max(1.0, rho * np.abs(rates).max())
    if diagonal:
        rates = np.diag(stretch)
        axes = np.eye(len(shift))
    stretched_axes = axes * np.exp(safe_rho * rates / 2)
    scale = state.scale @ stretched_axes @ axes.T
    return move(state, safe_rho * shift, scale, capped=safe_rho < rho)


def move(state: State, shift: Array, scale: Array, *, capped: bool) -> State:
    """The q with this new scale, whose mean has moved by δ or else as far as the radius allows."""
    length = float(np.linalg.norm(shift))
    keeps_going = length > state.radius and shift @ state.shift > 0
    overshoot = max(1.0, length / state.radius)
    return State(
        mean=state.mean + state.scale @ shift / overshoot,
        scale=scale,
        shift=shift,
        radius=2 * state.radius if keeps_going else max(1.0, state.radius / 2),
        capped=capped or length > state.radius,
    )


def retreat(state: State, last_good: State) -> State:
    """After a draw where log p is not finite: go back to the last good mean, half as wide."""
    return replace(last_good, scale=state.scale / 2, radius=1.0, capped=True, retreated=True)
