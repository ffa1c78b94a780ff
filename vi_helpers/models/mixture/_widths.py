"""Narrowing a mixture's default prior, when it and not the points decides how wide a cluster is.

A component's scatter is that of its own points, plus C₀, plus about κ₀ (x̄ − m₀)(x̄ − m₀)ᵀ. At first
both extra terms grow with the spread of all the data. So they swamp a narrow cluster that is far
from the others, and every cluster if one point is wild. Once clusters are found, their own widths
give the prior a better scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models.mixture._columns import is_collinear
from vi_helpers.models.mixture._inputs import Prior, least_scatter

WELL_MEASURED = 10  # degrees of freedom
UNLIKELY = 0.05  # the chance of points so close together, below which a fitted width is rejected
UNLIKELY_FOR_FEW = 1e-4  # a few points may be a cluster only because they lie close by luck


@dataclass(frozen=True)
class Width:
    """A cluster's variance in one column, by its own points and as fitted with the prior."""

    column: int
    degrees_of_freedom: int
    own: float
    fitted: float

    @property
    def is_well_measured(self) -> bool:
        return self.degrees_of_freedom >= WELL_MEASURED

    @property
    def is_inflated(self) -> bool:
        """Whether the points are too close together to have come from the fit."""
        df = self.degrees_of_freedom
        chance = scipy.special.chdtr(df, df * self.own / self.fitted)
        return bool(chance < (UNLIKELY if self.is_well_measured else UNLIKELY_FOR_FEW))


def is_too_wide(prior: Prior, points: Array, r: Array) -> bool:
    """Whether the prior makes some cluster wider than the points that belong to it."""
    return any(width.is_inflated for width in _widths(prior.component, _clusters(points, r)))


def narrowed(prior: Prior, points: Array, r: Array) -> Prior:
    """A prior that expects the narrowest cluster in each column, and lets it lie anywhere.

    It is `prior` itself if that has never been too wide, or if little would change.
    """
    if not prior.adjustable or not (prior.is_narrowed or is_too_wide(prior, points, r)):
        return prior
    old = prior.component
    clusters = _clusters(points, r)
    variances = np.diag(old.scatter) / old.nu
    for width in _widths(old, clusters):
        if width.is_inflated or width.is_well_measured:
            variances[width.column] = min(variances[width.column], width.own)

    new = old
    if "scatter0" in prior.adjustable:
        least = np.max([least_scatter(members) for members in clusters], axis=0)
        new = replace(new, scatter=np.diag(np.maximum(old.nu * variances, least)))
    if "kappa0" in prior.adjustable:
        farthest = np.max(np.sum((points - old.mean) ** 2 / variances, axis=1))
        new = replace(new, kappa=min(old.kappa, 1 / farthest))
    shrinkage = min(new.kappa / old.kappa, *np.diag(new.scatter) / np.diag(old.scatter))
    return replace(prior, component=new, is_narrowed=True) if shrinkage < 0.9 else prior


def hardened(r: Array) -> Array:
    """Each point given wholly to one component: a far point's tiny share can widen another."""
    return np.eye(r.shape[1])[r.argmax(axis=1)]


def _clusters(points: Array, r: Array) -> list[Array]:
    labels = r.argmax(axis=1)
    return [np.asfortranarray(points[labels == k]) for k in np.unique(labels)]


def _widths(prior: NormalWishart, clusters: list[Array]) -> Iterator[Width]:
    """Each cluster's width in each column that varies: alone, and given the other columns.

    The second shows up a thin cluster that lies at a slant.
    """
    for members in clusters:
        n = len(members)
        varying = np.flatnonzero(np.ptp(members, axis=0)).tolist()
        offsets = (members - members.mean(axis=0))[:, varying]
        scatter = offsets.T @ offsets
        posterior = prior.update(members, np.ones(n))
        covariance = posterior.scatter[np.ix_(varying, varying)] / posterior.nu
        for i, column in enumerate(varying):
            yield Width(column, n - 1, scatter[i, i] / (n - 1), covariance[i, i])

        df = n - len(varying)
        if len(varying) > 1 and df > 0 and not is_collinear(scatter):
            own = _conditional_variances(scatter) / df
            fitted = _conditional_variances(covariance)
            for i, column in enumerate(varying):
                yield Width(column, df, own[i], fitted[i])


def _conditional_variances(covariance: Array) -> Array:
    """The variance of each column, given all the others."""
    return 1 / np.diag(np.linalg.inv(covariance))
