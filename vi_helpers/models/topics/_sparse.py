"""`lda.local_step` and `lda.expected_counts` for a sparse batch of documents, made fast.

A responsibility is a product: r = exp E[log θ] · exp E[log β] / normaliser. So it is never stored.
Every sum over it is a matrix product of the two weights, called `theta` and `beta` below.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.models.lda import MOST_SWEEPS, SETTLED

Counts = Any  # a SciPy sparse array in CSR form, of shape (documents, words)


@dataclass(frozen=True, eq=False)
class LocalFit:
    """The best local factors for a batch, given the topics."""

    gamma: Array  # (documents, topics)
    expected_counts: Array  # (topics, words)
    elbo: float  # the batch's own terms, which is all but the KL of the topics


def local_steps(
    counts: Counts, log_beta: Array, alpha: float, start: Array | None = None
) -> LocalFit:
    """Fit every document of a batch. `log_beta` is E[log β], of shape (topics, words).

    The sweeps begin at γ = `start`, or else at equal proportions.
    """
    beta, word_shift = _weights(np.ascontiguousarray(log_beta.T))
    gamma = np.ones((counts.shape[0], len(log_beta))) if start is None else start.copy()
    # Documents of like length go together, so that padding at most doubles one.
    _, size_class = np.frexp(np.diff(counts.indptr))
    for each in np.unique(size_class):
        alike = size_class == each
        x, words = _padded(counts[alike])
        gamma[alike] = _settle(x, gamma[alike], beta.take(words, axis=0), alpha)

    theta, document_shift = _weights(dirichlet.expected_log(gamma))
    documents, words = counts.tocoo().coords
    normalisers = np.vecdot(theta.take(documents, axis=0), beta.take(words, axis=0))
    ratios = scipy.sparse.coo_array((counts.data / normalisers, (documents, words)), counts.shape)
    expected_counts = (beta * (ratios.T @ theta)).T

    # At the best r, a word's terms of the ELBO add up to the log of its normaliser.
    log_normalisers = np.log(normalisers) + document_shift[documents] + word_shift[words]
    elbo = counts.data @ log_normalisers - dirichlet.kl(gamma, alpha).sum()
    return LocalFit(gamma, expected_counts, float(elbo))


def _sweep(x: Array, gamma: Array, beta: Array, alpha: float) -> Array:
    """`lda.sweep`. Each document brings only its own words."""
    theta, _ = _weights(scipy.special.digamma(gamma))  # ψ(Σγ) cancels in r
    normalisers = (beta @ theta[:, :, None])[:, :, 0]
    ratios = x / normalisers
    return alpha + theta * (ratios[:, None, :] @ beta)[:, 0, :]


def _settle(x: Array, start: Array, beta: Array, alpha: float) -> Array:
    """Sweep each document from `start` until its γ settles, which most do early."""
    gamma = start.copy()
    rows = np.arange(len(x))
    moving = np.ones(len(x), dtype=bool)
    for _ in range(MOST_SWEEPS):
        old = gamma[rows]
        new = _sweep(x, old, beta, alpha)
        gamma[rows[moving]] = new[moving]
        moving &= np.abs(new - old).mean(axis=1) > SETTLED
        if not moving.any():
            break
        if moving.mean() < 0.75:  # dropping the settled ones costs a copy, so wait for several
            x, beta, rows = x[moving], beta[moving], rows[moving]
            moving = np.ones(len(rows), dtype=bool)
    return gamma


def _weights(logs: Array) -> tuple[Array, Array]:
    """exp(logs − shift), and the shift, which is each row's largest entry.

    A prior of 0.001 makes logs of −1000. The floor keeps a product of two weights above zero.
    """
    shift = logs.max(axis=1)
    return np.exp(np.maximum(logs - shift[:, None], -300)), shift


def _padded(counts: Counts) -> tuple[Array, Any]:
    """A row for each document of its nonzero counts, and of their words, filled out with zeros."""
    lengths = np.diff(counts.indptr)
    filled = np.arange(lengths.max()) < lengths[:, None]
    x = np.zeros(filled.shape)
    words = np.zeros(filled.shape, dtype=int)
    x[filled], words[filled] = counts.data, counts.indices
    return x, words
