"""Telling working from padding, among the steps that are true. See ends.py for what each is."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, takewhile

from vi_helpers.checking.compare.algebra import Algebra, unknowns_in
from vi_helpers.checking.compare.ends import Ends, Equation, Kind
from vi_helpers.checking.compare.lines import Line, Working
from vi_helpers.checking.compare.padding import Makeup, makeup
from vi_helpers.checking.compare.step_tester import StepTester
from vi_helpers.checking.compare.steps import INEQUALITIES, Step, is_a_derivative
from vi_helpers.checking.evaluate.work import Budget
from vi_helpers.checking.parse.tree import NOTHING, Node, Unchecked, apply
from vi_helpers.checking.resolve.derivations import Resolved
from vi_helpers.checking.resolve.unfolding import unfolded

WORK = 1e7  # to recognise a given equation, once it is worked out
Chain = list[Node]  # expressions that true steps join


@dataclass(frozen=True)
class Evidence:
    """`n_lines` counts the different expressions that are more than padding."""

    n_lines: int = 0
    may_have_working: bool = False  # some are real or doubtful
    has_working: bool = False  # some are real
    is_enough: bool = False  # and one of those is on its way to the end


class WorkingReader:
    """In an exercise, the ends are known. For a problem's part, they are read from the working."""

    def __init__(self, working: Working, resolved: Resolved) -> None:
        self.working, self.stated, self.known = working, resolved.stated, resolved.known
        self.algebra = Algebra.of(working.givens, resolved.varied)
        is_a_bound = any(line.relation in INEQUALITIES for line in working.marked("holds"))
        start, end = resolved.known or _ends_of(working)
        self.ends = Ends(start, end, self.stated, self.algebra, is_a_bound, not resolved.known)

    def evidence(self) -> Evidence:
        chains = self._chains()
        linked = [x for x in chains if any(self._is_in(end, x) for end in self.ends.both)]
        beside = [x for x in chains if x not in linked and self._is_about_the_exercise(x)]
        on_the_way = [(self.ends.kind_of(node), node) for chain in linked for node in chain]
        found = on_the_way + [each for chain in beside for each in self._side_calculation(chain)]
        real = [node for kind, node in found if kind == "real"]
        pieces = [apply("row", *x) for x in beside if self._works_out_a_piece(x)]
        if len(pieces) > 1 or any(kind == "doubtful" for kind, _ in on_the_way):
            real += pieces  # one alone may have nothing to do with the result
        return Evidence(
            n_lines=len({self._makeup(node) for kind, node in found if kind != "padding"}),
            may_have_working=any(kind in ("real", "doubtful") for kind, _ in found),
            has_working=bool(real),
            is_enough=any(map(self.ends.heads_for_the_end, real)),
        )

    def rearranges_the_claim(self) -> bool:
        """Whether a row's ends say that the start is the end, with a term moved across the sign."""
        rows = [(self._trees[row[0]], self._trees[row[-1]]) for row in self.working.rows]
        return any(abs(self._ratio(row, self._claim)) == 1 for row in rows)

    @cached_property
    def _trees(self) -> dict[Line, Node]:
        """With the student's own abbreviations spelt out. An H[q] in an end is not one of them."""
        given = {each.head.key for each in self.stated.definitions}
        own = [each for each in self.working.givens.definitions if each.head.key not in given]
        in_ends = {x.name for end in self.known for x in end.walk() if x.kind == "call"}
        own = [each for each in own if not (each.is_exact and each.head.name in in_ends)]
        return {line: unfolded(line.node, own) for line in self.working.lines if line.node}

    def _chains(self) -> list[Chain]:
        """Up to the second slip."""
        slips = self.working.marked("wrong")
        lines = takewhile(lambda line: line not in slips[1:], self.working.lines)
        chains: list[Chain] = []
        for before, line in pairwise(lines):
            is_true = line.mark in ("holds", "assumed", "defines") and not line.opens_row
            if is_true and before.node and line.node:
                step = [self._trees[before], self._trees[line]]
                links = [node for node in step if not self.algebra.is_number(node)]
                joined = [chain for chain in chains if any(self._is_in(x, chain) for x in links)]
                chains = [chain for chain in chains if chain not in joined]
                chains.append([node for chain in joined for node in chain] + step)
        return chains

    def _side_calculation(self, chain: Chain) -> Iterator[tuple[Kind, Node]]:
        """What it finds counts as one more line. After a slip, it may rest on nothing true."""
        sides = chain[0], chain[-1]
        found = [(self.ends.kind_of(node, sides), node) for node in chain]
        found.append((self._kind_of_finding(chain), apply("row", *chain)))
        for kind, node in found:
            yield "doubtful" if self._follows_a_slip(chain) and kind == "real" else kind, node

    def _follows_a_slip(self, chain: Chain) -> bool:
        slips = [self._trees[line] for line in self.working.marked("wrong") if line.node]
        return any(self._is_in(slip, chain) for slip in slips)

    def _kind_of_finding(self, chain: Chain) -> Kind:
        if all(map(self._is_said_already, pairwise(chain))):
            return "padding"
        has_eliminated = any(map(self._has_eliminated, pairwise(chain)))
        is_real = has_eliminated or self._works_out_a_condition(chain)
        return "real" if is_real else "doubtful"

    def _is_about_the_exercise(self, chain: Chain) -> bool:
        names = {x.letter for x in self.stated.nodes_with(self.ends.both) if x.kind == "symbol"}
        return any(x.letter in names for node in chain for x in node.symbols())

    def _is_said_already(self, equation: Equation) -> bool:
        """Whether it says nothing, or what a given or the claim says with no more terms."""
        names = self._makeup(_difference(equation)).names
        return self.algebra.are_equal(*equation) or any(
            self._ratio(equation, said) and names == self._makeup(_difference(said)).names
            for said in [self._claim, *self.ends.given_equations]
        )

    def _works_out_a_piece(self, chain: Chain) -> bool:
        """As h(z) = z/r − (1 − z)/(1 − r) does. To give W, where 1/W is asked for, is the claim."""
        first, last = chain[0], chain[-1]
        wholes = [part for part in unknowns_in(self.ends.start) if part.args]
        has_a_whole = any(self._is_in(whole, [*first.walk(), *last.walk()]) for whole in wholes)
        if has_a_whole or self._follows_a_slip(chain):
            return False
        is_new = self.ends.kind_of(last, [first]) in ("real", "doubtful")
        is_worked = is_new and not self.ends.could_be_made(last, first)
        is_the_claim = self._ratio((first, last), self._claim) or self.ends.wraps_an_end(last)
        return self.ends.has_a_piece_of_the_start(first) and is_worked and not is_the_claim

    def _works_out_a_condition(self, chain: Chain) -> bool:
        """As −2/λ + λ/σ² = 0 does, where J′(λ) = 0 is given."""
        slopes = [each.left for each in self.stated.conditions if is_a_derivative(each.left)]
        others = tuple(each for each in self.stated.conditions if each.left not in slopes)
        givens = replace(self.working.givens, conditions=others)
        tries = [*chain, *map(_difference, pairwise(chain))]
        tries = [each for each in tries if not any(map(is_a_derivative, each.walk()))]
        tries = [each for each in tries if not self.algebra.is_number(each)]
        for slope in slopes:
            tester = StepTester(givens, [slope, *tries], Budget(WORK), frozenset(givens.names()))
            for each in tries:
                with suppress(Unchecked):
                    if not tester.failure_of(Step(slope, "∝", each)):
                        return True
        return False

    def _has_eliminated(self, equation: Equation) -> bool:
        """Whether the symbol to solve for is on both sides, as after a substitution."""
        has_it = all(self.ends.start.key in {x.key for x in side.symbols()} for side in equation)
        is_new = not self._is_said_already(equation)
        return has_it and is_new and not any(map(self.ends.wraps_an_end, equation))

    @property
    def _claim(self) -> Equation:
        return self.ends.start, self.ends.end

    def _is_in(self, node: Node, chain: Chain) -> bool:
        return any(self.algebra.are_equal(node, other) for other in chain)

    def _makeup(self, node: Node) -> Makeup:
        return makeup(node, self.algebra)

    def _ratio(self, one: Equation, other: Equation) -> float:
        return self.algebra.ratio(_difference(one), _difference(other))


def _ends_of(working: Working) -> Equation:
    """The last expression, and the name in front of its row if there is one."""
    first, last = working.rows[-1][0].node or NOTHING, working.lines[-1].node or NOTHING
    is_a_name = all(part.kind not in ("add", "mul", "div", "function") for part in first.walk())
    return first if is_a_name else NOTHING, last


def _difference(equation: Equation) -> Node:
    return apply("add", equation[0], apply("neg", equation[1]))
