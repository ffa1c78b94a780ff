"""A batch of samples. Each has a random value for every symbol, and for whatever is arbitrary.

Each value is drawn from a generator seeded by its name, so it never depends on what else is drawn.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from vi_helpers.checking.evaluate import matrices, work
from vi_helpers.checking.evaluate.functions import FUNCTIONS, sin
from vi_helpers.checking.evaluate.instances import Instances
from vi_helpers.checking.evaluate.quadrature import along
from vi_helpers.checking.evaluate.values import HALF, Value, exp
from vi_helpers.checking.parse.tree import Node, Unchecked, whole_number
from vi_helpers.checking.parse.vocabulary import REAL, Bounds
from vi_helpers.checking.resolve.givens import Definition, Givens

SIZES = (2, 3, 4, 5)  # of the data, and of vectors and matrices
ATOMS = 3  # an arbitrary distribution has its mass in this many intervals
MOST_OUTCOMES = 100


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
    is_for_inequalities: bool = False
    scales: tuple[float, ...] = ()
    sizes: tuple[str, ...] = ()  # the symbols that count things, as the n of i = 1..n does
    varied_families: frozenset[str] = frozenset()  # x, if all of x₁, x₂, … are varied
    offsets: tuple[tuple[str, int], ...] = ()  # (t, −1), if the text has x_{t-1}


class Samples(Instances):
    """All the samples of a batch share their sizes, and the value of any index that stands free."""

    def __init__(self, givens: Givens, plan: SamplingPlan, batch: int = 0, size: int = 0) -> None:
        """With a `size`, all the sizes are that."""
        sizes = {name: size or _size(batch, place) for place, name in enumerate(plan.sizes)}
        super().__init__(givens, sizes)
        self.plan, self.batch = plan, batch
        self.values: dict[str, Value] = {}
        self.meanings: dict[Node, tuple[list[Definition], bool]] = {}  # kept for names.py
        self._arrays: dict[str, tuple[Value, Value]] = {}  # with free entries, and as given
        self._normals: dict[tuple[str, tuple[int, ...]], np.ndarray] = {}
        self.possible = np.ones(plan.count, dtype=bool)  # where the conditions hold
        self._choose_indices()
        self.spell_out()
        self._varied = set(map(self._at_its_index, plan.varied))

    def _choose_indices(self) -> None:
        for definition in self.givens.definitions:
            name = definition.head.key
            if name in self.indices and (size := whole_number(definition.body, self.indices)):
                self.indices[name] = min(size, MOST_OUTCOMES)
        for place, index in enumerate(sorted(self.ranges.keys() - self.indices.keys())):
            values = self.values_in(self.ranges[index])
            offsets = [offset for name, offset in self.plan.offsets if name == index]
            inside = [value for value in values if all(value + x in values for x in offsets)]
            self.possible &= bool(inside or not values)
            if (choices := inside or values) and index not in self.plan.varied:
                self.indices[index] = choices[(self.batch + place) % len(choices)]

    def _at_its_index(self, key: str) -> str:
        letter, _, subscript = key.partition("_")
        return f"{letter}_{self.indices[subscript]}" if subscript in self.indices else key

    def is_varied(self, key: str) -> bool:
        """With q, all that is drawn for "q of z" is varied."""
        name = key.split(" of ")[-2] if " of " in key else key
        return name in self._varied or name.partition("_")[0] in self.plan.varied_families

    @property
    def far(self) -> np.ndarray:
        return _far(self.plan.count)

    def value_of(self, symbol: Node, key: str) -> Value:
        """Outside any average, even a random variable has just one value in each sample."""
        if owner := self.owner_of(key):
            atoms = self.atoms(owner, axis=-3)
            chosen = (1000 * self.normal(key)).astype(int) % atoms.value.shape[-3]
            picks = along(-3, np.arange(atoms.value.shape[-3])) == chosen
            return Value((atoms.value * picks).sum(axis=-3, keepdims=True))
        return self.drawn(symbol, key, key.replace("'", ""))

    def drawn(self, symbol: Node, name: str, like: str, rounded: bool = True) -> Value:
        """A value under this `name`, from the range of the symbol whose key is `like`."""
        shape = self.shape_of(symbol)
        if name not in self.values and shape:
            self.values[name] = Value(self._raw_array(name, shape))
        elif name not in self.values and self.steps.get(like, 1) > 1:
            outcomes = self.outcomes_of(like)
            places = self.draw(name, (0, len(outcomes) - 1), whole=True)
            self.values[name] = Value(outcomes.start + outcomes.step * places)
        elif name not in self.values:
            bounds = self.bounds.get(like, REAL)
            self.values[name] = Value(self.draw(name, bounds, like in self.whole, rounded))
        free = self.values[name]
        if shape and self._arrays.get(name, (None,))[0] is not free:  # solving may have moved it
            self._arrays[name] = free, self._structured(free, like)
        return self._arrays[name][1] if shape else free

    def owner_of(self, key: str) -> str:
        """The variable with an arbitrary distribution, if any, that z, z′ or zᵢ is a value of."""
        if not self.nonparametric:
            return ""
        unprimed = key.replace("'", "")
        letter, _, subscript = unprimed.partition("_")
        if letter in self.nonparametric and subscript != "0":
            return letter
        return unprimed if unprimed in self.nonparametric else ""

    def is_discrete(self, key: str) -> bool:
        letter = key.partition("_")[0].lower()
        return key in self.whole or any(x.name.lower() == letter for x in self.givens.summed)

    def atoms(self, key: str, axis: int) -> Value:
        """The values that a variable with an arbitrary distribution has, along an axis."""
        if key in self.whole:
            low, high = self.bounds.get(key, REAL)
            if not high - low < MOST_OUTCOMES:
                raise Unchecked(
                    f"`{key}` has a law on the whole numbers, so give its others one too."
                )
            return Value(along(axis, np.array(self.outcomes_of(key))))
        names = [f"atom {k} for {key}" for k in range(ATOMS)]
        atoms = [self.drawn(self.nonparametric[key], name, key, rounded=False) for name in names]
        return Value(side_by_side([atom.value for atom in atoms], axis))

    def widths(self, key: str, axis: int) -> np.ndarray:
        """Narrow intervals let a density exceed 1, so that log p(x) ≤ 0 does not seem true."""
        if self.is_discrete(key):
            return np.ones(1)
        logs = [self.normal(f"width {k} for {key}") - 1 for k in range(ATOMS)]
        return np.exp(side_by_side(logs, axis))

    def arbitrary_function(
        self, name: str, arguments: list[Value], shape: tuple[int, ...] = ()
    ) -> Value:
        """A smooth function with nothing special about it, whose values have this shape."""
        total = Value(self.normal(name, shape))
        for wave in range(2 + max(shape, default=0)):
            angle = Value(3 * self.normal(f"phase {wave} of {name}"))
            for place, argument in enumerate(arguments):
                pitch = self.normal(f"pitch {wave} {place} of {name}", matrices.shape_of(argument))
                angle += matrices.summed(Value(pitch / 2) * argument)
            total += Value(self.normal(f"height {wave} of {name}", shape)) * sin(angle)
        return total

    def sharpness(self, name: str) -> Value:
        """For an inequality, some distributions put nearly all their mass in one place."""
        is_sharp = self.far & self.plan.is_for_inequalities
        return Value(np.where(is_sharp, self.draw(f"sharpness of {name}", (1, np.inf)), 1))

    def normal(self, name: str, shape: tuple[int, ...] = ()) -> np.ndarray:
        if (name, shape) not in self._normals:
            work.count(self.plan.count, times=6)
            draws = _normal_draws(self._seed_of(name), (*shape, self.plan.count))
            paired = self._paired(name, draws)
            self._normals[name, shape] = matrices.padded(paired) if shape else paired
        return self._normals[name, shape]

    def _raw_array(self, name: str, shape: tuple[int, ...]) -> np.ndarray:
        """Some vectors have no negative entry, and some arrays are large or small."""
        draws = self.normal(name, shape)
        is_positive = has_no_negative_sign(self.plan.count) & (1 in shape)
        scale = np.where(self.far, 3.0 ** np.clip(self.normal(f"scale for {name}"), -2, 2), 0.7)
        return scale * np.where(is_positive, abs(draws), draws)

    def _structured(self, raw: Value, key: str) -> Value:
        """The array that has what the givens ask of it, from one whose entries are free."""
        (low, high), (rows, columns) = self.bounds.get(key, REAL), matrices.shape_of(raw)
        structure, identity = self.structures.get(key), matrices.exactly(np.eye(rows))
        if structure == "simplex":
            return matrices.softmax(raw)
        if rows == columns and structure in ("diagonal", "lower triangular"):
            below = np.tri(rows, k=-1) * (structure == "lower triangular")
            return raw * matrices.exactly(below) + (exp(raw) if low >= 0 else raw) * identity
        if rows == columns and (structure == "positive definite" or (low, high) == (0, np.inf)):
            square = matrices.multiply(raw, matrices.transpose(raw))
            return square / Value(rows) + HALF * identity
        if structure == "symmetric":
            return raw + matrices.transpose(raw)
        if structure == "hollow":
            return (raw + matrices.transpose(raw)) * matrices.exactly(1 - np.eye(rows))
        if np.isfinite(high - low):
            return Value(low) + Value(high - low) * FUNCTIONS["sigmoid"](raw)
        if np.isfinite(low) or np.isfinite(high):
            return Value(low) + exp(raw) if np.isfinite(low) else Value(high) - exp(raw)
        return raw

    def draw(
        self, name: str, bounds: Bounds, whole: bool = False, rounded: bool = True
    ) -> np.ndarray:
        plan, (low, high) = self.plan, bounds
        work.count(plan.count, times=45)
        seed, is_rounded = self._seed_of(name), rounded and not (whole or plan.is_for_formulas)
        size, sign, small_count = _draws(seed, plan.count, plan.scales, is_rounded)
        if whole:
            size = np.where(self.far, np.rint(size), small_count) % (high - low + 1)
        if np.isfinite(low) and np.isfinite(high) and not whole:
            return self._paired(name, low + (high - low) * size / (1 + size))
        if np.isfinite(low) or np.isfinite(high):
            return self._paired(name, low + size if np.isfinite(low) else high - size)
        return self._paired(name, sign * size)

    def _seed_of(self, name: str) -> tuple[int, ...]:
        return self.plan.seed, self.batch, zlib.crc32(name.encode())

    def _paired(self, name: str, draws: np.ndarray) -> np.ndarray:
        is_held = self.plan.varied and not self.is_varied(name)
        return np.tile(draws[..., : self.plan.count // 2], 2) if is_held else draws


def _size(batch: int, place: int) -> int:
    """Any four sizes differ in every batch, and any sixteen in some."""
    return SIZES[(batch * (1 + 2 * place) + place + (place // 4) * (batch % 2)) % len(SIZES)]


def side_by_side(arrays: list[np.ndarray], axis: int) -> np.ndarray:
    """Along one of the axes that are kept for averages."""
    depth = max(-axis, arrays[0].ndim)
    return np.concatenate([x.reshape((1,) * (depth - x.ndim) + x.shape) for x in arrays], axis)


def _far(count: int) -> np.ndarray:
    """Which samples go beyond everyday values: three in every eight."""
    return np.arange(count) % 8 >= 5


def has_no_negative_sign(count: int) -> np.ndarray:
    """Three in every eight, so that logs and roots have a value somewhere."""
    return np.arange(count) % 8 < 3


@lru_cache(maxsize=4096)
def _normal_draws(seed: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(shape)


@lru_cache(maxsize=1024)
def _draws(
    seed: tuple[int, ...], count: int, scales: tuple[float, ...], rounded: bool
) -> tuple[np.ndarray, ...]:
    """Sizes, signs and small counts. Most sizes are between 0.4 and 2.5."""
    rng = np.random.default_rng(seed)
    landmarks = np.array([0.01, 100, *scales, *(1 / each for each in scales)])
    near = rng.choice(landmarks, count) * rng.uniform(0.8, 1.25, count)
    beyond = landmarks.max() * rng.uniform(1, 10, count)
    mild = 2.5 ** rng.uniform(-1, 1, count)
    wide = 10 ** rng.uniform(-1, 1, count)
    any_size = np.choose(rng.integers(4, size=count), [mild, wide, near, beyond])
    sign = np.where(has_no_negative_sign(count), 1, rng.choice([-1, 1], count))
    size = np.where(_far(count), any_size, mild)
    size = np.array([float(f"{each:.3g}") for each in size]) if rounded else size
    return size, sign, rng.integers(7, size=count)
