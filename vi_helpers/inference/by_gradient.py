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

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import Schedule
from vi_helpers.inference.safeguarded import Clock, State, step
from vi_helpers.inference.target import Target

SCHEDULE = Schedule(first=0.5, hold=30, delay=10)
ELBO_DRAWS = 4  # the step has no use for log p, so these serve only to report the ELBO


def gradient_step(
    target: Target, source: Iterator[Array], state: State, clock: Clock
) -> tuple[float, State]:
    """An estimate of q's ELBO, and the next q."""
    # Each probed direction moves dim/n_pairs times as far as ρ says. At 2/ρ, it would oscillate.
    n_pairs = max(16, target.dim // 2) * clock.effort
    e = np.array(list(islice(source, n_pairs)))
    noise = np.concatenate([e, -e])
    z = state.draws(noise)
    log_ratios = target.log_density(z[:ELBO_DRAWS]) - state.log_q(noise[:ELBO_DRAWS])
    shift, stretch = gradient_direction(target.gradient(z), noise, state.scale)
    rho = SCHEDULE(clock.t)
    return mean_of(log_ratios), step(state, shift, stretch, rho, diagonal=False)


def gradient_direction(slopes: Array, noise: Array, scale: Array) -> tuple[Array, Array]:
    """The natural gradient for δ and for A, from ∇log p at the draws that `noise` gave."""
    h = (slopes @ scale).clip(-1e150, 1e150) + noise  # so that their squares cannot overflow
    stretch = h.T @ noise / len(noise)
    return h.mean(axis=0), (stretch + stretch.T) / 2


def orthogonal_noise(dim: int, rng: np.random.Generator) -> Iterator[Array]:
    """Standard normal vectors without end, in runs of `dim` that are at right angles.

    Independent ones would probe some directions twice over, and miss others. The lengths are
    spread evenly too.
    """
    n_runs = max(1, 100 // dim)
    while True:
        directions = np.linalg.qr(rng.standard_normal((n_runs, dim, dim))).Q.mT.reshape(-1, dim)
        n = len(directions)
        shares = (rng.permutation(n) + rng.uniform(size=n)) / n
        lengths = np.sqrt(scipy.special.chdtri(dim, shares))  # quantiles of χ²
        yield from directions * (lengths * rng.choice([-1, 1], n))[:, None]


def mean_of(log_ratios: Array) -> float:
    return float(log_ratios.clip(-1e300, 1e300).mean())
