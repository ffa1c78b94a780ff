"""How far the posterior's mean lies from its peak, to first order in the skew.

The mean leans to the side on which the posterior is wider, which is where the information H is
smaller. With Σ = H⁻¹ at the peak, the distance is −½ Σ ∇ log |H|, and ∇ log |H| = ∇ tr(Σ H).
"""

from collections.abc import Iterable, Iterator

import numpy as np

from vi_helpers.inference.arrays import Array
from vi_helpers.models.poisson_lognormal._covariates import Batch
from vi_helpers.models.poisson_lognormal._quadrature import nodes_for
from vi_helpers.models.poisson_lognormal.log_posterior import row_terms
from vi_helpers.models.poisson_lognormal.newton import Peak
from vi_helpers.models.poisson_lognormal.prior import Prior

NUDGE = 0.01  # to each row's mean and to log τ, for a slope by differences
FEWEST_KEPT, MOST_KEPT = 1000, 20_000  # rows

WeightedBatch = tuple[Batch, Array]  # rows, and how many times each occurs


def mean_less_peak(peak: Peak, parts: Iterable[WeightedBatch], prior: Prior) -> Array:
    """In θ = (w, log τ)."""
    slope = np.sum([_slope_of_trace(peak, *part) for part in parts], axis=0)
    slope[-1] += peak.cov[-1, -1] * prior.b0 * np.exp(peak.theta[-1])  # the prior's bend is b₀τ
    return -peak.cov @ slope / 2


def thinned(
    batches: Iterable[Batch], n: int, cov: Array, rng: np.random.Generator
) -> Iterator[WeightedBatch]:
    """Some of the n rows, each standing for several. They give a small correction well enough.

    A row is likelier to be kept if its mean is uncertain or its count is large.
    """
    share = np.clip(n / 8, FEWEST_KEPT, MOST_KEPT) / n
    for x, d, offset in batches:
        variance_of_mean = np.einsum("ij,ij->i", d @ cov[:-1, :-1], d)
        odds = variance_of_mean / variance_of_mean.mean() + x**2 / (np.mean(x**2) or 1)
        chance = np.minimum(share * (1 + odds) / 2, 1) if share < 1 else np.ones(len(x))
        kept = np.flatnonzero(rng.random(len(x)) < chance)
        if len(kept):
            offsets = np.broadcast_to(offset, x.shape)
            yield Batch(x[kept], d[kept], offsets[kept]), 1 / chance[kept]


def _slope_of_trace(peak: Peak, batch: Batch, times: Array) -> Array:
    """These rows' share of ∇ tr(Σ H)."""
    x, d, offset = batch
    mean = d @ peak.theta[:-1] + offset
    tau = np.exp(peak.theta[-1])
    cov = peak.cov
    variance_of_mean = np.sum(d @ cov[:-1, :-1] * d, axis=1)
    covariance = d @ cov[:-1, -1]
    # Three points at once: the peak, a higher mean, and a higher τ.
    means = mean + NUDGE * np.array([[0], [1], [0]])
    taus = tau * np.exp(NUDGE * np.array([[0], [0], [1]]))
    terms = row_terms(x, means, taus, nodes_for(tau))
    in_mean = variance_of_mean * terms.bend_mean
    mixed = 2 * covariance * terms.bend_mixed
    here, higher_mean, higher_tau = times * (in_mean + mixed + cov[-1, -1] * terms.bend_log_tau)
    return np.append((higher_mean - here) @ d, np.sum(higher_tau - here)) / NUDGE
