"""Mean-field coordinate ascent: each factor in turn becomes qᵢ ∝ exp E₋ᵢ[log p].

Bishop, Pattern Recognition and Machine Learning (2006), section 10.1.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, finite_array, refuse_masked, whole_number
from vi_helpers.inference.gaussian import Gaussian, kl, read_points
from vi_helpers.inference.labels import row_labels
from vi_helpers.inference.posterior import GaussianFit
from vi_helpers.inference.reporting import warn, with_progress


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanFieldFit(GaussianFit):
    """`path` holds the means, and `elbo` the bound, at the start and after each sweep."""

    path: Array


def update_mean(i: int, means: Array, target: Gaussian) -> float:
    """Best mean of factor i, with the others held: μᵢ − Σⱼ≠ᵢ Λᵢⱼ (mⱼ − μⱼ) / Λᵢᵢ."""
    row = target.precision[i]
    return float(means[i] - row @ (means - target.mean) / row[i])


def sweep(means: ArrayLike, target: Gaussian) -> Array:
    """Update every factor once, each from the newest means of the others."""
    updated = read_points("means", means, target).copy()
    for i in range(target.dim):
        updated[i] = update_mean(i, updated, target)
    return updated


def factorised(means: ArrayLike, target: Gaussian) -> Gaussian:
    """The mean-field q with these means. Whatever they are, the best variances are 1/Λᵢᵢ."""
    return Gaussian(means, np.diag(1 / np.diag(target.precision)))


def coordinate_ascent(
    target: Gaussian,
    *,
    start: ArrayLike | None = None,
    log_evidence: float = 0.0,
    max_sweeps: int = 10_000,
) -> MeanFieldFit:
    """The best factorised approximation to a Gaussian posterior, from means `start` (default 0).

    The ELBO is `log_evidence` − KL(q ‖ target).
    """
    names = tuple(f"z{i + 1}" for i in range(target.dim))
    path = [np.zeros(target.dim) if start is None else _read_start(start, target, names)]
    rounding = 4 * np.spacing(np.abs(target.mean))
    settled = 1e-10 * factorised(path[0], target).sd + rounding
    near = 0.01 * target.sd + rounding
    for _ in with_progress(range(whole_number("max_sweeps", max_sweeps)), "Sweeps"):
        path.append(sweep(path[-1], target))
        # Along a narrow ridge the steps are tiny long before the end, so look at what is left too.
        is_still = np.all(np.abs(path[-1] - path[-2]) <= settled)
        converged = bool(is_still and np.all(np.abs(path[-1] - target.mean) <= near))
        if converged:
            break
    else:
        warn(f"The means were still moving after {max_sweeps} sweeps. Raise max_sweeps.")
    return MeanFieldFit(
        names=names,
        q=factorised(path[-1], target),
        elbo=np.array([log_evidence - kl(factorised(means, target), target) for means in path]),
        path=np.array(path),
        converged=converged,
    )


def _read_start(start: Any, target: Gaussian, names: tuple[str, ...]) -> Array:
    """The first means. A Series may have the target's labels, or the `names` of an earlier fit."""
    means = finite_array("start", start, 1)
    if len(means) != target.dim:
        raise ValueError(f"start has {len(means)} means. Give one for each of {target.dim}.")
    labels = row_labels(start)
    is_from_a_fit = labels is not None and set(labels) == set(names)
    if is_from_a_fit and (target._labels is None or set(target._labels) != set(names)):
        return means[labels.get_indexer(names)]
    return read_points("start", start, target)


def update_on_grid(log_joint: Array, other: Array, grid: Array) -> Array:
    """The same rule with no formula for q: the density of one factor on an evenly spaced grid.

    `log_joint[i, j]` is at grid[i] of this factor's variable and grid[j] of the other's, whose
    density is `other`.
    """
    refuse_masked("log_joint", log_joint)
    refuse_masked("other", other)
    log_q = log_joint @ other / other.sum()
    q = np.exp(log_q - log_q.max())
    return q / (q.sum() * (grid[1] - grid[0]))
