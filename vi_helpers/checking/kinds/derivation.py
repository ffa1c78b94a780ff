"""Exercises whose answer is a whole derivation, typed as text."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from vi_helpers.checking.compare.chain import check_chain
from vi_helpers.checking.compare.ends import Ends
from vi_helpers.checking.compare.lines import Line, Working
from vi_helpers.checking.compare.real_steps import Evidence, WorkingReader
from vi_helpers.checking.compare.step_tester import StepTester
from vi_helpers.checking.compare.steps import INEQUALITIES, Step
from vi_helpers.checking.evaluate.work import Budget
from vi_helpers.checking.explain.report import verdict_on
from vi_helpers.checking.kinds.containers import is_blank
from vi_helpers.checking.kinds.exercise import BLANK, Checked, Observation, Unusable
from vi_helpers.checking.parse.tokens import LONGEST_TEXT, tokens_of
from vi_helpers.checking.parse.tree import Node, Unchecked, has_power_t, quoted
from vi_helpers.checking.parse.vocabulary import Vocabulary
from vi_helpers.checking.resolve.definitions import solved
from vi_helpers.checking.resolve.derivations import Resolved, resolve_derivation
from vi_helpers.checking.verdict import PARTLY, Verdict

WORK = 8e7  # to compare the results with the end
NOT_TEXT = 'Give the derivation as text, between `r"""` and `"""`.'
TO_WORK_OUT = ("average", "KL", "series", "integral", "derivative", "gradient", "call", "density")
NOTHING_ASSUMED = "If it is an assumption, it is not one that the exercise gives."
RESULT_ALONE = 0.2  # of the points
PROGRESS = (0, 0.3, 0.5, 0.7, 0.8)  # the same, by the number of true lines of working
NO_WORKING = (
    "No step is false, but I see no working between the start and the result. "
    "The marks are for showing how one leads to the other."
)
MORE_WORKING = (
    "No step is false, and the result is right. But each line in between could also be made from "
    "the result or the givens, or is not joined to `{}`. To be sure of the marks, add a line to "
    "that chain which shows an earlier stage of the work."
)
UNSURE = "its result is right, and the checker could not tell whether the working is enough"
MAY_EARN_MORE = "it is not right, but the checker could not tell what its true steps are worth"
EARNS = "Your {} of true working {} {:g} of {:g}. A line that only repeats another is not counted."
UNTOUCHED = re.compile(r"[^=\n]*= *\.\.\.")  # as the answer's cell is handed out


@dataclass(frozen=True)
class Density:
    """One argument of a KL, such as q(z | x). `quoted` is as it was typed, ready for a message."""

    name: str
    of: list[str]
    given: list[str]
    quoted: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Derivation(Checked):
    """From `start` to `end`, with `given` as in `check_steps`. All are text in the notation.

    It passes when every step holds, it ends with `end` in as closed a form, and there is real
    working in between. Short of that, its true working earns a share. For a bound, `relation` is
    the sign between `start` and `end`.

    `check_kl` is given the two arguments of each KL in the result. It returns what is wrong with
    them, to follow the words "Line 3 has", or "". Pass `only_usual_slips` if the steps average
    over three or more arbitrary densities, where trying every small change takes ten seconds.
    """

    start: str
    end: str
    given: Sequence[str] = ()
    up_to_constant_in: Sequence[str] = ()
    relation: str = "="
    check_kl: Callable[[Density, Density], str] | None = None
    only_usual_slips: bool = False

    def _observe(self, answer: object, seed: int) -> Observation:
        if is_blank(answer):
            raise Unusable(BLANK, "blank")
        if not isinstance(answer, str):
            raise Unusable(NOT_TEXT)
        if UNTOUCHED.fullmatch(answer[:LONGEST_TEXT].strip()):
            raise Unusable(BLANK, "blank")
        return {"derivation": answer[: LONGEST_TEXT + 1]}

    def _judge(self, seen: Observation, seed: int) -> Verdict:
        try:
            text = self._with_its_start(str(seen["derivation"]))
            ends = [self.start, self.end]
            resolved = resolve_derivation(text, self.given, self.up_to_constant_in, known=ends)
            working = check_chain(resolved)
            verdict = verdict_on(working, NOTHING_ASSUMED, self.only_usual_slips)
            if verdict.status == "wrong":
                return self._after_a_slip(verdict, working, resolved)
            if verdict.status != "correct":
                return verdict
            reader = WorkingReader(working, resolved)
            unfinished = self._what_is_left(working, resolved, reader.ends)
            evidence = reader.evidence()
            if unfinished and not (unfinished == self._absent and reader.rearranges_the_claim()):
                why = f"No step is false, but it is not finished. {unfinished}"
                return self._with_share(Verdict("wrong", why, working=verdict.working), evidence)
        except Unchecked as problem:
            return Verdict("unchecked", str(problem))
        return self._finished(verdict, evidence)

    def _finished(self, verdict: Verdict, evidence: Evidence) -> Verdict:
        if evidence.is_enough:
            return replace(verdict, message=f"{verdict.message} {self.remark}".strip())
        if evidence.may_have_working:
            message = MORE_WORKING.format(self.start)
            return replace(verdict, status="unchecked", message=message, for_marker=UNSURE)
        return result_alone(replace(verdict, message=NO_WORKING), self.points)

    def _after_a_slip(self, verdict: Verdict, working: Working, resolved: Resolved) -> Verdict:
        """The steps after it count too. A later row that fails may only be carrying it on."""
        try:
            if working.marked("unseen"):
                working = check_chain(resolved, stops_at_a_slip=False)
            evidence = WorkingReader(working, resolved).evidence()
            verdict = self._with_share(verdict, evidence)
        except Unchecked:
            return replace(verdict, for_marker=MAY_EARN_MORE)
        later = working.marked("wrong")[1:]
        may_be_carried_on = any(working.lines[line.number - 2].opens_row for line in later)
        return replace(verdict, for_marker=MAY_EARN_MORE) if may_be_carried_on else verdict

    def _with_share(self, verdict: Verdict, evidence: Evidence) -> Verdict:
        if not evidence.has_working:
            return replace(verdict, for_marker=MAY_EARN_MORE * evidence.may_have_working)
        n_lines = evidence.n_lines
        points = round(self.points * PROGRESS[min(n_lines, len(PROGRESS) - 1)], 2)
        lines, earn = (f"{n_lines} lines", "earn") if n_lines > 1 else ("line", "earns")
        credit = EARNS.format(lines, earn, points, self.points)
        return replace(verdict, points=points, credit=credit, title=PARTLY) if points else verdict

    def _with_its_start(self, text: str) -> str:
        """A derivation may leave out its left side, and a bare result is one step from it."""
        tokens = tokens_of(text, Vocabulary())
        tokens = [each for each in tokens if each.kind != "break" and each.text.strip("&")]
        signs = [each for each in tokens if each.text in ("=", "∝", *INEQUALITIES)]
        if tokens and not signs and "\n" not in text.strip():
            return f"{self.start} {self.relation} {text.strip()}"
        return f"{self.start} {text.lstrip()}" if signs and signs[0] is tokens[0] else text

    def _what_is_left(self, working: Working, resolved: Resolved, ends: Ends) -> str:
        """The result ends the last row, or any row with `start` at one end, as x/3 = m₁ has."""
        pairs = zip(working.rows, resolved.rows, strict=True)
        rows = [row for row, read in pairs if not read.is_aside] or working.rows
        start = resolved.known[0].key
        from_start = [row for row in rows if row[0].node and row[0].node.key == start]
        results = [row[-1] for row in from_start]
        if self.relation == "=":  # a row may go on from the result, to bound it
            results += [_last_equal(row) for row in from_start]
        results += [row[0] for row in rows if row[-1].node and ends.is_the_start(row[-1].node)]
        results.append(rows[-1][-1])
        trees = [*resolved.known, *(line.node for line in results if line.node)]
        tester = StepTester(working.givens, trees, Budget(WORK), resolved.varied)
        problem_with = {x: self._not_the_result(x, working, tester) for x in dict.fromkeys(results)}
        problems = [problem_with[line] for line in results]
        if all(problems):
            return next((why for why in reversed(problems) if why != self._absent), self._absent)
        has_a_bound = any(line.relation in INEQUALITIES for line in working.marked("holds"))
        return "" if self.relation == "=" or has_a_bound else "It has no inequality yet."

    @property
    def _absent(self) -> str:
        wanted = "value of" if self.relation == "=" else "bound on"
        return f"It should end with the {wanted} `{self.start}` that was asked for."

    def _not_the_result(self, line: Line, working: Working, tester: StepTester) -> str:
        if not line.node:
            return self._absent
        end, varied = tester.trees[1], tester.varied
        where = f"Line {working.typed_line(line.start)}"
        try:
            if tester.failure_of(Step(end, "= + const" if varied else "=", line.node)):
                return self._absent
        except Unchecked:
            if line is working.lines[-1]:
                raise
            return self._absent
        unworked = _spelt_out(line.node, _abbreviations(working))
        name = partial(_name, entries=dict(working.givens.entries))
        allowed, used = set(map(name, _unworked(end))), set(map(name, unworked))
        for node in unworked:
            is_constant = varied and node.kind == "symbol" and not working.givens.defines(node)
            is_an_identity = (node.kind, node.name) == ("symbol", "I")
            is_finished = is_constant or is_an_identity or _sums_entries(node, working)
            if name(node) not in allowed and not is_finished:
                return f"{where} still has {quoted(working.text[node.start : node.end])}."
        if "density" in allowed - used:
            return f"{where} does not yet name a density, as `N(z; m, s^2)` does."
        objection = self._objection_to_a_kl(line.node, working.text)
        return f"{where} has {objection}" if objection else ""

    def _objection_to_a_kl(self, result: Node, text: str) -> str:
        for node in result.walk():
            if node.kind == "KL" and self.check_kl:
                q, p = (_density(mark.bare, text) for mark in node.marks)
                if objection := self.check_kl(q, p):
                    return objection
        return ""


def result_alone(verdict: Verdict, worth: float) -> Verdict:
    points = round(RESULT_ALONE * worth, 2)
    credit = f"The result alone earns {points:g} of {worth:g}." if points else ""
    return replace(verdict, status="incomplete", title="", points=points, credit=credit)


def _density(node: Node, text: str) -> Density:
    of, given = ([part.key for part in parts] for parts in (node.args, node.marks))
    return Density(node.name, of, given, quoted(text[node.start : node.end]))


def _last_equal(row: list[Line]) -> Line:
    equal = [row[0], *takewhile(lambda line: line.relation == "=", row[1:])]
    return equal[-1]


def _abbreviations(working: Working) -> dict[str, Node]:
    """The symbols that the student defined, each with the last form that its row gives it."""
    found = {}
    for row in working.rows:
        left, right = row[0].node, _last_equal(row).node
        if left and right and row[1:] and row[1].mark == "defines":
            name, meaning = solved(left, right)
            if name.kind == "symbol":
                found[name.key] = meaning
    return found


def _spelt_out(tree: Node, abbreviations: dict[str, Node]) -> list[Node]:
    """What is unworked in it, and in all that it is short for."""
    meanings = {name: _unworked(meaning) for name, meaning in abbreviations.items()}
    found = _unworked(tree)
    for _ in meanings:  # a name that is still there after this leads back to itself
        parts = (part for node in found for part in meanings.get(node.key, [node]))
        found = list(dict.fromkeys(parts))
    return found


def _unworked(tree: Node) -> list[Node]:
    """Its symbols, and whatever in it is more than algebra, from the outside in."""
    if tree.kind == "call":  # the q of ELBO(q) is only a label
        return [tree]
    parts = tree.args[:1] if has_power_t(tree) else tree.args
    inside = [node for part in parts for node in _unworked(part)]
    return [tree, *inside] if tree.kind in (*TO_WORK_OUT, "symbol") else inside


def _name(node: Node, entries: Mapping[str, Node]) -> str:
    """What a part is, however it is spelt: p(x | z) is not p(x), but every sum is a sum.

    An entry such as Aᵢⱼ has the name of its array.
    """
    if node.name == "ELBO" or node.kind == "series":
        return node.name
    if (node.kind, node.name) == ("call", "H") and node.args[0].letter in ("p", "q"):
        density = node.args[0].head or node.args[0]  # H[qᵢ] is H[qⱼ(zⱼ)], but not H[q]
        return f"H({density.letter}{'_' * len(density.marks)})"
    if (entry := entries.get(node.key)) and entry.kind == "entry":
        return entry.args[0].key
    return node.key if node.kind in ("symbol", "call") else node.kind


def _sums_entries(node: Node, working: Working) -> bool:
    """∑ᵢ aᵢbᵢ is as finished as aᵀb."""
    entries = dict(working.givens.entries)
    is_a_sum = (node.kind, node.name) == ("series", "sum")
    return is_a_sum and any(
        symbol.key in entries and node.marks[0].key in symbol.subscripts
        for symbol in node.args[0].symbols()
    )
