"""What is known of each name: its range, its shape, its distribution, or what it stands for."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from vi_helpers.checking.parse.tree import NAMED, NOTHING, Node, apply, symbol_in, whole_number
from vi_helpers.checking.parse.vocabulary import LAWS, REAL, Bounds, Vocabulary

# Rows and columns. Each is a number, a name such as "d", or a sum such as "d+1".
Shape = tuple[str, str]
NUMBER: Shape = ("1", "1")
Structure = Literal[
    "symmetric", "positive definite", "diagonal", "lower triangular", "simplex", "hollow"
]  # a hollow matrix is symmetric, with zeros on its diagonal
DENSITY = re.compile(r"[pqPQ](?:hat|bar)?|qtilde")  # but p̃ is usually not normalised


@dataclass(frozen=True)
class Condition:
    left: Node
    relation: str
    right: Node


@dataclass(frozen=True)
class Definition:
    """Of a symbol, or of a function such as J(s). Without a `body`, it is any function at all.

    It is `loose` if it holds only up to a constant, and `is_exact` if only for the head's own
    arguments, as that of H(X) is.
    """

    head: Node
    body: Node = NOTHING
    loose: bool = False
    is_exact: bool = False


@dataclass(frozen=True)
class Range:
    index: str
    first: Node
    last: Node
    step: int = 1


@dataclass(frozen=True)
class Factor:
    """A distribution's `variables`, given their `parents`. Without a `law`, it is any at all.

    A factor of a product such as ∏ₜ q(xₜ | xₜ₋₁) has that product's `ranges`. One that `replaces`
    is put in the place of what was said of its variables before.
    """

    distribution: Node  # its name: q, q₁ or q_φ
    variables: tuple[Node, ...]  # each a symbol, a symbol's square, or a list
    parents: tuple[Node, ...] = ()  # which include its parameters
    law: Node = NOTHING
    origin: Node = NOTHING  # the distribution that first had it, unless it was given with ~
    ranges: tuple[Range, ...] = ()
    replaces: bool = False


@dataclass(frozen=True)
class Gap:
    """A name that no given explains, so it has the widest meaning that it could have.

    A step that holds even so is true. One that fails may rely on something that was not given.
    """

    name: str
    advice: str


@dataclass(frozen=True)
class Givens:
    vocabulary: Vocabulary = Vocabulary()
    bounds: tuple[tuple[Node, Bounds], ...] = ()
    whole: tuple[Node, ...] = ()  # the symbols that are whole numbers
    outcomes: tuple[tuple[Node, Range], ...] = ()  # of a variable that is one of 1, …, K
    ranges: tuple[Range, ...] = ()
    declared: tuple[tuple[Node, Shape], ...] = ()
    structures: tuple[tuple[Node, Structure], ...] = ()
    factors: tuple[Factor, ...] = ()
    signatures: tuple[Node, ...] = ()  # how each distribution was first written
    definitions: tuple[Definition, ...] = ()
    conditions: tuple[Condition, ...] = ()
    sampled: str = ""  # the q of `z ~ q`
    means_otherwise: bool = False  # a plain E takes the other law, where a variable has two
    # The rest is found in the text, by the later steps of this stage.
    gaps: tuple[Gap, ...] = ()
    summed: tuple[Node, ...] = ()  # variables that have some set of values, as in ∑ₓ f(x)
    integrated: tuple[Node, ...] = ()  # the same, in ∫ f(x) dx where f is any function
    groups: tuple[str, ...] = ()  # z, where it stands for all of z₁, z₂, …
    shapes: tuple[tuple[str | Node, Shape], ...] = ()  # by key, or for one I or 0 by its node
    entries: tuple[tuple[str, Node], ...] = ()  # xᵢ is (x)ᵢ

    def plus(self, **more: Iterable[object]) -> "Givens":
        longer: dict[str, Any] = {key: (*getattr(self, key), *more[key]) for key in more}
        return replace(self, **longer)

    def trees(self) -> Iterator[Node]:
        yield from (symbol for symbol, _ in (*self.bounds, *self.declared, *self.structures))
        for factor in self.factors:
            yield from (*factor.variables, factor.law, *factor.parents)
        for definition in self.definitions:
            yield from (definition.head, definition.body)
        for condition in self.conditions:
            yield from (condition.left, condition.right)

    def with_gaps(self, names: Iterable[str], advice: str) -> "Givens":
        """The advice has a `{}` for the name."""
        gaps = [Gap(name, advice.format(name)) for name in names]
        return self.plus(gaps=gaps) if gaps else self

    def nodes_with(self, trees: Iterable[Node]) -> list[Node]:
        """Every part of the givens and of the trees."""
        return [node for tree in (*self.trees(), *trees) for node in tree.walk(marks=True)]

    def names(self) -> set[str]:
        """All that the givens mention."""
        limits = [limit for each in self.ranges for limit in (each.first, each.last)]
        names = [factor.distribution for factor in self.factors]
        trees = [*self.trees(), *self.signatures, *limits, *names]
        return names_in(trees) | self.sizes | self.indices

    @property
    def sizes(self) -> set[str]:
        """The letters in the shapes that were declared."""
        parts = {part for _, shape in self.declared for size in shape for part in size.split("+")}
        return {part for part in parts if not part.isdigit()}

    @property
    def has_arrays(self) -> bool:
        return bool(self.structures) or any(shape != NUMBER for _, shape in self.declared)

    @property
    def indices(self) -> set[str]:
        return {each.index for each in self.ranges}

    @property
    def variables(self) -> list[Node]:
        """The symbols that have a distribution."""
        return [symbol_in(each) for factor in self.factors for each in factor.variables]

    @property
    def discrete(self) -> list[Node]:
        """The symbols whose values were given, whether or not they have a distribution."""
        return [symbol_in(symbol) for symbol, _ in self.outcomes]

    def is_a_distribution(self, symbol: Node) -> bool:
        """P may stand for p before a bracket. Alone it may well be a matrix."""
        return any(factor.distribution.name == symbol.letter for factor in self.factors)

    def defines(self, head: Node) -> bool:
        heads = [definition.head for definition in self.definitions]
        return head.key in {each.key for each in (*heads, *self.variables, *self.signatures)}


def names_in(trees: Iterable[Node]) -> set[str]:
    nodes = [node for tree in trees for node in tree.walk(marks=True) if node.kind in NAMED]
    return {node.key if node.kind == "symbol" else node.name for node in nodes}


def computed_with(tree: Node) -> Iterator[Node]:
    """Its symbols, but for those in a call: the z of q(z) may stand for z₁ and z₂."""
    if tree.kind == "symbol":
        yield tree
    elif tree.kind != "call":
        for part in tree.args:
            yield from computed_with(part)


def is_density(call: Node) -> bool:
    """π(θ) and π_θ(a | s) are, too. But πₖ(x) may be a weight."""
    if call.kind != "call":
        return False
    is_a_pi = call.name == "pi" or (call.letter == "pi" and bool(call.marks))
    return is_a_pi or bool(DENSITY.fullmatch(call.letter))


def assuming(givens: Givens, condition: Condition) -> Givens:
    """An inequality between a symbol and a number also sets the range that it is drawn from."""
    left, relation, right = condition.left, condition.relation, condition.right
    givens = givens.plus(conditions=[condition])
    if relation in ("=", "≠"):
        return givens
    below, above = (left, right) if relation in ("<", "≤") else (right, left)
    if above.kind in NAMED and (low := literal(below)) is not None:
        return givens.plus(bounds=[(above, (low, np.inf))])
    if below.kind == "symbol" and (high := literal(above)) is not None:
        return givens.plus(bounds=[(below, (-np.inf, high))])
    return givens


def literal(node: Node) -> float | None:
    if node.kind == "neg" and node.args[0].kind == "number":
        return -float(node.args[0].name)
    return float(node.name) if node.kind == "number" else None


def whole_numbers_in(members: Iterable[Node], known: Mapping[str, int]) -> list[int]:
    """Those of a set, in order, where ±1 is two of them. Empty if it has anything else."""
    found: set[int] = set()
    for member in members:
        has_both_signs = member.kind == "mul" and member.args[0].key == "pm"
        value = whole_number(apply("mul", *member.args[1:]) if has_both_signs else member, known)
        if value is None:
            return []
        found |= {value, -value} if has_both_signs else {value}
    return sorted(found)


def with_parameters_of(givens: Givens, law: Node) -> Givens:
    """The s of N(m, s²) is positive, and the r of Bernoulli(r) lies between 0 and 1."""
    ranges = LAWS[law.name].parameters
    for parameter, bounds in zip(law.args[-len(ranges) :], ranges, strict=True):
        is_positive = bounds[1] == np.inf and _is_a_product(parameter)
        if bounds != REAL and (parameter.kind == "symbol" or is_positive):
            givens = givens.plus(bounds=[(symbol, bounds) for symbol in parameter.symbols()])
    if law.name == "Binomial":
        givens = givens.plus(whole=law.args[-2].symbols())
    if law.name == "Categorical" and law.args[-1].kind == "symbol":
        givens = givens.plus(structures=[(law.args[-1], "simplex")])
    if law.kind == "density" and law.args[0].kind == "symbol":
        givens = with_support(givens, law.args[0], law.name)
    return givens


def with_support(givens: Givens, symbol: Node, law: str) -> Givens:
    givens = givens.plus(bounds=[(symbol, LAWS[law].support)], whole=[symbol] * LAWS[law].discrete)
    return givens.plus(structures=[(symbol, "simplex")]) if law == "Dirichlet" else givens


def _is_a_product(node: Node) -> bool:
    """Of symbols, numbers and their plain powers."""
    if node.kind == "pow":
        return _is_a_product(node.args[0]) and not node.args[1].symbols()
    is_joined = node.kind in ("mul", "div", "group") and all(map(_is_a_product, node.args))
    return is_joined or node.kind in ("symbol", "number")
