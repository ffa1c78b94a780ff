"""Probabilistic PCA, fitted by EM: z ~ N(0, I) and x | z ~ N(Wz, σ²I), for centred rows x.

EM is coordinate ascent on the ELBO. The E step sets each row's q to its exact posterior, and the
M step finds the best θ = (W, σ²) for those q.

Tipping and Bishop, Probabilistic principal component analysis (1999).
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole_number
from vi_helpers.inference.gaussian import LOG_2PI

__all__ = ["Factors", "Theta", "closed_form", "e_step", "em", "log_likelihood", "m_step"]


@dataclass(frozen=True, eq=False)
class Theta:
    """W, of shape (columns, dim), and the variance σ² of the noise."""

    W: Array
    variance: float


@dataclass(frozen=True, eq=False)
class Factors:
    """q(zᵢ) = N(means[i], cov). The shapes are (rows, dim) and (dim, dim)."""

    means: Array
    cov: Array


def e_step(theta: Theta, x: ArrayLike) -> Factors:
    """Each row's posterior: S = (I + WᵀW/σ²)⁻¹, and mᵢ = S Wᵀxᵢ/σ²."""
    x = _rows_for(theta, x)
    W = theta.W
    variance = theta.variance
    cov = scipy.linalg.inv(np.eye(W.shape[1]) + W.T @ W / variance)
    return Factors(x @ W @ cov / variance, cov)


def m_step(q: Factors, x: Array) -> Theta:
    """A regression of x on z, with averages under q in place of the z that we cannot see."""
    second_moment = q.means.T @ q.means + len(x) * q.cov
    W = scipy.linalg.solve(second_moment, q.means.T @ x).T
    return Theta(W, squared_error(W, q, x) / x.shape[1])


def em(x: ArrayLike, dim: int, n_steps: int, *, rng: Seed = 0) -> list[Theta]:
    """A random start, and then θ after each round of an E step and an M step."""
    x = _checked(x, dim)
    W = x.std() * np.random.default_rng(rng).normal(size=(x.shape[1], dim))
    path = [Theta(W, x.var())]
    for _ in range(whole_number("n_steps", n_steps)):
        path.append(m_step(e_step(path[-1], x), x))
    return path


def squared_error(W: Array, q: Factors, x: Array) -> float:
    """E_q ‖x − Wz‖², averaged over the rows."""
    return np.sum((x - q.means @ W.T) ** 2) / len(x) + np.trace(W @ q.cov @ W.T)


def elbo(theta: Theta, q: Factors, x: Array) -> float:
    """E_q[log p(x | z)] − KL(q ‖ prior), averaged over the rows."""
    normaliser = x.shape[1] * (LOG_2PI + np.log(theta.variance))
    reconstruction = -(squared_error(theta.W, q, x) / theta.variance + normaliser) / 2
    mean_square = np.sum(q.means**2) / len(x) + np.trace(q.cov)
    kl = (mean_square - len(q.cov) - np.linalg.slogdet(q.cov).logabsdet) / 2
    return reconstruction - kl


def log_likelihood(theta: Theta, x: ArrayLike) -> float:
    """log p(x | θ), averaged over the rows. With z integrated out, x ~ N(0, WWᵀ + σ²I)."""
    x = _rows_for(theta, x)
    n_rows, n_columns = x.shape
    cov = theta.W @ theta.W.T + theta.variance * np.eye(n_columns)
    mean_square = np.trace(np.linalg.solve(cov, x.T @ x / n_rows))
    return -(mean_square + np.linalg.slogdet(cov).logabsdet + n_columns * LOG_2PI) / 2


def closed_form(x: ArrayLike, dim: int) -> Theta:
    """The likeliest θ. Any rotation of z gives another that is just as likely.

    W lies along the `dim` directions in which the rows vary most, and σ² is their mean variance
    in all the other directions.
    """
    x = _checked(x, dim)
    # These are the eigenvectors of xᵀx. Forming xᵀx would round away the smaller columns.
    _, singular_values, directions = np.linalg.svd(np.linalg.qr(x, mode="r"), full_matrices=False)
    variances = singular_values**2 / len(x)  # the largest come first
    noise = variances[dim:].sum() / (x.shape[1] - dim)
    lengths = np.sqrt(np.maximum(variances[:dim] - noise, 0))  # a tie may round below zero
    return Theta(directions[:dim].T * lengths, noise)


def _rows_for(theta: Theta, x: ArrayLike) -> Array:
    x = finite_array("x", x, 2)
    if x.shape[1] != len(theta.W):
        raise ValueError(f"x has {x.shape[1]} columns, and the model has {len(theta.W)}.")
    return x


def _checked(x: ArrayLike, dim: int) -> Array:
    x = finite_array("x", x, 2)
    dim = whole_number("dim", dim)
    if np.abs(x.mean(axis=0)).max() > 1e-3 * x.std():
        raise ValueError("x is not centred. Subtract each column's mean: x - x.mean(axis=0).")
    if (rank := np.linalg.matrix_rank(x)) <= dim:
        raise ValueError(
            f"x varies in only {rank} directions, so dim = {dim} would leave no noise, and the "
            "likelihood would have no maximum. Pass a smaller dim, or more data."
        )
    return x
