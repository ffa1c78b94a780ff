"""Samples in which given equations and inequalities hold.

Each random sample is moved to a nearby solution of the equations by Newton's method. So where an
equation has two roots, some samples find the one and some the other.
"""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from vi_helpers import special
from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.expressions import evaluate
from vi_helpers.checking.evaluate.relations import truth
from vi_helpers.checking.evaluate.samples import Samples
from vi_helpers.checking.evaluate.values import ROUNDING, Value
from vi_helpers.checking.evaluate.work import Budget, afford, count
from vi_helpers.checking.parse.tree import Unchecked, is_free
from vi_helpers.checking.parse.vocabulary import REAL, Bounds
from vi_helpers.checking.resolve.givens import Condition

MOST_STEPS = 40
FEW_STEPS = 8  # after these, stop once most samples have arrived
NUDGE = 1e-6


def impose_conditions(samples: Samples, budget: Budget) -> None:
    """Afterwards, `samples.possible` says where they all hold."""
    conditions = samples.givens.conditions
    if equations := [each for each in conditions if each.relation == "="]:
        _solve(equations, samples, budget)
    for condition in conditions:
        for left, right in _sides([condition], samples, budget, set()):
            samples.possible &= truth(left, condition.relation, right).yes.all(axis=(0, 1))


def _sides(
    conditions: list[Condition], samples: Samples, budget: Budget, read: set[str]
) -> Iterator[tuple[Value, Value]]:
    """Flat, at each value of any free index. The symbols used are added to `read`."""
    for condition in conditions:
        sides = (condition.left, condition.right)
        free = [index for index in samples.ranges if any(is_free(index, side) for side in sides)]
        for indices in samples.each_value_of(free):
            count(0, times=3 * sum(len(side.walk()) for side in sides))  # Python's share of it
            try:
                left, right = (evaluate(side, samples, budget, indices) for side in sides)
            except Unchecked as problem:
                raise Unchecked(f"I cannot evaluate what is assumed. {problem}") from None
            read |= {*left.context.read, *right.context.read}
            shapes = {matrices.shape_of(x.value) for x in (left, right)}
            if condition.relation != "=" and any(1 not in shape for shape in shapes - {()}):
                continue  # S > 0, which S was drawn to meet
            if len({tuple(sorted(shape)) for shape in shapes - {()}}) > 1:
                raise Unchecked("The two sides of what is assumed have different shapes.")
            yield matrices.flat(left.value), matrices.flat(right.value)


def _solve(equations: list[Condition], samples: Samples, budget: Budget) -> None:
    """Each step is the shortest that would solve the equations if they were linear."""
    read: set[str] = set()
    list(_sides(equations, samples, budget, read))
    unknowns = _Unknowns(samples, sorted(read & samples.values.keys() - samples.whole))
    if not unknowns.keys:
        return
    size = len(unknowns.free)
    afford(size**2 * samples.plan.count * 5)
    nudges = np.vstack([np.zeros(size), np.eye(size)]).T[:, :, None]

    def stacked(arrays: Iterable[np.ndarray]) -> np.ndarray:
        filling = np.zeros((1, size + 1, samples.plan.count))
        return np.vstack([array + filling for array in arrays])

    with np.errstate(all="ignore"):
        free = unknowns.free  # (unknowns, samples)
        for taken in range(MOST_STEPS):
            nudge = NUDGE * (1 + abs(free))
            unknowns.move_to(free[:, None] + nudges * nudge[:, None])
            gaps = [left - right for left, right in _sides(equations, samples, budget, read)]
            gap = stacked(each.value for each in gaps)
            noise = stacked(each.error for each in gaps)[:, 0]
            inverse = _pseudo_inverse((gap[:, 1:] - gap[:, :1]) / nudge)
            arrived = (abs(gap[:, 0]) <= 4 * noise).all(axis=0)
            if arrived.all() or (taken >= FEW_STEPS and arrived[~samples.far].mean() > 0.8):
                break
            step = np.nan_to_num(np.einsum("wue,ew->uw", inverse, gap[:, 0])) * ~arrived
            free -= step / np.maximum(1, (abs(step) / (1 + abs(free))).max(axis=0))
        unknowns.move_to(free, np.einsum("wue,ew->uw", abs(inverse), abs(gap[:, 0]) + noise))
    samples.possible &= arrived


class _Unknowns:
    """Symbols as rows of numbers that may be anything: one for each entry."""

    def __init__(self, samples: Samples, keys: list[str]) -> None:
        self.samples, self.keys = samples, keys
        self.shapes = [matrices.shape_of(samples.values[key]) for key in keys]
        # An array is kept with free entries already.
        self.bounds = [
            REAL if shape else samples.bounds.get(key, REAL)
            for key, shape in zip(keys, self.shapes, strict=True)
        ]
        starts = [samples.values[key].value.reshape(-1, samples.plan.count) for key in keys]
        self.ends = np.cumsum([len(start) for start in starts])[:-1]
        with np.errstate(all="ignore"):
            self.free = np.vstack(list(map(_unbounded, starts, self.bounds)) or [np.empty(0)])

    def move_to(self, free: np.ndarray, doubt: np.ndarray | None = None) -> None:
        doubts = np.split(np.zeros_like(free) if doubt is None else doubt, self.ends)
        parts = zip(
            self.keys, self.shapes, self.bounds, np.split(free, self.ends), doubts, strict=True
        )
        for key, shape, bounds, at, off in parts:
            value = _rounded(_bounded(at, bounds))
            value.error = value.error + abs(_bounded(at + off, bounds) - value.value)
            self.samples.values[key] = matrices.rearranged(value, partial(_in_shape, shape))


def _in_shape(shape: tuple[int, ...], rows: np.ndarray) -> np.ndarray:
    return matrices.padded(rows.reshape(*shape, *rows.shape[1:])) if shape else rows[0]


def _rounded(value: np.ndarray) -> Value:
    return Value(value, ROUNDING * (abs(value) + 1e-3))


def _pseudo_inverse(slopes: np.ndarray) -> np.ndarray:
    """From (equations, unknowns, samples) to (samples, unknowns, equations), at any scale."""
    slopes = np.nan_to_num(np.moveaxis(slopes, -1, 0), posinf=0, neginf=0)
    count(slopes.size, times=10 + min(slopes.shape[1:]) / 2)
    scales = abs(slopes).max(axis=-1, keepdims=True) + 1e-300
    return np.linalg.pinv(slopes / scales, rtol=1e-5) / scales.swapaxes(1, 2)


def _unbounded(value: np.ndarray, bounds: Bounds) -> np.ndarray:
    low, high = bounds
    if np.isfinite(low) and np.isfinite(high):
        return special.logit((value - low) / (high - low))
    if np.isfinite(low) or np.isfinite(high):
        return np.log(value - low if np.isfinite(low) else high - value)
    return value


def _bounded(free: np.ndarray, bounds: Bounds) -> np.ndarray:
    low, high = bounds
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) * special.expit(free)
    if np.isfinite(low) or np.isfinite(high):
        return low + np.exp(free) if np.isfinite(low) else high - np.exp(free)
    return free
