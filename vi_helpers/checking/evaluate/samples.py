"""A batch of worlds: a random value for every symbol, and a random choice of whatever is arbitrary.

Each value is drawn from a generator seeded by its name, so it never depends on what else is drawn.
"""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from vi_helpers.checking.evaluate.quadrature import REAL, Bounds
from vi_helpers.checking.evaluate.values import Value, sin
from vi_helpers.checking.parse.tree import Node, Unchecked, key_at, whole_number
from vi_helpers.checking.resolve.givens import Definition, Factor, Givens, symbol_in

SIZES = (2, 3, 4, 5)  # of the data
MOST_INSTANCES = 200  # of a given that has indices
ATOMS = 3  # an arbitrary distribution has its mass in this many intervals

Stated = TypeVar("Stated")


@dataclass(frozen=True)
class Instance(Generic[Stated]):
    """A given such as `r_i = …`, at one value of its indices."""

    given: Stated
    indices: dict[str, int]


@dataclass(frozen=True)
class Plan:
    """How to draw. Some worlds lie near the `scales`, which are the numbers in the derivation.

    With `varied` names, the second half of the worlds differs from the first only in those.
    """

    count: int
    scales: tuple[float, ...] = ()
    varied: frozenset[str] = frozenset()
    sizes: tuple[str, ...] = ()  # the symbols that count things, as the n of i = 1..n does
    seed: int = 0


