"""A posterior held as the draws of a Markov chain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.effective_size import effective_sample_size
from vi_helpers.inference.posterior import SAMPLED, Marginal, Posterior
from vi_helpers.inference.reporting import warn

ENOUGH = 100  # effective draws: they fix a mean to a tenth of its posterior sd


@dataclass(frozen=True, eq=False)
class Sampled:
    """One parameter's draws, as a distribution. Its density is a smoothed histogram."""

    values: Array

    def mean(self) -> float:
        return float(self.values.mean())

    def std(self) -> float:
        return float(self.values.std(ddof=1))

    def ppf(self, q: Any) -> Any:
        return np.quantile(self.values, q)

    def pdf(self, x: Any) -> Any:
        if np.ptp(self.values) == 0:
            raise ValueError("The chain never moved, so it has no density. Take smaller steps.")
        return scipy.stats.gaussian_kde(self.values)(np.ravel(x)).reshape(np.shape(x))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Draws(Posterior):
    """`draws` has shape (draws, parameters), and `effective_draws` an entry for each parameter.

    `acceptance` is the fraction of proposals that were taken.
    """

    draws: Array
    effective_draws: Array
    acceptance: float
    _kind: ClassVar[str] = SAMPLED

    @property
    def standard_error(self) -> Array:
        """The Monte Carlo error of each parameter's mean."""
        return self.draws.std(axis=0, ddof=1) / np.sqrt(self.effective_draws)

    def sample(self, n: int, rng: Seed = 0) -> Array:
        """Rows of `draws`, picked with replacement."""
        return np.random.default_rng(rng).choice(self.draws, whole_number("n", n))

    def _as_chains(self, rng: Seed) -> Array:
        return self.draws[None]

    def _marginal(self, index: int) -> Marginal:
        return Sampled(self.draws[:, index])

    def _caption(self) -> str:
        worth = f"{len(self.draws):,} draws, worth {self.effective_draws.min():,.0f} independent"
        return f"{worth} ones. {super()._caption()}".rstrip()


def from_chain(draws: Array, names: Sequence[str], acceptance: float, remedy: str) -> Draws:
    """A sampler's result. If the chain is worth too few draws, this warns, with the `remedy`."""
    effective = np.array([effective_sample_size(column) for column in draws.T])
    converged = bool(effective.min() >= ENOUGH)
    if not converged:
        worst = names[int(effective.argmin())]
        worth = f"are worth only {effective.min():.0f} independent ones, and {ENOUGH} are needed"
        warn(f"The {len(draws):,} draws of {worst} {worth}. {remedy}", depth=2)
    return Draws(
        names=tuple(names),
        draws=draws,
        effective_draws=effective,
        acceptance=float(acceptance),
        converged=converged,
    )
