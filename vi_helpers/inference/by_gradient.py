"""The steps of safeguarded.py, for a model whose gradient is known.

At a draw z = m + Le, let h = Lᵀ∇log p(z) + e. That is the slope of log p − log q in q's own units.
The natural gradient is E[h] for the shift δ, and E[heᵀ] for the stretch A. If q is the posterior,
h is zero at every draw, so these estimates lose their noise as q comes near it.
Roeder, Wu and Duvenaud, Sticking the landing (2017).
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import scipy

from vi_helpers.inference._fit.target import Target
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import Schedule
from vi_helpers.inference.safeguarded import Clock, State, move, step

SCHEDULE = Schedule(first=0.5, hold=30, delay=10)
ELBO_DRAWS = 4  # the step has no use for log p, so these serve only to report the ELBO
MANY_UNKNOWNS = 100  # from which the algebra of a step costs more than most models do
POWER_ITERATIONS = 10
TURNS = 20  # runs of noise from one set of directions
HUGE = 1e150  # whose square does not yet overflow


def gradient_step(
    target: Target, source: Iterator[Array], state: State, clock: Clock
) -> tuple[float, State]:
    """An estimate of q's ELBO, and the next q."""
    # Each probed direction moves dim/n_pairs times as far as ρ says. At 2/ρ, it would oscillate.
    n_pairs = max(16, target.dim // 2) * clock.draws_multiplier
    e = np.array(list(islice(source, n_pairs)))
    offsets = e @ state.scale.T
    z = state.mean + np.concatenate([offsets, -offsets])
    log_ratios = target.log_density(z[:ELBO_DRAWS]) - state.log_q(e[:ELBO_DRAWS])
    shift, stretch = gradient_direction(target.gradient(z), e, state.scale)
    rho = SCHEDULE(clock.t)
    if target.dim >= MANY_UNKNOWNS:
        return elbo_estimate(log_ratios), quick_step(state, shift, stretch, rho)
    return elbo_estimate(log_ratios), step(state, shift, stretch, rho, diagonal=False)


def gradient_direction(slopes: Array, e: Array, scale: Array) -> tuple[Array, Array]:
    """The natural gradient for δ and for A, from ∇log p at the draws that e and then −e gave.

    Only the even part of h counts towards δ, and only the odd part towards A.
    """
    plus, minus = np.split(slopes.clip(-HUGE, HUGE), 2)
    even = ((plus + minus).mean(axis=0) / 2 @ scale).clip(-HUGE, HUGE)
    odd = ((plus - minus) / 2 @ scale).clip(-HUGE, HUGE) + e
    stretch = odd.T @ e / len(e)
    return even, (stretch + stretch.T) / 2


def quick_step(state: State, shift: Array, stretch: Array, rho: float) -> State:
    """`step`, without the eigendecomposition that would take most of a large fit's time.

    Three terms of the series for exp(X) are within 3% of it, since no eigenvalue of X exceeds ½.
    """
    safe_rho = rho / max(1.0, rho * spectral_radius(stretch))
    x = (safe_rho / 2 * stretch).astype(np.float32)  # its noise is far above this rounding
    growth = np.eye(len(x)) + (x + x @ x.T / 2)
    return move(state, safe_rho * shift, state.scale @ growth, capped=safe_rho < rho)


def spectral_radius(stretch: Array) -> float:
    """About the largest size of an eigenvalue, by the power method."""
    vector = stretch[np.abs(stretch).max(axis=1).argmax()]
    for _ in range(POWER_ITERATIONS):
        vector = stretch @ (vector / max(np.linalg.norm(vector), 1 / HUGE))
    return float(np.linalg.norm(vector))


def orthogonal_noise(dim: int, rng: np.random.Generator) -> Iterator[Array]:
    """Standard normal vectors without end, in runs of `dim` that are at right angles.

    Independent ones would probe some directions twice over, and miss others. The lengths are
    spread evenly too.
    """
    n_runs = max(1, 100 // dim)
    turns = TURNS if dim >= MANY_UNKNOWNS else 1
    while True:
        rotations = np.linalg.qr(rng.standard_normal((n_runs, dim, dim))).Q
        directions = rotations.mT.reshape(-1, dim)
        for turn in range(turns):
            if turn > 0:  # to shuffle and flip the axes is much cheaper than to draw new ones
                directions = directions[:, rng.permutation(dim)] * rng.choice([-1, 1], dim)
            yield from directions * random_lengths(len(directions), dim, rng)[:, None]


def random_lengths(n: int, dim: int, rng: np.random.Generator) -> Array:
    """The lengths of n standard normal vectors, spread evenly, and each with a random sign."""
    shares = (rng.permutation(n) + rng.uniform(size=n)) / n
    squares = scipy.special.chdtri(dim, shares)  # quantiles of χ²
    return np.sqrt(squares) * rng.choice([-1, 1], n)


def elbo_estimate(log_ratios: Array) -> float:
    return float(log_ratios.clip(-1e300, 1e300).mean())
