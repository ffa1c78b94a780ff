"""The mathematics of latent Dirichlet allocation, on a batch of documents. `topics` fits with it.

Topic k is βₖ ~ Dir(η) over words, and document d has proportions θ_d ~ Dir(α) over topics. Each
of its words picks a topic z ~ θ_d, and is drawn from β_z. The factors are q(βₖ) = Dir(λₖ),
q(θ_d) = Dir(γ_d), and for the x_dv copies of word v in document d the responsibilities

    r_dvk = exp E[log θ_dk] · exp E[log β_kv] / normaliser_dv.

They are never stored: every sum over them is a matrix product of the two weights, called `theta`
and `beta` below. Hoffman, Blei and Bach, Online learning for latent Dirichlet allocation (2010).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array

Counts = Any  # a SciPy sparse array in CSR form, of shape (documents, words)

SETTLED = 1e-3  # the mean change in γ_d, in words, at which a document is done
MOST_SWEEPS = 100


@dataclass(frozen=True, eq=False)
class LocalFit:
    """The best local factors for a batch, given the topics."""

    gamma: Array  # (documents, topics)
    topic_words: Array  # (topics, words): Σ_d x_dv r_dvk, how often each topic gave each word
    elbo: float  # the batch's own terms, which is all but the KL of the topics


def local_step(counts: Counts, log_beta: Array, alpha: float) -> LocalFit:
    """Fit every document of a batch. `log_beta` is E[log β], of shape (topics, words)."""
    beta, word_shift = _weights(np.ascontiguousarray(log_beta.T))
    gamma = np.empty((counts.shape[0], len(log_beta)))
    size_class = np.frexp(np.diff(counts.indptr))[1]  # so that padding at most doubles a document
    for each in np.unique(size_class):
        x, words = _padded(counts[size_class == each])
        gamma[size_class == each] = _settle(x, beta.take(words, axis=0), alpha)

    theta, document_shift = _weights(dirichlet.expected_log(gamma))
    documents, words = places = counts.tocoo().coords
    normalisers = np.vecdot(theta.take(documents, axis=0), beta.take(words, axis=0))
    ratios = scipy.sparse.coo_array((counts.data / normalisers, places), shape=counts.shape)
    # At the best r, a word's terms of the ELBO add up to the log of its normaliser.
    log_normalisers = np.log(normalisers) + document_shift[documents] + word_shift[words]
    elbo = counts.data @ log_normalisers - dirichlet.kl(gamma, alpha).sum()
    return LocalFit(gamma, (beta * (ratios.T @ theta)).T, float(elbo))


def sweep(x: Array, gamma: Array, beta: Array, alpha: float) -> Array:
    """Update r, and then γ_dk = α + Σ_v x_dv r_dvk.

    Each document brings only its own words: `x` has shape (documents, length), and `beta`, their
    weights, (documents, length, topics).
    """
    theta, _ = _weights(scipy.special.digamma(gamma))  # ψ(Σγ) cancels in r
    normalisers = (beta @ theta[:, :, None])[:, :, 0]
    return alpha + theta * ((x / normalisers)[:, None, :] @ beta)[:, 0, :]


def global_step(topic_words: Array, eta: float, scale: float) -> Array:
    """The best λ, were the corpus `scale` copies of the batch."""
    return eta + scale * topic_words


def _settle(x: Array, beta: Array, alpha: float) -> Array:
    """Sweep each document from equal proportions until its γ settles, which most do early."""
    gamma = np.ones((len(x), beta.shape[-1]))
    rows, moving = np.arange(len(x)), np.ones(len(x), dtype=bool)
    for _ in range(MOST_SWEEPS):
        old = gamma[rows]
        new = sweep(x, old, beta, alpha)
        gamma[rows[moving]] = new[moving]
        moving &= np.abs(new - old).mean(axis=1) > SETTLED
        if not moving.any():
            break
        if moving.mean() < 0.75:  # dropping the settled ones costs a copy, so wait for several
            x, beta, rows, moving = x[moving], beta[moving], rows[moving], moving[moving]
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
    x, words = np.zeros(filled.shape), np.zeros(filled.shape, dtype=int)
    x[filled], words[filled] = counts.data, counts.indices
    return x, words
