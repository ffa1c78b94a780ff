"""The exact posterior of μ and σ, by evaluating it on a grid: the yardstick for every other fit."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, chunks
from vi_helpers.inference.reporting import warn, with_progress
from vi_helpers.models.poisson_lognormal._covariates import read_data
from vi_helpers.models.poisson_lognormal._default_prior import read_prior
from vi_helpers.models.poisson_lognormal._grid import Grid, LogJoint, span_of_log_tau, span_of_mu
from vi_helpers.models.poisson_lognormal._inputs import NAMES, Distinct, distinct
from vi_helpers.models.poisson_lognormal._results import GridPosterior
from vi_helpers.models.poisson_lognormal.log_posterior import log_prior, row_terms
from vi_helpers.models.poisson_lognormal.prior import Prior


def log_joint(
    counts: Distinct, prior: Prior, mu: Array, log_tau: Array
) -> tuple[Array, Array, Array]:
    """log p(counts, μ, log τ) at each point. Its slope and bend in μ help to place the grid."""
    of_prior = log_prior(np.column_stack([mu, log_tau]), prior)
    value, slope, bend = of_prior.value, of_prior.slopes[:, 0], of_prior.bends[:, 0]
    for rows in chunks(len(counts.x), 32):
        terms = row_terms(counts.x[rows, None], mu, np.exp(log_tau), nodes=None)
        value += counts.times[rows] @ terms.log_p
        slope += counts.times[rows] @ terms.slope_mean
        bend += counts.times[rows] @ terms.bend_mean
    return value, slope, bend


def normalise(grid: Grid) -> tuple[Array, float]:
    """Bayes' rule: the probability of each cell, and the log evidence."""
    height = grid.log_tau[1] - grid.log_tau[0]
    widths = np.abs(grid.mu[:, 1:2] - grid.mu[:, :1])
    top = grid.log_joint.max()
    mass = np.exp(grid.log_joint - top) * height * widths
    return mass / mass.sum(), float(top + np.log(mass.sum()))


def exact(
    counts: ArrayLike,
    *,
    m0: float = Prior.m0,
    s0: float = Prior.s0,
    a0: float = Prior.a0,
    b0: float | None = None,
) -> GridPosterior:
    """The posterior of μ and σ, and the `log_evidence`, with every zᵢ integrated out.

    The priors are μ ~ N(m0, s0²) and σ² ~ InvGamma(a0, b0), with the defaults of `fit`.

    The grid is refined until leaving out every other row and column moves under 1% of the
    probability. The time grows with the number of distinct counts, and hardly with the rows.
    """
    rows = read_data(counts)
    data = distinct(rows.counts)
    prior = read_prior(rows, m0, s0, a0, b0)
    density = partial(log_joint, data, prior)
    low, high = span_of_log_tau(density, data, prior)
    for points in (25, 49, 97, 193):
        grid = _evaluate(density, np.linspace(low, high, points), data.rough_mu)
        fine = grid.interpolated()
        mass, log_evidence = normalise(fine)
        rough_mass, _ = normalise(grid.coarser().interpolated())
        converged = bool(np.abs(mass - rough_mass).sum() / 2 < 0.01)
        if converged:
            break
    else:
        warn("The finest grid does not resolve this posterior. Compare it with `mcmc`.")
    return GridPosterior(  # turned over, so that σ increases
        names=NAMES,
        mu=fine.mu[::-1],
        sigma=np.exp(-fine.log_tau / 2)[::-1],
        mass=mass[::-1],
        log_evidence=log_evidence,
        converged=converged,
        # Far out, the prior's density falls as σ^(−2a₀ − 1), and each count above 0 adds a 1/σ.
        _tail_power=2 * prior.a0 + data.times[data.x > 0].sum(),
    )


def _evaluate(density: LogJoint, log_tau: Array, rough_mu: float) -> Grid:
    points = len(log_tau)
    mu = np.linspace(*span_of_mu(density, log_tau, rough_mu), points, axis=1)
    values = np.empty((points, points))
    for i in with_progress(range(points), "Grid"):
        values[i], _, _ = density(mu[i], np.full(points, log_tau[i]))
    return Grid(log_tau, mu, values)
