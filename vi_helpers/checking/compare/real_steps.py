"""Telling working from padding, among steps that are true.

An expression between the two ends is *real* working if plain algebra cannot make it from either
end. It is *padding* if it is an end again, or a given, however it is dressed. Anything else is
*doubtful*: r/r² + (1 − r)/(1 − r)² may be a sum over two outcomes, or 1/(r(1 − r)) disguised.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile
from typing import Literal

import numpy as np

from vi_helpers.checking.compare.algebra import Algebra, rounded, unknowns_in
from vi_helpers.checking.compare.lines import Line, Working
from vi_helpers.checking.compare.padding import Makeup, makeup
from vi_helpers.checking.compare.step_tester import StepTester
from vi_helpers.checking.compare.steps import INEQUALITIES, Step, is_a_derivative
from vi_helpers.checking.evaluate.work import Budget
from vi_helpers.checking.parse.tree import NOTHING, Node, Unchecked, apply, terms
from vi_helpers.checking.resolve.derivations import Resolved
from vi_helpers.checking.resolve.unfolding import unfolded

WORK = 1e7  # to recognise a given equation, once it is worked out
Kind = Literal["real", "doubtful", "padding"]
Equation = tuple[Node, Node]


@dataclass(frozen=True)
class Evidence:
    """How many different expressions of each kind the working has."""

    real: int = 0
    doubtful: int = 0

    @property
    def n_steps(self) -> int:
        return self.real + self.doubtful


def evidence_for(working: Working, resolved: Resolved) -> Evidence:
    """In a derivation from an exercise's start to its end."""
    return _Reader(working, resolved, *resolved.known).evidence()


def evidence_for_result(working: Working, resolved: Resolved) -> Evidence:
    """In working whose last expression is the answer. A name in front of it is the start."""
    first, last = working.rows[-1][0].node, working.lines[-1].node
    if not (first and last):
        return Evidence(doubtful=1)
    is_a_name = all(part.kind not in ("add", "mul", "div", "function") for part in first.walk())
    return _Reader(working, resolved, first if is_a_name else NOTHING, last).evidence()


def rearranges_the_claim(working: Working, resolved: Resolved) -> bool:
    """Whether a row's ends say that the start is the end, with a term moved across the sign."""
    return _Reader(working, resolved, *resolved.known).has_the_claim()


