"""The updates of notebook 12, in its symbols: latent Dirichlet allocation.

There are K topics and V words, and a document has x[v] copies of word v. The factors are
q(βₖ) = Dir(λₖ) for each topic, q(θ) = Dir(γ) for a document's proportions, and the responsibility
r[k, v] for a word's label. The priors' concentrations are η for a topic and α for a document.

`topics.svi` takes its global step from here. For the local step it has a faster version.

Hoffman, Blei and Bach, Online learning for latent Dirichlet allocation (2010).
"""

import numpy as np
import scipy

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import blend

SETTLED = 1e-3  # the mean change in γ, in words, at which a document is done
MOST_SWEEPS = 100


def responsibilities(gamma: Array, b: Array) -> Array:
    """r[k, v] ∝ exp(t[k] + b[k, v]), where t = E[log θ] and b = E[log β]."""
    t = dirichlet.expected_log(gamma)
    return scipy.special.softmax(t[:, None] + b, axis=0)


def concentrations(x: Array, r: Array, alpha: float) -> Array:
    """γ[k] = α + Σᵥ x[v] r[k, v]: the prior, plus the words that topic k is expected to give."""
    return alpha + r @ x


def local_step(x: Array, b: Array, alpha: float) -> tuple[Array, Array]:
    """One document's γ and r: sweep from equal proportions until γ converges.

    `topics.svi` gets the same for a whole batch at once, from only the words that occur.
    """
    gamma = np.ones(len(b))
    for _ in range(MOST_SWEEPS):
        old = gamma
        r = responsibilities(gamma, b)
        gamma = concentrations(x, r, alpha)
        if np.abs(gamma - old).mean() <= SETTLED:
            break
    return gamma, responsibilities(gamma, b)


def expected_counts(x: Array, r: Array) -> Array:
    """c[k, v] = Σ x[d, v] r[d, k, v] over a batch's documents d: how often k gave the word v."""
    return np.sum(x[:, None, :] * r, axis=0)


def global_step(topic_words: Array, eta: float, scale: float) -> Array:
    """λ̂ = η + (n/B) c, which is the result of a step with ρ = 1. `scale` is n/B."""
    c = topic_words
    return eta + scale * c


def svi_step(lam: Array, c: Array, eta: float, scale: float, rho: float) -> Array:
    """λ + ρ (λ̂ − λ). The natural gradient is λ̂ − λ, since the Fisher matrix cancels."""
    target = global_step(c, eta, scale)
    return blend(lam, target, rho)


def sweep(x: Array, gamma: Array, beta: Array, alpha: float) -> Array:
    """One sweep for each of several documents: update r, and then return the new γ.

    Unlike the notebook's `sweep`, it is given exp E[log β] in place of λ, as `beta[d, v, k]`.
    """
    beta = np.broadcast_to(beta, (*x.shape, gamma.shape[1]))
    new_gamma = np.empty(gamma.shape)
    for d in range(len(x)):
        with np.errstate(divide="ignore"):  # a topic may never give a word
            b = np.log(beta[d].T)
        r = responsibilities(gamma[d], b)
        new_gamma[d] = concentrations(x[d], r, alpha)
    return new_gamma
