"""Bayesian logistic regression: yᵢ ~ Bernoulli(σ(aᵢ)), with the log odds aᵢ = xᵢᵀw.

Each of the four approximations replaces the likelihood of row i by a Gaussian site,
exp(hᵢaᵢ − τᵢaᵢ²/2). They differ only in their rule for choosing τᵢ and hᵢ.

The public functions first change the units of w, so that its prior is N(0, I). So all the maths
here is that of 20_logistic_regression with α = 1. X includes the intercept's column.
Bishop, Pattern Recognition and Machine Learning (2006), sections 4.5, 10.6 and 10.7.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import log_concave
from vi_helpers.inference.arrays import (
    Array,
    Seed,
    chunks,
    finite_array,
    positive_number,
    refuse,
    refuse_huge,
    whole_number,
)
from vi_helpers.inference.fixed_point import extrapolated
from vi_helpers.inference.gaussian import LOG_2PI, Gaussian
from vi_helpers.inference.labels import (
    column_labels,
    column_order,
    columns_by_name,
    row_labels,
    row_orders,
    taken,
)
from vi_helpers.inference.normal_quadrature import average, rules
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.inference.reporting import warn

__all__ = ["exact", "expectation_propagation", "gaussian_vi", "jaakkola_jordan", "laplace"]

DEFAULT_PRIOR_SD = 2.5  # for standardised columns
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


Rule = Callable[[State, Array], Array]
Objective = Callable[[State, Array], float]


def iterate(
    rule: Rule, objective: Objective, state: State, X: Array, y: Array, max_steps: int
) -> tuple[State, list[float], bool]:
    """The last state, the objective after each step, and whether the rule has converged."""
    trace = []
    for _ in range(whole_number("max_steps", max_steps)):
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


@dataclass(frozen=True, eq=False)
class Units:
    """The user's coefficients are `to_user @ w`, where w has the prior N(0, I)."""

    names: tuple[str, ...]
    is_named: bool
    centre: Array
    basis: Array

    def design(self, X: Array) -> Array:
        return np.column_stack([np.ones(len(X)), X - self.centre]) @ self.basis

    @property
    def to_user(self) -> Array:
        return np.vstack([self.basis[0] - self.centre @ self.basis[1:], self.basis[1:]])

    def new_rows(self, X: ArrayLike) -> Array:
        X = _table(columns_by_name("X", X, self.names[1:] if self.is_named else None))
        if X.shape[1] != len(self.centre):
            raise ValueError(
                f"X has {X.shape[1]} columns, and the fit had {len(self.centre)}. "
                "Pass a table with a row for each new case, even if there is only one."
            )
        return self.design(X)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LogisticPosterior(Posterior):
    """A distribution over the intercept and the coefficients, in the user's units."""

    _units: Units
    _q: Gaussian
    _is_separable: bool

    @abstractmethod
    def predict(self, X: ArrayLike) -> Array:
        """The probability that y = 1 for each new row, averaged over this distribution."""

    def _caption(self) -> str:
        note = "The outcomes are separable, so only the prior limits the size of the coefficients."
        return f"{super()._caption()} {note * self._is_separable}".strip()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Approximation(LogisticPosterior):
    """A Gaussian approximation, `q`."""

    @property
    def q(self) -> Gaussian:
        root = self._units.to_user @ self._q.cholesky
        try:
            return Gaussian(self._units.to_user @ self._q.mean, root @ root.T)
        except ValueError:
            raise ValueError(
                "In these units, rounding makes q's covariance singular. Centre the columns of X, "
                "and drop any that repeat others. summary, sample and predict are not affected."
            ) from None

    def predict(self, X: ArrayLike) -> Array:
        """The probability that y = 1 for each new row, averaged over q."""
        return average(sigmoid, *log_odds(self._q, self._units.new_rows(X)))

    def sample(self, n: int, rng: Seed = 0) -> Array:
        return self._q.sample(n, rng) @ self._units.to_user.T

    def _marginal(self, index: int) -> Marginal:
        mean, variance = log_odds(self._q, self._units.to_user[[index]])
        return scipy.stats.norm(mean[0], np.sqrt(variance[0]))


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

    def predict(self, X: ArrayLike) -> Array:
        """The probability that y = 1 for each new row, averaged over the posterior."""
        grid = self._grids[0]
        return np.array([grid.mass @ sigmoid(grid.points @ x) for x in self._units.new_rows(X)])

    def sample(self, n: int, rng: Seed = 0) -> Array:
        n, rng = whole_number("n", n), np.random.default_rng(rng)
        w = log_concave.draws(self._log_joint, self._q, self._grids[0].log_ceiling, n, rng)
        return w @ self._units.to_user.T

    def _marginal(self, index: int) -> Marginal:
        return self._grids[index].marginal


