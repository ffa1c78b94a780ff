"""Bayesian logistic regression: yᵢ ~ Bernoulli(σ(aᵢ)), with the log odds aᵢ = xᵢᵀw.

Each of the four approximations replaces the likelihood of row i by a Gaussian site,
exp(hᵢaᵢ − τᵢaᵢ²/2). They differ only in their rule for choosing τᵢ and hᵢ.

The public functions first change the units of w, so that its prior is N(0, I). So all the maths
here is that of 20_logistic_regression with α = 1. X includes the intercept's column.
Bishop, Pattern Recognition and Machine Learning (2006), sections 4.5, 10.6 and 10.7.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import log_concave
from vi_helpers.inference.arrays import Array, chunks, finite_array, positive_number, refuse
from vi_helpers.inference.fixed_point import extrapolated
from vi_helpers.inference.gaussian import LOG_2PI, Gaussian
from vi_helpers.inference.labels import column_order, row_labels, taken
from vi_helpers.inference.normal_quadrature import average, rules
from vi_helpers.inference.reporting import warn
from vi_helpers.models._design import Units, read, standardise, stands_out
from vi_helpers.models._logistic_results import ExactPosterior, WithBound, WithEstimate

__all__ = ["exact", "expectation_propagation", "gaussian_vi", "jaakkola_jordan", "laplace"]

DEFAULT_PRIOR_SD = 2.5  # for standardised columns
MOST_STEPS = 1000
TOLERANCE = 1e-6  # of the distance that is left to a fixed point, in q's sds


def sigmoid(a: Array) -> Array:
    return scipy.special.expit(a)


def log_sigmoid(a: Array) -> Array:
    return np.minimum(a, 0) - np.log1p(np.exp(-np.abs(a)))


def curvature(a: Array) -> Array:
    """σ(a)(1 − σ(a)), which is minus the second derivative of a row's log likelihood."""
    return sigmoid(a) * sigmoid(-a)


