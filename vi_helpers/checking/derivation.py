"""Exercises whose answer is a whole derivation, typed as text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from vi_helpers.checking.derivations.following import WORK, follow
from vi_helpers.checking.derivations.lines import Line, Working
from vi_helpers.checking.derivations.report import verdict_on
from vi_helpers.checking.derivations.table import table_of
from vi_helpers.checking.exercise import BLANK, Checked, Observation, Unusable
from vi_helpers.checking.notation.grammar import parse_text
from vi_helpers.checking.notation.tokens import LONGEST_TEXT, tokens_of
from vi_helpers.checking.notation.tree import Node, Unchecked, quoted
from vi_helpers.checking.reading import is_blank
from vi_helpers.checking.steps import keys_of
from vi_helpers.checking.verdict import Verdict
from vi_helpers.checking.worlds.givens import Givens, read_givens
from vi_helpers.checking.worlds.scope import Budget
from vi_helpers.checking.worlds.setting import INEQUALITIES, Setting, Step

NOT_TEXT = 'Give the derivation as text, between `r"""` and `"""`.'
TO_WORK_OUT = ("average", "KL", "series", "integral", "derivative", "gradient", "call", "density")
NOTHING_ASSUMED = "Only what the exercise gives may be assumed."


@dataclass(frozen=True, eq=False, kw_only=True)
class Derivation(Checked):
    """From `start` to `end`, with `given` as in `check_steps`. All are text in the notation.

    It passes when every step holds, and the last line is `end` in as closed a form. So it
    certifies that no step is false, and not that the working is complete. For a bound,
    `relation` is the sign between `start` and `end`.
    """

    start: str
    end: str
    given: Sequence[str] = ()
    up_to_constant_in: Sequence[str] = ()
    relation: str = "="

    @cached_property
    def _givens(self) -> Givens:
        return read_givens(self.given)

    @cached_property
    def _ends(self) -> list[Node]:
        return [parse_text(text, self._givens.vocabulary) for text in (self.start, self.end)]

    @cached_property
    def _varied(self) -> frozenset[str]:
        return keys_of(self.up_to_constant_in, self._givens.vocabulary)

    def _observe(self, answer: object, seed: int) -> Observation:
        if is_blank(answer):
            raise Unusable(BLANK, "blank")
        if not isinstance(answer, str):
            raise Unusable(NOT_TEXT)
        if answer.partition("=")[0].split() == self.start.split() and _ends_in_dots(answer):
            raise Unusable(BLANK, "blank")
        return {"derivation": answer[: LONGEST_TEXT + 1]}

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        try:
            text = self._with_its_start(str(seen["derivation"]))
            working = follow(text, self._givens, self._varied, self._ends, may_assume=False)
            verdict = verdict_on(working, NOTHING_ASSUMED)
            if verdict.status != "correct":
                return verdict
            if unfinished := self._what_is_left(working):
                why = f"No step is false, but it is not finished. {unfinished}"
                return Verdict("wrong", why, working=table_of(working))
        except Unchecked as problem:
            return Verdict("unchecked", str(problem))
        return replace(verdict, message=f"{verdict.message} {self.remark}".strip())

    def _with_its_start(self, text: str) -> str:
        """A derivation may leave out its left side, and a bare result is one step from it."""
        tokens = [each for each in tokens_of(text, self._givens.vocabulary) if each.text.strip("&")]
        signs = [each for each in tokens if each.text in ("=", "∝", *INEQUALITIES)]
        if tokens and not signs and "\n" not in text.strip():
            return f"{self.start} {self.relation} {text.strip()}"
        return f"{self.start} {text.lstrip()}" if signs and signs[0] is tokens[0] else text

    def _what_is_left(self, working: Working) -> str:
        """The result may stand on either side of the last row, as in x/3 = m₁."""
        row = working.row_of(working.lines[-1])
        problems = [self._not_the_result(line, working) for line in (row[-1], row[0])]
        if not problems[0] or (
            not problems[1] and row[-1].node and row[-1].node.key == self._ends[0].key
        ):
            return "" if self._is_bounded(working) else f"It does not yet bound `{self.start}`."
        return problems[0]

    def _is_bounded(self, working: Working) -> bool:
        """A bound needs its inequality, where an equation could be taken in one step."""
        has_one = any(line.relation in INEQUALITIES for line in working.marked("holds"))
        return self.relation == "=" or has_one

    def _not_the_result(self, line: Line, working: Working) -> str:
        end = self._ends[1]
        if not line.node:
            return "It should end with its result."
        step = Step(end, "= + const" if self._varied else "=", line.node)
        setting = Setting(working.givens, [*self._ends, line.node], Budget(WORK), self._varied)
        if setting.failure_of(step):
            wanted = "bound on" if self.relation != "=" else "value of"
            return f"Its last line is not the {wanted} `{self.start}` that was asked for."
        allowed = {_name(node) for node in _unworked(end)}
        for node in _unworked(line.node):
            is_constant = self._varied and node.kind == "symbol" and node.key not in self._defined
            if _name(node) not in allowed and not is_constant:
                return f"Its last line still has {quoted(working.text[node.start : node.end])}."
        return ""

    @property
    def _defined(self) -> set[str]:
        return {definition.head.key for definition in self._givens.definitions}


def _ends_in_dots(text: str) -> bool:
    return is_blank(text.partition("=")[2])


def _unworked(tree: Node) -> list[Node]:
    """Its symbols, and whatever in it is more than algebra, from the outside in."""
    return [node for node in tree.walk() if node.kind in (*TO_WORK_OUT, "symbol")]


def _name(node: Node) -> str:
    """What a part is, however it is spelt: p(x | z) is not p(x), but every sum is a sum."""
    if node.kind in ("symbol", "call"):
        return node.key
    return "E" if node.kind == "integral" else node.name or node.kind
