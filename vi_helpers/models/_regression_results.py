"""What the fits of a linear regression return: summaries, draws and predictions."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.labels import row_labels
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.models._design import Units

if TYPE_CHECKING:
    import pandas as pd


class Scales(NamedTuple):
    """How X and y were standardised. Given β, the centre of y has the variance `leverage`/β."""

    units: Units
    y_centre: float
    y_scale: float
    leverage: float  # 1/rows with an intercept, and 0 without


class Mixture(NamedTuple):
    """One of several distributions, at random. `parts` is SciPy's, with arrays as parameters."""

    probability: Array
    parts: Any

    def mean(self) -> float:
        return float(self.probability @ self.parts.mean())

    def std(self) -> float:
        squares = self.parts.var() + (self.parts.mean() - self.mean()) ** 2
        return float(np.sqrt(self.probability @ squares))

    def pdf(self, x: Any) -> Any:
        return self.parts.pdf(np.expand_dims(x, -1)) @ self.probability

    def ppf(self, q: Any) -> Any:
        return np.vectorize(self._quantile)(q)[()]

    def _quantile(self, q: float) -> float:
        ends = self.parts.ppf(q)  # the mixture's lies among these

        def excess(x: float) -> float:
            return float(self.probability @ self.parts.cdf(x)) - q

        if not excess(ends.min()) < 0 < excess(ends.max()):
            return float(np.median(ends))  # they are the same, apart from rounding
        return scipy.optimize.brentq(excess, ends.min(), ends.max(), xtol=1e-300, maxiter=1000)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RegressionPosterior(Posterior):
    """Over the intercept, the weights and the noise's standard deviation `sigma`.

    The methods use the data's units. The attributes are for the standardised data: the weights have
    the mean `m` and the covariance `S` = LLᵀ.
    """

    m: Array
    L: Array
    _scales: Scales
    _probability: Array  # β is a mixture of gammas, which for `cavi` has one part
    _shape: float
    _rates: Array

    @property
    def S(self) -> Array:
        return self.L @ self.L.T

    def predict(self, X: ArrayLike) -> "pd.DataFrame":
        """The `mean` and the `sd` of a new y for each row of X. The sd includes the noise."""
        import pandas as pd  # slow to import, and a fit does without it

        units, y_centre, y_scale, leverage = self._scales
        rows = units.design(X)[:, 1:]
        noise = self._probability @ self._rates / (self._shape - 1)  # E[1/β]
        variance = np.sum((rows @ self.L) ** 2, axis=1) + (1 + leverage) * noise
        mean, sd = y_centre + y_scale * (rows @ self.m), y_scale * np.sqrt(variance)
        return pd.DataFrame({"mean": mean, "sd": sd}, index=row_labels(X))

    def sample(self, n: int, rng: Seed = 0) -> Array:
        units, y_centre, y_scale, leverage = self._scales
        rng = np.random.default_rng(rng)
        w, beta = self._draw(whole_number("n", n), rng)
        centre = rng.normal(y_centre / y_scale, np.sqrt(leverage / beta))
        draws = np.column_stack([np.column_stack([centre, w]) @ units.to_user.T, beta**-0.5])
        return y_scale * draws[:, -len(self.names) :]

    def _marginal(self, index: int) -> Marginal:
        units, y_centre, y_scale, leverage = self._scales
        if index == len(self.names) - 1:
            sigma = scipy.stats.gengamma(self._shape, -2, scale=y_scale * np.sqrt(self._rates))
            return Mixture(self._probability, sigma)
        row = units.to_user[index if leverage else index + 1]  # row[0] is 1 for the intercept
        return self._linear(row[0] * y_centre, y_scale * row[1:], row[0] * leverage * y_scale**2)

    @abstractmethod
    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of w and β."""

    @abstractmethod
    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        """The distribution of offset + rowᵀw + ε, where ε ~ N(0, noise/β)."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VariationalPosterior(RegressionPosterior):
    """q(w) = N(m, S), q(α) = Gamma(a, b) and q(β) = Gamma(c, d), and the ELBO after each sweep.

    `alpha` has each weight's expected prior precision. A large one shrinks it towards zero.
    """

    a: float
    b: Array
    c: float
    d: float
    alpha: Array
    elbo: Array

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        w = self.m + rng.standard_normal((n, len(self.m))) @ self.L.T
        return w, rng.gamma(self.c, size=n) / self.d

    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        mean, variance = offset + row @ self.m, np.sum((row @ self.L) ** 2)
        if not noise:
            return scipy.stats.norm(mean, np.sqrt(variance))
        q_beta = scipy.stats.gamma(self.c, scale=1 / self.d)
        beta = np.geomspace(q_beta.ppf(1e-30), q_beta.isf(1e-30), 400)
        probability = scipy.special.softmax(q_beta.logpdf(beta) + np.log(beta))
        return Mixture(probability, scipy.stats.norm(mean, np.sqrt(variance + noise / beta)))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExactPosterior(RegressionPosterior):
    """A mixture of the posteriors for each α/β on a grid. `log_evidence` is log p(y)."""

    log_evidence: float
    _means: Array
    _basis: Array
    _variances: Array  # along each column of the basis, times β
    _kind: ClassVar[str] = EXACT

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        k = rng.choice(len(self._rates), size=n, p=self._probability)
        beta = rng.gamma(self._shape, size=n) / self._rates[k]
        along_basis = rng.normal(0, np.sqrt(self._variances[k] / beta[:, None]))
        return self._means[k] + along_basis @ self._basis.T, beta

    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        variances = self._variances @ (row @ self._basis) ** 2 + noise
        scales = np.sqrt(variances * self._rates / self._shape)
        parts = scipy.stats.t(2 * self._shape, offset + self._means @ row, scales)
        return Mixture(self._probability, parts)
