"""The reverse process p of a diffusion model, which turns noise into data a step at a time.

    p(z_T) = N(0, 1)        p(zₜ₋₁ | zₜ) = N(μₜ(zₜ), βₜ)        x = z₀

Ho, Jain and Abbeel, Denoising diffusion probabilistic models (2020). Their sampler leaves out the
last step's noise. We keep it, so that the draws have the density which the ELBO bounds.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.models.diffusion.chain import Chain, Step

Predictor = Callable[[Array, Step], Array]
"""From zₜ, of shape (n, d), and t, to a prediction of the noise ε in zₜ, of the same shape."""


@dataclass(frozen=True, eq=False)
class Model:
    """A chain, and a predictor of its noise, for data with `dim` coordinates."""

    chain: Chain
    predict: Predictor
    dim: int

    def mean(self, z: Array, t: int) -> Array:
        """μₜ(z): subtract this step's part of the predicted noise, and undo the scaling."""
        beta, alpha = self.chain.beta[t], self.chain.alpha[t]
        return (z - beta / np.sqrt(1 - alpha) * self.predict(z, t)) / np.sqrt(1 - beta)

    def score(self, z: Array, t: int) -> Array:
        """The estimate of ∇ log q(zₜ) that the noise prediction gives."""
        return -self.predict(z, t) / np.sqrt(1 - self.chain.alpha[t])


def denoise(model: Model, noise: Array) -> Array:
    """Every zₜ of n runs of the sampler, of shape (T + 1, n, d). `noise[t]` goes into zₜ."""
    T, beta = model.chain.T, model.chain.beta
    z = np.empty_like(noise)
    z[T] = noise[T]
    for t in range(T, 0, -1):
        z[t - 1] = model.mean(z[t], t) + np.sqrt(beta[t]) * noise[t - 1]
    return z


def sample(model: Model, n: int, rng: Seed = 0) -> Array:
    """n draws of x from the model, of shape (n, d)."""
    shape = (model.chain.T + 1, whole_number("n", n), model.dim)
    return denoise(model, np.random.default_rng(rng).normal(size=shape))[0]
