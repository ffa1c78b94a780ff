"""Hamiltonian Monte Carlo: resample the momentum, take leapfrog steps, and accept or reject.

The position e is whitened by a fitted q = N(m, LLᵀ): it stands for z = m + Le. Its posterior is
roughly N(0, I), so one step size suits every direction. This is the same as using q's precision as
the mass matrix. A poor q makes the chains slow, but never changes what they converge to.
Duane, Kennedy, Pendleton and Roweth, Hybrid Monte Carlo (1987).
Neal, MCMC using Hamiltonian dynamics (2011).
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference._fit.target import Gradient
from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.chains import Chains, from_chains
from vi_helpers.inference.constraints import Constraint
from vi_helpers.inference.reporting import with_progress
from vi_helpers.inference.robbins_monro import Schedule, tail_average
from vi_helpers.inference.surface import Surface, read_surface

LONGEST_TIME = 4.0  # on N(0, I), the particle crosses to the far side in a time of π
FIRST_SIZE = 0.3  # of a step
MOST_LEAPS = 200  # leapfrog steps in one trajectory, however small the steps
PATHS_ACROSS_JUMPS = 4  # for each draw, since these cost little and are often rejected
DIVERGENCE = 1000  # a change in energy above which a trajectory counts as divergent


class Move(NamedTuple):
    """Each field has a row or an entry for each chain."""

    position: Array
    chance: Array  # of accepting the proposal
    moved: NDArray[np.bool_]
    divergent: NDArray[np.bool_]


def leapfrog(
    gradient: Callable[[Array], Array], position: Array, momentum: Array, size: float, n_leaps: int
) -> tuple[Array, Array]:
    """Hamilton's equations, in `n_leaps` steps that are reversible and preserve volume."""
    force = gradient(position)
    for _ in range(n_leaps):
        momentum = momentum + size / 2 * force
        position = position + size * momentum
        force = gradient(position)
        momentum = momentum + size / 2 * force
    return position, momentum


def energy(surface: Surface, position: Array, momentum: Array) -> Array:
    return np.sum(momentum**2, axis=1) / 2 - surface.log_density(position)


def step(surface: Surface, position: Array, size: float, rng: np.random.Generator) -> Move:
    """One iteration, with a row for each chain. The Metropolis test corrects the energy error."""
    momentum = rng.standard_normal(position.shape)
    # The length is random, since any fixed one could bring the particle back to where it began.
    n_leaps = 1 + int(rng.uniform(0, min(LONGEST_TIME / size, MOST_LEAPS)))
    end, end_momentum = leapfrog(surface.gradient, position, momentum, size, n_leaps)
    rise = energy(surface, end, end_momentum) - energy(surface, position, momentum)
    divergent = ~(np.abs(rise) < DIVERGENCE)
    chance = np.where(divergent, 0, np.exp(-rise.clip(min=0)))
    moved = rng.random(len(position)) < chance
    return Move(np.where(moved[:, None], end, position), chance, moved, divergent)


def warm_up(
    surface: Surface, position: Array, acceptance: float, n_steps: int, rng: np.random.Generator
) -> tuple[Array, float]:
    """The chains' new positions, and the step size at which that share of proposals is accepted.

    It is found by Robbins-Monro. A size that kept changing would bias the draws, so none is kept.
    """
    schedule = Schedule(delay=10)
    log_sizes = [np.log(FIRST_SIZE)]
    for t in with_progress(range(1, n_steps + 1), "Warm-up"):
        move = step(surface, position, np.exp(log_sizes[-1]), rng)
        position = move.position
        if not surface.has_jumps:  # a proposal across a jump is rejected at any step size
            log_sizes.append(log_sizes[-1] + schedule(t) * (move.chance.mean() - acceptance))
    return position, float(np.exp(tail_average(log_sizes)))


def hmc(
    log_density: Any,
    dim: int | None = None,
    *,
    gradient: Gradient = None,
    parameters: Mapping[str, Constraint] | None = None,
    start: Any = None,
    names: Sequence[str] | None = None,
    n_draws: int = 1000,
    warmup: int = 500,
    n_chains: int = 4,
    acceptance: float = 0.95,
    rng: Seed = 0,
) -> Chains:
    """`n_draws` draws of the posterior from each of several chains, after `warmup` that tune them.

    The model is given as it is to `fit`, or else by a fit of it: `hmc(fitted)`. Without a
    `gradient` this takes differences, which is slow beyond a few dozen unknowns. If `start` is a
    fit, its q gives the mass matrix, and the chains begin at its draws. Otherwise a fit is made
    first, with a full q for up to 500 unknowns.

    It warns if a trajectory diverges, if an R-hat is above 1.01, or if any parameter's effective
    sample size is below 400, in the bulk or in the tails. A higher `acceptance` takes smaller
    steps.
    """
    n_draws = whole_number("n_draws", n_draws, least=20)
    warmup = whole_number("warmup", warmup, least=0)
    n_chains = whole_number("n_chains", n_chains)
    rng = np.random.default_rng(rng)
    if not (isinstance(acceptance, float) and 0 < acceptance < 1):
        raise ValueError(f"acceptance = {acceptance!r}. Pass a number between 0 and 1.")
    surface = read_surface(log_density, dim, gradient, parameters, names, start, rng)

    moves = []
    with np.errstate(all="ignore"):  # a divergent trajectory overflows, and is then counted
        position, size = warm_up(surface, surface.starts(n_chains, rng), acceptance, warmup, rng)
        for _ in with_progress(range(n_draws), "HMC"):
            for _ in range(PATHS_ACROSS_JUMPS if surface.has_jumps else 1):
                move = step(surface, position, size, rng)
                position = move.position
            moves.append(move)
    return from_chains(
        chains=np.stack([surface.values(move.position) for move in moves], axis=1),
        names=surface.target.names,
        divergent=np.transpose([move.divergent for move in moves]),
        acceptance=float(np.mean([move.moved for move in moves])),
        step_size=size,
        caution=surface.caution,
    )
