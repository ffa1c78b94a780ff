"""Where an expression is being evaluated: inside which sums, integrals, averages and functions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.samples import Samples
from vi_helpers.checking.evaluate.values import TooMuchWork
from vi_helpers.checking.parse.tree import Node, Unchecked

FIRST_AXIS = -3  # after those of the samples and of the alternatives
MOST_AXES = 12
DEEPEST = 120  # counting the definitions that an expression leads to
OVERHEAD = 2500  # a node takes as long to visit as this many numbers take to compute

Quantity = Any  # a Value, or a matrix of them
# What an evaluation relied on, which bears on how far to trust it.
Feature = Literal["quadrature", "kink", "peak", "loose", "arbitrary", "any density", "position"]


@dataclass
class Budget:
    """Work is counted, not timed, so that a verdict is the same on every machine."""

    left: float

    def spend(self, value: Quantity) -> None:
        self.left -= sum(OVERHEAD + entry.value.size for entry in matrices.entries(value))
        if self.left < 0:
            raise TooMuchWork


@dataclass
class Context:
    """One evaluation, at one level of quadrature, and what was noticed on the way."""

    samples: Samples
    budget: Budget
    level: int = 0
    cache: dict[Node, Quantity] | None = None  # of values outside every sum and average
    read: set[str] = field(default_factory=set)  # the symbols that took their sample's value
    features: set[Feature] = field(default_factory=set)
    undefined: Any = False  # the samples with the log or the root of a negative number
    axes: set[int] = field(default_factory=set)
    depth: int = 0

    def new_axis(self) -> int:
        if len(self.axes) == MOST_AXES:
            raise TooMuchWork
        axis = max(set(range(FIRST_AXIS, FIRST_AXIS - MOST_AXES, -1)) - self.axes)
        self.axes.add(axis)
        return axis

    @contextmanager
    def axis(self) -> Iterator[int]:
        axis = self.new_axis()
        yield axis
        self.axes.remove(axis)

    def note_undefined(self, where: np.ndarray) -> None:
        self.undefined = self.undefined | where.any(axis=tuple(range(where.ndim - 1)))


class Scope:
    """Evaluates by handing each node to the function for its kind, as expressions.py lists them."""

    def __init__(
        self,
        context: Context,
        rules: Mapping[str, Any],
        parent: "Scope | None" = None,
        bound: Mapping[str, Quantity] | None = None,
        indices: Mapping[str, int] | None = None,
    ) -> None:
        self.context, self.rules, self.parent = context, rules, parent
        self.bound = dict(bound or {})
        outer: Mapping[str, int] = parent.indices if parent else context.samples.indices
        kept = {name: index for name, index in outer.items() if name not in self.bound}
        self.indices: dict[str, int] = kept | dict(indices or {})

    @property
    def samples(self) -> Samples:
        return self.context.samples

    def inner(
        self, bound: Mapping[str, Quantity] | None = None, indices: Mapping[str, int] | None = None
    ) -> "Scope":
        return Scope(self.context, self.rules, self, bound, indices) if bound or indices else self

    def find(self, key: str) -> Quantity | None:
        """The value that an enclosing integral, average or function has given to a symbol."""
        if key in self.bound:
            return self.bound[key]
        return self.parent.find(key) if self.parent else None

    def value(self, node: Node) -> Quantity:
        context = self.context
        is_same_everywhere = node.kind == "choice" and node.name == "numbers"
        cache = context.cache if is_same_everywhere or not self.parent else None
        if cache is not None and node in cache:
            return cache[node]
        context.depth += 1
        try:
            if context.depth > DEEPEST:
                raise Unchecked("These definitions go round in a circle, or too deep.")
            value = self.rules[node.kind](self, node)
            context.budget.spend(value)
        except Unchecked as problem:
            if not problem.end:
                problem.start, problem.end = node.start, node.end
            raise
        finally:
            context.depth -= 1
        if cache is not None:
            cache[node] = value
        return value

    def number(self, node: Node) -> Quantity:
        value = self.value(node)
        if matrices.is_matrix(value):
            raise Unchecked("This is a matrix, where I need a number.", node.start, node.end)
        return value

    def elsewhere(self, node: Node) -> Quantity:
        """The value of something written in a given, so that a problem is placed at its use."""
        try:
            return self.value(node)
        except Unchecked as problem:
            problem.start = problem.end = 0
            raise
