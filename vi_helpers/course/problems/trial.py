"""Trying many draws of a family, so that a fault is met by its author and not by a student."""

import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import sympy as sp

from vi_helpers.checking import CourseError, Problem
from vi_helpers.checking.kinds.containers import flatten
from vi_helpers.checking.parse.tree import Unchecked
from vi_helpers.checking.problems.follow_through import leads_to_the_answer
from vi_helpers.checking.resolve.derivations import resolve_derivation
from vi_helpers.course.authoring.displays import displays_among, false_arithmetic, tally
from vi_helpers.course.problems.families import Family, blaming
from vi_helpers.course.problems.statement import own_points

N_DRAWS = 1000  # these miss a fault that is in 1 draw of 75 about once in a million
SECONDS = 30  # for checking a family's maths, which is slower than drawing it
IF_MEANT = (
    "If it is not meant to hold for all values, as in an equation to solve, "
    "display it between $$ and put this line above it: <!-- unchecked: why -->"
)


def try_families(families: Iterable[Family]) -> Iterator[str]:
    """Raises `CourseError` at a fault. Yields what was tried, and what could not be checked."""
    for family in families:
        problems = {}
        for number in range(N_DRAWS):
            place = f"{family.name}, draw {number}"
            with blaming(family, place):
                problems[place] = family.numbered(number)
            check_form(family, problems[place], place)
        yield from _check_in_time(family, problems)


def check_form(family: Family, problem: Problem, place: str) -> None:
    """That it can be shown, and has the family's parts, each with a value for its answer."""
    with blaming(family, place):
        if own_points(problem) != own_points(family.simplest):
            raise CourseError("a family must have the same parts and points every time.")
        _ = problem.introduction  # which fills in its values
    for letter, part in problem.by_letter.items():
        with blaming(family, f"{place}, part ({letter})"):
            problem.solution(letter)
            if any(map(_has_no_value, flatten(part.answer)[0])):
                raise CourseError("its answer has no value. Is something divided by zero?")


def _has_no_value(entry: sp.Expr | str) -> bool:
    return not isinstance(entry, str) and entry.has(sp.nan, sp.zoo)


def check_maths(family: Family, problem: Problem, place: str) -> dict[str, str]:
    """That each part has a mark scheme, and no step is false. Returns any doubt, by its part."""
    solutions = {f"{place}, part ({k})": problem.solution(k) for k in problem.by_letter}
    displays = list(displays_among(solutions))
    doubts = {}
    for where, (letter, part) in zip(solutions, problem.by_letter.items(), strict=True):
        with blaming(family, where):
            _ = part.formula.symbols  # which reads its answer and its known mistakes
            _check_routes(problem, letter)
            _check_givens(problem, letter)
            if false := next(false_arithmetic(solutions[where]), ""):
                raise CourseError(f"its solution says `{false}`, which is false.")
            steps = tally(display for display in displays if display.place == where)
        if steps.faults:
            raise CourseError(f"{steps.faults[0]}\n{IF_MEANT}")
        if steps.doubts:
            doubts[letter] = steps.doubts[0]
    return doubts


def _check_routes(problem: Problem, letter: str) -> None:
    part = problem.by_letter[letter]
    if later := [each for each in part.follows_from if each >= letter or each[1:]]:
        why = "Name each argument by the letter of an earlier part."
        raise CourseError(f"it follows from `{later[0]}`. {why}")
    for route in part.follows:
        if not leads_to_the_answer(problem, letter, route):
            raise CourseError("what `follows` from the true earlier answers is not its answer.")


def _check_givens(problem: Problem, letter: str) -> None:
    try:
        resolve_derivation("1 = 1", problem.notes(letter, "given"))
    except Unchecked as why:
        raise CourseError(f"a `given` note for its working cannot be read. {why}") from None


def _check_in_time(family: Family, problems: dict[str, Problem]) -> Iterator[str]:
    doubts: dict[str, str] = {}
    deadline, n_checked = time.monotonic() + SECONDS, 0
    for place in _each_wording_first(problems):
        doubts = check_maths(family, problems[place], place) | doubts
        n_checked += 1
        if time.monotonic() > deadline:
            break
    yield f"Tried {len(problems):,} draws of {family.name}, and checked the maths of {n_checked:,}."
    for _, doubt in sorted(doubts.items()):
        yield f"Not checked, so read it yourself: {doubt}"


def _each_wording_first(problems: dict[str, Problem]) -> list[str]:
    """The places, in an order that reaches a rare branch of the family early."""
    seen: Counter[str] = Counter()
    turns = {}
    for place, problem in problems.items():
        wording = re.sub(r"\d+", "", "".join(map(problem.solution, problem.by_letter)))
        seen[wording] += 1
        turns[place] = seen[wording]
    return sorted(turns, key=turns.__getitem__)
