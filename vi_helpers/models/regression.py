"""Bayesian linear regression: y ~ N(Xw, I/β) and w ~ N(0, I/α), with gamma priors on α and β.

Every column of X, and y, is standardised first, and the priors are stated on that scale. The
results are in the user's units. The intercept has a flat prior, and is integrated out.
Bishop, Pattern Recognition and Machine Learning (2006), sections 3.3, 3.5 and 10.3.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import (
    Array,
    Seed,
    chunks,
    finite_array,
    positive_number,
    refuse_huge,
    whole_number,
)
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.labels import aligned, column_labels, columns_by_name, row_labels
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.inference.reporting import warn

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["cavi", "exact", "gamma_kl"]

EPSILON = float(np.finfo(float).eps)
ROWS_AT_ONCE = 2048
GRID_POINTS = 400


class Prior(NamedTuple):
    """α ~ Gamma(a0, b0) and β ~ Gamma(c0, d0), each with a shape and a rate."""

    a0: float
    b0: float
    c0: float
    d0: float


class Data(NamedTuple):
    """The standardised data, reduced to at most one row for each column.

    For every w, the full data's squared error is ‖y − Xw‖² + `least_error`. The rows of X are
    orthogonal. N is the number of rows that there were, less one if there is an intercept.
    """

    X: Array
    y: Array
    least_error: float
    N: int

    def squared_error(self, w: Array) -> float:
        return float(np.sum((self.y - self.X @ w) ** 2)) + self.least_error


class Units(NamedTuple):
    """How the data were standardised. Given β, the centre of y has the variance `leverage`/β."""

    x_centre: Array
    x_scale: Array
    y_centre: float
    y_scale: float
    leverage: float  # 1/rows with an intercept, and 0 without
    columns: tuple[str, ...] | None  # a DataFrame's

    def names(self) -> tuple[str, ...]:
        weights = self.columns or [f"w[{j}]" for j in range(len(self.x_scale))]
        return ("intercept", *weights, "sigma") if self.leverage else (*weights, "sigma")


# The variational fit


class Factors(NamedTuple):
    """q(w) = N(m, LLᵀ) with L triangular, q(α) = Gamma(a, b) and q(β) = Gamma(c, d).

    b has one entry if the weights share α, or else one for each weight.
    """

    m: Array
    L: Array
    a: float
    b: Array
    c: float
    d: float


def triangular(A: Array) -> Array:
    """The upper triangular R with RᵀR = AᵀA, from the QR decomposition."""
    return np.asarray(np.linalg.qr(A, mode="r"))


def update_weights(alpha: Array, beta: float, data: Data, factorised: bool) -> tuple[Array, Array]:
    """The best q(w), given E[α] and E[β]: S = (diag(α) + βXᵀX)⁻¹ = LLᵀ and m = βSXᵀy.

    This m solves a least-squares problem in which the prior adds a row for each weight. QR solves
    it accurately even where the precision matrix is too nearly singular to invert.
    """
    D = data.X.shape[1]
    data_rows = np.sqrt(beta) * np.column_stack([data.X, data.y])
    prior_rows = np.sqrt(alpha)[:, None] * np.eye(D, D + 1)
    triangle = triangular(np.vstack([data_rows, prior_rows]))[:D]
    R = triangle[:, :D]  # RᵀR is the precision matrix
    L: Array = np.asarray(np.linalg.inv(R))
    m = L @ triangle[:, D]
    if factorised:  # the same means, and the variances 1/Λⱼⱼ
        L = np.diag(1 / np.linalg.norm(R, axis=0))
    return m, L


def for_each_alpha(values: Array, n_alphas: int) -> Array:
    """The sum over the weights that have each precision."""
    return values.reshape(n_alphas, -1).sum(axis=1)


def expected_squares(m: Array, L: Array) -> Array:
    """E[wⱼ²] = mⱼ² + Sⱼⱼ."""
    return m**2 + np.sum(L**2, axis=1)


def expected_error(m: Array, L: Array, data: Data) -> float:
    """E‖y − Xw‖² = ‖y − Xm‖² + tr(XSXᵀ)."""
    return data.squared_error(m) + float(np.sum((data.X @ L) ** 2))


def sweep(alpha: Array, beta: float, data: Data, prior: Prior, factorised: bool) -> Factors:
    """The best q(w) given E[α] and E[β], and then the best q(α) and q(β) given that."""
    m, L = update_weights(alpha, beta, data, factorised)
    a = prior.a0 + len(m) / len(alpha) / 2
    b = prior.b0 + for_each_alpha(expected_squares(m, L), len(alpha)) / 2
    c = prior.c0 + data.N / 2
    d = prior.d0 + expected_error(m, L, data) / 2
    return Factors(m, L, a, b, c, d)


def mackay_step(
    alpha: Array, beta: float, q: Factors, data: Data, prior: Prior
) -> tuple[Array, float]:
    """A longer step for E[α] and E[β], from those that gave q(w). It has the same fixed points.

    γⱼ = 1 − αⱼSⱼⱼ says how far the data, and not the prior, determine weight j (MacKay, 1992).
    """
    gamma = np.maximum(1 - alpha * np.sum(q.L**2, axis=1), 0)
    squares = for_each_alpha(q.m**2, len(alpha))
    alpha = (2 * prior.a0 + for_each_alpha(gamma, len(alpha))) / (2 * prior.b0 + squares)
    rows_left = max(data.N - gamma.sum(), 0)
    return alpha, (2 * prior.c0 + rows_left) / (2 * prior.d0 + data.squared_error(q.m))


def gamma_kl(a: Any, b: Any, a0: float, b0: float) -> Any:
    """KL(Gamma(a, b) ‖ Gamma(a0, b0)), where each has a shape and a rate."""
    digamma, gammaln = scipy.special.digamma, scipy.special.gammaln
    shapes = (a - a0) * digamma(a) - gammaln(a) + gammaln(a0)
    return shapes + a0 * np.log(b / b0) + a * (b0 - b) / b


def elbo(q: Factors, data: Data, prior: Prior) -> float:
    """The expected log likelihood, less each factor's KL from its prior."""
    log_alpha = scipy.special.digamma(q.a) - np.log(q.b)  # E[log α]
    log_beta = scipy.special.digamma(q.c) - np.log(q.d)
    fit = (data.N * (log_beta - LOG_2PI) - q.c / q.d * expected_error(q.m, q.L, data)) / 2
    log_det = np.log(np.diag(q.L) ** 2)  # a term for each weight
    kl_w = np.sum(q.a / q.b * expected_squares(q.m, q.L) - 1 - log_alpha - log_det) / 2
    kl_alpha = np.sum(gamma_kl(q.a, q.b, prior.a0, prior.b0))
    kl_beta = gamma_kl(q.c, q.d, prior.c0, prior.d0)
    return float(fit - kl_w - kl_alpha - kl_beta)


