"""Stochastic approximation: noisy steps that shrink, and the average of where they went.

Robbins and Monro, A stochastic approximation method (1951). The averaging is from Polyak and
Juditsky, Acceleration of stochastic approximation by averaging (1992).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, positive, whole

__all__ = ["Schedule", "blend", "tail_average"]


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
        positive("first", self.first)
        positive("delay", self.delay)
        whole("hold", self.hold, least=0)
        if self.power != 0:
            positive("power", self.power)

    def __call__(self, t: int) -> float:
        """The size of step t, counted from 1."""
        return self.first * (1 + max(t - 1 - self.hold, 0) / self.delay) ** -self.power


def blend(old: Any, new: Any, rho: float) -> Any:
    """Move a fraction ρ of the way from `old` to `new`, numbers or arrays alike."""
    return (1 - rho) * old + rho * new


def tail_average(iterates: ArrayLike, fraction: float = 0.5) -> Array:
    """The mean of the last `fraction` of the iterates, which run along the first axis."""
    iterates = np.asarray(iterates, dtype=float)
    return iterates[-max(1, round(positive("fraction", fraction) * len(iterates))) :].mean(axis=0)
