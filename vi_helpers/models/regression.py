"""Bayesian linear regression: y ~ N(Xw, I/β) and w ~ N(0, I/α), with gamma priors on α and β.

Every column of X, and y, is standardised first, and the priors are stated on that scale. The
results are in the user's units. The intercept has a flat prior, and is integrated out.
Bishop, Pattern Recognition and Machine Learning (2006), sections 3.3, 3.5 and 10.3.
"""

from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, chunks, positive_number, refuse_huge
from vi_helpers.inference.gaussian import LOG_2PI
from vi_helpers.inference.reporting import warn
from vi_helpers.models._design import EPSILON, is_constant, read, standardise, stands_out
from vi_helpers.models._regression_results import ExactPosterior, Scales, VariationalPosterior

__all__ = ["cavi", "exact", "gamma_kl"]

LOG_RATIOS, STEP = np.linspace(-150, 150, 1201, retstep=True)  # where to look for log(α/β)
GRID_POINTS = 400
MOST_SWEEPS = 5000
WIDER = 100  # the prior sd of a weight that stands out, over that of the others
ROWS_FOR_ARD = 3  # for each column. With fewer, ARD mistakes much of the noise for signal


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
    Each column has been multiplied by its entry of `widths`, which widens the prior of its weight.
    """

    X: Array
    y: Array
    least_error: float
    N: int
    widths: Array

    def squared_error(self, w: Array) -> float:
        return float(np.sum((self.y - self.X @ w) ** 2)) + self.least_error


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


def update_weights(alpha: Array, beta: float, data: Data, factorised: bool) -> tuple[Array, Array]:
    """The best q(w), given E[α] and E[β]: S = (diag(α) + βXᵀX)⁻¹ = LLᵀ and m = βSXᵀy.

    This m solves a least-squares problem in which the prior adds a row for each weight. QR solves
    it accurately even where the precision matrix is too nearly singular to invert.
    """
    D = data.X.shape[1]
    data_rows = np.sqrt(beta) * np.column_stack([data.X, data.y])
    prior_rows = np.sqrt(alpha)[:, None] * np.eye(D, D + 1)
    triangle = np.asarray(np.linalg.qr(np.vstack([data_rows, prior_rows]), mode="r"))[:D]
    R = triangle[:, :D]  # RᵀR is the precision matrix
    L, _ = scipy.linalg.lapack.dtrtri(R)  # R⁻¹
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
    **priors: float,
) -> VariationalPosterior:
    """The best q(w) q(α) q(β), by coordinate ascent. The data and the priors are as in `exact`.

    With `ard`, each weight has its own α (automatic relevance determination), and the default b0
    is 1e-6, so that a weight can shrink almost to zero. The ELBO may then have several optima, and
    the interval of a weight that has shrunk is much too narrow. It needs 3 rows per column.

    With `factorised`, each weight has its own factor. That is for teaching: correlated columns
    then get intervals that are much too narrow.
    """
    data, scales, names = _reduced(X, y, intercept)
    rows_lacking = (ROWS_FOR_ARD * len(data.y) if ard else len(data.y) + 1) - data.N
    if rows_lacking > 0:
        raise ValueError(
            "With so few rows for its columns, this fit would be much too certain. It needs at "
            f"least {rows_lacking} more. Use `exact`, which allows any number of columns."
        )
    data, prior = _with_prior(data, {"b0": 1e-6} | priors if ard else priors)
    start, beta = _peak(data, prior)  # from elsewhere, the ascent may stop at a poor optimum
    alpha = np.full(data.X.shape[1] if ard else 1, start)
    q = sweep(alpha, beta, data, prior, factorised)
    bounds = [elbo(q, data, prior)]
    converged = False
    while not converged and len(bounds) < MOST_SWEEPS:
        before = np.append(alpha, beta)
        alpha, beta = mackay_step(alpha, beta, q, data, prior)
        converged = np.allclose(np.append(alpha, beta), before, rtol=1e-6, atol=0)
        plain = q.a / q.b, q.c / q.d  # the notebook's step, which cannot lower the ELBO
        q = sweep(alpha, beta, data, prior, factorised)
        bounds.append(elbo(q, data, prior))
        if bounds[-1] < bounds[-2]:
            alpha, beta = plain
            q = sweep(alpha, beta, data, prior, factorised)
            bounds[-1] = elbo(q, data, prior)
    if not converged:
        warn(f"The factors were still changing after {MOST_SWEEPS} sweeps. Use `exact`.")
    return VariationalPosterior(
        names=names,
        converged=converged,
        **q._replace(m=data.widths * q.m, L=data.widths[:, None] * q.L)._asdict(),
        alpha=q.a / q.b / data.widths**2,
        elbo=np.array(bounds) - data.N * np.log(scales.y_scale),
        _scales=scales,
        _probability=np.ones(1),
        _shape=q.c,
        _rates=np.array([q.d]),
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


def exact(X: ArrayLike, y: ArrayLike, *, intercept: bool = True, **priors: float) -> ExactPosterior:
    """The posterior when the weights share one α, from a grid over α/β.

    `X` has a row for each entry of `y`, or is one column. Without an `intercept` the data are
    scaled, but not centred.

    The `priors` are α ~ Gamma(a0, b0) and β ~ Gamma(c0, d0), for the standardised data. By default
    a0, b0 and c0 are 0.01, and d0 is c0 times the noise variance that least squares finds. Unless
    you pass b0, a weight that stands out gets a wider prior, so that weak columns do not shrink it.

    With an intercept, `log_evidence` is that of y's differences from its mean. So compare it only
    between models of the same y that all have an intercept, or all have none.
    """
    data, scales, names = _reduced(X, y, intercept)
    data, prior = _with_prior(data, priors)
    log_joint = given_ratio(LOG_RATIOS, data, prior).log_joint
    low, high = LOG_RATIOS[log_joint > log_joint.max() - 40][[0, -1]]
    converged = bool(LOG_RATIOS[0] < low and high < LOG_RATIOS[-1])
    if not converged:
        warn("The posterior of α/β reaches the end of its grid. Use a less extreme prior.")
    log_ratio, step = np.linspace(low - STEP, high + STEP, GRID_POINTS, retstep=True)
    given = given_ratio(log_ratio, data, prior)
    probability = scipy.special.softmax(given.log_joint)
    log_evidence = scipy.special.logsumexp(given.log_joint) + np.log(step)

    # In any direction that X does not have, w keeps its prior, N(0, 1/(rβ)).
    directions = data.X.T / np.linalg.norm(data.X, axis=1)
    others = np.linalg.qr(directions, mode="complete").Q[:, len(data.y) :]
    basis = data.widths[:, None] * np.hstack([directions, others])
    variances = np.hstack([given.variance, np.outer(np.exp(-log_ratio), np.ones(others.shape[1]))])
    means = data.widths * (given.mean @ directions.T)

    # The covariance is the mean of the covariances, plus the covariance of the means.
    noise_variances = given.rate / (given.shape - 1)
    m = probability @ means
    within = basis * np.sqrt((probability * noise_variances) @ variances)
    between = (means - m).T * np.sqrt(probability)
    return ExactPosterior(
        names=names,
        converged=converged,
        m=m,
        L=np.transpose(np.linalg.qr(np.hstack([within, between]).T, mode="r")),
        log_evidence=float(log_evidence - data.N * np.log(scales.y_scale)),
        _scales=scales,
        _probability=probability,
        _means=means,
        _basis=basis,
        _variances=variances,
        _shape=given.shape,
        _rates=given.rate,
    )


# The default prior, and the reduced data


def _with_prior(data: Data, priors: dict[str, float]) -> tuple[Data, Prior]:
    if unknown := priors.keys() - Prior._fields:
        raise TypeError(f"There is no option {min(unknown)!r}. The priors are a0, b0, c0 and d0.")
    given = {name: positive_number(name, value) for name, value in priors.items()}
    spare_rows = data.N - len(data.y)  # with none, the noise could be all of y's variance
    noise_variance = max(data.least_error / spare_rows, 1e-14) if spare_rows > 0 else 1.0
    d0 = given.get("c0", 0.01) * noise_variance
    prior = Prior(a0=0.01, b0=0.01, c0=0.01, d0=d0)._replace(**given)
    while "b0" not in given and (strong := _standing_out(data, prior) & (data.widths == 1)).any():
        factors = np.where(strong, WIDER, 1)
        U, lengths, Vt = np.linalg.svd(data.X * factors, full_matrices=False)
        data = data._replace(X=lengths[:, None] * Vt, y=U.T @ data.y, widths=data.widths * factors)
    return data, prior


def _peak(data: Data, prior: Prior) -> tuple[float, float]:
    """The means of α and β, given the most probable α/β."""
    given = given_ratio(LOG_RATIOS, data, prior)
    best = given.log_joint.argmax()
    beta = given.shape / given.rate[best]
    return np.exp(LOG_RATIOS[best]) * beta, beta


def _standing_out(data: Data, prior: Prior) -> Any:
    """The weights that are too large for the prior that they share."""
    alpha, beta = _peak(data, prior)
    gain = beta / (alpha + beta * np.sum(data.X**2, axis=1))  # along each row of X
    return stands_out(np.sqrt(alpha) * (gain * data.y) @ data.X, gamma=gain @ data.X**2)


def _reduced(X: Any, y: Any, intercept: bool) -> tuple[Data, Scales, tuple[str, ...]]:
    """A row for each eigenvector of XᵀX, but for those whose eigenvalue is only rounding error."""
    first = ["intercept"] if intercept else []
    X, y, units = read(X, y, [*first, "sigma"])
    N = len(y) - 1 if intercept else len(y)
    if N < 3:
        raise ValueError(f"X has too few rows to show the noise. Add at least {3 - N} more.")
    refuse_huge("y", y)
    y_centre = y[0] + np.mean(y - y[0]) if intercept else 0.0
    y_scale = np.sqrt(np.mean((y - y_centre) ** 2))
    if is_constant(y_centre, y_scale):
        raise ValueError("y does not vary, so there is nothing to fit.")
    y = (y - y_centre) / y_scale
    units, XtX, Xty = standardise(X, y, units, centred=intercept)

    eigenvalues, vectors = np.linalg.eigh(XtX)
    kept = eigenvalues > EPSILON * (len(XtX) + 1) * eigenvalues[-1]
    lengths, vectors = np.sqrt(eigenvalues[kept]), vectors[:, kept]
    short_y = Xty @ vectors / lengths
    w = vectors @ (short_y / lengths)  # of least squares
    least_error = y @ y - short_y @ short_y
    if least_error < 1e-4 * len(y) * (1 + w @ w):  # that subtraction has lost too many digits
        fitted = [(X[rows] - units.centre) @ (w / units.scale) for rows in chunks(len(y))]
        least_error = np.sum((y - np.concatenate(fitted)) ** 2)
    data = Data(lengths[:, None] * vectors.T, short_y, least_error, N, np.ones(len(w)))
    scales = Scales(units, y_centre, y_scale, leverage=1 / len(y) if intercept else 0)
    return data, scales, (*first, *units.names, "sigma")