def cavi(
    X: ArrayLike,
    y: ArrayLike,
    *,
    ard: bool = False,
    factorised: bool = False,
    intercept: bool = True,
    a0: float = 0.01,
    b0: float | None = None,
    c0: float = 0.01,
    d0: float | None = None,
    max_sweeps: int = 5000,
) -> "VariationalPosterior":
    """The best q(w) q(α) q(β), by coordinate ascent. The data and the priors are as in `exact`.

    With `ard`, each weight has its own α (automatic relevance determination), and the default b0
    is 1e-6, so that a weight can shrink almost to zero. The ELBO may then have several optima, and
    the interval of a weight that has shrunk is much too narrow.

    With `factorised`, each weight has its own factor. That is for teaching: correlated columns
    then get intervals that are much too narrow.
    """
    data, units = _standardised(X, y, intercept)
    prior = _prior(data, a0, (1e-6 if ard else 0.01) if b0 is None else b0, c0, d0)
    alpha = np.ones(data.X.shape[1] if ard else 1)
    beta = 1 / _noise_variance(data)
    q = sweep(alpha, beta, data, prior, factorised)
    bounds = [elbo(q, data, prior)]
    converged = False
    while not converged and len(bounds) < whole_number("max_sweeps", max_sweeps):
        before = np.append(alpha, beta)
        alpha, beta = mackay_step(alpha, beta, q, data, prior)
        converged = np.allclose(np.append(alpha, beta), before, rtol=1e-6, atol=0)
        new = sweep(alpha, beta, data, prior, factorised)
        if elbo(new, data, prior) < bounds[-1]:
            alpha, beta = q.a / q.b, q.c / q.d  # the plain step, which cannot lower the ELBO
            new = sweep(alpha, beta, data, prior, factorised)
        q = new
        bounds.append(elbo(q, data, prior))
    if not converged:
        warn(f"The factors were still changing after {max_sweeps} sweeps. Raise max_sweeps.")
    if len(data.y) >= data.N:
        warn(
            "With so few rows, these columns could fit any y perfectly. So this fit is too certain "
            "about sigma, and may be about its predictions. Use `exact`, or test it on other rows."
        )
    return VariationalPosterior(
        names=units.names(),
        converged=converged,
        **q._asdict(),
        noise_variance=q.d / (q.c - 1),
        elbo=np.array(bounds) - data.N * np.log(units.y_scale),
        _units=units,
    )


