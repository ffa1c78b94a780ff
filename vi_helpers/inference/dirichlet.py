"""The Dirichlet distribution over proportions θ, with its concentrations α along the last axis."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, floats
from vi_helpers.inference.labels import aligned_to_broadcast

__all__ = ["expected_log", "kl"]


def expected_log(alpha: Array) -> Array:
    """E[log θₖ] = ψ(αₖ) − ψ(Σⱼ αⱼ), in the shape of `alpha`."""
    alpha = floats("alpha", alpha)
    digamma = scipy.special.digamma
    return digamma(alpha) - digamma(np.sum(alpha, axis=-1, keepdims=True))


def log_normaliser(alpha: Array) -> Array:
    """log B(α) = Σₖ log Γ(αₖ) − log Γ(Σₖ αₖ), from shape (..., K) to shape (...)."""
    log_gamma = scipy.special.gammaln
    return np.sum(log_gamma(alpha), axis=-1) - log_gamma(np.sum(alpha, axis=-1))


def kl(alpha: Array, prior: ArrayLike) -> Array:
    """KL(Dir(alpha) ‖ Dir(prior)), from shape (..., K) to shape (...).

    One number for `prior` stands for K equal concentrations.
    """
    alpha, prior = aligned_to_broadcast({"alpha": alpha, "prior": prior})
    alpha = floats("alpha", alpha)
    prior = floats("prior", prior) * np.ones(alpha.shape[-1])
    excess = np.sum((alpha - prior) * expected_log(alpha), axis=-1)
    return excess - log_normaliser(alpha) + log_normaliser(prior)
