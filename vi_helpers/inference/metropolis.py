"""Random-walk Metropolis: draws from a density that is known only up to a constant factor.

Metropolis, Rosenbluth, Rosenbluth, Teller and Teller, Journal of Chemical Physics 21 (1953).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vi_helpers.inference._fit.peaks import missed_peak
from vi_helpers.inference.arrays import Array, Seed, finite_array, positive_number, whole_number
from vi_helpers.inference.draws import Draws, from_chain
from vi_helpers.inference.effective_size import FEWEST_DRAWS
from vi_helpers.inference.labels import column_order, row_labels, taken
from vi_helpers.inference.monte_carlo import LogDensity, evaluate
from vi_helpers.inference.reporting import warn, with_progress


def step(
    log_density: LogDensity, z: Array, proposal_sd: Array | float, rng: np.random.Generator
) -> tuple[Array, NDArray[np.bool_]]:
    """Each row of z is a chain of its own. Returns their next states, and which of them moved."""
    proposal = z + proposal_sd * rng.standard_normal(z.shape)
    log_uniform = -rng.standard_exponential(len(z))
    moved = log_uniform < log_density(proposal) - log_density(z)
    return np.where(moved[:, None], proposal, z), moved


def walk(
    log_density: LogDensity, z: Array, proposal_sd: float, n_steps: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """One chain from z, of shape (1, dim): its state after each step, and whether that moved."""
    states = np.empty((n_steps, z.size))
    moved = np.empty(n_steps)
    for t in with_progress(range(n_steps), "Metropolis"):
        z, accepted = step(log_density, z, proposal_sd, rng)
        states[t] = z[0]
        moved[t] = accepted[0]
    return states, moved


def random_walk(
    log_density: LogDensity,
    start: ArrayLike,
    *,
    proposal_sd: float = 1.0,
    n_draws: int = 4000,
    warmup: int = 500,
    names: Sequence[str] | None = None,
    rng: Seed = 0,
) -> Draws:
    """One chain from `start`, of shape (dim,), less its first `warmup` states.

    `log_density` maps shape (draws, dim) to shape (draws,). It may drop constants, and may be −∞
    anywhere but at the start.
    """
    z = finite_array("start", start, 1)[None]
    labels = None if names is None else row_labels(start)
    names = _read_names(names, z.size)
    if labels is not None:
        order = column_order("start", list(map(str, labels)), list(map(str, names)))
        z = taken(z, order, axis=1)
    proposal_sd = positive_number("proposal_sd", proposal_sd)
    rng = np.random.default_rng(rng)
    n_steps = whole_number("warmup", warmup, least=0) + whole_number(
        "n_draws", n_draws, least=FEWEST_DRAWS
    )
    checked = partial(evaluate, log_density, allow_zero=True)
    if checked(z)[0] == -np.inf:
        raise ValueError(f"start = {z[0].tolist()} has zero density. Start somewhere possible.")

    states, moved = walk(checked, z, proposal_sd, n_steps, rng)
    acceptance = moved[warmup:].mean()
    remedy = (
        f"{acceptance:.0%} of proposals were accepted: raise n_draws, or change proposal_sd "
        "until 25 to 45% are."
    )
    result = from_chain(states[warmup:], names, acceptance, remedy)
    if result.converged and (place := missed_peak(log_density, result.draws)):
        warn(f"The chain has missed a far higher peak, near {place}. Start it there.")
        return replace(result, converged=False)
    return result


def _read_names(names: Sequence[str] | None, dim: int) -> list[str]:
    """A string names a lone parameter, or else gives one letter to each."""
    if names is None:
        return [f"z{i + 1}" for i in range(dim)]
    listed = [names] if isinstance(names, str) and dim == 1 else list(names)
    if len(listed) != dim:
        raise ValueError(f"names has {len(listed)} entries. Give one for each of start's {dim}.")
    return listed