# The exact posterior


class GivenRatio(NamedTuple):
    """The posterior given r = α/β, with a row for each r.

    β ~ Gamma(shape, rate). Along each row of the reduced X, w | β ~ N(mean, variance/β).
    `log_joint` is log p(y, log r).
    """

    mean: Array
    variance: Array
    shape: float
    rate: Array
    log_joint: Array


def given_ratio(log_ratio: Array, data: Data, prior: Prior) -> GivenRatio:
    """With α = rβ the prior is conjugate, so w and β can be integrated out by hand."""
    a0, b0, c0, d0 = prior
    gammaln = scipy.special.gammaln
    ratio = np.exp(log_ratio)
    eigenvalues = np.sum(data.X**2, axis=1)  # of XᵀX
    variance = 1 / (ratio[:, None] + eigenvalues)
    mean = variance * np.sqrt(eigenvalues) * data.y
    shape = a0 + c0 + data.N / 2
    rate = b0 * ratio + d0 + (data.least_error + ratio * (variance @ data.y**2)) / 2
    log_prior = a0 * (np.log(b0) + log_ratio) - gammaln(a0) + c0 * np.log(d0) - gammaln(c0)
    log_det = np.log1p(eigenvalues / ratio[:, None]).sum(axis=1)
    log_joint = log_prior + gammaln(shape) - shape * np.log(rate) - (log_det + data.N * LOG_2PI) / 2
    return GivenRatio(mean, variance, shape, rate, log_joint)


def exact(
    X: ArrayLike,
    y: ArrayLike,
    *,
    intercept: bool = True,
    a0: float = 0.01,
    b0: float = 0.01,
    c0: float = 0.01,
    d0: float | None = None,
) -> "ExactPosterior":
    """The posterior when the weights share one α, from a grid over α/β.

    X has a row for each entry of y. Without an `intercept` the data are scaled, but not centred.
    The priors are α ~ Gamma(a0, b0) and β ~ Gamma(c0, d0), for the standardised data. The default
    d0 is c0 times the noise variance that least squares finds, so that it suits precise data too.

    With an intercept, `log_evidence` is that of y's differences from its mean. So compare it only
    between models of the same y that all have an intercept, or all have none.
    """
    data, units = _standardised(X, y, intercept)
    prior = _prior(data, a0, b0, c0, d0)
    wide, step = np.linspace(-150, 150, 1201, retstep=True)
    log_joint = given_ratio(wide, data, prior).log_joint
    low, high = wide[log_joint > log_joint.max() - 40][[0, -1]]
    converged = bool(wide[0] < low and high < wide[-1])
    if not converged:
        warn("The posterior of α/β reaches the end of its grid. Use a less extreme prior.")
    log_ratio, step = np.linspace(low - step, high + step, GRID_POINTS, retstep=True)
    given = given_ratio(log_ratio, data, prior)
    probability = scipy.special.softmax(given.log_joint)
    log_evidence = scipy.special.logsumexp(given.log_joint) + np.log(step)

    # In any direction that X does not have, w keeps its prior, N(0, 1/(rβ)).
    directions = data.X.T / np.linalg.norm(data.X, axis=1)
    others = np.linalg.qr(directions, mode="complete").Q[:, len(data.y) :]
    basis = np.hstack([directions, others])
    variances = np.hstack([given.variance, np.outer(np.exp(-log_ratio), np.ones(others.shape[1]))])
    means = given.mean @ directions.T

    # The covariance is the mean of the covariances, plus the covariance of the means.
    noise_variances = given.rate / (given.shape - 1)
    m = probability @ means
    within = basis * np.sqrt((probability * noise_variances) @ variances)
    between = (means - m).T * np.sqrt(probability)
    return ExactPosterior(
        names=units.names(),
        converged=converged,
        m=m,
        L=triangular(np.hstack([within, between]).T).T,
        noise_variance=float(probability @ noise_variances),
        log_evidence=float(log_evidence - data.N * np.log(units.y_scale)),
        _units=units,
        _probability=probability,
        _means=means,
        _basis=basis,
        _variances=variances,
        _shape=given.shape,
        _rates=given.rate,
    )


