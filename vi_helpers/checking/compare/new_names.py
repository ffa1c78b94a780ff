"""Telling a row that introduces a name from one that says something of a known name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from vi_helpers.checking.compare.step_tester import StepTester
from vi_helpers.checking.evaluate import matrices
from vi_helpers.checking.evaluate.names import fits
from vi_helpers.checking.evaluate.scope import Budget
from vi_helpers.checking.parse.grammar import parse
from vi_helpers.checking.parse.rows import Row
from vi_helpers.checking.parse.tokens import Token
from vi_helpers.checking.parse.tree import Node, Unchecked
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.givens import MODEL, Givens, head_in, stated, symbol_in

WORK = 2e7  # to find the shape of one defined symbol


@dataclass(frozen=True)
class Names:
    """Those that the givens use, and those in the `trees` that have been read so far."""

    givens: Givens
    trees: Sequence[Node]

    @property
    def used(self) -> set[str]:
        trees = [*self.trees, *self.givens.trees(), *self.givens.signatures]
        nodes = [node for tree in trees for node in tree.walk(marks=True)]
        symbols = {node.key for node in nodes if node.kind == "symbol"}
        return symbols | {node.name for node in nodes if node.kind == "call"}

    def declaring(self, row: Row) -> Givens | None:
        """The givens with which to read a row whose left side is a new name, or else None."""
        if row.relations[:1] not in (["="], ["∝"]):
            return None
        tokens, vocabulary = row.pieces[0].tokens, self.givens.vocabulary
        head, left = head_in(tokens, vocabulary), self._parsed(tokens)
        if head and head.name in vocabulary.functions:
            return None if self._is_determined(head) else self.givens
        if head and head.name not in self.used and not (left and _is_special_function(left)):
            return self.givens.declaring(Vocabulary(functions=frozenset([head.name])))
        return self.givens if left and self._is_new_symbol(left) else None

    def with_law(self, row: Row) -> Givens:
        """The givens with a row such as z ~ N(m, s²), which may not change a variable in use."""
        left, right = row.pieces
        assert right.relation
        declared = self.givens.declaring(Vocabulary(functions=frozenset([MODEL])))
        more = stated(declared, [*left.tokens, right.relation, *right.tokens])
        laws = {(each.variable.key, each.law.key) for each in self.givens.factors}
        new = more.factors[len(self.givens.factors) :]
        if all((each.variable.key, each.law.key) in laws for each in new):
            return self.givens
        used = self.used if self.trees else {variable for variable, _ in laws}
        if any({each.variable.key, symbol_in(each.variable).key} & used for each in new):
            raise Unchecked("This variable is in use already. Give its law in `given`.")
        return more

    def _parsed(self, tokens: list[Token]) -> Node | None:
        try:
            return parse(tokens, self.givens.vocabulary)
        except Unchecked:
            return None

    def _is_determined(self, head: Node) -> bool:
        """J(t) is, once J(s) is defined. But p(x | z) says nothing of p(z)."""
        heads = [each.head for each in self.givens.definitions if each.head.name == head.name]
        return any(fits(known, head) for known in heads)

    def _is_new_symbol(self, left: Node) -> bool:
        if left.kind != "symbol" or left.key in self.used:
            return False
        return not left.marks or not (self._is_data(left) or self._is_entry(left))

    def _is_data(self, left: Node) -> bool:
        """As xᵢ is where x₁ is in use, and x₁ where xᵢ is."""
        if left.subscripts & self.givens.indices:
            return any(name.startswith(f"{left.name}_") for name in self.used)
        symbols = [node for tree in (*self.trees, *self.givens.trees()) for node in tree.symbols()]
        return any(x.name == left.name and x.subscripts & self.givens.indices for x in symbols)

    def _is_entry(self, left: Node) -> bool:
        """As F₁₂ is, where F has been defined as a matrix."""
        whole = replace(left, marks=())
        if not self.givens.defines(whole) or any(mark.kind != "number" for mark in left.marks):
            return False
        tester = StepTester(self.givens, self.trees, Budget(WORK))
        try:
            return matrices.is_matrix(tester.evaluate(whole, tester.a_few_samples()).value)
        except Unchecked:
            return False


def _is_special_function(left: Node) -> bool:
    """As Γ(a), log Γ(a) and ψ(a) are."""
    inside = left.args[0].bare if left.name == "log" else left
    return inside.kind == "function"
