"""A Bayesian mixture of Gaussians with full covariances.

    π ~ Dirichlet(α₀, ..., α₀)      (μₖ, Λₖ) ~ NormalWishart(m₀, κ₀, ν₀, C₀)
    zᵢ ~ Categorical(π)             xᵢ | zᵢ = k ~ N(μₖ, Λₖ⁻¹)

The approximation is q(π) Πₖ q(μₖ, Λₖ) Πᵢ q(zᵢ), and rᵢₖ = q(zᵢ = k) is a responsibility.
See Bishop, Pattern Recognition and Machine Learning (2006), section 10.2.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array, Seed, positive, whole
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.inference.posterior import Result
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models._mixture_columns import Basis
from vi_helpers.models._mixture_moves import better_start
from vi_helpers.models._mixture_widths import hardened, is_too_wide, narrowed
from vi_helpers.models.mixture_inputs import (
    Prior,
    in_column_order,
    read_model,
    read_points,
    read_start,
    scattered_start,
)

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["cavi", "exact"]

MOST_ASSIGNMENTS = 2**16
Components = tuple[NormalWishart, ...]


def global_step(points: Array, responsibilities: Array, prior: Prior) -> tuple[Array, Components]:
    """The best q(π) and q(μₖ, Λₖ): the prior's updates, had component k seen point i rᵢₖ times."""
    alpha = prior.concentration + responsibilities.sum(axis=0)
    return alpha, tuple(prior.component.update(points, column) for column in responsibilities.T)


def local_step(points: Array, alpha: Array, components: Components) -> tuple[Array, Array]:
    """The best rᵢₖ ∝ exp(E[log πₖ] + E[log N(xᵢ; μₖ, Λₖ⁻¹)]), and each row's log normaliser."""
    scores = np.array([component.expected_log_density(points) for component in components]).T
    scores += dirichlet.expected_log(alpha)
    return normalise(scores)


def normalise(scores: Array) -> tuple[Array, Array]:
    """exp(scores) with each row scaled to sum to 1, and the log of each row's sum before that."""
    top = scores.max(axis=1, keepdims=True)
    odds = np.exp(scores - top)
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total)).ravel()


def sweeps(
    points: Array, r: Array, prior: Prior
) -> Iterator[tuple[Array, Components, Array, float]]:
    """Coordinate ascent from responsibilities r, for ever: (α, components, r, ELBO) each sweep.

    Just after a local step, point i's terms in the ELBO add up to its log normaliser.
    """
    while True:
        alpha, components = global_step(points, r, prior)
        r, log_normalisers = local_step(points, alpha, components)
        penalty = dirichlet.kl(alpha, prior.concentration)
        penalty += sum(component.kl(prior.component) for component in components)
        yield alpha, components, r, float(log_normalisers.sum() - penalty)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MixtureFit(Result):
    """q(π) = Dirichlet(`alpha`), q(μₖ, Λₖ) = `components[k]`, q(zᵢ) = `responsibilities[i]`.

    `prior` is the one that the fit ended with, and `elbo` has the bound after each sweep under it.
    These and `components` cover the columns that were fitted; `means` and `covariances` cover all.
    """

    alpha: Array
    components: Components
    responsibilities: Array
    elbo: Array
    columns: tuple[str, ...]
    prior: Prior
    _basis: Basis

    @property
    def weights(self) -> Array:
        """E[π], of shape (K,)."""
        return self.alpha / self.alpha.sum()

    @property
    def means(self) -> Array:
        """E[μₖ], of shape (K, d)."""
        fitted = np.array([component.mean for component in self.components])
        return self._basis.intercept + fitted @ self._basis.slopes.T

    @property
    def covariances(self) -> Array:
        """E[Λₖ]⁻¹, of shape (K, d, d)."""
        fitted = np.array([component.scatter / component.nu for component in self.components])
        return self._basis.slopes @ fitted @ self._basis.slopes.T

    def summary(self) -> "pd.DataFrame":
        """A row for each component: how many points it holds, its weight, and its mean."""
        import pandas as pd  # slow to import, and a fit does without it

        table = np.column_stack([self.responsibilities.sum(axis=0), self.weights, self.means])
        names = ["points", "weight", *(f"mean of {name}" for name in self.columns)]
        return pd.DataFrame(table, columns=names).rename_axis("component")

    def _caption(self) -> str:
        ending = "" if self.converged else " This fit did not converge."
        return f"ELBO {self.elbo[-1]:.2f} after {len(self.elbo)} sweeps.{ending}"

    def __repr__(self) -> str:
        return f"{self.summary().round(4)}\n{self._caption()}"

    def _repr_html_(self) -> str:
        table = self.summary().round({"points": 1, "weight": 3})
        return f"{table.to_html(float_format='{:.4g}'.format)}<p>{self._caption()}</p>"