# The results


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
    the mean `m` and the covariance `S` = LLᵀ, and `noise_variance` is E[1/β].
    """

    m: Array
    L: Array
    noise_variance: float
    _units: Units

    @property
    def S(self) -> Array:
        return self.L @ self.L.T

    def predict(self, X: ArrayLike) -> "pd.DataFrame":
        """The `mean` and the `sd` of a new y for each row of X. The sd includes the noise."""
        import pandas as pd  # slow to import, and a fit does without it

        units = self._units
        rows = _table(columns_by_name("X", X, units.columns))
        if rows.shape[1] != len(self.m):
            raise ValueError(f"X has {rows.shape[1]} columns, and the fit had {len(self.m)}.")
        rows = (rows - units.x_centre) / units.x_scale
        variance = np.sum((rows @ self.L) ** 2, axis=1) + (1 + units.leverage) * self.noise_variance
        mean, sd = units.y_centre + units.y_scale * (rows @ self.m), units.y_scale * variance**0.5
        return pd.DataFrame({"mean": mean, "sd": sd}, index=row_labels(X))

    def sample(self, n: int, rng: Seed = 0) -> Array:
        rng, units = np.random.default_rng(rng), self._units
        w, beta = self._draw(whole_number("n", n), rng)
        weights, sigma = w * units.y_scale / units.x_scale, units.y_scale / np.sqrt(beta)
        if not units.leverage:
            return np.column_stack([weights, sigma])
        centre = rng.normal(units.y_centre, sigma * np.sqrt(units.leverage))
        return np.column_stack([centre - weights @ units.x_centre, weights, sigma])

    def _marginal(self, index: int) -> Marginal:
        units = self._units
        to_weights = units.y_scale / units.x_scale
        j = index - 1 if units.leverage else index
        if j == -1:
            noise = units.leverage * units.y_scale**2
            return self._linear(units.y_centre, -units.x_centre * to_weights, noise)
        if j == len(self.m):
            return self._sigma(units.y_scale)
        return self._linear(0, np.eye(1, len(self.m), j)[0] * to_weights, 0)

    @abstractmethod
    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draws of w and β."""

    @abstractmethod
    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        """The distribution of offset + rowᵀw + ε, where ε ~ N(0, noise/β)."""

    @abstractmethod
    def _sigma(self, scale: float) -> Marginal:
        """The distribution of scale/√β."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VariationalPosterior(RegressionPosterior):
    """q(w) = N(m, S), q(α) = Gamma(a, b) and q(β) = Gamma(c, d), and the ELBO after each sweep."""

    a: float
    b: Array
    c: float
    d: float
    elbo: Array

    @property
    def alpha(self) -> Array:
        """E[α] for each column. The larger it is, the more that weight is shrunk towards zero."""
        return np.broadcast_to(self.a / self.b, self.m.shape)

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        w = self.m + rng.standard_normal((n, len(self.m))) @ self.L.T
        return w, rng.gamma(self.c, size=n) / self.d

    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        mean, variance = offset + row @ self.m, np.sum((row @ self.L) ** 2)
        if not noise:
            return scipy.stats.norm(mean, np.sqrt(variance))
        q_beta = scipy.stats.gamma(self.c, scale=1 / self.d)
        beta = np.geomspace(q_beta.ppf(1e-30), q_beta.isf(1e-30), GRID_POINTS)
        probability = scipy.special.softmax(q_beta.logpdf(beta) + np.log(beta))
        return Mixture(probability, scipy.stats.norm(mean, np.sqrt(variance + noise / beta)))

    def _sigma(self, scale: float) -> Marginal:
        return scipy.stats.gengamma(self.c, -2, scale=scale * np.sqrt(self.d))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExactPosterior(RegressionPosterior):
    """A mixture of the posteriors for each α/β on a grid. `log_evidence` is log p(y)."""

    log_evidence: float
    _probability: Array
    _means: Array
    _basis: Array
    _variances: Array  # along each column of the basis, times β
    _shape: float
    _rates: Array
    _kind: ClassVar[str] = EXACT

    def _draw(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        k = rng.choice(GRID_POINTS, size=n, p=self._probability)
        beta = rng.gamma(self._shape, size=n) / self._rates[k]
        along_basis = rng.normal(0, np.sqrt(self._variances[k] / beta[:, None]))
        return self._means[k] + along_basis @ self._basis.T, beta

    def _linear(self, offset: float, row: Array, noise: float) -> Marginal:
        variances = self._variances @ (row @ self._basis) ** 2 + noise
        scales = np.sqrt(variances * self._rates / self._shape)
        parts = scipy.stats.t(2 * self._shape, offset + self._means @ row, scales)
        return Mixture(self._probability, parts)

    def _sigma(self, scale: float) -> Marginal:
        parts = scipy.stats.gengamma(self._shape, -2, scale=scale * np.sqrt(self._rates))
        return Mixture(self._probability, parts)


# Checking and reducing the data


def _prior(data: Data, a0: float, b0: float, c0: float, d0: float | None) -> Prior:
    d0 = positive_number("c0", c0) * _noise_variance(data) if d0 is None else d0
    return Prior(*map(positive_number, Prior._fields, (a0, b0, c0, d0)))


def _noise_variance(data: Data) -> float:
    """What least squares finds, but not zero. With no rows to spare for it, all of y's variance."""
    spare_rows = data.N - len(data.y)
    return max(data.least_error / spare_rows, 1e-14) if spare_rows > 0 else 1.0


