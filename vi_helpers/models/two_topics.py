"""One document and two known topics: small enough to have an exact posterior.

There are two words. Each topic gives its own word with probability `purity`, and otherwise the
other's. θ, the first topic's proportion, is uniform under the prior.
"""

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.models import lda

THETA = (np.arange(500) + 0.5) / 500


def exact(x: tuple[int, int], purity: float) -> Array:
    """The density of p(θ | x) at THETA, for a document with these counts of the two words."""
    first_word = THETA * purity + (1 - THETA) * (1 - purity)
    log_likelihood = x[0] * np.log(first_word) + x[1] * np.log1p(-first_word)
    return len(THETA) * scipy.special.softmax(log_likelihood)


def approximation(x: tuple[int, int], purity: float) -> Array:
    """The density of the mean-field q(θ) at THETA."""
    log_beta = np.log([[purity, 1 - purity], [1 - purity, purity]])
    gamma, _ = lda.local_step(np.array(x), log_beta, alpha=1)
    return len(THETA) * scipy.special.softmax((gamma - 1) @ np.log([THETA, 1 - THETA]))


def mean_and_sd(density: Array) -> tuple[float, float]:
    mean = np.average(THETA, weights=density)
    return mean, np.sqrt(np.average((THETA - mean) ** 2, weights=density))
