"""Samples in which given equations and inequalities hold.

Each random sample is moved to a nearby solution of the equations by Newton's method. So where an
equation has two roots, some samples find the one and some the other.
"""

from collections.abc import Iterator

import numpy as np
import scipy

from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.expressions import evaluate
from vi_helpers.checking.evaluate.relations import truth
from vi_helpers.checking.evaluate.samples import Samples
from vi_helpers.checking.evaluate.scope import Budget
from vi_helpers.checking.evaluate.values import ROUNDING, Value
from vi_helpers.checking.parse.tree import Unchecked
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
            samples.possible &= truth(left, condition.relation, right).yes.reshape(-1)


def _sides(
    conditions: list[Condition], samples: Samples, budget: Budget, read: set[str]
) -> Iterator[tuple[Value, Value]]:
    """For each entry, at each value of any free index. The symbols used are added to `read`."""
    for condition in conditions:
        nodes = [*condition.left.walk(marks=True), *condition.right.walk(marks=True)]
        summed = {node.marks[0].key for node in nodes if node.kind == "series"}
        for indices in samples.each_value_of({node.key for node in nodes} - summed):
            try:
                left = evaluate(condition.left, samples, budget, indices)
                right = evaluate(condition.right, samples, budget, indices)
            except Unchecked as problem:
                raise Unchecked(f"I cannot evaluate what is assumed. {problem}") from None
            read |= left.context.read | right.context.read
            lefts, rights = matrices.entries(left.value), matrices.entries(right.value)
            if condition.right.key == "0":
                rights *= len(lefts)
            if len(lefts) != len(rights):
                raise Unchecked("The two sides of what is assumed have different shapes.")
            yield from zip(lefts, rights, strict=True)


def _solve(equations: list[Condition], samples: Samples, budget: Budget) -> None:
    """Each step is the shortest that would solve the equations if they were linear."""
    read: set[str] = set()
    list(_sides(equations, samples, budget, read))
    unknowns = sorted(read - samples.whole - samples.nonparametric)
    if not unknowns:
        return
    bounds = [samples.bounds.get(key, REAL) for key in unknowns]
    starts = [samples.value_of(key).value for key in unknowns]
    nudges = np.vstack([np.zeros(len(unknowns)), np.eye(len(unknowns))]).T[:, :, None]
    shape = (len(unknowns) + 1, samples.plan.count)

    with np.errstate(all="ignore"):
        free = np.array(list(map(_unbounded, starts, bounds)))  # (unknowns, samples)
        for count in range(MOST_STEPS):
            nudge = NUDGE * (1 + abs(free))
            for key, ends, tried in zip(
                unknowns, bounds, free[:, None] + nudges * nudge[:, None], strict=True
            ):
                samples.values[key] = _rounded(_bounded(tried, ends))
            gaps = [left - right for left, right in _sides(equations, samples, budget, read)]
            gap = np.array([np.broadcast_to(each.value, shape) for each in gaps])
            noise = np.array([np.broadcast_to(each.error, shape)[0] for each in gaps])
            inverse = _pseudo_inverse((gap[:, 1:] - gap[:, :1]) / nudge)
            arrived = (abs(gap[:, 0]) <= 4 * noise).all(axis=0)
            if arrived.all() or (count >= FEW_STEPS and arrived[~samples.far].mean() > 0.8):
                break
            step = np.nan_to_num(np.einsum("wue,ew->uw", inverse, gap[:, 0])) * ~arrived
            free -= step / np.maximum(1, (abs(step) / (1 + abs(free))).max(axis=0))

        doubt = np.einsum("wue,ew->uw", abs(inverse), abs(gap[:, 0]) + noise)
        for key, ends, at, off in zip(unknowns, bounds, free, doubt, strict=True):
            value = _rounded(_bounded(at, ends))
            moved = abs(_bounded(at + off, ends) - value.value)
            samples.values[key] = Value(value.value, value.error + moved)
    samples.possible &= arrived


def _rounded(value: np.ndarray) -> Value:
    return Value(value, ROUNDING * (abs(value) + 1e-3))


def _pseudo_inverse(slopes: np.ndarray) -> np.ndarray:
    """From (equations, unknowns, samples) to (samples, unknowns, equations), at any scale."""
    slopes = np.nan_to_num(np.moveaxis(slopes, -1, 0), posinf=0, neginf=0)
    scales = abs(slopes).max(axis=-1, keepdims=True) + 1e-300
    return np.linalg.pinv(slopes / scales, rtol=1e-5) / scales.swapaxes(1, 2)


def _unbounded(value: np.ndarray, bounds: Bounds) -> np.ndarray:
    low, high = bounds
    if np.isfinite(low) and np.isfinite(high):
        return scipy.special.logit((value - low) / (high - low))
    if np.isfinite(low) or np.isfinite(high):
        return np.log(value - low if np.isfinite(low) else high - value)
    return value


def _bounded(free: np.ndarray, bounds: Bounds) -> np.ndarray:
    low, high = bounds
    if np.isfinite(low) and np.isfinite(high):
        return low + (high - low) * scipy.special.expit(free)
    if np.isfinite(low) or np.isfinite(high):
        return low + np.exp(free) if np.isfinite(low) else high - np.exp(free)
    return free