@dataclass(eq=False)
class Worlds:
    """All the worlds of a batch share their sizes, and the value of any index that stands free."""

    givens: Givens
    plan: Plan
    batch: int = 0
    values: dict[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        givens, count = self.givens, self.plan.count
        self.possible = np.ones(count, dtype=bool)  # where the conditions hold
        self.ranges = {index: (first, last) for index, first, last in reversed(givens.ranges)}
        self.indices = {
            name: SIZES[(self.batch * (1 + 2 * place) + place) % len(SIZES)]
            for place, name in enumerate(self.plan.sizes)
        }
        for place, index in enumerate(sorted(self.ranges.keys() - self.indices.keys())):
            if choices := self.range_of(index):
                self.indices[index] = choices[(self.batch + place) % len(choices)]
        self._atoms: dict[str, list[np.ndarray]] = {}
        self.bounds: dict[str, Bounds] = {}
        for symbol, (low, high) in givens.bounds:
            for key, _ in self.instances(symbol):
                known_low, known_high = self.bounds.get(key, REAL)
                self.bounds[key] = max(low, known_low), min(high, known_high)
        self.whole = {key for symbol in givens.whole for key, _ in self.instances(symbol)}
        self.definitions: dict[str, Instance[Definition]] = {
            key: Instance(definition, indices)
            for definition in givens.definitions
            if definition.head.kind == "symbol"
            for key, indices in self.instances(definition.head)
        }
        self.distributions: dict[str, dict[str, Instance[Factor]]] = {}
        for factor in givens.factors:
            for key, indices in self.instances(symbol_in(factor.variable)):
                variables = self.distributions.setdefault(factor.distribution, {})
                variables[key] = Instance(factor, indices)
        self.tabled = {
            key
            for variables in self.distributions.values()
            for key, factor in variables.items()
            if not factor.given.law.written
        }

    def range_of(self, index: str) -> range:
        first, last = (whole_number(limit, self.indices) for limit in self.ranges[index])
        return range(0) if first is None or last is None else range(first, last + 1)[:10_000]

    def each_value_of(self, indices: Iterable[str]) -> Iterator[dict[str, int]]:
        names = sorted(self.ranges.keys() & set(indices))
        for count, values in enumerate(itertools.product(*map(self.range_of, names))):
            if count == MOST_INSTANCES:
                raise Unchecked(f"A given has over {MOST_INSTANCES} cases. Use `i = 1..n`.")
            yield dict(zip(names, values, strict=True))

    def instances(self, symbol: Node) -> Iterator[tuple[str, dict[str, int]]]:
        for indices in self.each_value_of(mark.key for mark in symbol.marks):
            yield key_at(symbol, self.indices | indices), indices

    def is_varied(self, key: str) -> bool:
        """Naming `x`, or `x_i` where i is an index, varies every one of x₁, x₂, …"""
        return key in self.plan.varied or key.partition("_")[0] in self._varied_stems

    @cached_property
    def _varied_stems(self) -> set[str]:
        parts = (name.partition("_") for name in self.plan.varied)
        return {stem for stem, _, marks in parts if not marks or set(marks) & self.ranges.keys()}

    @property
    def far(self) -> np.ndarray:
        """Which worlds go beyond everyday values: three in every eight."""
        return np.arange(self.plan.count) % 8 >= 5

    def value_of(self, key: str) -> Value:
        """Outside any average, even a random variable has just one value in each world."""
        if key not in self.values:
            if (unprimed := key.replace("'", "")) in self.tabled:
                moved = self.is_varied(key) & (np.arange(self.plan.count) >= self.plan.count // 2)
                drawn = np.choose((key.count("'") + 2 * moved) % ATOMS, self.atoms(unprimed))
            else:
                drawn = self.draw(key, self.bounds.get(unprimed, REAL), unprimed in self.whole)
            self.values[key] = Value(drawn)
        return self.values[key]

    def atoms(self, key: str) -> list[np.ndarray]:
        if key in self.whole:
            raise Unchecked(f"`{key}` has a law on the whole numbers, so give its others one too.")
        if key not in self._atoms:
            names, bounds = [f"atom {k} of {key}" for k in range(ATOMS)], self.bounds.get(key, REAL)
            self._atoms[key] = [self.draw(name, bounds, rounded=False) for name in names]
        return self._atoms[key]

    def widths(self, key: str) -> list[np.ndarray]:
        """Narrow intervals let a density exceed 1, so that log p(x) ≤ 0 does not seem true."""
        return [np.exp(self.normal(f"width {k} of {key}") - 1) for k in range(ATOMS)]

    def wiggle(self, name: str, arguments: list[Value]) -> Value:
        """A smooth function with nothing special about it."""
        total = Value(self.normal(name))
        for wave in range(2):
            angle = Value(3 * self.normal(f"phase {wave} of {name}"))
            for place, argument in enumerate(arguments):
                angle += Value(self.normal(f"pitch {wave} {place} of {name}") / 2) * argument
            total += Value(self.normal(f"height {wave} of {name}")) * sin(angle)
        return total

    def normal(self, name: str) -> np.ndarray:
        if name not in self.values:
            draws = self._generator(name).standard_normal(self.plan.count)
            self.values[name] = Value(self._paired(name, draws))
        return self.values[name].value

    def draw(
        self, name: str, bounds: Bounds, whole: bool = False, rounded: bool = True
    ) -> np.ndarray:
        """Most are between 0.4 and 2.5 in size, and three worlds in eight have no negative one."""
        rng, count, (low, high) = self._generator(name), self.plan.count, bounds
        scales = np.array([0.01, 100, *self.plan.scales, *(1 / each for each in self.plan.scales)])
        near = rng.choice(scales, count) * rng.uniform(0.8, 1.25, count)
        beyond = scales.max() * rng.uniform(1, 10, count)
        mild = 2.5 ** rng.uniform(-1, 1, count)
        wide = 10 ** rng.uniform(-1, 1, count)
        size = np.where(
            self.far, np.choose(rng.integers(4, size=count), [mild, wide, near, beyond]), mild
        )
        sign = np.where(np.arange(count) % 8 < 3, 1, rng.choice([-1, 1], count))
        if rounded:  # so that a counterexample can be quoted in full
            size = np.array([float(f"{each:.3g}") for each in size])
        if whole:
            size = rng.integers(7, size=count) % (high - low + 1)
        if np.isfinite(low) and np.isfinite(high) and not whole:
            return self._paired(name, low + (high - low) * size / (1 + size))
        if np.isfinite(low) or np.isfinite(high):
            return self._paired(name, low + size if np.isfinite(low) else high - size)
        return self._paired(name, sign * size)

    def _generator(self, name: str) -> np.random.Generator:
        return np.random.default_rng([self.plan.seed, self.batch, zlib.crc32(name.encode())])

    def _paired(self, name: str, draws: np.ndarray) -> np.ndarray:
        is_held = self.plan.varied and not self.is_varied(name)
        return np.tile(draws[: self.plan.count // 2], 2) if is_held else draws
