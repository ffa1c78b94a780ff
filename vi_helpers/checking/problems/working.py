"""A chain of steps that is typed as a part's answer. Its last expression has been judged."""

import re
from collections.abc import Collection
from dataclasses import replace

from vi_helpers.checking.compare.chain import check_chain
from vi_helpers.checking.compare.lines import Working
from vi_helpers.checking.compare.real_steps import Evidence, WorkingReader
from vi_helpers.checking.explain.report import verdict_on
from vi_helpers.checking.kinds.derivation import RESULT_ALONE, TO_WORK_OUT, result_alone
from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.problem import Problem
from vi_helpers.checking.resolve.assumptions import givens_of
from vi_helpers.checking.resolve.derivations import resolve_derivation
from vi_helpers.checking.verdict import Verdict

BESIDE_A_WRONG_ANSWER = "the answer is not right, but it has working, which may earn marks"
UNSURE = "the answer is right, and the checker could not tell whether its working is enough"
NO_WORKING = "The answer is right, but this assignment asks for working, and none is typed with it."


def with_working(
    verdict: Verdict, seen: Observation, problem: Problem, letter: str, worth: float, needed: bool
) -> Verdict:
    """Unless working is `needed`, a right answer keeps its marks whatever came before it."""
    has_working = is_enough = False
    if "chain" in seen:
        steps, evidence = _checked(str(seen["chain"]), problem, letter)
        is_enough = evidence.is_enough and steps.status == "correct"
        is_padding = steps.status == "correct" and not evidence.may_have_working
        has_working = not is_padding
        verdict = _with_its_steps(verdict, steps)
    if verdict.status != "correct":
        if has_working:
            return replace(verdict, for_marker=BESIDE_A_WRONG_ANSWER)
        return _without_working(verdict) if needed and verdict.points else verdict
    if is_enough or not needed:
        return verdict
    if has_working:
        unpaid = replace(verdict, title="", points=0, credit="")
        return replace(unpaid, status="unchecked", for_marker=UNSURE)
    return result_alone(replace(verdict, message=f"{verdict.message}\n{NO_WORKING}".strip()), worth)


def _without_working(verdict: Verdict) -> Verdict:
    """Or a partly right answer would earn more than a right one."""
    points = round(RESULT_ALONE * verdict.points, 2)
    credit = f"{verdict.credit} With no working, it earns a fifth of that, which is {points:g}."
    return replace(verdict, points=points, credit=credit)


def _checked(text: str, problem: Problem, letter: str) -> tuple[Verdict, Evidence]:
    givens = problem.notes(letter, "given")
    varied = list(map(str, problem.by_letter[letter].up_to_constant_in))
    if re.search("const|propto|∝", text):
        varied += [name for note in problem.notes(letter, "const") for name in note.split(",")]
    try:
        resolved = resolve_derivation(text, givens, varied, givens_of(problem.symbols))
        working = check_chain(resolved, stops_at_a_slip=False)
        is_as_given = givens and working.givens.factors == resolved.stated.factors
        _doubt_unsure_slips(working, resolved.stated.names() if is_as_given else None)
        return verdict_on(working), WorkingReader(working, resolved).evidence()
    except Unchecked as why:
        return Verdict("unchecked", str(why)), Evidence()


def _doubt_unsure_slips(working: Working, known: Collection[str] | None) -> None:
    """An equation between formulas may be one to solve, and a new name may be short for something.

    No name is `known` if there are no givens, or if the working brings in a distribution, which
    changes what E means. Then only arithmetic is false for certain.
    """
    for line in working.marked("wrong"):
        before = working.lines[line.number - 2]
        parts = [part for each in (before, line) if each.node for part in each.node.walk()]
        is_worked_out = not any(part.kind in TO_WORK_OUT for part in parts)
        names = {x.key for x in parts if x.kind == "symbol" and not working.givens.defines(x)}
        is_arithmetic = is_worked_out and not any(part.kind == "symbol" for part in parts)
        is_explained = known is not None and names <= {*known, "e", "pi"}
        if not is_arithmetic and (not is_explained or (before.opens_row and is_worked_out)):
            line.give_up(Unchecked("It may follow from what the problem says."))


def _with_its_steps(verdict: Verdict, steps: Verdict) -> Verdict:
    """Working that carries an earlier slip on is bound to differ from the givens."""
    verdict = replace(verdict, working=steps.working)
    if steps.status != "wrong" or (verdict.status == "correct" and verdict.follows):
        return verdict
    if verdict.status == "correct":
        return replace(verdict, message=f"The answer is right, but look again. {steps.message}")
    about_the_answer = verdict.message if verdict.known_mistake else ""
    message = f"{steps.message}\n{about_the_answer}".strip()
    return replace(verdict, status="wrong", message=message, step=steps.step)
