"""How an expression stands to the two ends of a derivation, which a student may know in advance.

It is `padding` if it is an end again, however dressed, and `restated` if it only spells out what is
given. It is `real` if general rules cannot make it from either end. The rest is `doubtful`:
r/r² + (1 − r)/(1 − r)² may be a sum over two outcomes, or 1/(r(1 − r)) in disguise.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Literal

from vi_helpers.checking.compare.algebra import (
    Algebra,
    Fingerprint,
    multiplies_matrices,
    rounded,
    unknowns_in,
)
from vi_helpers.checking.compare.padding import makeup, numbers_in
from vi_helpers.checking.compare.steps import is_a_derivative
from vi_helpers.checking.parse.tree import NAMED, Node, has_power_t, number, terms
from vi_helpers.checking.resolve.givens import Definition, Givens
from vi_helpers.checking.resolve.unfolding import unfolded

LONGEST_STAND_IN = 5  # nodes. To average anything longer than 1 − z is a step of its own
MOST_RENAMINGS = 200
Kind = Literal["real", "doubtful", "restated", "padding"]
Equation = tuple[Node, Node]


@dataclass(frozen=True)
class Ends:
    """A problem's part may have no `start`. It `has_numbers_to_use`, and that is working too."""

    start: Node
    end: Node
    givens: Givens
    algebra: Algebra
    is_a_bound: bool
    has_numbers_to_use: bool

    @property
    def both(self) -> list[Node]:
        return [each for each in (self.start, self.end) if each.written]

    @cached_property
    def given_equations(self) -> list[Equation]:
        definitions = [(each.head, each.body) for each in self.givens.definitions]
        conditions = [(each.left, each.right) for each in self.givens.conditions]
        return [(left, right) for left, right in definitions + conditions if right.written]

    @cached_property
    def _given_forms(self) -> list[Node]:
        """The sides of the given equations, and the start with any one of them put in."""
        starts = {unfolded(self.start, [each]) for each in self.givens.definitions} - {self.start}
        return [*starts, *(side for equation in self.given_equations for side in equation)]

    def kind_of(self, node: Node, other_ends: Sequence[Node] = ()) -> Kind:
        """`other_ends` are those of the side calculation that it is in."""
        ends = [*self.both, *other_ends]
        known = ends + self._given_forms
        if any(self.is_padded(node, end) for end in ends) or self._multiplies_out_the_end(node):
            return "padding"
        spelt_out = [unfolded(each, self.givens.definitions) for each in (node, *known)]
        if any(self.is_padded(spelt_out[0], other) for other in spelt_out[1:]):
            return "restated"
        if _operator(node) and _operator(node) in map(_operator, known):
            return "restated"  # with the laws of its distributions, or its function, put in
        if self._is_the_start_in_moments(node):
            return "real"
        if any(self.could_be_made(node, other) for other in known):
            return "doubtful"
        return "real" if self._has_news(node) and not self.wraps_an_end(node) else "doubtful"

    def is_padded(self, node: Node, other: Node) -> bool:
        node, other = _untransposed(node), _untransposed(other)
        is_equal = self.algebra.are_equal(node, other)
        if not is_equal or makeup(node, self.algebra) != makeup(other, self.algebra):
            return False
        is_arithmetic = self.has_numbers_to_use or self.algebra.is_number(other)
        ours, theirs = (numbers_in(each, self.algebra) for each in (node, other))
        return not is_arithmetic or ours == theirs

    def is_the_start(self, node: Node) -> bool:
        """However it is spelt, and with or without `+ const`."""
        return self.is_padded(node, self.start)

    def could_be_made(self, node: Node, other: Node) -> bool:
        """By general rules, and by writing the meaning of one given name in its place."""
        if any(map(multiplies_matrices, node.walk())):
            return False
        parts = set(map(self.algebra.fingerprint, node.walk()))
        meant = [x for x in self.givens.definitions if self.algebra.fingerprint(x.body) in parts]
        choices: list[list[Definition]] = [[], *([each] for each in meant)]
        pairs = ((unfolded(node, choice), unfolded(other, choice)) for choice in choices)
        return any(self.algebra.are_equal(*pair) for pair in pairs)

    def wraps_an_end(self, node: Node) -> bool:
        """As end + E[z − m] does.

        But a bound's working may well add to an end, and an equation has its unknown on both sides.
        """
        arguments = [part for unknown in unknowns_in(node) for part in unknown.args]
        if self.is_a_bound:
            return any(self._is_among(end, arguments) for end in self.both)
        inside = {x for argument in arguments for x in argument.walk()}
        outside = [x for x in node.walk() if x not in inside and self.start.kind != "symbol"]
        has_the_start = self.start.written and self._is_among(self.start, arguments + outside)
        return has_the_start or self._is_among(self.end, node.walk())

    def heads_for_the_end(self, node: Node) -> bool:
        """Whether it has a name that the end has and the start lacks, if there is such a name."""
        ends = self._with_its_meaning(self.end) if self.end.kind == "symbol" else [self.end]
        starts = self._with_its_meaning(self.start)
        abbreviations = {each.head.letter for each in self.givens.definitions}
        new = _names(ends) - _names(starts) - abbreviations - self.algebra.variables
        meanings = [tree for tree in self._with_its_meaning(node) if tree not in starts]
        return not new or bool(new & _names(meanings)) or self._is_the_start_in_moments(node)

    def has_a_piece_of_the_start(self, node: Node) -> bool:
        """One of its sums, averages or functions, or one of the two densities of its KL."""
        parts = [part for tree in self._with_its_meaning(self.start) for part in tree.walk()]
        pieces = {self.algebra.fingerprint(x) for x in parts if x.args and unknowns_in(x) == [x]}
        densities = {mark.bare.letter for x in parts if x.kind == "KL" for mark in x.marks}
        return any(
            self.algebra.fingerprint(x) in pieces or (x.kind == "call" and x.letter in densities)
            for x in node.walk()
        )

    def _is_the_start_in_moments(self, node: Node) -> bool:
        """As E[k²] − E[k]² is for Var[k]. All that is left to do is to look those up."""
        averages = [part for part in node.walk() if part.kind == "average"]
        inside = [x for average in averages for x in average.args[0].walk()]
        variables = {each.key for each in self.givens.variables}
        are_moments = all(x.kind in ("pow", "number", "mul") or x.key in variables for x in inside)
        is_new = bool(self.algebra.unknowns(node) - self.algebra.unknowns(self.start))
        is_the_start = self.algebra.are_equal(node, self.start)
        return is_the_start and bool(averages) and are_moments and is_new

    def _multiplies_out_the_end(self, node: Node) -> bool:
        """Whether it is the end with no bracket left, and with no like terms to collect."""
        if self.has_numbers_to_use or not self.algebra.are_equal(node, self.end):
            return False
        has_brackets = any(part.kind == "add" for term in terms(node) for part in term.walk())
        like_terms = (self.algebra.ratio(*pair) for pair in combinations(terms(node), 2))
        is_plain = not any(part.kind == "density" for part in self.end.walk())
        is_plain &= not any(part.args for part in unknowns_in(node))
        return is_plain and len(terms(node)) > 1 and not has_brackets and not any(like_terms)

    def _has_news(self, node: Node) -> bool:
        """Whether it has an unknown that the end lacks."""
        ends = self.both if self.is_a_bound else [self.end]
        known = {unknown for end in ends for unknown in self.algebra.unknowns(end)}
        news = [x for x in unknowns_in(node) if self.algebra.unknowns(x) - known]
        if news and (self._is_the_end_renamed(node, news) or self._hides_a_number(node, news)):
            return False
        return bool(news) or any(map(multiplies_matrices, node.walk()))

    def _is_the_end_renamed(self, node: Node, news: list[Node]) -> bool:
        """Whether something short only stands in for a part of the end, as E[z] may for m."""
        parts = {self.algebra.fingerprint(x): x for x in self.end.walk()[1:] if x.symbols()}
        places = [place for unknown in news for place in _short_unknowns_in(unknown)]
        names = sorted({place.key for place in places})
        if not names or len(parts) ** len(names) > MOST_RENAMINGS:
            return False
        for olds in product(parts.values(), repeat=len(names)):
            renamed = node
            for place in places:
                renamed = renamed.with_(place, olds[names.index(place.key)])
            if self.algebra.are_equal(renamed, self.end):
                return True
        return False

    def _hides_a_number(self, node: Node, news: list[Node]) -> bool:
        """Whether it is the end, with an average or an integral for one of its numbers."""
        if len({unknown.key for unknown in news}) > 1 or news[0].kind == "symbol":
            return False
        for unknown in news:
            node = node.with_(unknown, number(7))
        return makeup(node, self.algebra) == makeup(self.end, self.algebra)

    def _is_among(self, end: Node, parts: Sequence[Node]) -> bool:
        """Whole, or term by term, with any signs."""
        magnitudes = set(map(self._magnitude, parts))
        has_each_term = all(self._magnitude(term) in magnitudes for term in terms(end))
        return has_each_term or self._magnitude(end) in magnitudes

    def _with_its_meaning(self, node: Node) -> list[Node]:
        names = {part.name for part in node.walk() if part.kind in NAMED}
        return [node, *(each.body for each in self.givens.definitions if each.head.name in names)]

    def _magnitude(self, node: Node) -> Fingerprint:
        return rounded(abs(self.algebra.value(node)))


def _untransposed(node: Node) -> Node:
    """To write bᵀa for aᵀb is no working."""
    if node.kind == "transpose" or has_power_t(node):
        return _untransposed(node.args[0])
    parts = tuple(map(_untransposed, node.args))
    return node if parts == node.args else replace(node, args=parts)


def _operator(node: Node) -> str:
    """Of a KL or a derivative that stands alone."""
    return "derivative" if is_a_derivative(node) else "KL" if node.kind == "KL" else ""


def _short_unknowns_in(unknown: Node) -> list[Node]:
    """Itself, or else any short average that is inside it."""
    if len(unknown.walk()) <= LONGEST_STAND_IN:
        return [unknown]
    return [x for x in unknown.walk() if x.kind == "average" and len(x.walk()) <= LONGEST_STAND_IN]


def _names(trees: Sequence[Node]) -> set[str]:
    """Their symbols by their letters, so that σᵢ is σ₁, and each density or function in full."""
    parts = [part for tree in trees for part in tree.walk(marks=True)]
    letters = {part.letter for part in parts if part.kind == "symbol"} - {"pi", "e"}
    return letters | {part.key for part in parts if part.kind == "call"}
