"""Averages, integrals and derivatives as weighted sums over nodes, each on an axis of its own.

Each level has twice the nodes of the one before. A result counts only where two levels agree.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from vi_helpers import special
from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.values import ROUNDING, Value, exp
from vi_helpers.checking.evaluate.work import afford, count
from vi_helpers.checking.parse.vocabulary import Bounds

LEVELS = range(6)
NEGLIGIBLE = 1e-11
FAR_OUT = 100
ALL_BUT_ZERO = 1e-200
BESIDE_ZERO = 1e-30  # where sin(z)/z has a value
FIRST_LEVEL_EXTRAPOLATED = 4  # of an infinite series
DOUBLINGS = 5
LEAST_CONCENTRATION = 0.35


@dataclass(frozen=True)
class Rule:
    """It is `open` if it stops short of an infinite range, so that its last terms must vanish."""

    axis: int
    nodes: Value
    weights: Value
    open: bool = False

    def total(self, integrand: Value) -> Value:
        """Terms that overflow or underflow far out count as zero, if their neighbours nearly do."""
        terms = self.weights * integrand
        value, error = np.broadcast_arrays(terms.value, terms.error)

        def summed(array: np.ndarray) -> np.ndarray:
            return array.sum(self.axis, keepdims=True)

        size = summed(abs(value))
        is_ordinary = (size > ALL_BUT_ZERO).all() and np.isfinite(size + summed(error)).all()
        if is_ordinary and not self.open:
            return Value(summed(value), summed(error) + 10 * ROUNDING * size)
        count(value.size, times=6)
        has_underflowed = (value == 0) & (self.open and abs(self.nodes.value) > FAR_OUT)
        lost = ~np.isfinite(value + error) | has_underflowed
        edge = np.roll(lost, 1, self.axis) | np.roll(lost, -1, self.axis)
        if self.open:
            np.moveaxis(edge, self.axis, 0)[[0, -1]] = True
        value, error = np.where(lost, 0, value), np.where(lost, 0, error)
        size = summed(abs(value))
        stops_short = summed(abs(value) * edge) > NEGLIGIBLE * size
        all_lost = (size == 0) & (summed(lost & ~has_underflowed) > 0)
        # If every term underflowed, a narrow peak may lie between the nodes.
        reach = size + summed(error)
        all_lost = all_lost | ((reach > 0) & (reach < ALL_BUT_ZERO))
        rounding = np.where(size > 0, 10 * ROUNDING * size, 1e-13)
        total = np.where(stops_short | all_lost, np.nan, summed(value))
        return Value(total, summed(error) + rounding)


def along(axis: int, array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, *[1] * (-axis - 1))


def varies_along(axis: int, x: Value) -> bool:
    return x.value.ndim >= -axis and x.value.shape[axis] > 1


@cache
def _hermite(level: int) -> tuple[np.ndarray, np.ndarray]:
    """Every other level has a node at 0. Without one, all would agree on a steep step near 0."""
    nodes, weights = special.roots_hermitenorm(4 * 2**level - level % 2)
    return np.where(nodes, nodes, BESIDE_ZERO), weights / weights.sum()


def standard_normal(axis: int, level: int) -> Rule:
    nodes, weights = (along(axis, array) for array in _hermite(level))
    return Rule(axis, Value(nodes, 4 * ROUNDING * abs(nodes)), Value(weights, 1e-14 * weights))


def standard_normal_vector(size: int, axis: int, level: int) -> Rule:
    """The first two levels are both exact up to the fifth moments. Later ones are whole grids."""
    if level < 2:
        points, weights = _spheres(size, level)
    else:
        afford((2 * 2**level) ** size * 10 * size)
        line, shares = _hermite(level - 1)
        points, weights = _grid(line, size), _grid(shares, size).prod(axis=0)
    nodes = _as_vectors(points, axis)
    weights = along(axis, weights)
    return Rule(axis, Value(nodes, 8 * ROUNDING * abs(nodes)), Value(weights, 1e-14 * abs(weights)))


@cache
def _spheres(size: int, level: int) -> tuple[np.ndarray, np.ndarray]:
    """A few radii, each with the points of a sphere that lie on one axis or between two.

    The levels differ in their radii and are turned apart, so that they agree on nothing by chance.
    """
    axes = np.vstack([np.eye(size), -np.eye(size)])
    between = [(a + b) / np.sqrt(2) for a, b in combinations(axes, 2) if (a + b).any()]
    shares = [(4 - size) / 2] * len(axes) + [1] * len(between)
    turn = np.linalg.qr(np.random.default_rng(level).standard_normal((size, size)))[0]
    halved_squares, masses = special.roots_genlaguerre(2 + level, size / 2 - 1)
    points = np.kron(np.sqrt(2 * halved_squares), turn @ np.vstack([axes, *between]).T)
    return points, np.kron(masses / masses.sum(), shares) / (size * (size + 2))


def simplex(alpha: Value, axis: int, level: int) -> Rule:
    """Over the vectors that sum to 1, by breaking a stick. A small α has its mass too far out."""
    size = len(matrices.entries(alpha))
    afford((32 * 2**level) ** (size - 1) * 100 * size)
    t, step = np.linspace(-6, 6, 32 * 2**level, retstep=True)
    u, du = _grid(t + t**5 / 100, size - 1), _grid(step * (1 + t**4 / 20), size - 1)
    taken, left = special.expit(u), np.cumprod(special.expit(-u), axis=0)
    points = np.vstack([taken[:1], taken[1:] * left[:-1], left[-1:]])
    is_reached = (alpha.value > LEAST_CONCENTRATION).all(axis=(0, 1))
    weights = along(axis, du.prod(axis=0) * points.prod(axis=0)) * np.where(is_reached, 1, np.nan)
    nodes = _as_vectors(points, axis)
    return Rule(axis, Value(nodes, 4 * ROUNDING * nodes), Value(weights, 1e-14 * weights))


def _grid(line: np.ndarray, size: int) -> np.ndarray:
    """Every choice of `size` of these values, as columns."""
    return np.array(np.meshgrid(*[line] * size)).reshape(size, -1)


def _as_vectors(points: np.ndarray, axis: int) -> np.ndarray:
    return matrices.padded(points.reshape(len(points), 1, -1, *[1] * (-axis - 1)))


def over(low: Value | None, high: Value | None, axis: int, level: int) -> Rule:
    """The trapezoid rule, stretched to reach far into the tails. A missing limit is infinite."""
    t, step = np.linspace(-6, 6, 64 * 2**level, retstep=True)
    u = along(axis, t + t**5 / 100)
    du = along(axis, step * (1 + t**4 / 20))
    if low and high:
        share, slope = special.expit(u), special.expit(u) * special.expit(-u)
        nodes, weights = low + (high - low) * Value(share), (high - low) * Value(slope * du)
    elif end := low or high:
        nodes, weights = end + Value(np.exp(u) * (1 if low else -1)), Value(np.exp(u) * du)
    else:
        nodes, weights = Value(np.sinh(u)), Value(np.cosh(u) * du)
    return Rule(axis, nodes, weights, open=True)


def within(bounds: Bounds, axis: int, level: int) -> Rule:
    low, high = (Value(end) if np.isfinite(end) else None for end in bounds)
    return over(low, high, axis, level)


def counting_from(first: int, axis: int, level: int) -> Rule:
    """The terms of an infinite series. One that has not settled early on is extrapolated."""
    if level < FIRST_LEVEL_EXTRAPOLATED:
        weights = np.ones(16 * 2**level)
    else:
        weights = _richardson(shortest=2 * 2**level)
    counts = first + np.arange(len(weights))
    return Rule(axis, Value(along(axis, counts)), Value(along(axis, weights)))


@cache
def _richardson(shortest: int) -> np.ndarray:
    """Weights that combine the sums of n, 2n, 4n, … terms, to cancel errors in 1/n, 1/n², …"""
    places = np.arange(shortest * 2**DOUBLINGS)
    sums = np.array([places < shortest * 2**k for k in range(DOUBLINGS + 1)], dtype=float)
    for power in range(1, DOUBLINGS + 1):
        sums = (2**power * sums[1:] - sums[:-1]) / (2**power - 1)
    return sums[0]


def poisson(rate: Value, axis: int, level: int) -> Rule:
    """The counts near the rate. Where it is large, every few counts stand for their neighbours."""
    reach = 8 * 2**level
    stride = np.maximum(np.floor(np.sqrt(rate.value) / 2), 1)
    first = np.maximum(np.floor(rate.value) - reach * stride, 0)
    counts = first + stride * along(axis, np.arange(2 * reach))
    count(counts.size, times=10)
    logs = special.xlogy(counts, rate.value) - special.gammaln(counts + 1)
    uncertainty = ROUNDING * abs(logs) + abs(counts / rate.value - 1) * rate.error
    weights = exp(Value(special.log_softmax(logs, axis), uncertainty))
    return Rule(axis, Value(counts), weights)


# Central differences on nine points, of order eight, and the same of order six.
OFFSETS = np.arange(-4, 5)
EIGHTH_ORDER = np.array([3, -32, 168, -672, 0, 672, -168, 32, -3]) / 840
SIXTH_ORDER = np.array([0, -1, 9, -45, 0, 45, -9, 1, 0]) / 60


def slope(values: Value, step: np.ndarray, axis: int) -> Value:
    """The derivative, from a function's values at the `OFFSETS`."""

    def summed(weights: np.ndarray, array: np.ndarray) -> np.ndarray:
        return (along(axis, weights) * array).sum(axis, keepdims=True) / step

    count(values.value.size, times=3)
    fine, coarse = summed(EIGHTH_ORDER, values.value), summed(SIXTH_ORDER, values.value)
    rounding = summed(abs(EIGHTH_ORDER), values.error + 4 * ROUNDING * abs(values.value))
    return Value(fine, abs(fine - coarse) + rounding)
