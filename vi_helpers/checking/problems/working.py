"""A chain of steps that is typed as a part's answer. Its last expression has been judged."""

import re
from collections.abc import Collection
from dataclasses import replace

from vi_helpers.checking.compare.chain import check_chain
from vi_helpers.checking.compare.lines import Working
from vi_helpers.checking.compare.real_steps import Evidence, WorkingReader
from vi_helpers.checking.explain.report import verdict_on
from vi_helpers.checking.kinds.derivation import TO_WORK_OUT, result_alone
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
    steps, evidence = Verdict("blank", ""), Evidence()
    if "chain" in seen:
        steps, evidence = _checked(str(seen["chain"]), problem, letter)
        verdict = replace(verdict, working=steps.working)
    has_working = evidence.may_have_working or "unchecked" in (steps.status, verdict.status)
    has_working &= "chain" in seen
    if steps.status == "wrong" and not (verdict.follows and verdict.status == "correct"):
        verdict = _with_its_slip(verdict, steps)
    if verdict.status != "correct":
        return replace(verdict, for_marker=BESIDE_A_WRONG_ANSWER) if has_working else verdict
    if not needed or (evidence.is_enough and steps.status == "correct"):
        return verdict
    if has_working:
        return replace(verdict, status="unchecked", title="", points=0, for_marker=UNSURE)
    return result_alone(replace(verdict, message=f"{verdict.message}\n{NO_WORKING}".strip()), worth)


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


def _with_its_slip(verdict: Verdict, steps: Verdict) -> Verdict:
    if verdict.status == "correct":
        return replace(verdict, message=f"The answer is right, but look again. {steps.message}")
    about_the_answer = verdict.message if verdict.known_mistake else ""
    message = f"{steps.message}\n{about_the_answer}".strip()
    return replace(verdict, status="wrong", message=message, step=steps.step)
