"""A batch of samples. Each has a random value for every symbol, and for whatever is arbitrary.

Each value is drawn from a generator seeded by its name, so it never depends on what else is drawn.
"""

import itertools
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Generic, TypeVar

import numpy as np

from vi_helpers.checking.evaluate.functions import sin
from vi_helpers.checking.evaluate.values import Value
from vi_helpers.checking.parse.tree import Node, Unchecked, key_at, whole_number
from vi_helpers.checking.parse.vocabulary import REAL, Bounds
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
class SamplingPlan:
    """How to draw. Some samples lie near the `scales`, which are the numbers in the text.

    With `varied` names, the second half of the samples differs from the first only in those.
    A derivation's samples are rounded, so that a counterexample can be quoted in full. A formula's
    are not, and its parts may be complex or infinite: see compare/formulas.py.
    """

    count: int
    varied: frozenset[str] = frozenset()
    seed: int = 0
    is_for_formulas: bool = False
    scales: tuple[float, ...] = ()
    sizes: tuple[str, ...] = ()  # the symbols that count things, as the n of i = 1..n does
    varied_families: frozenset[str] = frozenset()  # x, if all of x₁, x₂, … are varied


@dataclass(eq=False)
class Samples:
    """All the samples of a batch share their sizes, and the value of any index that stands free."""

    givens: Givens
    plan: SamplingPlan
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
        self.nonparametric = {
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
        return key in self.plan.varied or key.partition("_")[0] in self.plan.varied_families

    @property
    def far(self) -> np.ndarray:
        return _far(self.plan.count)

    def value_of(self, key: str) -> Value:
        """Outside any average, even a random variable has just one value in each sample."""
        if key not in self.values:
            if (unprimed := key.replace("'", "")) in self.nonparametric:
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

    def arbitrary_function(self, name: str, arguments: list[Value]) -> Value:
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
            draws = np.random.default_rng(self._seed_of(name)).standard_normal(self.plan.count)
            self.values[name] = Value(self._paired(name, draws))
        return self.values[name].value

    def draw(
        self, name: str, bounds: Bounds, whole: bool = False, rounded: bool = True
    ) -> np.ndarray:
        plan, (low, high) = self.plan, bounds
        size, sign, small_count = _draws(self._seed_of(name), plan.count, plan.scales)
        if whole:
            size = np.where(self.far, np.rint(size), small_count) % (high - low + 1)
        elif rounded and not plan.is_for_formulas:
            size = np.array([float(f"{each:.3g}") for each in size])
        if np.isfinite(low) and np.isfinite(high) and not whole:
            return self._paired(name, low + (high - low) * size / (1 + size))
        if np.isfinite(low) or np.isfinite(high):
            return self._paired(name, low + size if np.isfinite(low) else high - size)
        return self._paired(name, sign * size)

    def _seed_of(self, name: str) -> tuple[int, ...]:
        return self.plan.seed, self.batch, zlib.crc32(name.encode())

    def _paired(self, name: str, draws: np.ndarray) -> np.ndarray:
        is_held = self.plan.varied and not self.is_varied(name)
        return np.tile(draws[: self.plan.count // 2], 2) if is_held else draws


def _far(count: int) -> np.ndarray:
    """Which samples go beyond everyday values: three in every eight."""
    return np.arange(count) % 8 >= 5


@lru_cache(maxsize=1024)
def _draws(seed: tuple[int, ...], count: int, scales: tuple[float, ...]) -> tuple[np.ndarray, ...]:
    """Sizes, signs and small counts.

    Most sizes are between 0.4 and 2.5, and three samples in eight have no negative sign.
    """
    rng = np.random.default_rng(seed)
    landmarks = np.array([0.01, 100, *scales, *(1 / each for each in scales)])
    near = rng.choice(landmarks, count) * rng.uniform(0.8, 1.25, count)
    beyond = landmarks.max() * rng.uniform(1, 10, count)
    mild = 2.5 ** rng.uniform(-1, 1, count)
    wide = 10 ** rng.uniform(-1, 1, count)
    any_size = np.choose(rng.integers(4, size=count), [mild, wide, near, beyond])
    sign = np.where(np.arange(count) % 8 < 3, 1, rng.choice([-1, 1], count))
    return np.where(_far(count), any_size, mild), sign, rng.integers(7, size=count)
