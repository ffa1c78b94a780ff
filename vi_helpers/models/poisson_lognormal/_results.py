"""The posteriors that this model's fits return."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.draws import Draws
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.on_grid import Tabulated
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.models.normal import sigma_marginal
from vi_helpers.models.poisson_lognormal._columns import Covariate
from vi_helpers.models.poisson_lognormal._trace import Trace
from vi_helpers.models.poisson_lognormal.updates import Globals


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Regression(Posterior):
    """A fit that may have covariates. It remembers them, so that `replicate` can read new rows."""

    _covariates: tuple[Covariate, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RegressionDraws(Draws, Regression):
    """The draws of `mcmc`."""


@dataclass(frozen=True, eq=False)
class HeavyTailed(Tabulated):
    """Beyond the table, P(X > x) falls as x^−`power`. Only lower moments than that are finite."""

    power: float

    def mean(self) -> float:
        return super().mean() if self.power > 1 else np.inf

    def std(self) -> float:
        return super().std() if self.power > 2 else np.inf


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GridPosterior(Posterior):
    """`mass[i, j]` is the probability of the cell around `mu[i, j]` and `sigma[i]`."""

    mu: Array
    sigma: Array
    mass: Array
    log_evidence: float
    _tail_power: float
    _kind: ClassVar[str] = EXACT

    @property
    def density(self) -> Array:
        """p(μ, σ | counts) at each point of the grid."""
        return self.mass / np.gradient(self.mu, axis=1) / np.gradient(self.sigma)[:, None]

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng = np.random.default_rng(rng)
        cells = rng.choice(self.mass.size, whole_number("n", n), p=self.mass.ravel())
        i, j = np.unravel_index(cells, self.mass.shape)
        across, up = rng.uniform(-0.5, 0.5, (2, n))
        mu = self.mu[i, j] + across * (self.mu[i, 1] - self.mu[i, 0])
        return np.column_stack([mu, self.sigma[i] * (self.sigma[1] / self.sigma[0]) ** up])

    def _marginal(self, index: int) -> Marginal:
        if index == 1:
            density = self.mass.sum(axis=1) / np.gradient(self.sigma)
            return HeavyTailed(self.sigma, density, self._tail_power)
        points = np.linspace(self.mu.min(), self.mu.max(), 4001)
        rows = zip(self.mu, self.mass / np.gradient(self.mu, axis=1), strict=True)
        parts = [np.interp(points, mu, density, left=0, right=0) for mu, density in rows]
        return Tabulated(points, np.sum(parts, axis=0))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanFieldPosterior(Regression):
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
        w = self.mean + rng.standard_normal((whole_number("n", n), len(self.mean))) @ self.root.T
        return np.column_stack([w, np.sqrt(self.b / rng.gamma(self.a, size=n))])

    def _marginal(self, index: int) -> Marginal:
        if index == len(self.mean):
            return sigma_marginal(self.a, self.b)
        return scipy.stats.norm(self.mean[index], np.linalg.norm(self.root[index]))


def mean_field_posterior(
    q: Globals,
    trace: Trace,
    names: tuple[str, ...],
    to_user_units: Array,
    converged: bool,
    covariates: tuple[Covariate, ...] = (),
) -> MeanFieldPosterior:
    path = np.array(trace.path)
    path[:, :-1] = path[:, :-1] @ to_user_units.T
    return MeanFieldPosterior(
        names=names,
        mean=to_user_units @ q.M,
        root=to_user_units @ np.linalg.cholesky(q.V),
        a=float(q.a),
        b=float(q.b),
        path=path,
        elbo=np.array(trace.elbo),
        converged=converged,
        _covariates=covariates,
    )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CalibratedFit(Regression):
    """A Gaussian over the weights w, on the standardised scale, and log σ.

    `elbo` holds the mean-field bound at the start of each Newton step on all the rows.
    `caution` repeats the warning, if there was one.
    """

    elbo: Array
    caution: str
    _q: Gaussian
    _to_user_units: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        draws = self._q.sample(n, rng)
        return np.column_stack([draws[:, :-1] @ self._to_user_units.T, np.exp(draws[:, -1])])

    def _marginal(self, index: int) -> Marginal:
        mean, root = self._q.mean, self._q.cholesky
        if index == len(mean) - 1:
            return scipy.stats.lognorm(self._q.sd[-1], scale=np.exp(mean[-1]))
        row = self._to_user_units[index]
        return scipy.stats.norm(row @ mean[:-1], np.linalg.norm(row @ root[:-1]))

    def _caption(self) -> str:
        return self.caution
