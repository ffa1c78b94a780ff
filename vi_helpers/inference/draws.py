"""A posterior held as the draws of a Markov chain, and how many independent ones they are worth.

Geyer, Practical Markov Chain Monte Carlo, Statistical Science 7 (1992), section 3.3.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole
from vi_helpers.inference.posterior import SAMPLED, Marginal, Posterior
from vi_helpers.inference.reporting import warn

FEWEST_DRAWS = 4  # two in each half of a chain
ENOUGH = 100  # effective draws: they fix a mean to a tenth of its posterior sd


def autocovariance(chain: Array) -> Array:
    """cov(z_t, z_t+k) at every lag k, by the fast Fourier transform."""
    power = np.abs(np.fft.rfft(chain - chain.mean(), 2 * len(chain))) ** 2
    return np.fft.irfft(power)[: len(chain)] / len(chain)


def effective_sample_size(chain: ArrayLike) -> float:
    """How many independent draws would fix a mean as well as this chain, of shape (draws,), does.

    That is S / (1 + 2 Σₖ correlation at lag k), and here at most S. The chain's halves are
    compared, so one that is still drifting counts for little.
    """
    chain = finite_array("chain", chain, 1)
    if len(chain) < FEWEST_DRAWS:
        raise ValueError(f"chain has {len(chain)} draws. Pass at least {FEWEST_DRAWS}.")
    halves = chain[len(chain) % 2 :].reshape(2, -1)
    if np.ptp(halves) == 0:
        return 1.0
    within = np.mean([autocovariance(half) for half in halves], axis=0)
    between = halves.mean(axis=1).var(ddof=1)
    correlation = (within + between) / (within[0] + between)
    # Sums of neighbouring lags are positive and falling. Where they cease to be, it is noise.
    pairs = correlation[:-1:2] + correlation[1::2]
    falling = np.minimum.accumulate(pairs).clip(min=0)
    draws_for_one = 2 * falling.sum() - 1
    return float(len(chain) / max(draws_for_one, 1))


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
        return np.random.default_rng(rng).choice(self.draws, whole("n", n))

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
