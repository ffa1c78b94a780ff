"""Deciding each step of a derivation, up to the first that is false.

A row whose left side is a new name defines that name. Any other step must hold by itself, or else
wherever the equations assumed so far hold. An equation is assumed if it leads to an arrow, or if
it is no identity and later rows solve it.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from vi_helpers.checking.compare import ambiguities
from vi_helpers.checking.compare.lines import Line, Refutation, Working
from vi_helpers.checking.compare.new_names import Names
from vi_helpers.checking.compare.step_tester import INEQUALITIES, Step, StepTester
from vi_helpers.checking.evaluate.scope import Budget
from vi_helpers.checking.parse.grammar import parse
from vi_helpers.checking.parse.rows import Piece, Row, rows_of
from vi_helpers.checking.parse.tokens import Token, tokens_of
from vi_helpers.checking.parse.tree import Node, Unchecked, number
from vi_helpers.checking.resolve import givens as given
from vi_helpers.checking.resolve.givens import Condition, Givens

WORK = 6e8  # for a whole derivation: a few seconds
NO_CONSTANT = 'Say what the constant is free of, as in `up_to_constant_in=["z"]`.'
NEVER_SOLVED = "It is not true for all values. If it is an equation to solve, follow it with `=>`."
NOT_CHECKED = {
    "≈": "I do not check `≈`, since it does not say how near.",
    "≠": "I do not check `≠`.",
    "~": "Put what a variable is drawn from on a line of its own.",
}


def check_chain(
    text: str,
    givens: Givens,
    varied: frozenset[str] = frozenset(),
    known: Sequence[Node] = (),
    may_assume: bool = True,
) -> Working:
    """The symbols in `known` have a meaning already. Raises `Unchecked` for text past a limit."""
    tokens = tokens_of(text, givens.vocabulary)
    rows = _as_one_chain(rows_of(tokens))
    says_where = any(token.text in ("const", "∝") for token in tokens)
    always_up_to_constant = bool(varied) and not says_where
    checker = _ChainChecker(text, givens, varied, known, may_assume, always_up_to_constant)
    working = Working(text, givens)
    for place, row in enumerate(rows):
        lines = _lines_of(row, len(working.lines))
        working.lines += lines
        checker.take(row, lines, rows[place + 1 :])
    checker.finish(working)
    working.givens = checker.givens
    return working


def _as_one_chain(rows: list[Row]) -> list[Row]:
    """Lines with no sign between them are each equal to the last."""
    if not rows or any(row.relations or row.arrow or row.beside for row in rows):
        return rows
    first, *others = (row.pieces[0] for row in rows)
    equal = [Piece(Token("sign", "=", each.start, each.start), each.tokens) for each in others]
    return [Row(pieces=[first, *equal])]


def _lines_of(row: Row, before: int) -> list[Line]:
    relations = [row.arrow, *row.relations]
    return [
        Line(before + place + 1, piece.start, piece.end, relations[place], opens_row=place == 0)
        for place, piece in enumerate(row.pieces)
    ]


def _arrow_after(following: Sequence[Row]) -> Row | None:
    """The row with the arrow that this one leads to, perhaps with others listed beside it."""
    for row in following:
        if row.arrow or not row.beside:
            return row if row.arrow else None
    return None


class _ChainChecker:
    def __init__(
        self,
        text: str,
        givens: Givens,
        varied: frozenset[str],
        known: Sequence[Node],
        may_assume: bool,
        always_up_to_constant: bool,
    ) -> None:
        self.text, self.givens, self.varied, self.may_assume = text, givens, varied, may_assume
        self.always_up_to_constant = always_up_to_constant
        self.known, self.trees = known, list(known)
        self.budget = Budget(WORK)
        self.assumed: list[Condition] = []
        self.last_row: list[Condition] = []
        self.on_trial: Line | None = None  # assumed without an arrow, and not yet used
        self.unsolved: Line | None = None  # assumed without an arrow, and not yet solved
        self.in_doubt = False  # an unread line may have defined or assumed something
        self.has_slipped = False
        self.testers: dict[tuple[object, ...], StepTester] = {}

    def take(self, row: Row, lines: list[Line], following: Sequence[Row]) -> None:
        self.testers.clear()
        if row.relations == ["~"]:
            self.draw(row, lines)
            return
        arrow = _arrow_after(following)
        with_new_name = Names(self.givens, self.trees).declaring(row)
        self.givens = with_new_name or self.givens
        is_new = bool(with_new_name) and not (arrow and arrow.arrow == "⟺")
        for piece, line in zip(row.pieces, lines, strict=True):
            self.read(piece, line)
        if self.has_slipped:
            return
        if lines[0].node:
            lines[0].mark = "start"
        if not lines[1:]:
            lines[0].give_up(Unchecked("This line has no `=` to join it to another."))
        self.trees += [line.node for line in lines if line.node]
        for before, line in pairwise(lines):
            try:
                if not (is_new and before.opens_row and self.define(before, line)):
                    self.decide(row, lines, line, arrow, bool(following))
            except Unchecked as problem:
                line.give_up(problem)
                self.in_doubt |= before.opens_row and (is_new or not before.node or bool(arrow))
            if self.has_slipped:
                return
        self.go_back(row, lines)

    def finish(self, working: Working) -> None:
        """An equation that nothing follows from was meant as an identity, so it is the slip."""
        if self.has_slipped:
            return
        if not (trial := self.on_trial):
            if self.unsolved:
                self.unsolved.give_up(Unchecked(NEVER_SOLVED))
            return
        if any(line.number > trial.number for line in working.marked("unchecked")):
            return
        trial.mark = "wrong"
        for line in working.lines[trial.number :]:
            line.mark = "unseen"

    # Reading

    def read(self, piece: Piece, line: Line) -> None:
        try:
            line.node = parse(piece.tokens, self.givens.vocabulary)
        except Unchecked as problem:
            line.problem = problem
            line.mark = "unseen" if self.has_slipped else "unchecked"

    # Rows that say what something is

    def define(self, head: Line, line: Line) -> bool:
        if not (head.node and line.node):
            raise line.problem or head.problem or Unchecked("")
        if not given.can_define(self.givens, head.node, line.node):
            return False
        if head.relation and head.node.kind == "symbol":
            why = f"`{head.node.key}` is new here, so I cannot tell whether this follows."
            raise Unchecked(why, head.start, head.end)
        self.givens = given.related(self.givens, Condition(head.node, line.relation, line.node))
        line.mark = "defines"
        return True

    def draw(self, row: Row, lines: list[Line]) -> None:
        """A row such as z ~ N(m, s²) joins the givens, unless it would change one."""
        if self.has_slipped:
            return
        lines[0].mark, lines[1].mark = "start", "defines"
        try:
            self.givens = Names(self.givens, self.trees).with_law(row)
        except Unchecked as problem:
            lines[1].give_up(problem)
            self.in_doubt = True

    # Steps

    def step_to(self, before: Line, line: Line) -> Step:
        if not (before.node and line.node):
            raise line.problem or before.problem or Unchecked("")
        if line.relation in NOT_CHECKED:
            raise Unchecked(NOT_CHECKED[line.relation])
        has_const = given.has_const(before.node) or given.has_const(line.node)
        if has_const and line.relation != "=":
            raise Unchecked("I read `const` only across an `=`.")
        is_loose = line.relation == "=" and (has_const or self.may_lose_terms(before.node))
        after = _as_density(line.node, before.node)
        step = Step(before.node, "= + const" if is_loose else line.relation, after)
        if step.is_paired and not self.varied:
            raise Unchecked(NO_CONSTANT)
        return step

    def may_lose_terms(self, node: Node) -> bool:
        """Without a `const` to say where, any line may. But one that is all constant is exact."""
        if not self.always_up_to_constant:
            return False
        return bool(self.refute(Step(node, "= + const", number(0))))

    def tester(self, step: Step, assumed: Sequence[Condition]) -> StepTester:
        varied = self.varied if step.is_paired else frozenset()
        key = (id(self.givens), varied, step.relation in INEQUALITIES, *assumed)
        if key not in self.testers:
            givens = self.givens
            for condition in assumed:
                givens = given.assuming(givens, condition)
            is_inequality = step.relation in INEQUALITIES
            self.testers[key] = StepTester(givens, self.trees, self.budget, varied, is_inequality)
        return self.testers[key]

    def refute(self, step: Step, assumed: Sequence[Condition] = ()) -> Refutation | None:
        tester = self.tester(step, assumed)
        failure = tester.failure_of(step)
        return Refutation(step, tester, failure, assuming=bool(assumed)) if failure else None

    def decide(
        self, row: Row, lines: list[Line], line: Line, arrow: Row | None, goes_on: bool
    ) -> None:
        step = self.step_to(lines[lines.index(line) - 1], line)
        line.mark = "holds"
        if not (refutation := self.refute(step)):
            ambiguities.zero_derivatives(step, self.tester(step, ()))
            return
        alone = refutation
        if self.assumed and not (refutation := self.refute(step, self.assumed)):
            self.on_trial = None
            self.unsolved = None if _is_solved(lines) else self.unsolved
            return
        line.refutation = refutation
        if self.may_assume and not row.arrow and goes_on and _is_premise(lines, line, step):
            line.refutation = alone
            if self.assume(line, step, arrow):
                return
            line.refutation = refutation
        if self.in_doubt:
            raise Unchecked("This does not hold by itself, but may follow from a line above.")
        self.refuse_if_ambiguous(refutation, lines[0].node or step.before)
        line.mark, self.has_slipped = "wrong", True

    def refuse_if_ambiguous(self, refutation: Refutation, head: Node) -> None:
        """Raises `Unchecked` if the step may have been meant in another way."""
        step = refutation.step
        above = [tree for tree in self.trees if tree.end <= step.after.start]
        ambiguities.late_definitions(
            step, self.text, Names(self.givens, [*self.known, *above]).used
        )
        ambiguities.sums_over_pairs(step)
        ambiguities.unnamed_distributions(step, self.givens)
        ambiguities.proportional_logs(refutation, head)
        if not self.may_assume:
            ambiguities.strange_symbols(refutation, Names(self.givens, self.known).used)

    def assume(self, line: Line, step: Step, arrow: Row | None) -> bool:
        nodes = [*step.before.walk(), *step.after.walk()]
        is_average = any(node.kind in ("average", "KL", "integral") for node in nodes)
        if self.assumed and not (arrow and arrow.beside) and not self.is_another_equation(step):
            return False
        if not arrow and (is_average or step.relation != "="):
            return False
        assumed = [*self.assumed, Condition(step.before, step.relation, step.after)]
        if not self.tester(step, assumed).has_samples:
            if arrow:
                raise Unchecked("I found no values for which this holds.")
            return False
        self.assumed, line.mark = assumed, "assumed"
        self.on_trial = self.unsolved = None if arrow else line
        return True

    def is_another_equation(self, step: Step) -> bool:
        """It is, if the last one is done with and this one has an unknown of its own."""
        sides = [side for each in self.assumed for side in (each.left, each.right)]
        return not self.unsolved and bool(_keys(step.before, step.after) - _keys(*sides))

    def go_back(self, row: Row, lines: list[Line]) -> None:
        """After ⟺, the row above must follow from this one too."""
        above = self.last_row
        self.last_row = [
            Condition(before.node, line.relation, line.node)
            for before, line in pairwise(lines)
            if before.node and line.node and line.mark in ("holds", "assumed")
        ]
        if row.arrow != "⟺" or len(self.last_row) < len(lines) - 1:
            return
        others = self.assumed[:-1] if not set(above) & set(self.assumed) else self.assumed
        instead = [*(each for each in others if each not in above), *self.last_row]
        try:
            for each in above:
                if refutation := self.refute(Step(each.left, each.relation, each.right), instead):
                    lines[-1].refutation = replace(refutation, backwards=True)
                    lines[-1].mark, self.has_slipped = "wrong", True
        except Unchecked as problem:
            lines[-1].give_up(problem)


def _as_density(node: Node, left: Node) -> Node:
    """In q(z) = N(m, s²), the right side is the density at z."""
    if node.kind == "law" and left.kind == "call" and not left.args[1:]:
        return replace(node, kind="density", args=(*left.args, *node.args))
    return node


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
    is_alone = given.is_variable(first.bare) or given.is_variable(last.bare)
    return is_alone and not _keys(first) & _keys(last)
