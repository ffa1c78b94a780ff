"""The fit of a mixture: the sweeps of updates.py, with restarts once they have settled."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, positive_number, whole_number
from vi_helpers.inference.posterior import Result
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.mixture._columns import Basis
from vi_helpers.models.mixture._inputs import (
    Prior,
    in_column_order,
    read_model,
    read_points,
    read_start,
    scattered_start,
)
from vi_helpers.models.mixture._moves import better_start
from vi_helpers.models.mixture._widths import hardened, is_too_wide, narrowed
from vi_helpers.models.mixture.updates import Components, sweeps

if TYPE_CHECKING:
    import pandas as pd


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
    and splitting each cluster that looks like two. It continues from there if the ELBO is higher.
    That is the default unless you pass `start`. The sweeps of these trials are not counted.

    The prior's keywords, and their defaults:
        alpha0    0.01, which lets components that are not needed become empty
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
    n_components = whole_number("n_components", n_components)
    tolerance = positive_number("tolerance", tolerance)
    basis, priors = read_model(x, in_column_order(points, prior))
    x = x[:, basis.kept]
    if start is None:
        r = scattered_start(x, n_components, rng)
    else:
        r = read_start(start, points, n_components)
    if prune is None:
        prune = start is None

    states = sweeps(x, r, priors)
    next_priors = priors
    elbo: list[float] = []
    for _ in with_progress(range(whole_number("max_sweeps", max_sweeps)), "Sweeps"):
        if next_priors is not priors:
            priors = next_priors
            elbo = []  # bounds under two priors cannot be compared
        state = next(states)
        elbo.append(state.elbo)
        if len(elbo) < 2 or elbo[-1] - elbo[-2] >= tolerance:
            continue
        restart = _restart(x, state.r, priors, prune, tolerance)
        if restart is None:
            fault = _why_too_wide(x, state.r, priors)
            break
        r, next_priors = restart
        states = sweeps(x, r, next_priors)
    else:
        fault = f"The ELBO had not settled after {max_sweeps} sweeps. Raise max_sweeps."
    if fault:
        warn(fault)
    return MixtureFit(
        alpha=state.alpha,
        components=state.components,
        responsibilities=state.r,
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
    return better_start(points, r, prior, tolerance) if prune else None


def _why_too_wide(points: Array, r: Array, prior: Prior) -> str:
    """Why narrowing the default prior was not enough, or "" if it was."""
    is_default = prior.is_narrowed and len(prior.adjustable) == 2
    if not (is_default and is_too_wide(prior, points, r)):
        return ""
    why = "The fit failed: its clusters differ too much in width for one prior to suit them all."
    return f"{why} Look for wild values, or raise n_components."
