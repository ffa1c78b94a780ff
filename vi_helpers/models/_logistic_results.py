"""What the fits of a logistic regression return: summaries, draws and predictions."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import log_concave
from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.gaussian import Gaussian
from vi_helpers.inference.labels import row_labels
from vi_helpers.inference.normal_quadrature import average
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.models._design import Units


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LogisticPosterior(Posterior):
    """A distribution over the intercept and the coefficients, in the user's units."""

    _units: Units
    _q: Gaussian  # of w, whose prior is N(0, I)
    _basis: Array  # takes w to the coefficients of the design
    _separable: bool

    def predict(self, X: ArrayLike) -> Any:
        """The average probability that y = 1, for each new row. Labelled rows give a Series."""
        risks = self._risks(self._units.design(X) @ self._basis)
        if row_labels(X) is None:
            return risks
        import pandas as pd  # slow to import, and a fit does without it

        return pd.Series(risks, index=row_labels(X), name="probability")

    @abstractmethod
    def _risks(self, rows: Array) -> Array: ...

    def _caption(self) -> str:
        note = "The outcomes are separable, so only the prior limits the size of the coefficients."
        return f"{super()._caption()} {note * self._separable}".strip()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Approximation(LogisticPosterior):
    """A Gaussian approximation, `q`."""

    @property
    def q(self) -> Gaussian:
        to_user = self._units.to_user @ self._basis
        root = to_user @ self._q.cholesky
        try:
            return Gaussian(to_user @ self._q.mean, root @ root.T)
        except ValueError:
            raise ValueError(
                "In these units, rounding makes q's covariance singular. Centre the columns of X, "
                "and drop any that repeat others. summary, sample and predict are not affected."
            ) from None

    def _risks(self, rows: Array) -> Array:
        variances = np.sum((rows @ self._q.cholesky) ** 2, axis=1)
        return average(scipy.special.expit, rows @ self._q.mean, variances)

    def sample(self, n: int, rng: Seed = 0) -> Array:
        return self._q.sample(n, rng) @ (self._units.to_user @ self._basis).T

    def _marginal(self, index: int) -> Marginal:
        row = self._units.to_user[index] @ self._basis
        return scipy.stats.norm(row @ self._q.mean, np.linalg.norm(row @ self._q.cholesky))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WithBound(Approximation):
    """`elbo` holds a lower bound on log p(y) after each step."""

    elbo: Array


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class WithEstimate(Approximation):
    """`log_evidence` is an estimate of log p(y), which may be too high or too low."""

    log_evidence: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExactPosterior(LogisticPosterior):
    """The posterior on a grid. `log_evidence` is log p(y)."""

    log_evidence: float
    _grids: tuple[log_concave.Grid, ...]  # one along each coefficient
    _log_joint: log_concave.LogDensity
    _kind: ClassVar[str] = EXACT

    def _risks(self, rows: Array) -> Array:
        grid = self._grids[0]
        return np.array([grid.mass @ scipy.special.expit(grid.points @ row) for row in rows])

    def sample(self, n: int, rng: Seed = 0) -> Array:
        n, rng = whole_number("n", n), np.random.default_rng(rng)
        w = log_concave.draws(self._log_joint, self._q, self._grids[0].log_ceiling, n, rng)
        return w @ (self._units.to_user @ self._basis).T

    def _marginal(self, index: int) -> Marginal:
        return self._grids[index].marginal