def laplace(
    X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None, max_steps: int = 1000
) -> WithEstimate:
    """The Gaussian with the posterior's mode, and its curvature there.

    `X` has a row for each case, or is one column. An intercept is added. The outcomes `y` are 0 and
    1, False and True, or −1 and 1.

    By default, the intercept and each coefficient have the prior N(0, 2.5²) for columns that have
    been given mean 0 and sd 1. `prior_sd` sets N(0, prior_sd²) for the columns as they are. It is
    one number, or a list with the intercept's first. The results are always in the units of `X`.
    """
    X, y, units = _checked(X, y, prior_sd)
    state, trace, converged = iterate(
        laplace_sites, log_joint_at_mean, _first(X, y), X, y, max_steps
    )
    log_evidence = trace[-1] + (state.q.dim * LOG_2PI + state.q.log_det) / 2
    return WithEstimate(log_evidence=log_evidence, **_outcome(state, y, units, converged))


def jaakkola_jordan(
    X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None, max_steps: int = 1000
) -> WithBound:
    """The Gaussian from the best quadratic bound on each log likelihood. Arguments as in `laplace`.

    Its sds are too small, and much too small if most rows have a probability near 0 or 1.
    """
    X, y, units = _checked(X, y, prior_sd)
    rule, bound = jaakkola_jordan_sites, jaakkola_jordan_bound
    state, trace, converged = iterate(rule, bound, _first(X, y), X, y, max_steps)
    return WithBound(elbo=np.array(trace), **_outcome(state, y, units, converged))


def gaussian_vi(
    X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None, max_steps: int = 1000
) -> WithBound:
    """The Gaussian with the largest ELBO. Arguments as in `laplace`."""
    X, y, units = _checked(X, y, prior_sd)
    state, trace, converged = iterate(gaussian_vi_sites, elbo, _at_mode(X, y), X, y, max_steps)
    return WithBound(elbo=np.array(trace), **_outcome(state, y, units, converged))


def expectation_propagation(
    X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None, max_steps: int = 1000
) -> WithEstimate:
    """The Gaussian from EP, which is usually the most accurate. Arguments as in `laplace`.

    All the sites are updated at once, which has the same fixed points as updating them in turn.
    """
    X, y, units = _checked(X, y, prior_sd)
    state, _, converged = iterate(ep_sites, _no_objective, _at_mode(X, y), X, y, max_steps)
    return WithEstimate(
        log_evidence=ep_log_evidence(state, y), **_outcome(state, y, units, converged)
    )


def exact(X: ArrayLike, y: ArrayLike, *, prior_sd: ArrayLike | None = None) -> ExactPosterior:
    """The posterior on a grid, for one or two columns. Arguments as in `laplace`."""
    X, y, units = _checked(X, y, prior_sd)
    if X.shape[1] > log_concave.MOST_UNKNOWNS:
        raise ValueError(
            f"X has {X.shape[1] - 1} columns, and a grid allows at most "
            f"{log_concave.MOST_UNKNOWNS - 1}. Use expectation_propagation."
        )
    state, _, _ = iterate(ep_sites, _no_objective, _at_mode(X, y), X, y, 100)
    log_density = partial(log_joint, X=X, y=y)
    grids = tuple(log_concave.on_grid(log_density, state.q, each) for each in units.to_user)
    converged = all(grid.converged for grid in grids)
    why = "The posterior has edges that are too sharp for the grid. Try a smaller prior_sd."
    return ExactPosterior(
        log_evidence=grids[0].log_evidence,
        _grids=grids,
        _log_joint=log_density,
        **_outcome(state, y, units, converged, why),
    )


def _no_objective(state: State, y: Array) -> float:
    """No quantity is sure to rise in a step of EP, so every step is accepted."""
    return 0.0


def _first(X: Array, y: Array) -> State:
    """From the sites that touch each log likelihood at aᵢ = 0."""
    return combine(np.array([np.full(len(y), 0.25), y - 0.5]), X)


