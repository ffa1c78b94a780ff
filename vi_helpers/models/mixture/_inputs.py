"""What a fit of the Gaussian mixture starts from: its points, its prior and a first guess."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference import labels
from vi_helpers.inference.arrays import (
    Array,
    Seed,
    finite_array,
    positive_number,
    refuse,
    refuse_huge,
)
from vi_helpers.inference.normal_wishart import NormalWishart
from vi_helpers.models.mixture._columns import Basis, every_column, independent_columns


@dataclass(frozen=True)
class Prior:
    """π ~ Dirichlet(`concentration`, ...), and each (μₖ, Λₖ) ~ `component`.

    `adjustable` names those of `kappa0` and `scatter0` that the user left to the fit.
    """

    concentration: float
    component: NormalWishart
    adjustable: tuple[str, ...] = ()
    is_narrowed: bool = False


def read_points(points: ArrayLike) -> tuple[Array, tuple[str, ...]]:
    """The points, of shape (n, d), and the columns' names. A flat list is one column."""
    _refuse_categories(points)
    # A list's rows may differ in length, which is for `finite_array` to report.
    rows = points[:1] if isinstance(points, list | tuple) else points
    table = finite_array("points", points, 1 if np.ndim(rows) == 1 else 2)
    refuse_huge("points", table)
    table = table.reshape(len(table), -1)
    names = getattr(points, "columns", [f"x{j + 1}" for j in range(table.shape[1])])
    # Stored column by column, NumPy's inner loops run over the n points rather than the d columns.
    return np.asfortranarray(table), tuple(map(str, names))


def _refuse_categories(points: Any) -> None:
    """Labels such as 1, 2, 3 would pass for measurements, and split the clusters by themselves."""
    if labels.column_labels(points) is None:
        dtypes = [("points", getattr(points, "dtype", None))]
    else:
        dtypes = [(f"points[{name!r}]", dtype) for name, dtype in points.dtypes.items()]
    for name, dtype in dtypes:
        if str(dtype) == "category":
            raise ValueError(
                f"{name} holds categories, and a Gaussian needs measurements. Leave it out, "
                "or use `.astype(float)` if its labels are amounts."
            )


def in_column_order(points: Any, prior: dict[str, Any]) -> dict[str, Any]:
    """The prior's keywords, with a labelled `m0` or `scatter0` in the order of the columns."""
    m0 = prior.get("m0")
    scatter0 = prior.get("scatter0")
    axes = {"points.columns": labels.column_labels(points)}
    if m0 is not None:
        axes["m0"] = labels.row_labels(m0)
    if scatter0 is not None:
        axes["scatter0.index"] = labels.row_labels(scatter0)
        axes["scatter0.columns"] = labels.column_labels(scatter0)
    order = labels.orders(axes)
    scatter0 = labels.taken(scatter0, order.get("scatter0.index"))
    scatter0 = labels.taken(scatter0, order.get("scatter0.columns"), axis=1)
    return prior | {"m0": labels.taken(m0, order.get("m0")), "scatter0": scatter0}


def read_model(x: Array, prior: dict[str, Any]) -> tuple[Basis, Prior]:
    """The columns to fit, and the prior over those. Given `scatter0`, all are fitted."""
    if prior["scatter0"] is not None:
        return every_column(x.shape[1]), read_prior(x, **prior)
    basis = independent_columns(x)
    prior = prior | {"m0": _read_mean(prior["m0"], x)[basis.kept]}
    return basis, read_prior(x[:, basis.kept], **prior)


def read_prior(
    points: Array,
    *,
    alpha0: float = 0.01,
    m0: ArrayLike | None = None,
    kappa0: float | None = None,
    nu0: float | None = None,
    scatter0: ArrayLike | None = None,
) -> Prior:
    """The prior that `mixture.cavi` describes, before any narrowing."""
    dim = points.shape[1]
    nu = positive_number("nu0", dim if nu0 is None else nu0)
    if nu <= dim - 1:
        raise ValueError(f"nu0 = {nu0!r}. With {dim} columns, pass more than {dim - 1}.")
    scatter = np.diag(points.var(axis=0)) if scatter0 is None else _read_scatter(scatter0, points)
    kappa = 0.1 if kappa0 is None else positive_number("kappa0", kappa0)
    component = NormalWishart(_read_mean(m0, points), kappa, nu, scatter)
    given = {"kappa0": kappa0, "scatter0": scatter0}
    adjustable = tuple(name for name, value in given.items() if value is None)
    return Prior(positive_number("alpha0", alpha0), component, adjustable)


def _read_mean(m0: ArrayLike | None, points: Array) -> Array:
    dim = points.shape[1]
    mean = points.mean(axis=0) if m0 is None else finite_array("m0", m0, 1)
    if len(mean) != dim:
        raise ValueError(f"m0 has length {len(mean)}. Pass a number for each of {dim} columns.")
    return mean


def _read_scatter(scatter0: ArrayLike, points: Array) -> Array:
    scatter = finite_array("scatter0", scatter0, 2)
    dim = points.shape[1]
    if scatter.shape != (dim, dim):
        raise ValueError(f"scatter0 has shape {scatter.shape}. Pass a {dim} by {dim} matrix.")
    lopsided = ~np.isclose(scatter, scatter.T, atol=0)
    refuse("scatter0", scatter, lopsided, "differs from its mirror image. Make it symmetric")
    try:
        np.linalg.cholesky(scatter)
    except np.linalg.LinAlgError:
        raise ValueError("scatter0 is not positive definite. Pass a covariance matrix.") from None
    lost = np.diag(np.diag(scatter) < least_scatter(points))
    refuse("scatter0", scatter, lost, "is lost in rounding beside the points' spread. Raise it")
    return scatter


def least_scatter(points: Array) -> Array:
    """For each column, the smallest entry of C₀ that still counts when the points' is added."""
    return 1e-14 * len(points) * points.var(axis=0)


def read_start(start: ArrayLike, points: Any, n_components: int) -> Array:
    """Responsibilities that the user chose, with a row for each of the user's `points` in turn."""
    points, start = labels.aligned({"points": points, "start": start})
    table = finite_array("start", start, 2)
    n = len(points)
    if table.shape != (n, n_components):
        why = f"Pass a row for each point and a column for each component: {(n, n_components)}."
        raise ValueError(f"start has shape {table.shape}. {why}")
    refuse("start", table, table < 0, "is negative. Pass probabilities")
    totals = table.sum(axis=1)
    refuse("start.sum(axis=1)", totals, ~np.isclose(totals, 1), "is not 1. Divide the row by it")
    return table


def scattered_start(points: Array, n_components: int, rng: Seed) -> Array:
    """Responsibilities that give each point wholly to the nearest of some well-spread centres.

    Each centre is a point, drawn with odds of its squared distance from the centres so far:
    the seeding of k-means++ (Arthur and Vassilvitskii, 2007).
    """
    rng = np.random.default_rng(rng)
    sd = points.std(axis=0)
    standard = points / np.where(sd > 0, sd, 1)
    nearest = np.full(len(points), np.inf)
    owners = np.zeros(len(points), dtype=int)
    for k in range(n_components):
        if not nearest.any():  # every distinct point is a centre; the other components stay empty
            break
        chances = None if k == 0 else nearest / nearest.sum()
        centre = standard[rng.choice(len(points), p=chances)]
        distance = np.sum((standard - centre) ** 2, axis=1)
        owners[distance < nearest] = k
        nearest = np.minimum(nearest, distance)
    return np.eye(n_components)[owners]
