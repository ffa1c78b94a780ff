"""Mark scheme for the end of 09_stochastic_vi: the whole of SVI, for counts with covariates."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy

from vi_helpers.checking import Case, Function, Mistake
from vi_helpers.inference.arrays import Array
from vi_helpers.inference.robbins_monro import blend
from vi_helpers.models.poisson_lognormal import by_hand, svi, updates

S0, A0, B0 = 10, 1, 0.1
GRID = np.linspace(-10, 6, 161)


class Globals(NamedTuple):
    """q(w) = N(M, V), and q(σ²) = InvGamma(a, b)."""

    M: Array
    V: Array
    b: float


class Batch(NamedTuple):
    """The rows' covariates, their factors' means and variances, and the τ that those were given."""

    d: Array
    m: Array
    v: Array
    tau: float


Target = Callable[[Globals, Batch, int], Globals]
Move = Callable[[Globals, Globals, float], Globals]


def local_step(x: Array, d: Array, M: Array, tau: float, grid: Array) -> Batch:
    log_q = x[:, None] * grid - np.exp(grid) - tau * (grid - (d @ M)[:, None]) ** 2 / 2
    weights = scipy.special.softmax(log_q, axis=1)
    m = weights @ grid
    return Batch(d, m, weights @ grid**2 - m**2, tau)


def target(q: Globals, batch: Batch, n: int, prior_variance: float = S0**2) -> Globals:
    """The coordinate update, if each row of the minibatch occurred n/B times."""
    d, m, v, tau = batch
    scale = n / len(m)
    V = np.linalg.inv(np.eye(len(q.M)) / prior_variance + tau * scale * d.T @ d).astype(float)
    squares = (m - d @ q.M) ** 2 + v + np.sum(d @ q.V * d, axis=1)
    return Globals(M=V @ (tau * scale * m @ d), V=V, b=B0 + scale * squares.sum() / 2)


def natural_step(q: Globals, aim: Globals, rho: float) -> Globals:
    """A weighted average of the natural parameters V⁻¹M, V⁻¹ and b."""
    V = np.linalg.inv(blend(np.linalg.inv(q.V), np.linalg.inv(aim.V), rho))
    M = V @ blend(np.linalg.solve(q.V, q.M), np.linalg.solve(aim.V, aim.M), rho)
    return Globals(M, V, (1 - rho) * q.b + rho * aim.b)


def run(aim: Target, move: Move, x: Array, d: Array, batches: Array, grid: Array) -> Globals:
    n, dim = d.shape
    a = A0 + n / 2
    q = Globals(np.zeros(dim), np.eye(dim) / n, a)
    for t, rows in enumerate(batches, start=1):
        batch = local_step(x[rows], d[rows], q.M, a / q.b, grid)
        q = move(q, aim(q, batch, n), t**-0.6)
    return q


def regression_svi(x: Array, d: Array, batches: Array, grid: Array) -> Globals:
    return run(target, natural_step, x, d, batches, grid)


def unscaled(q: Globals, batch: Batch, _: int) -> Globals:
    return target(q, batch, len(batch.m))


def as_if_w_were_known(q: Globals, batch: Batch, n: int) -> Globals:
    return target(q._replace(V=0 * q.V), batch, n)


def as_if_z_were_known(q: Globals, batch: Batch, n: int) -> Globals:
    return target(q, batch._replace(v=0 * batch.v), n)


def without_the_half(q: Globals, batch: Batch, n: int) -> Globals:
    aim = target(q, batch, n)
    return aim._replace(b=B0 + 2 * (aim.b - B0))


def one_after_another(q: Globals, batch: Batch, n: int) -> Globals:
    return target(target(q, batch, n), batch, n)


def averaging_moments(q: Globals, aim: Globals, rho: float) -> Globals:
    return natural_step(q, aim, rho)._replace(M=blend(q.M, aim.M, rho), V=blend(q.V, aim.V, rho))


def jumping(_: Globals, aim: Globals, __: float) -> Globals:
    return aim


def returning_the_precision(x: Array, d: Array, batches: Array, grid: Array) -> Globals:
    q = regression_svi(x, d, batches, grid)
    return q._replace(V=np.linalg.inv(q.V).astype(float))


def studies(rng: np.random.Generator) -> Iterator[Case]:
    """A single step comes first, so that a wrong target shows before a wrong loop does."""
    x, d = np.array([0, 2, 1, 7]), np.array([[1.0, -1], [1, 0], [1, 1], [1, 2]])
    yield x, d, np.array([[0, 3]]), GRID
    yield x, d, np.array([[0, 3], [1, 2]]), GRID
    d = np.column_stack([np.ones(12), rng.normal(size=(12, 2)).round(1)])
    yield rng.poisson(3, 12), d, rng.integers(12, size=(4, 5)), GRID


FURTHER = [
    Function(
        "regression_svi",
        optional=True,
        answer=regression_svi,
        inputs=studies,
        keeps={"x": "the counts", "d": "the covariates", "grid": "the grid"},
        rebuilds=[svi, by_hand.local_step, updates.local_step, updates.global_step],
        mistakes=[
            Mistake(
                partial(run, unscaled, natural_step),
                "The minibatch is treated as all the data, so q(w) stays far too wide.",
            ),
            Mistake(
                partial(run, partial(target, prior_variance=np.inf), natural_step),
                "The target for V⁻¹ has nothing from the prior on w.",
            ),
            Mistake(
                partial(run, partial(target, prior_variance=S0), natural_step),
                "The prior on w has the standard deviation 10, but you used 10 as its variance.",
            ),
            Mistake(
                partial(run, without_the_half, natural_step),
                "The factor ½ is missing in the target for b. See Exercise #target_b.",
            ),
            Mistake(
                partial(run, as_if_w_were_known, natural_step),
                "The target for b treats w as known. Under q, wᵀdᵢ has a variance too.",
            ),
            Mistake(
                partial(run, as_if_z_were_known, natural_step),
                "The target for b treats each zᵢ as known. Its factor has a variance too.",
            ),
            Mistake(
                partial(run, one_after_another, natural_step),
                "The target for b uses the target's M and V. All three come from the current q.",
            ),
            Mistake(
                partial(run, target, averaging_moments),
                "This averages M and V. A natural step averages the natural parameters, which is "
                "not the same: see Exercise #new_mean.",
            ),
            Mistake(
                partial(run, target, jumping),
                "Each target replaces all the earlier ones. Move a fraction ρ of the way.",
            ),
            Mistake(returning_the_precision, "The steps are right, but this returns V⁻¹ for V."),
        ],
        hints=[
            "Expand (zᵢ − wᵀdᵢ)² = zᵢ² − 2 wᵀdᵢ zᵢ + wᵀdᵢdᵢᵀw, and read off the coefficients of w "
            "and of −wᵀ(…)w/2. With dᵢ = 1 you should get Exercises #target_mu and #target_b back.",
            "With `D = d[rows]`: `D @ M` has each row's Mᵀdᵢ, `m @ D` is Σ mᵢdᵢ, `D.T @ D` is "
            "Σ dᵢdᵢᵀ, and `np.sum(D @ V * D, axis=1)` has each dᵢᵀVdᵢ.",
        ],
    ),
]
