"""Deciding each step of a derivation, up to the first that is false.

A step must hold by itself, or else wherever the equations assumed so far hold. An equation is
assumed if it leads to an arrow, or if it is no identity and later rows solve it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from vi_helpers.checking.compare import readings
from vi_helpers.checking.compare.blind_spots import HoldsSoFar
from vi_helpers.checking.compare.lines import Line, Refutation, Working
from vi_helpers.checking.compare.step_tester import StepTester
from vi_helpers.checking.compare.steps import (
    INEQUALITIES,
    Step,
    in_distribution,
    is_a_derivative,
    step_between,
    variables_of,
    without_a_normaliser,
)
from vi_helpers.checking.compare.unsure_crosses import doubt_a_cross
from vi_helpers.checking.compare.unsure_ticks import doubt_a_tick
from vi_helpers.checking.evaluate.work import Budget
from vi_helpers.checking.parse.rows import Row, arrow_after
from vi_helpers.checking.parse.tree import Node, Unchecked, has_const, is_variable, number
from vi_helpers.checking.resolve.derivations import Resolved
from vi_helpers.checking.resolve.givens import Condition, Givens, assuming, names_in

WORK = 1.5e8  # for a whole derivation: a second or two
NO_CONSTANT = 'Say what the constant is free of, as in `up_to_constant_in=["z"]`.'
NEVER_SOLVED = "It is not true for all values. If it is an equation to solve, follow it with `=>`."
FALSE_ASIDE = "This does not hold by itself. If you assume it, put it in `given`."
FALSE_DEFINITION = "This sign defines something, but both sides have a meaning, and they differ."
PRODUCTS = ("symbol", "number", "mul", "div", "pow", "neg", "group", "transpose", "matrix", "row")
NOT_CHECKED = {
    "≈": "I do not check `≈`, since it does not say how near.",
    "≠": "I do not check `≠`.",
    "~": "Put what a variable is drawn from on a line of its own.",
}


def check_chain(resolved: Resolved, stops_at_a_slip: bool = True) -> Working:
    working = as_read(resolved)
    lines = dict(zip(resolved.rows, working.rows, strict=True))
    checker = _ChainChecker(resolved, working.lines, stops_at_a_slip)
    main = [row for row in resolved.rows if not row.is_aside]
    for row in resolved.rows:  # first, since the steps around them may lean on them
        if row.is_aside:
            checker.take(row, lines[row], [])
    for place, row in enumerate(main):
        checker.take(row, lines[row], main[place + 1 :])
    checker.finish(working)
    return working


def as_read(resolved: Resolved) -> Working:
    """Its lines, with no step decided."""
    working = Working(resolved.text, resolved.givens)
    for row in resolved.rows:
        working.lines += _lines_of(row, len(working.lines))
    return working


def _lines_of(row: Row, before: int) -> list[Line]:
    relations = [row.arrow, *row.relations]
    return [
        Line(before + place + 1, piece, relations[place], place == 0, piece.problem)
        for place, piece in enumerate(row.pieces)
    ]


class _ChainChecker:
    def __init__(self, resolved: Resolved, lines: list[Line], stops_at_a_slip: bool) -> None:
        self.stops_at_a_slip = stops_at_a_slip
        self.resolved, self.givens, self.lines = resolved, resolved.givens, lines
        self.trees = [tree for row in resolved.trees for tree in row]
        self.may_assume = not resolved.known
        tokens = [token.text for row in resolved.rows for token in row.tokens]
        self.always_up_to_constant = bool(resolved.varied) and not {"const", "∝"} & set(tokens)
        self.varied = resolved.varied  # or else the variables of the present row's density
        self.budget = Budget(WORK)
        self.assumed: list[Condition] = []
        self.last_row: list[Condition] = []
        self.on_trial: tuple[Line, Sequence[Line]] | None = None  # assumed with no arrow, unused
        self.unsolved: Line | None = None  # assumed without an arrow, and not yet solved
        self.in_doubt = False  # an unread line may have defined or assumed something
        self.has_stopped = False
        self.testers: dict[tuple[object, ...], StepTester] = {}

    def take(self, row: Row, lines: list[Line], following: Sequence[Row]) -> None:
        if self.has_stopped:
            return
        for line in lines:
            line.mark = "unchecked" if line.problem else "start" if line.opens_row else "unseen"
        if not lines[1:]:
            lines[0].give_up(Unchecked("This line has no `=` to join it to another."))
        self.varied = self.resolved.varied or variables_of(lines[0].node or number(0))
        arrow = arrow_after(following)
        for before, line in pairwise(lines):
            try:
                self.decide(row, lines, line, arrow, bool(following))
            except Unchecked as problem:
                line.give_up(problem)
                may_say_something = line.piece.role != "claims" or not before.node or bool(arrow)
                is_cut_off = line is lines[-1] and not line.node
                if row.is_aside or is_cut_off or (before.opens_row and may_say_something):
                    self.in_doubt = True
            if self.has_stopped:
                for later in lines[lines.index(line) + 1 :]:
                    later.mark = "unseen"
                return
        self.go_back(row, lines)

    def finish(self, working: Working) -> None:
        """An equation that nothing follows from was meant as an identity, so it is the slip."""
        if self.has_stopped:
            return
        if not self.on_trial:
            if self.unsolved:
                self.unsolved.give_up(Unchecked(NEVER_SOLVED))
            return
        trial, row = self.on_trial
        if any(line.number > trial.number for line in working.marked("unchecked")):
            return
        try:
            self.blame(trial, row)
        except Unchecked as problem:
            trial.give_up(problem)
            return
        for line in working.lines[trial.number :]:
            line.mark = "unseen"

    # Testing

    def step(self, before: Node, relation: str, after: Node) -> Step:
        if relation in NOT_CHECKED:
            raise Unchecked(NOT_CHECKED[relation])
        is_loose = has_const(before) or has_const(after)
        if is_loose and relation != "=":
            raise Unchecked("I read `const` only across an `=`.")
        if relation == "=" and (is_loose or self.may_lose_terms(before)):
            relation = "= + const"
        step = step_between(before, relation, after)
        if step.is_paired and not self.varied:
            raise Unchecked(NO_CONSTANT)
        return without_a_normaliser(step, self.givens, self.varied) if step.is_paired else step

    def may_lose_terms(self, node: Node) -> bool:
        """Without a `const` to say where, any line may. But one that is all constant is exact."""
        if not self.always_up_to_constant:
            return False
        return bool(self.refute(Step(node, "= + const", number(0))))

    def tester(self, step: Step, assumed: Sequence[Condition], givens: Givens) -> StepTester:
        varied = self.varied if step.is_paired else frozenset()
        is_inequality = step.relation in INEQUALITIES
        key = (id(givens), varied, is_inequality, *assumed)
        if key in self.testers:
            return self.testers[key]
        is_usual = givens is self.givens
        for condition in assumed:
            givens = assuming(givens, condition)
        tester = StepTester(givens, self.trees, self.budget, varied, is_inequality)
        return self.testers.setdefault(key, tester) if is_usual else tester

    def refute(
        self, step: Step, assumed: Sequence[Condition] = (), givens: Givens | None = None
    ) -> Refutation | None:
        tester = self.tester(step, assumed, givens or self.givens)
        failure = tester.failure_of(step)
        return Refutation(step, tester, failure, assuming=bool(assumed)) if failure else None

    def compare_with(self, others: Iterable[readings.Reading], relation: str, holds: bool) -> None:
        """Raises `Unchecked` if another reading gives the other verdict."""
        for reading in others:
            try:
                step = self.step(reading.before, relation, reading.after)
                found = self.refute(step, self.assumed, reading.givens)
                disagrees = bool(found and found.failure.kind == "value") if holds else not found
            except Unchecked as problem:
                disagrees = isinstance(problem, HoldsSoFar) and not holds
            self.budget.settle()
            if disagrees:
                raise Unchecked(reading.advice, reading.place.start, reading.place.end)

    # Deciding

    def decide(
        self, row: Row, lines: list[Line], line: Line, arrow: Row | None, goes_on: bool
    ) -> None:
        before = lines[lines.index(line) - 1]
        if line.piece.role != "claims" and not line.problem:
            line.mark = line.piece.role
            return
        if not (before.node and line.node) or line.problem and line.piece.role != "claims":
            raise line.problem or before.problem or Unchecked("")
        if line.relation == "≗":
            refutations = map(self.refute, in_distribution(before.node, line.node))
            line.mark, line.refutation = "holds", next(filter(None, refutations), None)
            if line.refutation:
                self.blame(line, lines)
            return
        step, sides = self.step(before.node, line.relation, line.node), (before.piece, line.piece)
        line.mark = "holds"
        if not (alone := self.refute(step)):
            doubt_a_tick(step, self.tester(step, (), self.givens))
            self.compare_with(readings.against_a_tick(sides, self.resolved), line.relation, True)
            return
        refutation = self.refute(step, self.assumed) if self.assumed else alone
        if not refutation:
            self.on_trial = None
            self.unsolved = None if _is_solved(lines) else self.unsolved
            return
        if row.is_aside:
            raise Unchecked(FALSE_ASIDE)
        self.compare_with(readings.against_a_cross(sides, self.resolved), line.relation, False)
        is_a_premise = self.may_assume and not row.arrow and _is_premise(lines, line, step)
        may_be_solved = is_a_premise and goes_on and alone.failure.kind == "value"
        if may_be_solved and self.assume(line, step, arrow):
            line.refutation = alone
            self.on_trial = None if arrow else (line, lines)
            return
        line.refutation = refutation
        self.blame(line, lines)

    def blame(self, line: Line, row: Sequence[Line]) -> None:
        """Marks the line as the slip, unless it may lean on something that was not said."""
        assert line.refutation
        step, nodes = line.refutation.step, [each.node for each in row if each.node]
        if self.in_doubt:
            raise Unchecked("This does not hold by itself, but may follow from a line above.")
        if self.may_assume and line.piece.is_by_definition(self.resolved.text):
            raise Unchecked(FALSE_DEFINITION)
        has_a_zero = "0" in (step.before.key, step.after.key)
        is_set_to_zero = has_a_zero and any(map(is_a_derivative, nodes))
        if self.may_assume and is_set_to_zero and not row[0].relation:
            raise Unchecked(NEVER_SOLVED)
        doubt_a_cross(line.refutation, self.names_before(line, row), nodes[0])
        line.mark, self.has_stopped = "wrong", self.stops_at_a_slip

    def names_before(self, line: Line, row: Sequence[Line]) -> set[str]:
        """In an exercise, only its own. A product that opens a row may be saying what one is."""
        names = self.resolved.stated.names() | names_in(self.resolved.known)
        if not self.may_assume:
            return names
        heads = [each.head for each in self.resolved.stated.definitions if each.head.kind == "call"]
        names -= names_in(x for head in heads for x in head.marks)  # which only hold a place
        left = row[0].node
        is_a_product = left and all(node.kind in PRODUCTS for node in left.walk())
        is_a_name = line is row[1] and line.relation == "=" and is_a_product
        end = row[0].start if is_a_name else line.start
        above = [x for x in self.lines if x.end <= end and x.mark != "unchecked"]
        return names | names_in(each.node for each in above if each.node)

    def assume(self, line: Line, step: Step, arrow: Row | None) -> bool:
        is_average = any(node.kind in ("average", "KL", "integral") for node in step.nodes)
        if self.assumed and not (arrow and arrow.beside) and not self.is_another_equation(step):
            return False
        if not arrow and (is_average or step.relation != "="):
            return False
        assumed = [*self.assumed, step.condition]
        try:
            if not self.tester(step, assumed, self.givens).has_samples:
                raise Unchecked("I found no values for which this holds.")
        except Unchecked:
            if arrow:
                raise
            return False
        self.assumed, line.mark = assumed, "assumed"
        self.unsolved = None if arrow else line
        return True

    def is_another_equation(self, step: Step) -> bool:
        """It is, if the last one is done with and this one has an unknown of its own."""
        sides = [side for each in self.assumed for side in (each.left, each.right)]
        return not self.unsolved and bool(_keys(step.before, step.after) - _keys(*sides))

    def go_back(self, row: Row, lines: list[Line]) -> None:
        """After ⟺, the row above must follow from this one too."""
        above = self.last_row
        self.last_row = [
            step_between(before.node, line.relation, line.node).condition
            for before, line in pairwise(lines)
            if before.node and line.node and line.mark in ("holds", "assumed")
        ]
        if row.arrow != "⟺" or len(self.last_row) < len(lines) - 1:
            return
        spelt = {_spelt(each) for each in above}
        kept = [each for each in self.assumed if _spelt(each) not in spelt]
        instead = [*(kept[:-1] if kept == self.assumed else kept), *self.last_row]
        try:
            for each in above:
                if refutation := self.refute(Step(each.left, each.relation, each.right), instead):
                    lines[-1].refutation = replace(refutation, backwards=True)
                    lines[-1].mark, self.has_stopped = "wrong", self.stops_at_a_slip
        except Unchecked as problem:
            lines[-1].give_up(problem)


def _spelt(condition: Condition) -> tuple[str, str]:
    return condition.left.key, condition.right.key


def _is_premise(lines: list[Line], line: Line, step: Step) -> bool:
    """Only one of a row's equations can be: that with a 0, as in J′(s) = … = 0, or the first."""
    if step.relation in INEQUALITIES:
        return True
    zeros = [each for each in lines if each.node and each.node.key == "0"]
    chosen = zeros[-1] if zeros and not zeros[-1].opens_row else lines[1]
    return step.relation == "=" and line is chosen


def _keys(*trees: Node) -> set[str]:
    return {symbol.key for tree in trees for symbol in tree.symbols()}


def _is_solved(lines: list[Line]) -> bool:
    """Whether a symbol, or its square, stands alone at one end of the row and not at the other."""
    first, last = lines[0].node, lines[-1].node
    if not (first and last):
        return False
    is_alone = is_variable(first.bare) or is_variable(last.bare)
    return is_alone and not _keys(first) & _keys(last)
