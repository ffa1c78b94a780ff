"""How many independent draws are S draws of a Markov chain worth? S / (1 + 2 Σₖ ρₖ).

ρₖ is the correlation at lag k. It is measured within each half of a chain and between the halves,
so a chain that is still drifting counts for little. The estimate is Stan's.

Geyer, Practical Markov Chain Monte Carlo, Statistical Science 7 (1992), section 3.3.
"""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array

FEWEST_DRAWS = 4  # two in each half of a chain


def autocovariance(chain: Array) -> Array:
    """cov(z_t, z_t+k) at every lag k, by the fast Fourier transform."""
    power = np.abs(np.fft.rfft(chain - chain.mean(), 2 * len(chain))) ** 2
    return np.fft.irfft(power)[: len(chain)] / len(chain)


def autocorrelation_time(correlation: Array) -> float:
    """1 + 2 Σₖ ρₖ, from ρ₀, ρ₁, ...: how many draws are worth one independent one.

    Sums of neighbouring lags are positive and falling. Where they cease to be, it is noise.
    """
    pairs = correlation[:-1:2] + correlation[1::2]
    falling = np.minimum.accumulate(pairs).clip(min=0)
    return float(2 * falling.sum() - 1)


def effective_sample_size(chain: ArrayLike) -> float:
    """How many independent draws would fix a mean as well as this chain, of shape (draws,), does.

    That is S / (1 + 2 Σₖ correlation at lag k), and here at most S. The chain's halves are
    compared, so one that is still drifting counts for little.
    """
    chain = finite_array("chain", chain, 1)
    if len(chain) < FEWEST_DRAWS:
        raise ValueError(f"chain has {len(chain)} draws. Pass at least {FEWEST_DRAWS}.")
    return min(float(len(chain)), effective_draws(split(chain[None])))


def split(chains: Array) -> Array:
    """Each half as a chain of its own, so that a drifting chain disagrees with itself."""
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def variances(chains: Array) -> tuple[float, float]:
    """The variance within a chain, and that of all the chains together."""
    within = chains.var(axis=1, ddof=1).mean()
    overall = chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)
    return within, overall


def effective_draws(halves: Array) -> float:
    """The same for chains that are already `split`. It exceeds S if the draws tend to alternate."""
    if np.ptp(halves, axis=1).max() == 0:
        return 1.0
    within, overall = variances(halves)
    covariance = np.mean([autocovariance(half) for half in halves], axis=0)
    correlation = np.append(1, 1 - (within - covariance[1:]) / overall)
    # The sum ends at the first pair of lags that is not positive, but keeps that pair's even lag.
    pairs = correlation[:-2:2] + correlation[1:-1:2]
    n_pairs = min(np.flatnonzero(pairs <= 0), default=max(len(pairs) - 1, 0))
    time = autocorrelation_time(correlation[: 2 * n_pairs]) + max(correlation[2 * n_pairs], 0)
    return float(halves.size / max(time, 1 / np.log10(halves.size)))
