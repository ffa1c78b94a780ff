"""The probability of a count, with its latent log rate integrated out."""

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, chunks, finite_array, refuse, refuse_masked
from vi_helpers.inference.labels import aligned_to_broadcast
from vi_helpers.models.poisson_lognormal._inputs import check_counts
from vi_helpers.models.poisson_lognormal.local import free_factors


def log_pmf(k: ArrayLike, mu: ArrayLike, sigma: ArrayLike) -> Array:
    """log p(k | μ, σ) = log ∫ Poisson(k | eᶻ) N(z; μ, σ²) dz, by quadrature, to about 1e-9.

    The three arguments broadcast against one another, as in NumPy. Pandas objects are paired by
    label, and the result is in the order of the first.
    """
    _check(k, mu, sigma)
    paired = aligned_to_broadcast({"k": k, "mu": mu, "sigma": sigma})
    k, mu, sigma = (np.asarray(values, dtype=float) for values in paired)
    try:
        k, mu, sigma = np.broadcast_arrays(k, mu, sigma)
    except ValueError:
        shapes = f"k, mu and sigma have shapes {k.shape}, {mu.shape} and {sigma.shape}"
        raise ValueError(f"{shapes}. Pass shapes that broadcast together.") from None
    parts = [
        free_factors(k.flat[rows], mu.flat[rows], sigma.flat[rows] ** -2, nodes=None).log_marginal
        for rows in chunks(k.size, 1024)
    ]
    return np.concatenate(parts).reshape(k.shape)[()]


def _check(k: ArrayLike, mu: ArrayLike, sigma: ArrayLike) -> None:
    k = _any_shape("k", k)
    mu = _any_shape("mu", mu)
    sigma = _any_shape("sigma", sigma)
    check_counts("k", k.ravel())
    refuse("sigma", sigma, sigma <= 0, "is not above zero. Pass a standard deviation")


def _any_shape(name: str, values: ArrayLike) -> Array:
    refuse_masked(name, values)
    return finite_array(name, values, np.ndim(values))