def _table(X: Any) -> Array:
    """A DataFrame is read one column at a time, so that an error can name the column."""
    if column_labels(X) is None or X.empty:
        return finite_array("X", X, 2)
    columns = []
    for label, column in X.items():
        if column.dtype.kind == "O" and column.dtype != object:  # text, or categories
            raise ValueError(f"X[{label!r}] has categories. Convert it with `pd.get_dummies`.")
        columns.append(finite_array(f"X[{label!r}].iloc", column, 1))
    return np.array(columns).T


def _standardised(X: Any, y: Any, intercept: bool) -> tuple[Data, Units]:
    y, X = aligned({"y": y, "X": X})
    columns = None if column_labels(X) is None else tuple(map(str, X.columns))
    X, y = _table(X), finite_array("y", y, 1)
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows, and y has {len(y)} values. They must be the same.")
    N = len(y) - 1 if intercept else len(y)
    if N < 3:
        raise ValueError(f"X has too few rows to show the noise. Add at least {3 - N} more.")
    centre, products = _moments(X, y, intercept)
    scale = np.sqrt(np.diag(products) / len(y))
    leverage = 1 / len(y) if intercept else 0
    units = Units(centre[:-1], scale[:-1], centre[-1], scale[-1], leverage, columns)
    _check_columns(units)
    return _reduced(X, y, products / np.outer(scale, scale), units, N), units


def _moments(X: Array, y: Array, intercept: bool) -> tuple[Array, Array]:
    """The centre of each column and then of y, and the sums of their centred products."""
    parts = list(chunks(len(y), ROWS_AT_ONCE))
    centre = np.zeros(X.shape[1] + 1)
    products = np.zeros((len(centre), len(centre)))
    with np.errstate(over="ignore", invalid="ignore"):
        if intercept:  # measured from the first row, so that a large offset loses no digits
            x_total = sum((X[rows] - X[0]).sum(axis=0) for rows in parts)
            centre = np.append(X[0], y[0]) + np.append(x_total, np.sum(y - y[0])) / len(y)
        for rows in parts:
            block = np.column_stack([X[rows], y[rows]])
            block -= centre
            products += block.T @ block
    if not np.isfinite(products).all():
        refuse_huge("X", X)
        refuse_huge("y", y)
    return centre, products


def _check_columns(units: Units) -> None:
    def is_constant(centre: Any, scale: Any) -> Any:
        return scale <= np.maximum(4 * EPSILON * abs(centre), 1e-140)

    if is_constant(units.y_centre, units.y_scale):
        raise ValueError("y does not vary, so there is nothing to fit.")
    if len(constant := np.flatnonzero(is_constant(units.x_centre, units.x_scale))):
        label = repr(units.columns[constant[0]]) if units.columns else constant[0]
        raise ValueError(
            f"Column {label} of X does not vary, so the data say nothing about its weight. Leave "
            "it out. The fit has its own intercept, unless you pass intercept=False."
        )
    names = units.names()
    if len(set(names)) < len(names):
        repeated = max(names, key=names.count)
        raise ValueError(f"Two parameters would be called {repeated!r}. Rename that column of X.")


def _reduced(X: Array, y: Array, products: Array, units: Units, N: int) -> Data:
    """A row for each eigenvector of XᵀX, but for those whose eigenvalue is only rounding error."""
    eigenvalues, vectors = np.linalg.eigh(products[:-1, :-1])
    kept = eigenvalues > EPSILON * len(products) * eigenvalues[-1]
    lengths, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
    short_y = vectors.T @ products[:-1, -1] / lengths
    slopes = vectors @ (short_y / lengths) / units.x_scale  # of least squares
    residuals = (y - units.y_centre) / units.y_scale  # from the rows, as `products` would round
    for rows in chunks(len(y), ROWS_AT_ONCE):
        residuals[rows] -= (X[rows] - units.x_centre) @ slopes
    return Data(lengths[:, None] * vectors.T, short_y, float(residuals @ residuals), N)
