"""Checking a part of an assigned problem, with the earlier answers that the grader will use."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from vi_helpers.checking import Verdict
from vi_helpers.checking.problems.marking import Marking
from vi_helpers.course.problems.reading_back import read_back
from vi_helpers.course.problems.sheet import PREFIX, Sheet, as_id, number_and_letter, part_id
from vi_helpers.course.session.attempts import Attempt, attempts
from vi_helpers.course.session.current_course import current

IN_WORDS = "If your working is in the cell above, in words or a photo, a marker will read it."


def on_own_problem(
    sheet: Sheet, key: str, answer: object, namespace: Mapping[str, object]
) -> Verdict:
    """Judged for the id that the grader will use, and only if the statement is for that id too."""
    number, letter = number_and_letter(key)
    typed = as_id(namespace.get("student_id", ""))
    shown = current.shown_for.get(number, typed)
    if not shown or (typed and typed != shown):
        todo = f"Type your id, run its cell, and then run the cell that shows Problem {number}."
        return Verdict("unchecked", f"Your problem has not been drawn for your id. {todo}")
    marking = _marking(sheet, number, shown)
    seen = marking.problem.by_letter[letter].formula.observe(answer)
    if not sheet.terms.verdicts and "unusable" not in seen:
        return read_back(seen, marking.problem, letter)
    marking.put_with_earlier(letter, seen, lambda each: _answer_to(part_id(number, each), namespace))
    verdict = marking.verdict(letter, sheet.points(number)[letter])
    advice = {"correct": "", "incomplete": IN_WORDS}
    footer = advice.get(verdict.status, f'For a hint, run `hint("{key}")` in a new cell.')
    return replace(verdict, footer=footer)


def bring_up_to_date(sheet: Sheet, namespace: Mapping[str, object]) -> None:
    """What a part earns may have changed with an earlier answer, since it was checked."""
    for key in sheet.chapter().exercises:
        if (attempt := attempts.get(key)) and attempt.verdict:
            attempt.verdict = on_own_problem(sheet, key, attempt.answer, namespace)


@lru_cache(maxsize=32)
def _marking(sheet: Sheet, number: int, student_id: str) -> Marking:
    return Marking(sheet.problem(number, student_id), needs_working=sheet.terms.working)


def _answer_to(key: str, namespace: Mapping[str, object]) -> object:
    attempt = attempts.get(key, Attempt())
    if attempt.verdict and not attempt.changed:
        return attempt.answer
    return namespace.get(key.removeprefix(f"{PREFIX}."))
