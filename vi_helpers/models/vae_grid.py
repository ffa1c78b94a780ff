"""What an autoencoder approximates, computed on a grid. With two latent dimensions that is cheap.

The gap between log p(x) and the ELBO is split as in Cremer, Li and Duvenaud, Inference
suboptimality in variational autoencoders (2018).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.vae.model import Autoencoder, images_for

__all__ = ["compare"]

AXIS = np.linspace(-6, 6, 201)  # the grid's values of z₁, and of z₂
CHUNK = 32  # images whose grids are held in memory at once
TOLERANCE = 0.01  # nats of error in an image's log p(x), above which we warn


class Grid:
    """The decoder's logits at every point of a square. They serve for all images."""

    def __init__(self, model: Autoencoder, axis: Array = AXIS) -> None:
        self.model, self.axis = model, axis
        z = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1).reshape(-1, 2)
        self.logits = model.logits(z)
        log_prior_mass = log_normal(z, 0, 1).sum(axis=1) + 2 * np.log(axis[1] - axis[0])
        self.terms_without_x = log_prior_mass - np.logaddexp(0, self.logits).sum(axis=1)

    def log_masses(self, images: Array) -> Iterator[Array]:
        """For each image, the log of p(x, z) times a cell's area. z₁ runs down, and z₂ across."""
        for rows in chunks(len(images), CHUNK):
            block = images[rows] @ self.logits.T + self.terms_without_x
            yield from block.reshape(-1, len(self.axis), len(self.axis))


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each image's exact log p(x), with the encoder's q and the best q of the same family.

    Each array has a row for each image. A q is (m₁, m₂, log s₁, log s₂), and each KL is from a q
    to the exact posterior.
    """

    grid: Grid
    images: Array
    log_evidence: Array
    encoder_q: Array
    best_q: Array
    encoder_kl: Array
    best_kl: Array

    @property
    def elbo(self) -> Array:
        return self.log_evidence - self.encoder_kl

    @property
    def approximation_gap(self) -> Array:
        """What is lost because no q of the family is the posterior."""
        return self.best_kl

    @property
    def amortisation_gap(self) -> Array:
        """What is lost because the encoder does not give the best q."""
        return self.encoder_kl - self.best_kl


def log_evidence(model: Autoencoder, x: ArrayLike) -> Array:
    """Each image's log p(x), as a sum over the grid."""
    images = _checked(model, x)
    totals, errors = np.transpose([log_total(each) for each in Grid(model).log_masses(images)])
    _warn_if_large(errors)
    return totals


def log_total(log_mass: Array) -> tuple[float, float]:
    """The log of the sum, and a guide to its error.

    The guide is the share of the outermost cells, plus the change on using only every other row
    and column. The first is large if the grid is too narrow, and the second if it is too coarse.
    """
    peak = log_mass.max()
    mass = np.exp(log_mass - peak)
    total = mass.sum()
    outermost = total - mass[1:-1, 1:-1].sum()
    coarser = 4 * mass[::2, ::2].sum()
    return peak + np.log(total), (outermost + abs(coarser - total)) / total


def kl_and_gradient(phi: Array, log_posterior: Array) -> tuple[float, Array]:
    """KL(q ‖ posterior) between the two sets of cells' probabilities, and its gradient in φ.

    φ is (m₁, m₂, log s₁, log s₂). The gradient is the score-function formula, E_q[h f], with
    f = log q − log posterior and the KL as its baseline.
    """
    m = phi[:2, None]
    s = np.exp(phi[2:, None])
    eps = (AXIS - m) / s  # a row for each of q's two factors
    log_q = -(eps**2) / 2
    log_q -= np.logaddexp.reduce(log_q, axis=1, keepdims=True)
    q = np.exp(log_q)
    entropies = -np.sum(q * log_q, axis=1, keepdims=True)
    # Each row of f is a function of one coordinate, with the other averaged out.
    f = log_q - entropies[::-1] - np.array([log_posterior @ q[1], q[0] @ log_posterior])
    kl = q[0] @ f[0]
    scores = np.array([eps / s, eps**2 - 1])
    return kl, np.sum(q * scores * (f - kl), axis=2).ravel()


def peaks(log_posterior: Array) -> Array:
    """The z of each local maximum that is high enough to matter, as rows."""
    is_peak = log_posterior == scipy.ndimage.maximum_filter(log_posterior, size=3)
    return AXIS[np.argwhere(is_peak & (log_posterior > log_posterior.max() - 4))]


def closest_q(log_posterior: Array, start: Array) -> tuple[float, Array]:
    """The smallest KL that we find, and its φ.

    A posterior with several modes has several minima, so we search from each of its peaks too.
    """
    starts = [start, *(np.append(peak, start[2:]) for peak in peaks(log_posterior))]
    limits = [(AXIS[0], AXIS[-1])] * 2 + [(-5, 1)] * 2
    searches = [
        scipy.optimize.minimize(kl_and_gradient, phi, (log_posterior,), jac=True, bounds=limits)
        for phi in starts
    ]
    best = min(searches, key=lambda search: search.fun)
    return best.fun, best.x


def compare(model: Autoencoder, x: ArrayLike) -> Comparison:
    """Hold the encoder's q of each image against its exact posterior, and against the best q."""
    images = _checked(model, x)
    m, s = model.encode(images)
    encoder_q = np.hstack([m, np.log(s)])
    grid = Grid(model)
    totals, errors, encoder_kls, best_kls = np.empty((4, len(images)))
    best_q = np.empty_like(encoder_q)
    log_masses = grid.log_masses(images)
    for i in with_progress(range(len(images)), "The best q of each image"):
        log_mass = next(log_masses)
        totals[i], errors[i] = log_total(log_mass)
        log_posterior = log_mass - totals[i]
        encoder_kls[i], _ = kl_and_gradient(encoder_q[i], log_posterior)
        best_kls[i], best_q[i] = closest_q(log_posterior, encoder_q[i])
    _warn_if_large(errors)
    return Comparison(grid, images, totals, encoder_q, best_q, encoder_kls, best_kls)


def _checked(model: Autoencoder, x: ArrayLike) -> Array:
    if model.dim != 2:
        raise ValueError(
            f"The model has dim = {model.dim}, and the grid has two dimensions. "
            "Bound its log p(x) with vae.importance_weighted instead."
        )
    return images_for(model, x)


def _warn_if_large(errors: Array) -> None:
    if n_doubtful := np.sum(errors > TOLERANCE):
        warn(
            f"The grid may be too coarse or too narrow for {n_doubtful} of the {len(errors)} "
            "posteriors, so its results for those images are not exact.",
            depth=2,
        )
