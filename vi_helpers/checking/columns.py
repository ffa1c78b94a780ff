"""An expression's values at all the seeded points.

The values of each part are remembered, since the answers of one class have most parts in common.
"""

import random
from functools import lru_cache
from typing import NamedTuple

import sympy as sp

from vi_helpers.checking.mp_evaluate import Number, applied, evaluate, is_plain, mp
from vi_helpers.checking.parse.from_sympy import name_of

EVERYDAY_POINTS, FAR_POINTS = 40, 16


@lru_cache(maxsize=4096)
def _draws(
    name: str, seed: int, sign: int, integer: bool, scales: tuple[float, ...]
) -> list[Number]:
    """Everyday values are 0.1 to 10 in size, or 1 to 30 if whole. A sign of 0 allows both signs."""
    rng = random.Random(f"{seed} {name}")
    everyday = range(EVERYDAY_POINTS)
    sizes = [rng.randint(1, 30) if integer else 10 ** rng.uniform(-1, 1) for _ in everyday]
    sizes += [10 ** (rng.choice([0, 2, 2, -2]) + rng.uniform(-0.5, 1)) for _ in range(FAR_POINTS)]
    values = [size * rng.choice([-1, 1]) for size in sizes]
    for scale in scales:
        for side in (1, -1):
            step = min(1, scale / 5) * rng.uniform(0.1, 1)
            values += [side * (scale - step), side * (scale + step)]
            values += [rng.choice([-1, 1]) * scale * 10 ** rng.uniform(-1, 1) for _ in range(2)]
    values = [round(value) or 1 for value in values] if integer else values
    return [mp.mpf(sign * abs(value) if sign else value) for value in values]


class Axis(NamedTuple):
    """How a symbol's values are drawn. One that `is_held` has the same at both points of a pair."""

    symbol: sp.Symbol
    sign: int
    is_integer: bool
    is_held: bool

    def values(self, seed: int, scales: tuple[float, ...]) -> list[Number]:
        draws = _draws(name_of(self.symbol), seed, self.sign, self.is_integer, scales)
        return [draws[k - k % 2] for k in range(len(draws))] if self.is_held else draws


class Sample(NamedTuple):
    """The first `size` points that this seed and these scales give."""

    seed: int
    scales: tuple[float, ...]
    size: int


@lru_cache(maxsize=4096)
def column(entry: sp.Expr, axes: frozenset[Axis], sample: Sample) -> list[Number]:
    """`axes` has one for each of the entry's symbols."""
    if not axes:
        return [evaluate(entry, {})] * sample.size
    values = list(_quickly(entry, axes, sample))
    drawn = {axis.symbol: axis.values(sample.seed, sample.scales) for axis in axes}
    for k in [k for k, value in enumerate(values) if value is None]:
        point = {symbol: drawn[symbol][k] for symbol in drawn}
        values[k] = evaluate(entry, point, far=k >= EVERYDAY_POINTS)
    return values


@lru_cache(maxsize=8192)
def _quickly(node: sp.Basic, axes: frozenset[Axis], sample: Sample) -> list[Number | None]:
    """With None at each point where `evaluate` must take the whole expression."""
    if node.is_Symbol:
        [axis] = axes
        return axis.values(sample.seed, sample.scales)[: sample.size]
    if not is_plain(node):
        return [None] * sample.size
    if not node.args:
        value = evaluate(node, {})
        return [value if mp.isfinite(value) else None] * sample.size
    parts = [_quickly(part, _axes_of(part, axes), sample) for part in node.args]
    if not axes:
        return [applied(node.func, [part[0] for part in parts])] * sample.size
    return [applied(node.func, arguments) for arguments in zip(*parts, strict=True)]


def _axes_of(part: sp.Basic, axes: frozenset[Axis]) -> frozenset[Axis]:
    symbols = part.free_symbols
    return frozenset(axis for axis in axes if axis.symbol in symbols)
