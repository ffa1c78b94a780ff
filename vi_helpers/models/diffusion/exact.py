"""Data for which nothing need be learnt: a mixture of Gaussians is still one after any noising."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, finite_array, frozen, refuse, whole_number
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.models.diffusion.chain import Chain, Step
from vi_helpers.models.diffusion.model import Model


class Mixture:
    """Σₖ πₖ N(mₖ, Sₖ), from K `weights`, `means` of shape (K, d) and `covariances` (K, d, d)."""

    def __init__(self, weights: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        self.weights = frozen(finite_array("weights", weights, 1))
        refuse("weights", self.weights, self.weights <= 0, "is not above zero. Leave it out")
        if not np.isclose(self.weights.sum(), 1, rtol=1e-8, atol=0):
            raise ValueError(f"weights add up to {self.weights.sum()}. Divide them by their sum.")
        self.means = frozen(finite_array("means", means, 2))
        self.covariances = frozen(covariances)
        K = len(self.weights)
        self.dim = self.means.shape[1]
        if len(self.means) != K or self.covariances.shape != (K, self.dim, self.dim):
            shapes = f"means has shape {self.means.shape}, and covariances {self.covariances.shape}"
            raise ValueError(f"{shapes}. With {K} weights, pass ({K}, d) and ({K}, d, d).")
        self.components = list(map(Gaussian, self.means, self.covariances))

    def marginal(self, i: int) -> "Mixture":
        """The distribution of coordinate i alone."""
        return Mixture(self.weights, self.means[:, [i]], self.covariances[:, [i]][:, :, [i]])

    def noised(self, alpha: float) -> "Mixture":
        """The distribution of √α x + √(1 − α) ε."""
        covariances = alpha * self.covariances + (1 - alpha) * np.eye(self.dim)
        return Mixture(self.weights, np.sqrt(alpha) * self.means, covariances)

    def sample(self, n: int, rng: Seed = 0) -> Array:
        """n draws, of shape (n, d)."""
        generator = np.random.default_rng(rng)
        k = generator.choice(len(self.weights), size=whole_number("n", n), p=self.weights)
        roots = np.linalg.cholesky(self.covariances)
        eps = generator.normal(size=(n, self.dim))
        return self.means[k] + np.einsum("nij,nj->ni", roots[k], eps)

    def log_density(self, z: Array) -> Array:
        """From (n, d) to (n,)."""
        return scipy.special.logsumexp(self._log_joint(z), axis=0)

    def score(self, z: Array) -> Array:
        """∇ log density, (n, d): each component's own score, weighted by its responsibility."""
        responsibilities = scipy.special.softmax(self._log_joint(z), axis=0)
        scores = np.array([(each.mean - z) @ each.precision for each in self.components])
        return np.sum(responsibilities[:, :, None] * scores, axis=0)

    def _log_joint(self, z: Array) -> Array:
        """log πₖ + log N(z; mₖ, Sₖ), of shape (K, n)."""
        return np.log(self.weights)[:, None] + [each.log_density(z) for each in self.components]


def ideal(data: Mixture, chain: Chain) -> Model:
    """The model with the highest mean ELBO. It predicts E[ε | zₜ] = −√(1 − αₜ) ∇ log q(zₜ)."""
    noised = [data.noised(alpha) for alpha in chain.alpha]

    def predict(z: Array, t: Step) -> Array:
        noise = np.empty(z.shape)
        for step in np.unique(t):
            rows = np.broadcast_to(t == step, len(z))
            noise[rows] = -np.sqrt(1 - chain.alpha[step]) * noised[step].score(z[rows])
        return noise

    return Model(chain, predict, data.dim)
