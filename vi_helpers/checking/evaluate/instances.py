"""The givens at one choice of sizes, where `r_i = …` has become r₁ = …, r₂ = … and so on."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from vi_helpers.checking.evaluate import work
from vi_helpers.checking.parse.tree import (
    Node,
    Unchecked,
    is_variable,
    key_at,
    number,
    substituted,
    symbol_in,
    whole_number,
)
from vi_helpers.checking.parse.vocabulary import REAL, Bounds
from vi_helpers.checking.resolve.factors import DRAWS
from vi_helpers.checking.resolve.families import pattern_of
from vi_helpers.checking.resolve.givens import NUMBER, Definition, Factor, Givens, Range
from vi_helpers.checking.resolve.sizes import is_named

MOST_INSTANCES = 200  # of a given that has indices
MOST_TERMS = 1000
LONGEST_SIDE = 30

Stated = TypeVar("Stated")
Indices = Mapping[str, int]


@dataclass(frozen=True)
class Instance(Generic[Stated]):
    """A given such as `r_i = …`, at one value of its indices."""

    given: Stated
    indices: dict[str, int]


Variables = Mapping[str, Instance[Factor]]  # each factor here has one variable


class Instances:
    """`indices` has the sizes, and the value of any index that stands free."""

    def __init__(self, givens: Givens, sizes: Indices) -> None:
        self.givens, self.indices = givens, dict(sizes)
        self.ranges = {each.index: each for each in reversed(givens.ranges)}
        self.shapes, self.entries = dict(givens.shapes), dict(givens.entries)

    def spell_out(self) -> None:
        givens = self.givens
        self.bounds: dict[str, Bounds] = {}
        for symbol, (low, high) in givens.bounds:
            for key in self.keys_of(symbol):
                known_low, known_high = self.bounds.get(key, REAL)
                self.bounds[key] = max(low, known_low), min(high, known_high)
        self.whole = {key for symbol in givens.whole for key in self.keys_of(symbol)}
        unchosen = [
            (Node("symbol", x), self.ranges[x]) for x in self.ranges if x not in self.indices
        ]
        self.steps: dict[str, int] = {}  # between a variable's values, which is 2 for a spin
        for symbol, outcomes in (*givens.outcomes, *unchosen):
            for key in self.keys_of(symbol):
                values = self.values_in(outcomes) or range(1)
                self.bounds[key] = values[0], values[-1]
                self.steps[key] = values.step
                self.whole.add(key)
        self.structures = {key: each for x, each in givens.structures for key in self.keys_of(x)}
        self.definitions: dict[str, Instance[Definition]] = {
            key_at(definition.head, self.indices | indices): Instance(definition, indices)
            for definition in givens.definitions
            if definition.head.kind == "symbol"
            for indices in self.each_value_of(definition.head.subscripts)
        }
        self._spell_out_distributions()

    def values_in(self, each: Range) -> range:
        first, last = (whole_number(limit, self.indices) for limit in (each.first, each.last))
        if first is None or last is None:
            return range(0)
        return range(first, last + 1, each.step)[:10_000]

    def outcomes_of(self, key: str) -> range:
        """Of a whole number with finite bounds."""
        low, high = self.bounds[key]
        return range(int(low), int(high) + 1, self.steps.get(key, 1))

    def each_value_of(
        self, names: Iterable[str], own: Iterable[Range] = ()
    ) -> Iterator[dict[str, int]]:
        """Of those names that are indices. Their `own` ranges count before the usual ones."""
        ranges = self.ranges | {each.index: each for each in own}
        indices = sorted(ranges.keys() & set(names))
        combinations = itertools.product(*(self.values_in(ranges[index]) for index in indices))
        for count, values in enumerate(combinations):
            if count == MOST_INSTANCES:
                raise Unchecked(f"A given has over {MOST_INSTANCES} cases. Use `i = 1..n`.")
            yield dict(zip(indices, values, strict=True))

    def keys_of(self, symbol: Node) -> list[str]:
        if not symbol.marks or symbol.kind == "call":
            return [symbol.key]
        return [
            key_at(symbol, self.indices | each) for each in self.each_value_of(symbol.subscripts)
        ]

    def shape_of(self, node: Node) -> tuple[int, ...]:
        """Empty for a number."""
        if not self.shapes:
            return ()
        key = f"{node.name}()" if node.kind == "call" else node.key
        names = (node, key, key.replace("'", ""), pattern_of(node))
        shape = next((self.shapes[name] for name in names if name in self.shapes), NUMBER)
        rows, columns = (sum(map(self._size, size.split("+"))) for size in shape)
        if not (0 < rows <= LONGEST_SIDE and 0 < columns <= LONGEST_SIDE):
            raise Unchecked(f"A matrix here has from 1 to {LONGEST_SIDE} rows and columns.")
        return () if rows == columns == 1 else (rows, columns)

    def _size(self, name: str) -> int:
        return int(name) if name.isdigit() else self.indices[name]

    def name_of_size(self, size: int) -> str:
        """Its letter, if just one of the sizes that the user named has this value."""
        names = {name for _, shape in self.givens.shapes for name in shape if is_named(name)}
        alike = [name for name in names if self.indices.get(name) == size]
        return alike[0] if len(alike) == 1 else str(size)

    def members(self, node: Node, indices: Indices) -> list[Node]:
        """The symbols that it lists, as x_{1:T} and z_{−j} do, with their indices filled in."""
        node = node.bare
        if node.is_list:
            counter, places = node.marks[0].key, self.places(node, indices)
            work.count(0, times=3 * len(places))
            items = [substituted(node.args[0], counter, number(k)) for k in places]
            return [member for item in items for member in self.members(item, indices)]
        if node.kind in ("matrix", "row"):
            return [member for part in node.args for member in self.members(part, indices)]
        if node.kind != "symbol":
            return [node]
        if listed := self._listed_by(node):
            return self.members(listed, indices)
        left_out = node.marks[0].args[0] if [x.kind for x in node.marks] == ["neg"] else None
        if node.name not in self.givens.groups or (node.marks and not left_out):
            return [filled_in(node, indices)]
        skipped = whole_number(left_out, indices) if left_out else None
        if left_out and skipped is None:
            return [node]
        group = self._groups.get(node.name) or self._groups.get(node.name.lower(), {})
        if not left_out:
            return list(group.values())
        return [x for x in group.values() if whole_number(x.marks[0], {}) != skipped]

    def places(self, series: Node, indices: Indices) -> list[int]:
        """The values of its index."""
        index, low, high, left_out = series.marks
        if not high.written and index.key in self.ranges:
            given = self.ranges[index.key]
            low, high = low if low.kind == "number" else given.first, given.last
        first, last, skipped = (whole_number(each, indices) for each in (low, high, left_out))
        if first is None or last is None or (left_out.written and skipped is None):
            raise Unchecked("The limits of this must be whole numbers, or sizes such as `n`.")
        if last - first > MOST_TERMS:
            raise Unchecked(f"This has over {MOST_TERMS:,} terms.")
        return [place for place in range(first, last + 1) if place != skipped]

    def _listed_by(self, symbol: Node) -> Node | None:
        """The (m, s) of φ = (m, s)."""
        definition = self.definitions.get(symbol.key)
        body = definition.given.body.bare if definition else symbol
        if definition and body.key in {each.key for each in self.givens.variables}:  # D = y
            return body
        return body if _only_lists_variables(body) else None

    def _spell_out_distributions(self) -> None:
        self._groups: dict[str, dict[str, Node]] = {}
        instances = [
            (factor, indices)
            for factor in self.givens.factors
            for indices in self.each_value_of(_subscripts_in(factor), factor.ranges)
        ]
        for factor, indices in instances:
            for variable in factor.variables:
                marks = symbol_in(variable).marks
                if marks and marks[0].kind != "neg" and factor.distribution is not DRAWS:
                    for member in map(symbol_in, self.members(variable, self.indices | indices)):
                        self._groups.setdefault(member.name, {})[member.key] = member
        for symbol in self.givens.discrete:
            if symbol.marks and symbol.name not in self._groups:
                self._groups[symbol.name] = {each.key: each for each in self._all_of(symbol)}
        self.distributions: dict[str, dict[str, Instance[Factor]]] = {}
        for factor, indices in instances:
            self._add(factor, indices)
        factors = [x.given for each in self.distributions.values() for x in each.values()]
        lawful = {symbol_in(each.variables[0]).key for each in factors if each.law.written}
        totalled = (*self.givens.summed, *self.givens.integrated)
        others = [x for each in totalled for x in self._all_of(each)]
        arbitrary = [symbol_in(each.variables[0]) for each in factors if not each.law.written]
        arbitrary += [x for x in others if x.key not in lawful and x.key not in self.whole]
        self.nonparametric = {symbol.key: symbol for symbol in arbitrary}

    def _all_of(self, symbol: Node) -> list[Node]:
        every = self.each_value_of(symbol.subscripts)
        return [member for each in every for member in self.members(symbol, self.indices | each)]

    def _add(self, factor: Factor, indices: dict[str, int]) -> None:
        """Each variable of a joint distribution depends on those before it."""
        known = self.indices | indices
        variables = self.distributions.setdefault(key_at(factor.distribution, known), {})
        members = [member for each in factor.variables for member in self.members(each, known)]
        if len(variables) + len(members) > MOST_INSTANCES:
            raise Unchecked(f"A distribution has over {MOST_INSTANCES} variables.")
        members = [x.with_(symbol_in(x), filled_in(symbol_in(x), known)) for x in members]
        if self.givens.signatures and not factor.replaces:  # the new ones depend on the known
            members.sort(key=lambda x: symbol_in(x).key not in variables)
        parents = list(factor.parents)
        for member in members:
            key = symbol_in(member).key
            if factor.replaces or key not in variables:
                own = replace(factor, variables=(member,), parents=tuple(parents))
                variables[key] = Instance(own, indices)
            parents.append(member)


def _only_lists_variables(node: Node) -> bool:
    if node.is_list:
        return node.args[0].kind == "symbol"
    if node.kind != "matrix" or node.args[0].args[1:]:
        return False
    return all(is_variable(x) or _only_lists_variables(x) for row in node.args for x in row.args)


def _subscripts_in(factor: Factor) -> set[str]:
    symbols = [symbol_in(each) for each in factor.variables]
    return {name for symbol in (factor.distribution, *symbols) for name in symbol.subscripts}


def filled_in(symbol: Node, indices: Indices) -> Node:
    """x₂, for xᵢ where i is 2."""
    if not symbol.marks:
        return symbol
    places = [(whole_number(mark, indices), mark) for mark in symbol.marks]
    return replace(symbol, marks=tuple(mark if at is None else number(at) for at, mark in places))
