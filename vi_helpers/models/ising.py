"""Spins zᵢ = ±1 on a grid, with p(z) = exp(Σᵢ hᵢzᵢ + Σ Jᵢⱼzᵢzⱼ) / Z and a term for each edge.

The field h is a table with a number for each spin. The coupling J is one number for every edge, or
a pair of tables (across, down): across[r, c] joins spin [r, c] to [r, c + 1], and down[r, c] joins
it to [r + 1, c]. MacKay, Information Theory, Inference, and Learning Algorithms (2003), chapters 31
and 33, has the transfer matrix and mean field.

The methods come first, in the order of notebook 21. The results follow.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vi_helpers.inference.arrays import Array, Seed, whole_number
from vi_helpers.inference.posterior import EXACT, Marginal, Posterior
from vi_helpers.inference.reporting import warn
from vi_helpers.models._ising_inputs import (
    Coupling,
    Grid,
    checked_damping,
    checked_grid,
    checked_start,
    spin_names,
)

__all__ = ["belief_propagation", "exact", "mean_field", "structured_mean_field"]

WIDEST = 14  # spins in the grid's shorter side, for the exact answer
TOLERANCE = 1e-10  # for the largest change that a sweep makes in a mean or a message


Sweep = Callable[[Array, Grid], tuple[Array, Array, float]]


# One spin, and chains of them


def log_2cosh(a: Array) -> Array:
    """log Σ exp(az) over z = ±1, which is log Z for one spin in the field a."""
    return np.logaddexp(a, -a)


def message(a: Array, w: Array) -> Array:
    """The field that a spin in the field a passes through the coupling w: atanh(tanh a tanh w).

    It equals ½ log[cosh(a + w) / cosh(a − w)], which is written here so that nothing overflows.
    """
    weaker = np.sign(a) * np.sign(w) * np.minimum(abs(a), abs(w))
    return weaker + (np.log1p(np.exp(-2 * abs(a + w))) - np.log1p(np.exp(-2 * abs(a - w)))) / 2


def forward(a: Array, w: Array) -> Array:
    """The message that each spin of a chain gets from its left. Chains run along the last axis."""
    messages = np.zeros(a.shape)
    for t in range(a.shape[-1] - 1):
        messages[..., t + 1] = message(a[..., t] + messages[..., t], w[..., t])
    return messages


def backward(a: Array, w: Array) -> Array:
    """The message that each spin gets from its right."""
    return forward(a[..., ::-1], w[..., ::-1])[..., ::-1]


def forward_backward(a: Array, w: Array) -> tuple[Array, Array]:
    """The exact means and log Z of a chain with the fields a and the couplings w."""
    a, w = np.asarray(a, dtype=float), np.asarray(w, dtype=float)
    if w.shape != a[..., 1:].shape:
        raise ValueError(f"w has shape {w.shape}. Pass one for each edge: {a[..., 1:].shape}.")
    f, b = forward(a, w), backward(a, w)
    senders, last = (a + f)[..., :-1], (a + f)[..., -1]
    log_c = (log_2cosh(senders + w) + log_2cosh(senders - w)) / 2  # from summing out each spin
    return np.tanh(a + f + b), log_c.sum(axis=-1) + log_2cosh(last)


# Mean field


def from_other_rows(means: Array, down: Array) -> Array:
    """Σⱼ Jᵢⱼmⱼ for each spin i, over the spins above and below it."""
    total = np.zeros(means.shape)
    total[1:] += down * means[:-1]
    total[:-1] += down * means[1:]
    return total


def naive_sweep(means: Array, grid: Grid) -> tuple[Array, Array, float]:
    """Update every mᵢ to tanh(hᵢ + Σⱼ Jᵢⱼmⱼ). Returns the means, their fields and the ELBO.

    On a chessboard no two squares of one colour are neighbours, so they are updated together.
    """
    h, across, down = grid
    m, a = means.copy(), h.copy()
    is_black = np.indices(h.shape).sum(axis=0) % 2 == 0
    for colour in (is_black, ~is_black):
        from_neighbours = from_other_rows(m, down) + from_other_rows(m.T, across.T).T
        a[colour] = (h + from_neighbours)[colour]
        m[colour] = np.tanh(a[colour])
    edges = np.sum(across * m[:, :-1] * m[:, 1:]) + np.sum(down * m[:-1] * m[1:])
    entropy = np.sum(log_2cosh(a) - a * m)
    return m, a, float(np.sum(h * m) + edges + entropy)


def structured_sweep(means: Array, grid: Grid) -> tuple[Array, Array, float]:
    """Solve each row's chain exactly. Returns the means, the chains' fields and the ELBO.

    No two even rows are neighbours, so they are updated together, and then so are the odd rows.
    """
    h, across, down = grid
    m, a, log_z = means.copy(), h.copy(), np.zeros(len(h))
    is_even = np.arange(len(h)) % 2 == 0
    for rows in (is_even, ~is_even):
        a[rows] = (h + from_other_rows(m, down))[rows]
        m[rows], log_z[rows] = forward_backward(a[rows], across[rows])
    # A chain's entropy is its log Z, minus Σ aᵢmᵢ, minus the mean of its edges' terms.
    # The ELBO adds those terms again, so both sums below leave them out.
    edges = np.sum(down * m[:-1] * m[1:])
    entropy = np.sum(log_z) - np.sum(a * m)
    return m, a, float(np.sum(h * m) + edges + entropy)


class Run(NamedTuple):
    means: Array
    fields: Array
    elbo: list[float]
    converged: bool


def coordinate_ascent(sweep: Sweep, grid: Grid, means: Array, max_sweeps: int) -> Run:
    """Repeat the sweep until the means stop changing."""
    elbos: list[float] = []
    converged = False
    while len(elbos) < max_sweeps and not converged:
        before = means
        means, fields, elbo = sweep(means, grid)
        elbos.append(elbo)
        converged = bool(abs(means - before).max() <= TOLERANCE)
    return Run(means, fields, elbos, converged)


def best_run(sweep: Sweep, grid: Grid, starts: list[Array], max_sweeps: int) -> Run:
    runs = [coordinate_ascent(sweep, grid, means, max_sweeps) for means in starts]
    return max(runs, key=lambda run: run.elbo[-1])


def default_starts(grid: Grid) -> list[Array]:
    """Zero, a pattern of ±1 that agrees with the couplings, and the opposite pattern.

    With no field, m = 0 is a fixed point even where it is not a maximum, so one start is too few.
    The pattern agrees with every edge in the first column and in each row.
    """
    signs = np.ones(grid.field.shape)
    signs[1:, 0] = np.where(grid.down[:, 0] < 0, -1, 1)
    signs[:, 1:] = np.where(grid.across < 0, -1, 1)
    signs[:, 0] = signs[:, 0].cumprod()
    pattern = signs.cumprod(axis=1)
    return [np.zeros(signs.shape), pattern, -pattern]


def mean_field(
    field: ArrayLike, coupling: Coupling, *, start: ArrayLike | None = None, max_sweeps: int = 1000
) -> MeanField:
    """Naive mean field, with a factor for each spin, by coordinate ascent.

    The ELBO can have many local maxima. This returns the best of those that it reaches from
    `default_starts`, or the one that it reaches from `start`, which is a table of means.
    """
    grid, max_sweeps = checked_grid(field, coupling), whole_number("max_sweeps", max_sweeps)
    starts = default_starts(grid) if start is None else [checked_start(field, start)]
    run = best_run(naive_sweep, grid, starts, max_sweeps)
    return _fitted(field, run, np.zeros(grid.across.shape))


def structured_mean_field(
    field: ArrayLike, coupling: Coupling, *, start: ArrayLike | None = None, max_sweeps: int = 1000
) -> MeanField:
    """Structured mean field, with a chain for each row. `start` is as in `mean_field`.

    By default it also starts from naive mean field's answer, so its bound is at least as high.
    """
    grid, max_sweeps = checked_grid(field, coupling), whole_number("max_sweeps", max_sweeps)
    if start is None:
        starts = default_starts(grid)
        starts.append(best_run(naive_sweep, grid, starts, max_sweeps).means)
    else:
        starts = [checked_start(field, start)]
    run = best_run(structured_sweep, grid, starts, max_sweeps)
    return _fitted(field, run, grid.across)


def _fitted(field: ArrayLike, run: Run, couplings: Array) -> MeanField:
    if not run.converged:
        warn(f"The means were still changing after {len(run.elbo)} sweeps. Raise max_sweeps.", 2)
    return MeanField(
        names=spin_names(field),
        means=run.means,
        fields=run.fields,
        couplings=couplings,
        elbo=np.array(run.elbo),
        converged=run.converged,
    )


# Belief propagation


def along_rows(a: Array, w: Array) -> Array:
    """The messages that each spin gets from its left and from its right, stacked."""
    return np.array([forward(a, w), backward(a, w)])


def edge_terms(total: Array, messages: Array, w: Array) -> float:
    """Σ log(Zᵢⱼ / ZᵢZⱼ) over the edges in the rows, where Zᵢ and Zᵢⱼ normalise the beliefs.

    At a fixed point, minus the Bethe free energy is Σ log Zᵢ plus this sum over all the edges.
    """
    from_left, from_right = messages
    a = (total - from_right)[:, :-1]  # each end's field, without the other end's message
    b = (total - from_left)[:, 1:]
    pairs = np.logaddexp(w + log_2cosh(a + b), -w + log_2cosh(a - b))
    return float(np.sum(pairs - log_2cosh(total[:, :-1]) - log_2cosh(total[:, 1:])))


def belief_propagation(
    field: ArrayLike, coupling: Coupling, *, damping: float = 0.0, max_sweeps: int = 1000
) -> Beliefs:
    """Loopy belief propagation from messages of 0. It is exact for a single row or column.

    A sweep runs forward-backward along every row, and then along every column. Each message keeps
    the share `damping` of its old value. It may not converge, and then its result means little.
    """
    h, across, down = checked_grid(field, coupling)
    max_sweeps, damping = whole_number("max_sweeps", max_sweeps), checked_damping(damping)
    in_rows, in_columns = np.zeros((2, *h.shape)), np.zeros((2, *h.T.shape))
    sweeps, converged = 0, False
    while sweeps < max_sweeps and not converged:
        row_change = along_rows(h + in_columns.sum(axis=0).T, across) - in_rows
        in_rows += (1 - damping) * row_change
        column_change = along_rows(h.T + in_rows.sum(axis=0).T, down.T) - in_columns
        in_columns += (1 - damping) * column_change
        sweeps += 1
        converged = _is_small(row_change, in_rows) and _is_small(column_change, in_columns)
    if not converged:
        advice = "Do not rely on them. More damping or more sweeps may help"
        warn(f"The beliefs were still changing after {sweeps} sweeps. {advice}.")
    total = h + in_rows.sum(axis=0) + in_columns.sum(axis=0).T  # each belief's field
    edges = edge_terms(total, in_rows, across) + edge_terms(total.T, in_columns, down.T)
    return Beliefs(
        names=spin_names(field),
        means=np.tanh(total),
        bethe=float(log_2cosh(total).sum() + edges),
        sweeps=sweeps,
        converged=converged,
    )


def _is_small(change: Array, messages: Array) -> bool:
    return bool(np.all(abs(change) <= TOLERANCE * (1 + abs(messages))))


# The exact answer, by the transfer matrix


def row_states(width: int) -> Array:
    """All 2^width rows of spins. The first spin changes most slowly."""
    return 2.0 * np.indices([2] * width).reshape(width, -1).T - 1


def transfer(log_weights: Array, down: Array) -> Array:
    """Sum out a row: log Σ exp(log_weights[z] + Σ down · z · z′) for each state z′ of the next.

    The transfer matrix is a product over the columns, so it is applied one column at a time.
    """
    for column, w in enumerate(down):
        minus, plus = log_weights.reshape(2**column, 2, -1).swapaxes(0, 1)
        sums = np.logaddexp(minus + w, plus - w), np.logaddexp(minus - w, plus + w)
        log_weights = np.stack(sums, axis=1).ravel()
    return log_weights


def sum_out_rows(grid: Grid) -> tuple[Array, float]:
    """The forward pass: each row's log weights with the rows above it summed out, and log Z."""
    states = row_states(grid.field.shape[1])
    log_weights = grid.field @ states.T + grid.across @ (states[:, :-1] * states[:, 1:]).T
    log_z = 0.0
    for r in range(len(log_weights)):
        if r > 0:
            log_weights[r] += transfer(log_weights[r - 1], grid.down[r - 1])
        log_total = np.logaddexp.reduce(log_weights[r])
        log_weights[r] -= log_total
        log_z += log_total
    return log_weights, float(log_z)


