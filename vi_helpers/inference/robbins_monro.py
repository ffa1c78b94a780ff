"""Stochastic approximation: noisy steps that shrink, and the average of where they went.

Robbins and Monro, A stochastic approximation method (1951). The averaging is from Polyak and
Juditsky, Acceleration of stochastic approximation by averaging (1992).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import (
    Array,
    Seed,
    finite_array,
    floats,
    positive_number,
    whole_number,
)
from vi_helpers.inference.convergence import FEWEST_STEPS, distance_to_root, slope_of
from vi_helpers.inference.posterior import Result
from vi_helpers.inference.reporting import brief, warn, with_progress

Direction = Callable[[Array, np.random.Generator], ArrayLike]
"""From φ and a generator to a noisy estimate of the way to go, with the shape of φ."""

SHARE_LEFT = 0.2  # of the way to the root, in any units
ROUNDING = 1e-12


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Step sizes ρₜ = first · (1 + (t − 1)/delay)^−power, which by default is t^−0.6.

    The decay starts only after `hold` steps. Σρ = ∞ and Σρ² < ∞ when ½ < power ≤ 1.
    """

    first: float = 1.0
    power: float = 0.6
    delay: float = 1.0
    hold: int = 0

    def __post_init__(self) -> None:
        positive_number("first", self.first)
        positive_number("delay", self.delay)
        whole_number("hold", self.hold, least=0)
        if self.power != 0:
            positive_number("power", self.power)

    def __call__(self, t: int) -> float:
        """The size of step t, counted from 1."""
        decaying_for = max(t - 1 - self.hold, 0)
        return self.first * (1 + decaying_for / self.delay) ** -self.power


def blend(old: Any, new: Any, rho: float) -> Any:
    """Move a fraction ρ of the way from `old` to `new`, numbers or arrays alike."""
    return (1 - rho) * old + rho * new


def tail_average(iterates: ArrayLike, fraction: float = 0.5) -> Array:
    """The mean of the last `fraction` of the iterates, which run along the first axis."""
    iterates = floats("iterates", iterates)
    n_kept = max(1, round(positive_number("fraction", fraction) * len(iterates)))
    return iterates[-n_kept:].mean(axis=0)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class AscentResult(Result):
    """`path` holds φ at the start and after each finite step; `message` says how it ended."""

    path: Array
    message: str

    @property
    def average(self) -> Array:
        """The mean of the last half of the path: a better estimate than its end."""
        return tail_average(self.path)

    def __repr__(self) -> str:
        return f"{self.message}\nAverage of the last half: {brief(self.average)}"


def stochastic_ascent(
    direction: Direction,
    start: ArrayLike,
    *,
    schedule: Callable[[int], float] = Schedule(),  # noqa: B008 - a Schedule is immutable
    n_steps: int = 1000,
    tolerance: float = 0.2,
    rng: Seed = 0,
) -> AscentResult:
    """Seek the φ where the mean direction is zero, by steps φ ← φ + ρₜ · direction(φ, rng).

    It stops at the first value that is not finite. It has converged if, over the last half of
    the steps, φ stayed within about `tolerance` of a root, and it is much nearer to the root than
    it has travelled. That check costs 200 more calls of `direction` for each entry of φ.
    """
    path = [finite_array("start", start, 1)]
    moves = []
    tolerance = positive_number("tolerance", tolerance)
    rng = np.random.default_rng(rng)
    with np.errstate(all="ignore"):
        try:
            for t in with_progress(range(1, whole_number("n_steps", n_steps) + 1), "Steps"):
                moves.append(_ask(direction, path[-1], rng))
                rho = positive_number(f"schedule({t})", schedule(t))
                phi = path[-1] + rho * moves[-1]
                if not np.isfinite(phi).all():
                    raise FloatingPointError(f"φ went from {brief(path[-1])} to {brief(phi)}.")
                path.append(phi)
        except (FloatingPointError, OverflowError) as error:
            fault = f"Stopped at step {len(path)}: the steps may be too long. {error}"
        else:
            fault = _fault(direction, np.array(path), np.array(moves), tolerance)
    if fault:
        warn(fault)
    message = fault or f"Converged in {n_steps} steps."
    return AscentResult(path=np.array(path), message=message, converged=not fault)


def _ask(direction: Direction, phi: Array, rng: Seed) -> Array:
    move = np.array(direction(phi.copy(), np.random.default_rng(rng)), dtype=float)
    if move.shape != phi.shape:
        raise ValueError(f"direction gave shape {move.shape}. Return φ's shape, {phi.shape}.")
    return move


def _fault(direction: Direction, path: Array, moves: Array, tolerance: float) -> str:
    """Why a run of finite steps has not converged, or nothing if it has."""
    if len(moves) < FEWEST_STEPS:
        return f"{len(moves)} steps are too few to judge convergence. Take at least {FEWEST_STEPS}."
    where = f"After {len(moves)} steps, φ = {brief(path[-1])}"
    late_path, late_moves = path[len(path) // 2 :], moves[len(moves) // 2 :]
    if not np.all(late_path.std(axis=0) <= tolerance):
        return f"{where} has not settled. Take more steps, or smaller ones."

    def mean_direction(phi: Array) -> Array:
        """With the same noise at every φ, so that it cancels from a difference."""
        return np.mean([_ask(direction, phi, seed) for seed in range(100)], axis=0)

    try:
        slope = finite_array("slope", slope_of(mean_direction, tail_average(path), tolerance), 2)
        distance = distance_to_root(late_moves, slope, standard_errors=2)
    except np.linalg.LinAlgError:
        return f"{where} is stranded where the direction is flat. Take smaller first steps."
    except (ValueError, ArithmeticError):
        return f"{where} is within tolerance of where the direction fails. Lower tolerance."
    if not np.all(distance <= tolerance):
        why = "Take more steps, shrink them more slowly, or raise tolerance, which is in φ's units."
        return f"{where} may be {distance.max():.2g} from the root. {why}"
    # In very small units any φ is within tolerance, so it must also have come most of the way.
    travelled = np.ptp(path, axis=0)
    if not np.all(distance <= SHARE_LEFT * travelled + ROUNDING * np.abs(path[-1])):
        why = "Take longer steps, or more of them."
        return f"{where} may be {distance.max():.2g} from the root, and has moved little. {why}"
    return ""