def _at_mode(X: Array, y: Array) -> State:
    return iterate(laplace_sites, log_joint_at_mean, _first(X, y), X, y, 100)[0]


def _outcome(
    state: State,
    y: Array,
    units: Units,
    converged: bool,
    why: str = "The fit was still changing. Raise max_steps, or try a smaller prior_sd.",
) -> dict[str, Any]:
    """The fields that every result has. If q's mean separates the outcomes, they are separable."""
    if not converged:
        warn(why, depth=2)
    is_separable = bool(np.all((2 * y - 1) * state.mu > 0))
    shared = {"names": units.names, "converged": converged}
    return shared | {"_units": units, "_q": state.q, "_is_separable": is_separable}


def _checked(X: ArrayLike, y: ArrayLike, prior_sd: ArrayLike | None) -> tuple[Array, Array, Units]:
    """The rows in the units in which the prior is N(0, I), the outcomes, and those units."""
    order = row_orders({"X": X, "y": y})
    labels = _column_names(X)
    X, y = taken(_table(X), order.get("X")), taken(_outcomes(y), order.get("y"))
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows and y has {len(y)}. Give one outcome for each row.")
    names = ("intercept", *(labels or [f"w[{j}]" for j in range(X.shape[1])]))
    if twice := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"Two coefficients would have the name {twice[0]!r}. Rename a column.")
    if prior_sd is None:
        centre, sds = X.mean(axis=0), DEFAULT_PRIOR_SD / np.append(1, _spreads(X, names[1:]))
    else:
        centre, sds = np.zeros(X.shape[1]), _prior_sds(prior_sd, names)
    units = Units(names, bool(labels), centre, np.diag(sds))
    scaled = units.design(X)
    if np.abs(scaled).max() > 1e12:
        raise ValueError("prior_sd allows log odds beyond 1e12. Lower it, or use the default.")
    if prior_sd is not None and np.abs(scaled).max(axis=1).min() < 1e-12:
        raise ValueError("prior_sd keeps the log odds below 1e-12. Raise it, or use the default.")
    # A rotation leaves N(0, I) as it is. This one keeps rounding small if columns are alike.
    _, rotation = np.linalg.eigh(scaled.T @ scaled)
    return scaled @ rotation, y, replace(units, basis=units.basis @ rotation)


def _table(X: Any) -> Array:
    is_flat = np.ndim(X[:1] if isinstance(X, list | tuple) else X) == 1
    table = finite_array("X", X, 1 if is_flat else 2)
    refuse_huge("X", table)
    return table.reshape(len(table), -1)


def _column_names(X: Any) -> list[str]:
    if (labels := column_labels(X)) is not None:
        return [str(label) for label in labels]
    return [str(X.name)] if row_labels(X) is not None and X.name is not None else []


def _outcomes(y: ArrayLike) -> Array:
    y = finite_array("y", y, 1)
    no = -1 if np.any(y == -1) and not np.any(y == 0) else 0
    why = "is not an outcome. Use 0 and 1, or -1 and 1, or a comparison such as y == 2"
    refuse("y", y, (y != no) & (y != 1), why)
    return (y == 1).astype(float)


def _spreads(X: Array, names: tuple[str, ...]) -> Array:
    spreads = np.std(X, axis=0)
    is_constant = spreads <= np.maximum(1e-14 * np.abs(X).max(axis=0), 1e-100)
    if is_constant.any():
        raise ValueError(
            f"The column for {names[is_constant.argmax()]!r} does not vary, so it gives the prior "
            "no scale. Leave it out, since an intercept is added for you, or pass prior_sd."
        )
    return spreads


def _prior_sds(prior_sd: Any, names: tuple[str, ...]) -> Array:
    if np.ndim(prior_sd) == 0:
        return np.full(len(names), positive_number("prior_sd", prior_sd))
    sds = finite_array("prior_sd", prior_sd, 1)
    refuse("prior_sd", sds, sds <= 0, "is not above zero")
    if len(sds) != len(names):
        raise ValueError(
            f"prior_sd has {len(sds)} values. Pass {len(names)}, the intercept's first."
        )
    if (labels := row_labels(prior_sd)) is None:
        return sds
    return taken(sds, column_order("prior_sd", [str(label) for label in labels], names))
