"""The forward process q of a diffusion model: each step scales the last value down, and adds noise.

    z₀ = x        q(zₜ | zₜ₋₁) = N(√(1 − βₜ) zₜ₋₁, βₜ)        αₜ = (1 − β₁) ⋯ (1 − βₜ)

Sohl-Dickstein, Weiss, Maheswaranathan and Ganguli, Deep unsupervised learning using
nonequilibrium thermodynamics (2015). Many papers write ᾱₜ for our αₜ.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from vi_helpers.inference.arrays import Array, frozen, whole_number

Step = int | NDArray[np.int64]
"""A value of t: one for all the rows of z, or one for each."""

DECAY = 7.0  # the last α is e⁻⁷, so the last z keeps 3% of x


@dataclass(frozen=True, eq=False)
class Chain:
    """`beta[t]` is βₜ and `alpha[t]` is αₜ, for t = 0, ..., T. No step leads to z₀, so β₀ = 0."""

    beta: Array

    @property
    def T(self) -> int:
        return len(self.beta) - 1

    @cached_property
    def alpha(self) -> Array:
        return frozen(np.cumprod(1 - self.beta))

    def jump(self, x: Array, t: Step, eps: Array) -> Array:
        """A draw of zₜ given x, from standard normal ε. Both are of shape (n, d)."""
        alpha = self.alpha[t, None]
        return np.sqrt(alpha) * x + np.sqrt(1 - alpha) * eps

    def posterior(self, z: Array, x: Array, t: int) -> tuple[Array, float]:
        """The mean and variance of q(zₜ₋₁ | zₜ = z, x)."""
        beta, before, after = self.beta[t], self.alpha[t - 1], self.alpha[t]
        mean = (np.sqrt(before) * beta * x + np.sqrt(1 - beta) * (1 - before) * z) / (1 - after)
        return mean, beta * (1 - before) / (1 - after)


def schedule(T: int) -> Chain:
    """T steps that grow steadily. Whatever T is, they end at the same level of noise."""
    t = np.arange(whole_number("T", T) + 1)
    alpha = np.exp(-DECAY * (t / T) ** 2)
    return Chain(frozen([0, *(1 - alpha[1:] / alpha[:-1])]))
