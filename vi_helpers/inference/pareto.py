"""Pareto k: how heavy is the upper tail of the importance ratios p(x, z)/q(z)?

Vehtari, Simpson, Gelman, Yao and Gabry, Pareto smoothed importance sampling (2024). Its use on a
variational fit is from Yao, Vehtari, Simpson and Gelman, Yes, but did it work? (2018).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import (
    Array,
    finite_array,
    positive_number,
    refuse_masked,
    whole_number,
)

GOOD = 0.5
UNRELIABLE = 0.7
SHORTEST_TAIL = 5


def pareto_k(log_ratios: ArrayLike, *, r_eff: float = 1.0) -> float:
    """The shape of the ratios' tail, from log p(x, z) − log q(z) at S draws z from q.

    Below 0.5, q covers the posterior well. Above 0.7, the posterior has mass where q seldom goes.
    With fewer than about 2,200 draws the limit is lower, and `pareto_threshold(S)` gives it.
    k is −∞ if the largest ratios are all equal, as when q is exact. `r_eff` is the draws'
    effective sample size over S, which is 1 for independent draws.
    """
    ordered = np.sort(_checked(log_ratios))
    n_draws = len(ordered)
    n_tail = math.ceil(min(n_draws / 5, 3 * math.sqrt(n_draws / positive_number("r_eff", r_eff))))
    if n_tail < SHORTEST_TAIL:
        raise ValueError(f"log_ratios has {n_draws} values: too few to have a tail. Use thousands.")
    tail = ordered[-n_tail:]
    cutoff, largest = ordered[-n_tail - 1], ordered[-1]
    if cutoff == -np.inf:
        return np.inf
    if largest - cutoff < 1e-9 + 100 * np.spacing(abs(largest)):  # equal but for rounding
        return -np.inf
    excess = np.exp(tail[tail > cutoff] - largest) - np.exp(cutoff - largest)
    if len(excess) < SHORTEST_TAIL or lower_quartile(excess) < 1e-300:  # a few outweigh the rest
        return np.inf
    # A weak prior, worth ten draws, pulls the estimate towards 0.5.
    return (len(excess) * tail_shape(excess) + 10 * 0.5) / (len(excess) + 10)


def pareto_threshold(n_draws: int) -> float:
    """The highest Pareto k at which so many draws can be trusted: min(1 − 1/log₁₀ S, 0.7)."""
    return min(1 - 1 / math.log10(whole_number("n_draws", n_draws, least=2)), UNRELIABLE)


def pareto_k_of_a_fit(log_ratios: Array) -> float:
    """`pareto_k`, without its false alarm about a q that is all but exact.

    That reads the shape of the tail, however little the ratios in it differ. If the draws are 99%
    effective, reweighting them could move no mean by more than 0.1 sd. Then a high k gives way to
    Hill's estimate of the same number, the mean excess of the tail's logs, which sees its size.
    """
    k = pareto_k(log_ratios)
    if not k > GOOD or log_ratios.max() == -np.inf:
        return k
    weights = np.exp(log_ratios - log_ratios.max())
    if weights.mean() ** 2 / np.mean(weights**2) < 0.99:
        return k
    n_largest = 3 * math.isqrt(len(log_ratios))
    cutoff, *tail = np.sort(log_ratios)[-n_largest:]
    return float(np.mean(tail) - cutoff)


def tail_shape(excess: Array) -> float:
    """k of a generalised Pareto distribution, P(X > x) = (1 − θx)^(−1/k), from sorted values.

    Given θ, the likeliest k is the mean of log(1 − θx). Zhang and Stephens (2009) average θ over
    a grid, with its likelihood as the weight.
    """
    n_grid = 30 + math.isqrt(len(excess))
    steps = 1 - np.sqrt(n_grid / (np.arange(n_grid) + 0.5))
    theta = 1 / excess[-1] + steps / (3 * lower_quartile(excess))
    theta = theta[theta != 0]
    k = np.log1p(-np.outer(theta, excess)).mean(axis=1)
    log_likelihood = len(excess) * (np.log(-theta / k) - k - 1)
    best = np.average(theta, weights=np.exp(log_likelihood - log_likelihood.max()))
    return float(np.log1p(-best * excess).mean())


def lower_quartile(ordered: Array) -> float:
    return float(ordered[(len(ordered) + 2) // 4 - 1])


def _checked(log_ratios: ArrayLike) -> Array:
    """As floats. −∞ is allowed: it is a draw that the posterior rules out."""
    refuse_masked("log_ratios", log_ratios)
    ruled_out = np.asarray(log_ratios, dtype=object) == -np.inf
    if np.any(ruled_out):
        log_ratios = np.where(ruled_out, 0.0, np.asarray(log_ratios, dtype=object))
    return np.where(ruled_out, -np.inf, finite_array("log_ratios", log_ratios, 1))