def log_joint(w: Array, X: Array, y: Array) -> Array:
    """log p(y, w) with every constant, from shape (points, d) to shape (points,)."""
    signed = X.T * (2 * y - 1)
    parts = chunks(len(w), 1 + 100_000 // len(y))
    log_likelihood = np.concatenate([log_sigmoid(w[part] @ signed).sum(axis=1) for part in parts])
    return log_likelihood - np.sum(w**2 + LOG_2PI, axis=1) / 2


class State(NamedTuple):
    """The sites, the q that they make, and the mean μᵢ and variance vᵢ of each aᵢ under q."""

    tau: Array
    h: Array
    q: Gaussian
    mu: Array
    v: Array


def combine(sites: Array, X: Array) -> State:
    """The prior times the sites is N(m, S), with S⁻¹ = I + Σᵢ τᵢxᵢxᵢᵀ and m = S Σᵢ hᵢxᵢ."""
    tau, h = np.maximum(sites[0], 0), sites[1]  # a long step may take some τ below zero
    root = np.linalg.inv(np.linalg.cholesky(np.eye(X.shape[1]) + X.T * tau @ X))
    q = Gaussian(root.T @ (root @ (X.T @ h)), root.T @ root)
    return State(tau, h, q, *log_odds(q, X))


def log_odds(q: Gaussian, X: Array) -> tuple[Array, Array]:
    """μᵢ = xᵢᵀm and vᵢ = xᵢᵀSxᵢ."""
    return X @ q.mean, np.sum((X @ q.cholesky) ** 2, axis=1)


def kl_to_prior(q: Gaussian) -> float:
    return float(np.trace(q.cov) + q.mean @ q.mean - q.dim - q.log_det) / 2


# Four rules for the sites, each with its number for log p(y)


def laplace_sites(state: State, y: Array) -> Array:
    """Match the slope and the curvature at μᵢ. Combining these sites is one step of Newton."""
    tau = curvature(state.mu)
    return np.array([tau, y - sigmoid(state.mu) + tau * state.mu])


def log_joint_at_mean(state: State, y: Array) -> float:
    m = state.q.mean
    return float(log_sigmoid((2 * y - 1) * state.mu).sum() - np.sum(m**2 + LOG_2PI) / 2)


def jaakkola_jordan_sites(state: State, y: Array) -> Array:
    """τᵢ = 2λ(ξᵢ) and hᵢ = yᵢ − ½, for the bound that touches at ξᵢ² = E_q[aᵢ²]."""
    xi = np.sqrt(state.mu**2 + state.v)
    return np.array([np.tanh(xi / 2) / (2 * xi), y - 0.5])


def jaakkola_jordan_bound(state: State, y: Array) -> float:
    """The ELBO with each likelihood replaced by its bound. At the best ξᵢ, λ drops out."""
    xi = np.sqrt(state.mu**2 + state.v)
    return float(np.sum((y - 0.5) * state.mu + log_sigmoid(xi) - xi / 2)) - kl_to_prior(state.q)


def gaussian_vi_sites(state: State, y: Array) -> Array:
    """Match the slope and the curvature on average under q. This is a natural gradient step."""
    tau = average(curvature, state.mu, state.v)
    return np.array([tau, y - average(sigmoid, state.mu, state.v) + tau * state.mu])


def elbo(state: State, y: Array) -> float:
    """Σᵢ E_q[log p(yᵢ | aᵢ)] − KL(q ‖ prior)."""
    return float(average(log_sigmoid, (2 * y - 1) * state.mu, state.v).sum()) - kl_to_prior(state.q)


def cavities(state: State) -> tuple[Array, Array]:
    """The mean and variance of each aᵢ, under q without site i."""
    v = 1 / (1 / state.v - state.tau)
    return v * (state.mu / state.v - state.h), v


def tilted(mu: Array, v: Array, y: Array) -> tuple[Array, Array, Array]:
    """The log normaliser, the mean and the variance of N(a; μ, v) p(y | a)."""
    sign, sd = 2 * y - 1, np.sqrt(v)
    # A surprising y moves the mass far from μ, so the points are put around its new peak.
    shift = sign * np.clip(-sign * mu, 0, v) / sd
    peak = mu + shift * sd
    log_z, mean, variance = np.empty((3, len(y)))
    for rows, e, weights in rules(peak, v):
        a = peak[rows, None] + e * sd[rows, None]
        log_ratio = log_sigmoid(sign[rows, None] * a) - shift[rows, None] * e
        largest = log_ratio.max(axis=1)
        mass = weights * np.exp(log_ratio - largest[:, None])
        total = mass.sum(axis=1)
        log_z[rows] = np.log(total) + largest - shift[rows] ** 2 / 2
        mean[rows] = np.sum(mass * e, axis=1) / total
        variance[rows] = np.sum(mass * (e - mean[rows, None]) ** 2, axis=1) / total
    return log_z, peak + sd * mean, v * variance


def ep_sites(state: State, y: Array) -> Array:
    """Each site becomes the Gaussian with the tilted moments, divided by its cavity."""
    mu, v = cavities(state)
    _, mean, variance = tilted(mu, v, y)
    return np.array([1 / variance - 1 / v, mean / variance - mu / v])


def ep_log_evidence(state: State, y: Array) -> float:
    """log ∫ prior × sites, with each site scaled to give its tilted normaliser."""
    mu, v = cavities(state)
    log_z, _, _ = tilted(mu, v, y)
    log_scales = log_z + (np.log(v / state.v) + mu**2 / v - state.mu**2 / state.v) / 2
    return float(log_scales.sum() + (state.h @ state.mu + state.q.log_det) / 2)


# One loop for all four


Rule = Callable[[State, Array], Array]
Objective = Callable[[State, Array], float]
Run = tuple[State, list[float], bool]


def iterate(rule: Rule, objective: Objective, state: State, X: Array, y: Array) -> Run:
    """The last state, the objective after each step, and whether the rule has converged."""
    trace = []
    for _ in range(MOST_STEPS):
        once = rule(state, y)
        updated = combine(once, X)
        change = distance(state, updated)
        sites, n_updates = extrapolated(
            np.array([state.tau, state.h]),
            once,
            rule(updated, y),
            lambda sites: objective(combine(sites, X), y),
        )
        state = combine(sites, X)
        trace.append(objective(state, y))
        if change * max(n_updates, 1) < TOLERANCE:
            return state, trace, True
    return state, trace, False


def distance(old: State, new: State) -> float:
    """The largest change in the mean or the sd of any row's log odds, in those sds."""
    sd = np.sqrt(old.v)
    return float(np.max(np.abs([new.mu - old.mu, np.sqrt(new.v) - sd]) / sd))


def _first(X: Array, y: Array) -> State:
    """From the sites that touch each log likelihood at aᵢ = 0."""
    return combine(np.array([np.full(len(y), 0.25), y - 0.5]), X)


def _newton(X: Array, y: Array) -> Run:
    return iterate(laplace_sites, log_joint_at_mean, _first(X, y), X, y)


def _propagate(X: Array, y: Array) -> Run:
    """No quantity is sure to rise in a step of EP, so a constant objective accepts every step."""
    return iterate(ep_sites, lambda state, y: 0, _newton(X, y)[0], X, y)


# The fits


def laplace(X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None) -> WithEstimate:
    """The Gaussian with the posterior's mode, and its curvature there.

    `X` has a row for each case, or is one column. An intercept is added. The outcomes `y` are 0 and
    1, or False and True. The results are always in the units of `X`.

    By default, each coefficient has the prior N(0, 2.5²) for columns that have been given mean 0
    and sd 1. With more than two columns, the data may choose a narrower one. `prior_sd` sets
    N(0, prior_sd²) for the columns as they are. It is one number, or a list with the intercept's
    first.
    """
    X, y, units, basis = _checked(X, y, prior_sd)
    state, trace, converged = _newton(X, y)
    log_z = trace[-1] + (state.q.dim * LOG_2PI + state.q.log_det) / 2
    return WithEstimate(log_evidence=log_z, **_outcome(state, y, units, basis, converged))


def jaakkola_jordan(X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None) -> WithBound:
    """The Gaussian from the best quadratic bound on each log likelihood. Arguments as in `laplace`.

    Its sds are too small, and much too small if most rows have a probability near 0 or 1.
    """
    X, y, units, basis = _checked(X, y, prior_sd)
    rule, bound = jaakkola_jordan_sites, jaakkola_jordan_bound
    state, trace, converged = iterate(rule, bound, _first(X, y), X, y)
    return WithBound(elbo=np.array(trace), **_outcome(state, y, units, basis, converged))


def gaussian_vi(X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None) -> WithBound:
    """The Gaussian with the largest ELBO. Arguments as in `laplace`."""
    X, y, units, basis = _checked(X, y, prior_sd)
    state, trace, converged = iterate(gaussian_vi_sites, elbo, _newton(X, y)[0], X, y)
    return WithBound(elbo=np.array(trace), **_outcome(state, y, units, basis, converged))


def expectation_propagation(
    X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None
) -> WithEstimate:
    """The Gaussian from EP, which is usually the most accurate. Arguments as in `laplace`.

    All the sites are updated at once, which has the same fixed points as updating them in turn.
    """
    X, y, units, basis = _checked(X, y, prior_sd)
    state, _, converged = _propagate(X, y)
    log_z = ep_log_evidence(state, y)
    return WithEstimate(log_evidence=log_z, **_outcome(state, y, units, basis, converged))


def exact(X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None) -> ExactPosterior:
    """The posterior on a grid, for one or two columns. Arguments as in `laplace`."""
    X, y, units, basis = _checked(X, y, prior_sd)
    if X.shape[1] > log_concave.MOST_UNKNOWNS:
        raise ValueError("A grid allows at most 2 columns in X. Use expectation_propagation.")
    state, _, _ = _propagate(X, y)
    log_p = partial(log_joint, X=X, y=y)
    grids = tuple(log_concave.on_grid(log_p, state.q, row) for row in units.to_user @ basis)
    fields = _outcome(state, y, units, basis, all(grid.converged for grid in grids))
    log_z = grids[0].log_evidence
    return ExactPosterior(log_evidence=log_z, _grids=grids, _log_joint=log_p, **fields)


def _outcome(state: State, y: Array, units: Units, basis: Array, converged: bool) -> dict[str, Any]:
    """The fields that every result has. If q's mean separates the outcomes, they are separable."""
    if not converged:
        warn("The fit did not converge. Try a smaller prior_sd.", depth=2)
    is_separable = bool(np.all((2 * y - 1) * state.mu > 0))
    shared = {"names": ("intercept", *units.names), "converged": converged}
    return shared | {"_units": units, "_basis": basis, "_q": state.q, "_separable": is_separable}


# The prior, and the units in which it is N(0, I)


def _checked(X: Any, y: Any, prior_sd: ArrayLike | None) -> tuple[Array, Array, Units, Array]:
    """The rows for w ~ N(0, I), the outcomes, and the units and the basis that made those rows."""
    X, y, units = read(X, y, ["intercept"])
    refuse("y", y, (y != 0) & (y != 1), "is not 0 or 1. Pass a comparison, such as y == 1")
    if prior_sd is None:
        units, _, _ = standardise(X, y, units, centred=True)
    X = units.design(X)
    sds = _default_sds(X, y) if prior_sd is None else _given_sds(prior_sd, units)
    X = X * sds
    sizes = np.abs(X).max(axis=1)
    if not 1e-12 < sizes.min() <= sizes.max() < 1e12:
        raise ValueError("prior_sd gives log odds with an sd outside 1e-12 to 1e12. Leave it out.")
    # A rotation leaves N(0, I) as it is. This one keeps rounding small if columns are alike.
    _, rotation = np.linalg.eigh(X.T @ X)
    return X @ rotation, y, units, sds[:, None] * rotation


def _default_sds(X: Array, y: Array) -> Array:
    """Many wide priors together would expect every probability to be near 0 or 1, and fit noise.

    So the coefficients share an sd, from MacKay's (1992) rule as if one more had the size 1.
    The intercept keeps the default, and so does any coefficient that stands out from the rest.
    """
    sds = np.full(X.shape[1], DEFAULT_PRIOR_SD)
    shared = np.arange(len(sds)) > 0
    for _ in range(20 if shared.sum() > 2 else 0):
        q = _newton(X * sds, y)[0].q
        gamma = 1 - q.sd**2
        shared &= ~stands_out(q.mean, gamma)
        variance = (1 + np.sum((sds * q.mean)[shared] ** 2)) / (1 + gamma[shared].sum())
        sd = min(np.sqrt(variance), DEFAULT_PRIOR_SD)
        before, sds = sds, np.where(shared, sd, DEFAULT_PRIOR_SD)
        if np.allclose(sds, before, rtol=0.02):
            break
    return sds


def _given_sds(prior_sd: Any, units: Units) -> Array:
    names = ("intercept", *units.names)
    if np.ndim(prior_sd) == 0:
        return np.full(len(names), positive_number("prior_sd", prior_sd))
    sds = finite_array("prior_sd", prior_sd, 1)
    refuse("prior_sd", sds, sds <= 0, "is not above zero")
    if len(sds) != len(names):
        raise ValueError(f"Pass {len(names)} values in prior_sd, with the intercept's first.")
    labels = names if row_labels(prior_sd) is None else list(map(str, prior_sd.index))
    return taken(sds, column_order("prior_sd", labels, names))
