"""Leaving out of a mixture each column that is constant, or that follows from the others.

Such a column says nothing about the clusters. Yet a Gaussian is as thin there as its prior allows,
and the more points it holds the thinner it gets. So the column would reward joining clusters.
"""

from dataclasses import dataclass

import numpy as np

from vi_helpers.inference.arrays import Array

ROUNDING = 1e-14  # the relative error that a few steps of arithmetic leave


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns that are `kept`. A whole row is `intercept` + `slopes` @ its kept entries."""

    kept: list[int]
    intercept: Array
    slopes: Array


def every_column(dim: int) -> Basis:
    return Basis(list(range(dim)), np.zeros(dim), np.eye(dim))


def independent_columns(points: Array) -> Basis:
    """Each column is kept unless it is a linear function of those kept before it."""
    n, dim = points.shape
    varying = np.flatnonzero(np.ptp(points, axis=0) > 1e-100).tolist()
    if not varying:
        raise ValueError("points do not vary, so they give the prior no scale. Pass scatter0.")
    kept: list[int] = []
    intercept = points[0].copy()
    slopes = np.zeros((dim, dim))
    # With few points, some columns always follow from the others.
    may_follow = n > dim + 1 and is_collinear(np.atleast_2d(np.cov(points.T[varying])))
    for j in varying:
        line = _exact_line(points[:, kept], points[:, j]) if may_follow else None
        if line is None:
            kept.append(j)
            intercept[j], slopes[j, j] = 0, 1
        else:
            intercept[j], slopes[j, kept] = line
    return Basis(kept, intercept, slopes[:, kept])


def is_collinear(scatter: Array) -> bool:
    """Whether the correlation matrix has an eigenvalue that is zero but for rounding."""
    scale = np.sqrt(np.diag(scatter))
    return bool(np.linalg.eigvalsh(scatter / np.outer(scale, scale)).min() < 1e-12)


def _exact_line(x: Array, y: Array) -> tuple[float, Array] | None:
    """The intercept and the slopes that give y from the columns of x, if any do."""
    table = np.column_stack([x, y])
    centre = np.median(table, axis=0)
    scale = np.array([np.median(each[each > 0]) for each in np.abs(table - centre).T])
    rows = np.column_stack([np.ones(len(y)), (table - centre) / scale])
    rows /= np.abs(rows).max(axis=1, keepdims=True)  # so that a wild row counts no more than others
    weights = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
    error = np.std(rows[:, -1] - rows[:, :-1] @ weights)
    if error > ROUNDING * np.max(1 + np.abs(centre) / scale):
        return None
    slopes = weights[1:] * scale[-1] / scale[:-1]
    return centre[-1] + weights[0] * scale[-1] - slopes @ centre[:-1], slopes
