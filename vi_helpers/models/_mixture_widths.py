"""A warning for when a mixture's prior, and not its points, decides how wide a cluster is.

A component's scatter is that of its own points, plus C₀, plus about κ₀ (x̄ − m₀)(x̄ − m₀)ᵀ. By
default both extra terms grow with the spread of all the data. So they swamp a narrow cluster that
is far from the others, and every cluster if one point is wild. Neighbours may then be joined.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import scipy

from vi_helpers.inference.arrays import Array
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.inference.reporting import warn
from vi_helpers.models.mixture_inputs import least_scatter

TOO_WIDE = 2  # a fitted sd, over that of the cluster's own points
CHANCE = 1e-4  # points that lie close together by luck may be this unlikely, and no more
TWO_GROUPS = 0.85  # of a variance, explained by one cut: 0.64 for a normal, 0.75 for a uniform
FEWEST = 10  # points, to count as a group
COLLINEAR = 1e-12  # an eigenvalue of a correlation matrix that is zero but for rounding


@dataclass(frozen=True)
class Width:
    """A cluster's variance in one column, by its own points and as fitted with the prior."""

    component: int
    column: int
    others_held: bool  # whether it is the variance given the other columns
    degrees_of_freedom: int
    own: float
    fitted: float
    from_kappa0: float = 0  # the part of `fitted` that is due to the distance from m₀

    @property
    def ratio(self) -> float:
        """The fitted sd over the points' own."""
        return np.sqrt(self.fitted / self.own)

    @property
    def is_inflated(self) -> bool:
        """Whether the points are much narrower than the fit, and too many for that to be luck."""
        df = self.degrees_of_freedom
        is_wide = self.ratio > TOO_WIDE or self.from_kappa0 > self.own
        return is_wide and scipy.special.chdtr(df, df * self.own / self.fitted) < CHANCE


def check_widths(points: Array, columns: tuple[str, ...], r: Array, prior: NormalWishart) -> None:
    """Warn if the prior makes some cluster much wider than the points that belong to it."""
    labels = r.argmax(axis=1)
    clusters = [(k, points[labels == k]) for k in np.unique(labels)]
    if len(clusters) < r.shape[1]:  # a component is free, so why would two groups share one?
        clusters += [(k, group) for k, members in clusters for group in _groups(members)]
    widths = [width for k, members in clusters for width in _widths(k, members, prior)]
    inflated = [width for width in widths if width.is_inflated]
    if not inflated:
        return
    worst = max(inflated, key=lambda width: (not width.others_held, width.ratio))
    where = columns[worst.column] + (", given the other columns" if worst.others_held else "")
    warn(
        f"The prior makes a cluster in component {worst.component} about {worst.ratio:,.1f} times "
        f"as wide as its own points in {where}. It may also join clusters that are distinct. Look "
        f"for wild values, which widen the default prior. {_advice(points, widths, prior)}",
        depth=2,
    )


def _groups(members: Array) -> list[Array]:
    """The points in two groups, if they plainly fall into two in some column, or else no groups."""
    n = len(members)
    below = np.arange(FEWEST, n - FEWEST + 1)  # how many points each cut leaves below it
    for column in members.T:
        order = np.argsort(column)
        offsets = column[order] - column.mean()
        explained = np.cumsum(offsets)[below - 1] ** 2 * n / (below * (n - below))
        if np.ptp(column) > 0 and np.any(explained > TWO_GROUPS * offsets @ offsets):
            return np.split(members[order], [below[explained.argmax()]])
    return []


def _widths(k: int, members: Array, prior: NormalWishart) -> Iterator[Width]:
    """A cluster's width in each column that varies: alone, and given the other columns.

    The second shows up a thin cluster that lies at a slant.
    """
    n, varying = len(members), np.flatnonzero(np.ptp(members, axis=0)).tolist()
    offsets = (members - members.mean(axis=0))[:, varying]
    scatter = offsets.T @ offsets
    posterior = prior.update(members, np.ones(n))
    covariance = posterior.scatter[np.ix_(varying, varying)] / posterior.nu
    from_kappa0 = prior.kappa * (posterior.mean - prior.mean) ** 2 / posterior.nu
    for j, squares, fitted in zip(varying, np.diag(scatter), np.diag(covariance), strict=True):
        yield Width(k, j, False, n - 1, squares / (n - 1), fitted, from_kappa0[j])

    df = n - len(varying)
    if len(varying) > 1 and df > 0 and not _is_collinear(scatter):
        for j, squares, fitted in zip(varying, _held(scatter), _held(covariance), strict=True):
            yield Width(k, j, True, df, squares / df, fitted)


def _held(covariance: Array) -> Array:
    """The variance of each column, given all the others."""
    return 1 / np.diag(np.linalg.inv(covariance))


def _is_collinear(scatter: Array) -> bool:
    scale = np.sqrt(np.diag(scatter))
    return np.linalg.eigvalsh(scatter / np.outer(scale, scale)).min() < COLLINEAR


def _advice(points: Array, widths: list[Width], prior: NormalWishart) -> str:
    """A prior that expects the narrowest cluster in each column, and lets it lie anywhere."""
    variances = np.diag(prior.scatter) / prior.nu
    for width in widths:
        if width.is_inflated or width.degrees_of_freedom >= FEWEST:
            variances[width.column] = min(variances[width.column], width.own)
    scatter0 = prior.nu * variances
    if np.any(scatter0 < 2 * least_scatter(points)):
        return "No one prior can span such distances, so fit the distant groups separately."
    farthest = np.max(np.sum((points - prior.mean) ** 2 / variances, axis=1))
    kappa0 = min(prior.kappa, 1 / farthest)
    diagonal = ", ".join(f"{each:.2g}" for each in scatter0)
    keywords = f"scatter0=np.diag([{diagonal}]), kappa0={kappa0:.1g}"
    return f"For the clusters' own widths, pass {keywords}."