def cavi(
    points: ArrayLike,
    n_components: int,
    *,
    start: ArrayLike | None = None,
    prune: bool | None = None,
    max_sweeps: int = 2000,
    tolerance: float = 1e-6,
    rng: Seed = 0,
    **prior: Any,
) -> MixtureFit:
    """Fit at most `n_components` Gaussians to `points`, of shape (n, d), by coordinate ascent.

    It begins at the responsibilities `start`, or else at a random partition. A sweep raises the
    ELBO by the KLs between the old factors and the new, and it stops when that is under
    `tolerance` nats.

    The sweeps can settle at a local optimum. With `prune`, it then tries taking out each component,
    and splitting each cluster that looks like two. It carries on from there if the ELBO is higher.
    That is the default unless you pass `start`. The sweeps of these trials are not counted.

    The prior's keywords, and their defaults:
        alpha0    0.01, which lets spare components empty
        m0        the mean of the points
        kappa0    0.1
        nu0       d
        scatter0  C₀: a diagonal matrix of the columns' variances

    If these make a cluster wider than its own points are, `kappa0` and `scatter0` are lowered to
    suit the clusters found, and the sweeps go on. A value that you pass is never changed, so pass
    both when you compare ELBOs. Without `scatter0`, a column that is constant or that follows from
    the others plays no part in the fit.

    With pandas objects, `start`, `m0` and `scatter0` are matched to the points by their labels.
    """
    x, columns = read_points(points)
    n_components, tolerance = whole("n_components", n_components), positive("tolerance", tolerance)
    basis, priors = read_model(x, in_column_order(points, prior))
    x = x[:, basis.kept]
    r = (
        scattered_start(x, n_components, rng)
        if start is None
        else read_start(start, points, n_components)
    )
    prune = start is None if prune is None else prune
    ascent, upcoming = sweeps(x, r, priors), priors
    elbo: list[float] = []
    for _ in with_progress(range(whole("max_sweeps", max_sweeps)), "Sweeps"):
        if upcoming is not priors:  # bounds under two priors cannot be compared
            priors, elbo = upcoming, []
        alpha, components, r, bound = next(ascent)
        elbo.append(bound)
        if len(elbo) < 2 or elbo[-1] - elbo[-2] >= tolerance:
            continue
        restart = _restart(x, r, priors, prune, tolerance)
        if restart is None:
            fault = _why_too_wide(x, r, priors)
            break
        better, upcoming = restart
        ascent = sweeps(x, better, upcoming)
    else:
        fault = f"The ELBO had not settled after {max_sweeps} sweeps. Raise max_sweeps."
    if fault:
        warn(fault)
    return MixtureFit(
        alpha=alpha,
        components=components,
        responsibilities=r,
        elbo=np.array(elbo),
        columns=columns,
        prior=priors,
        converged=not fault,
        _basis=basis,
    )


def _restart(
    points: Array, r: Array, prior: Prior, prune: bool, tolerance: float
) -> tuple[Array, Prior] | None:
    """The responsibilities and the prior from which to carry on, or None if the fit is done."""
    narrower = narrowed(prior, points, r)
    if narrower is not prior:
        return hardened(r), narrower
    return better_start(sweeps, points, r, prior, tolerance) if prune else None


def _why_too_wide(points: Array, r: Array, prior: Prior) -> str:
    """Why narrowing the default prior was not enough, or "" if it was."""
    is_all_ours = prior.is_narrowed and len(prior.adjustable) == 2
    if not (is_all_ours and is_too_wide(prior, points, r)):
        return ""
    why = "The fit failed: its clusters differ too much in width for one prior to suit them all."
    return f"{why} Look for wild values, or raise n_components."


@dataclass(frozen=True, kw_only=True, eq=False)
class Enumeration(Result):
    """log p(x), and for each assignment z: p(z | x), and the `alpha` of p(π | z), a Dirichlet."""

    log_evidence: float
    probabilities: Array
    alpha: Array


def exact(points: ArrayLike, n_components: int, **prior: Any) -> Enumeration:
    """The posterior of a handful of points, by summing over all Kⁿ ways to assign them.

    The prior's keywords are those of `cavi`, and the default is the prior that `cavi` ends with.
    """
    x, _ = read_points(points)
    labels = range(whole("n_components", n_components))
    if len(x) * np.log2(len(labels)) > np.log2(MOST_ASSIGNMENTS):
        why = f"That is more than {MOST_ASSIGNMENTS:,}. Pass fewer points, or use cavi."
        raise ValueError(f"points can be assigned in {len(labels)}^{len(x)} ways. {why}")
    fit = cavi(points, n_components, **prior)
    x, priors = x[:, fit._basis.kept], fit.prior

    @cache
    def log_evidence(members: tuple[bool, ...]) -> float:
        return priors.component.log_evidence(x[list(members)])

    z = np.array(list(itertools.product(labels, repeat=len(x))))
    alpha0 = np.full(len(labels), priors.concentration)
    alpha = alpha0 + np.transpose([np.sum(z == k, axis=1) for k in labels])
    log_joint = dirichlet.log_normaliser(alpha) - dirichlet.log_normaliser(alpha0)
    log_joint += [
        sum(log_evidence(tuple(row == k)) for k in set(row))
        for row in with_progress(z, "Assignments")
    ]
    total = float(scipy.special.logsumexp(log_joint))
    return Enumeration(
        log_evidence=total,
        probabilities=np.exp(log_joint - total),
        alpha=alpha,
        converged=fit.converged,
    )
