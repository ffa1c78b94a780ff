"""Adam: noisy ascent in which each coordinate's step is scaled by the usual size of its gradient.

Kingma and Ba, Adam: a method for stochastic optimization (2015).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, NotFinite, Seed, finite_array
from vi_helpers.inference.reporting import with_progress

BETA_1, BETA_2 = 0.9, 0.999  # how much of each running average is kept at a step
TINY = 1e-8  # keeps the step finite where the gradient has always been zero

Parameters = Any
"""An array, or lists, tuples and dicts of arrays, such as a network's layers."""
Gradient = Callable[[Parameters, np.random.Generator], Parameters]
"""From the parameters and a generator to a noisy gradient, laid out as the parameters are."""


@dataclass(frozen=True)
class State:
    """φ after t steps, with running averages of the gradient and of its square."""

    phi: Array
    mean: Array | float = 0.0
    square: Array | float = 0.0
    t: int = 0


def step(state: State, gradient: Array, rho: float) -> State:
    """One step uphill, of about the learning rate ρ in each coordinate with a steady gradient."""
    t = state.t + 1
    mean = BETA_1 * state.mean + (1 - BETA_1) * gradient
    square = BETA_2 * state.square + (1 - BETA_2) * gradient**2
    # The bias correction: both averages start from zero, so their weights sum to only 1 − βᵗ.
    direction = mean / (1 - BETA_1**t)
    size = np.sqrt(square / (1 - BETA_2**t))
    return State(state.phi + rho * direction / (size + TINY), mean, square, t)


def iterates(
    gradient: Gradient,
    start: Parameters,
    step_sizes: ArrayLike,
    *,
    rng: Seed = 0,
    label: str = "Adam",
) -> Iterator[Parameters]:
    """The parameters after each step, under a progress bar with this `label`."""
    from autograd.misc import flatten

    generator = np.random.default_rng(rng)
    phi, unflatten = flatten(start)
    state = State(phi)
    parameters = start
    for rho in with_progress(finite_array("step_sizes", step_sizes, 1), label):
        slope, _ = flatten(gradient(parameters, generator))
        if not np.all(np.isfinite(slope)):
            raise NotFinite(f"The gradient is not finite at step {state.t + 1}. Try smaller steps.")
        state = step(state, slope, rho)
        parameters = unflatten(state.phi)
        yield parameters


def ascend(
    gradient: Gradient,
    start: Parameters,
    step_sizes: ArrayLike,
    *,
    rng: Seed = 0,
    label: str = "Adam",
) -> Parameters:
    """The parameters after the last step. Learning rates that fall to zero remove the noise."""
    parameters = start
    for parameters in iterates(gradient, start, step_sizes, rng=rng, label=label):  # noqa: B007
        pass
    return parameters
