"""The global step: the factors q(w) and q(σ²) that all the counts share.

Row i has zᵢ ~ N(wᵀdᵢ, σ²). Without covariates dᵢ = 1, and w is μ alone. The local factors reach
the global ones only through a few sums, so a batch's sums can stand in for those of all the rows.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from math import lgamma
from operator import add
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, Seed, whole
from vi_helpers.inference.posterior import Marginal, Posterior
from vi_helpers.models.normal import sigma_marginal
from vi_helpers.models.poisson_lognormal.inputs import Prior
from vi_helpers.models.poisson_lognormal.local import Factors


class Shared(NamedTuple):
    """q(w) = N(M, V) and q(σ²) = InvGamma(a, b)."""

    M: Array
    V: Array
    a: float
    b: float

    @property
    def tau(self) -> float:
        """E_q[1/σ²]."""
        return self.a / self.b

    @property
    def centre(self) -> Array:
        """M, and then 1/√τ: roughly the means of w and σ."""
        return np.append(self.M, self.tau**-0.5)

    @property
    def sd(self) -> Array:
        """Roughly the sds of w and σ."""
        return np.sqrt(np.append(self.V.diagonal(), 1 / (4 * self.a * self.tau)))


class Sums(NamedTuple):
    """Over the rows, with residuals r = z − Mᵀd: Σ ddᵀ, Σ E[r] d, Σ E[r²] and the local ELBOs."""

    gram: Array
    first: Array
    second: float
    bound: float


LocalStep = Callable[[Array, float], Sums]  # from M and τ


def add_up(local: Factors, d: Array, weights: Array) -> Sums:
    """The sums, where each row counts `weights` times."""
    weighted = d.T * weights
    second, bound = np.sum(weights * local.m2), np.sum(weights * local.log_marginal)
    return Sums(weighted @ d, weighted @ local.m1, second, bound)


def total(parts: Iterable[Sums]) -> Sums:
    """The sums over several chunks of rows."""
    return reduce(lambda so_far, part: Sums._make(map(add, so_far, part)), parts)


def guess(M: Array, sigma: float, gram: Array, prior: Prior) -> Shared:
    """Factors centred on M and `sigma`, as wide as the rows allow. `gram[0, 0]` is n."""
    a = prior.a0 + gram[0, 0] / 2
    V = np.linalg.inv(np.eye(len(M)) / prior.s0**2 + gram / sigma**2).astype(float)
    return Shared(M, V, a, a * sigma**2)


def best_weights(q: Shared, sums: Sums, prior: Prior) -> tuple[Array, Array]:
    """The best q(w), by its natural parameters V⁻¹M and V⁻¹."""
    dim = len(q.M)
    precision = np.eye(dim) / prior.s0**2 + q.tau * sums.gram
    return prior.mean(dim) / prior.s0**2 + q.tau * (sums.first + sums.gram @ q.M), precision


def best_b(V: Array, sums: Sums, prior: Prior) -> float:
    """The best q(σ²) has b = b₀ + Σ E(z − wᵀd)²/2. Its a never changes."""
    return prior.b0 + (sums.second + np.sum(V * sums.gram)) / 2


def global_step(q: Shared, sums: Sums, prior: Prior) -> Shared:
    """The best q(w), and then the best q(σ²) given that."""
    pull, precision = best_weights(q, sums, prior)
    V = np.linalg.inv(precision).astype(float)
    move = V @ (pull - precision @ q.M)
    about_new_mean = sums.second - 2 * move @ sums.first + move @ sums.gram @ move
    return Shared(q.M + move, V, q.a, best_b(V, sums._replace(second=about_new_mean), prior))


def elbo(q: Shared, sums: Sums, prior: Prior) -> float:
    """The ELBO, with every constant.

    The local ELBOs treat w and 1/σ² as if they were M and τ, and `doubt` corrects for that.
    """
    n, dim, digamma = sums.gram[0, 0], len(q.M), scipy.special.digamma(q.a)
    doubt = n * (digamma - np.log(q.a)) / 2 - q.tau * np.sum(q.V * sums.gram) / 2
    squares = np.sum((q.M - prior.mean(dim)) ** 2) + np.trace(q.V)
    kl_w = (squares / prior.s0**2 - dim - np.linalg.slogdet(q.V / prior.s0**2)[1]) / 2
    kl_variance = (q.a - prior.a0) * digamma - lgamma(q.a) + lgamma(prior.a0)
    kl_variance += prior.a0 * np.log(q.b / prior.b0) + q.tau * prior.b0 - q.a
    return float(sums.bound + doubt - kl_w - kl_variance)


def direction(q: Shared, sums: Sums, prior: Prior) -> Array:
    """To first order, how a unit step would move `q.centre`. It is zero at the optimum."""
    pull, precision = best_weights(q, sums, prior)
    in_sigma = (best_b(q.V, sums, prior) / q.b - 1) / (2 * q.tau**0.5)
    return np.append(q.V @ (pull - precision @ q.M), in_sigma)


def gain(q: Shared, local_step: LocalStep, prior: Prior) -> Array | None:
    """The matrix that turns a direction into the distance left, or None if no optimum is near.

    If each step covers a thousandth of the way, a step a thousand times under the tolerance is
    needed before stopping. This is Newton's estimate of that factor, by finite differences.
    """

    def direction_at(centre: Array) -> Array:
        sums = local_step(centre[:-1], centre[-1] ** -2)
        return direction(guess(centre[:-1], centre[-1], sums.gram, prior), sums, prior)

    h, here = 1e-4 * q.centre[-1], direction_at(q.centre)
    slope = np.transpose([here - direction_at(q.centre + e) for e in h * np.eye(len(here))]) / h
    return np.linalg.inv(slope) if np.linalg.eigvals(slope).real.min() > 0 else None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanFieldPosterior(Posterior):
    """q(w) = N(mean, root rootᵀ), in the user's units, and q(σ²) = InvGamma(a, b).

    `path` holds a row (w, σ), and `elbo` the bound, at the start and after each step.
    """

    mean: Array
    root: Array
    a: float
    b: float
    path: Array
    elbo: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        w = self.mean + rng.standard_normal((whole("n", n), len(self.mean))) @ self.root.T
        return np.column_stack([w, np.sqrt(self.b / rng.gamma(self.a, size=n))])

    def _marginal(self, index: int) -> Marginal:
        if index == len(self.mean):
            return sigma_marginal(self.a, self.b)
        return scipy.stats.norm(self.mean[index], np.linalg.norm(self.root[index]))


class Run(NamedTuple):
    """Where an algorithm ended, how it got there, and why that is not the optimum, or ""."""

    q: Shared
    path: Array
    elbo: Array
    fault: str

    def posterior(self, names: tuple[str, ...], to_user_units: Array) -> MeanFieldPosterior:
        return MeanFieldPosterior(
            names=names,
            mean=to_user_units @ self.q.M,
            root=to_user_units @ np.linalg.cholesky(self.q.V),
            a=float(self.q.a),
            b=float(self.q.b),
            path=np.column_stack([self.path[:, :-1] @ to_user_units.T, self.path[:, -1]]),
            elbo=self.elbo,
            converged=not self.fault,
        )
