"""The IWAE bound on an image's log p(x), which gets tighter with more draws from its q.

Burda, Grosse and Salakhutdinov, Importance weighted autoencoders (2016).
"""

import numpy as np
import scipy
from numpy.random import default_rng
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, whole_number
from vi_helpers.inference.gaussian import log_normal
from vi_helpers.models.vae.model import Autoencoder, images_for, log_likelihood


def log_ratios(model: Autoencoder, x: ArrayLike, n_draws: int, *, rng: Seed = 0) -> Array:
    """log p(x, z) − log q(z) at draws from each image's q, with the shape (draws, images)."""
    images = images_for(model, x)
    generator = default_rng(rng)
    m, s = model.encode(images)

    def at_one_draw() -> Array:
        z = m + s * generator.normal(size=m.shape)
        prior_over_q = np.sum(log_normal(z, 0, 1) - log_normal(z, m, s), axis=1)
        return log_likelihood(images, model.logits(z)) + prior_over_q

    return np.array([at_one_draw() for _ in range(whole_number("n_draws", n_draws))])


def importance_weighted(log_ratios: ArrayLike, n_draws: int) -> Array:
    """Each image's bound with K = `n_draws`: the mean of log((r₁ + … + r_K)/K).

    The rows of `log_ratios` are taken in groups of K, and any that are left over are not used.
    """
    log_r = finite_array("log_ratios", log_ratios, 2)
    K = whole_number("n_draws", n_draws)
    n_groups = len(log_r) // K
    if n_groups == 0:
        raise ValueError(f"n_draws = {K}, but log_ratios has only {len(log_r)} rows. Draw more.")
    groups = log_r[: n_groups * K].reshape(n_groups, K, -1)
    return np.mean(scipy.special.logsumexp(groups, axis=1) - np.log(K), axis=0)