@dataclass(frozen=True)
class _Reader:
    working: Working
    resolved: Resolved
    start: Node
    end: Node

    def evidence(self) -> Evidence:
        """What comes after a slip is never more than doubtful. A second slip ends it."""
        found: dict[Kind, set[Makeup]] = {"real": set(), "doubtful": set(), "padding": set()}
        for chain in self._chains():
            for kind, node in self._read(chain):
                found[kind].add(self._makeup(node))
        return Evidence(len(found["real"]), len(found["doubtful"] - found["real"]))

    def has_the_claim(self) -> bool:
        rows = [[self._trees[line] for line in row] for row in self.working.rows]
        return any(abs(self._ratio((row[0], row[-1]), self._claim)) == 1 for row in rows)

    # The working, as chains of expressions that true steps join

    @cached_property
    def _algebra(self) -> Algebra:
        return Algebra(self.resolved.varied)

    @cached_property
    def _trees(self) -> dict[Line, Node]:
        """With the student's own abbreviations spelt out."""
        given = {each.head.key for each in self.resolved.stated.definitions}
        own = [each for each in self.working.givens.definitions if each.head.key not in given]
        return {line: unfolded(line.node, own) for line in self.working.lines if line.node}

    def _chains(self) -> list[list[Node]]:
        slips = self.working.marked("wrong")
        lines = takewhile(lambda line: line not in slips[1:], self.working.lines)
        chains: list[list[Node]] = []
        for before, line in pairwise(lines):
            is_true = line.mark in ("holds", "assumed", "defines") and not line.opens_row
            if not (is_true and before.node and line.node):
                continue
            step = [self._trees[before], self._trees[line]]
            joined = [chain for chain in chains if any(self._is_in(x, chain) for x in step)]
            chains = [chain for chain in chains if not any(chain is each for each in joined)]
            chains.append([node for chain in joined for node in chain] + step)
        return chains

    def _is_in(self, node: Node, chain: Sequence[Node]) -> bool:
        return any(self._algebra.are_equal(node, other) for other in chain)

    # What each expression is worth

    @property
    def _claim(self) -> Equation:
        return self.start, self.end

    @cached_property
    def _given_equations(self) -> list[Equation]:
        stated = self.resolved.stated
        definitions = [(each.head, each.body) for each in stated.definitions if each.body.written]
        return definitions + [(each.left, each.right) for each in stated.conditions]

    def _read(self, chain: list[Node]) -> Iterator[tuple[Kind, Node]]:
        ends, sides = [end for end in self._claim if end.written], (chain[0], chain[-1])
        if any(self._is_in(end, chain) for end in ends):
            yield from ((self._kind(node, ends), node) for node in chain)
        elif self._ratio(sides, self._claim) or self._works_on_the_start(chain):
            yield from ((self._kind(node, [*ends, *sides]), node) for node in chain)
            if not self._is_said_already(sides):
                yield "doubtful", apply("add", *sides)
        elif self._works_out_a_condition(chain):
            yield "real", apply("add", *sides)
        else:
            yield from (("doubtful", node) for node in self._side_calculation(chain))

    def _works_on_the_start(self, chain: list[Node]) -> bool:
        """As on W, where the start is 1/W."""
        return any(self._is_in(part, chain) for part in unknowns_in(self.start) if part.args)

    def _side_calculation(self, chain: list[Node]) -> list[Node]:
        """Unless it is about nothing in the exercise, or only repeats a given."""
        names = self.resolved.stated.names() | {x.key for end in self._claim for x in end.symbols()}
        is_relevant = any(x.key in names for node in chain for x in node.symbols())
        if not is_relevant or all(self._is_said_already(step) for step in pairwise(chain)):
            return []
        return chain[1:]

    def _is_said_already(self, equation: Equation) -> bool:
        """Whether it says nothing, or what a given or the claim says with no more terms."""
        left, right = map(self._makeup, equation)
        if left == right:
            return True
        return any(
            self._ratio(equation, said) and self._names(equation) == self._names(said)
            for said in [self._claim, *self._given_equations]
        )

    def _works_out_a_condition(self, chain: list[Node]) -> bool:
        """As −2/λ + λ/σ² = 0 does, where J′(λ) = 0 is given."""
        conditions = self.resolved.stated.conditions
        slopes = [each.left for each in conditions if is_a_derivative(each.left)]
        kept = tuple(each for each in conditions if each.left not in slopes)
        givens = replace(self.working.givens, conditions=kept)
        gaps = [apply("add", a, apply("neg", b)) for a, b in pairwise(chain)] + chain
        gaps = [gap for gap in gaps if not any(map(is_a_derivative, gap.walk()))]
        gaps = [gap for gap in gaps if not self._algebra.is_number(gap)]
        for slope in slopes:
            varied = frozenset(givens.names())
            tester = StepTester(givens, [slope, *gaps], Budget(WORK), varied)
            for gap in gaps:
                with suppress(Unchecked):
                    if not tester.failure_of(Step(slope, "∝", gap)):
                        return True
        return False

    def _kind(self, node: Node, ends: Sequence[Node]) -> Kind:
        givens = [side for equation in self._given_equations for side in equation]
        if any(self._is_padded(node, other) for other in [*ends, *givens]):
            return "padding"
        could_be_made = any(self._could_be_made(node, end) for end in [*ends, *givens])
        is_real = not could_be_made and self._has_news(node) and not self._wraps_an_end(node)
        return "real" if is_real else "doubtful"

    def _is_padded(self, node: Node, other: Node) -> bool:
        return self._algebra.are_equal(node, other) and self._makeup(node) == self._makeup(other)

    def _could_be_made(self, node: Node, other: Node) -> bool:
        """By algebra, by moving its parts about, or by spelling out the given names."""
        if self._algebra.are_equal(node, other) and not self._multiplies_matrices(node):
            return True
        spelt_out = [unfolded(each, self.resolved.stated.definitions) for each in (node, other)]
        return self._makeup(spelt_out[0]) == self._makeup(spelt_out[1])

    def _multiplies_matrices(self, node: Node) -> bool:
        return any(part.kind == "mul" for part in unknowns_in(node))

    def _has_news(self, node: Node) -> bool:
        """Whether it has an unknown that the ends lack. The one to solve for counts as such."""
        known = self._algebra.unknowns(self.end)
        if self.start.kind != "symbol":
            known |= self._algebra.unknowns(self.start)
        return bool(self._algebra.unknowns(node) - known) or self._multiplies_matrices(node)

    def _wraps_an_end(self, node: Node) -> bool:
        """As E[end] does. A bound's working may well add something to one of its ends."""
        is_a_bound = any(line.relation in INEQUALITIES for line in self.working.marked("holds"))
        inside = [x for part in unknowns_in(node) for x in part.args] if is_a_bound else [node]
        values = {self._magnitude(part) for each in inside for part in each.walk()}
        ends = [self.end] if self.start.kind in ("symbol", "nothing") else self._claim
        return any(
            self._magnitude(end) in values or {*map(self._magnitude, terms(end))} <= values
            for end in ends
        )

    # Plain algebra

    def _makeup(self, node: Node) -> Makeup:
        return makeup(node, self._algebra)

    def _names(self, equation: Equation) -> frozenset[tuple[str, int]]:
        return self._makeup(apply("add", equation[0], apply("neg", equation[1]))).names

    def _magnitude(self, node: Node) -> tuple[float, ...]:
        return rounded(abs(self._algebra.value(node)))

    def _ratio(self, one: Equation, other: Equation) -> float:
        """The number by which one equation is a multiple of the other, or 0 if it is none."""
        gaps = [
            self._algebra.what_counts(a) - self._algebra.what_counts(b) for a, b in (one, other)
        ]
        with np.errstate(all="ignore"):
            ratios = set(rounded(np.nan_to_num(gaps[0] / gaps[1])))
        return ratios.pop() if len(ratios) == 1 else 0