def exact_means(grid: Grid, log_weights: Array) -> Array:
    """The backward pass: a row's marginal gives that of the row above."""
    states = row_states(grid.field.shape[1])
    log_marginal = log_weights[-1]
    means = [_normalised(log_marginal) @ states]
    for above, down in zip(log_weights[-2::-1], grid.down[::-1], strict=True):
        log_marginal = above + transfer(log_marginal - transfer(above, down), down)
        means.append(_normalised(log_marginal) @ states)
    return np.clip(means[::-1], -1, 1)


def exact(field: ArrayLike, coupling: Coupling) -> ExactSpins:
    """log Z and every mean. Time and memory double with each spin in the grid's shorter side."""
    grid = checked_grid(field, coupling)
    rows, columns = grid.field.shape
    if min(rows, columns) > WIDEST:
        raise ValueError(
            f"field has shape {grid.field.shape}. The exact answer needs one side of at most "
            f"{WIDEST} spins. Use structured_mean_field or belief_propagation."
        )
    narrow = grid.transposed() if columns > rows else grid
    log_weights, log_z = sum_out_rows(narrow)
    means = exact_means(narrow, log_weights)
    means = means.T if columns > rows else means
    return ExactSpins(names=spin_names(field), means=means, log_z=log_z, _grid=grid, converged=True)


