"""The mixture's true posterior, for so few points that every assignment can be listed."""

import itertools
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from vi_helpers.inference import dirichlet
from vi_helpers.inference.arrays import Array, whole_number
from vi_helpers.inference.posterior import Result
from vi_helpers.inference.reporting import with_progress
from vi_helpers.models.mixture._inputs import read_points
from vi_helpers.models.mixture.cavi import cavi

MOST_ASSIGNMENTS = 2**16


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
    labels = range(whole_number("n_components", n_components))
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