def _exact_draws(grid: Grid, n: int, rng: np.random.Generator) -> Array:
    """Draw the last row, and then each row given the one below. Shape (n, rows, columns)."""
    states = row_states(grid.field.shape[1])
    log_weights, _ = sum_out_rows(grid)
    drawn = np.zeros((len(log_weights), n), dtype=int)
    drawn[-1] = rng.choice(len(states), n, p=_normalised(log_weights[-1]))
    for r in reversed(range(len(grid.down))):
        for below in np.unique(drawn[r + 1]):
            chosen = drawn[r + 1] == below
            chances = _normalised(log_weights[r] + states @ (grid.down[r] * states[below]))
            drawn[r, chosen] = rng.choice(len(states), chosen.sum(), p=chances)
    return states[drawn.T]


def _normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max())
    return weights / weights.sum()


# What the fits return


class Spin(NamedTuple):
    """The distribution of one spin, whose mean is m."""

    m: float

    def mean(self) -> float:
        return self.m

    def std(self) -> float:
        return float(np.sqrt(1 - self.m**2))

    def pmf(self, z: Any) -> Any:
        return np.where(np.abs(z) == 1, (1 + self.m * np.asarray(z)) / 2, 0.0)[()]

    def ppf(self, q: Any) -> Any:
        return np.where(np.asarray(q) <= self.pmf(-1), -1.0, 1.0)[()]

    def pdf(self, x: Any) -> Any:
        raise ValueError("A spin is −1 or 1, so it has no density. Use its `pmf` or its `mean`.")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Spins(Posterior):
    """`means` has the grid's shape. `names`, and each draw, list the spins row by row."""

    means: Array

    def _marginal(self, index: int) -> Marginal:
        return Spin(float(self.means.flat[index]))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ExactSpins(Spins):
    """The exact `means`, and `log_z`, the log of the partition function."""

    log_z: float
    _grid: Grid
    _kind: ClassVar[str] = EXACT

    def sample(self, n: int, rng: Seed = 0) -> Array:
        n, rng = whole_number("n", n), np.random.default_rng(rng)
        rows, columns = self.means.shape
        if columns > rows:
            return _exact_draws(self._grid.transposed(), n, rng).swapaxes(1, 2).reshape(n, -1)
        return _exact_draws(self._grid, n, rng).reshape(n, -1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MeanField(Spins):
    """q has a chain for each row, with these `fields` and `couplings`. Naive mean field's are 0.

    `elbo` holds the lower bound on log Z after each sweep. It is minus the free energy.
    """

    fields: Array
    couplings: Array
    elbo: Array

    def sample(self, n: int, rng: Seed = 0) -> Array:
        """Each spin is drawn given the one on its left, with those on its right summed out."""
        n, rng = whole_number("n", n), np.random.default_rng(rng)
        fields = self.fields + backward(self.fields, self.couplings)
        z = np.zeros((n, *fields.shape))
        for t in range(fields.shape[1]):
            from_left = self.couplings[:, t - 1] * z[..., t - 1] if t else 0
            means = np.tanh(fields[:, t] + from_left)
            z[..., t] = np.where(rng.uniform(-1, 1, z.shape[:2]) < means, 1, -1)
        return z.reshape(n, -1)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Beliefs(Spins):
    """`bethe` is the Bethe approximation to log Z. It is not a bound, so there is no `elbo`."""

    bethe: float
    sweeps: int

    def sample(self, n: int, rng: Seed = 0) -> Array:
        why = "Its beliefs need not be the marginals of any distribution"
        raise ValueError(f"Belief propagation gives no draws. {why}. Use structured_mean_field.")
