"""What a student calls: `check`, `hint` and `progress`."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace

from vi_helpers.checking import Checked, CourseError, Verdict
from vi_helpers.course.note import Note, hint_among
from vi_helpers.course.problems.sheet import PREFIX, number_and_letter
from vi_helpers.course.session.advice import about_caret, about_lost_symbols, about_quotes
from vi_helpers.course.session.attempts import Attempt, attempts
from vi_helpers.course.session.current_course import current
from vi_helpers.course.session.own_problems import bring_up_to_date, on_own_problem
from vi_helpers.course.session.progress_table import progress_table
from vi_helpers.course.session.watching import watch

OLDER_VALUE = "This may be an older value: your answer's cell raised an error when it was last run."
NOT_ASSIGNED = "This exercise does not count in this assignment."

watch()  # from here, because every notebook's set-up cell imports this module


def check(exercise_id: str, answer: object = ...) -> Verdict:
    """Judge an answer, and say why if it is wrong.

    No answer makes this raise, except under nbgrader, which counts a cell that raises as failed.
    """
    course, namespace = current.course, sys._getframe(1).f_globals
    exercise = course.exercise(exercise_id)
    if not isinstance(exercise, Checked):
        where = f"the Markdown cell that starts with Answer ({exercise_id})"
        return Verdict("blank", f"Your instructor marks this. Write in {where}.", title="✎ Written")
    attempt = attempts[exercise_id]
    if course.sheet and exercise_id.startswith(f"{PREFIX}."):
        verdict = on_own_problem(course.sheet, exercise_id, answer, namespace)
    elif (verdict := exercise.judge(exercise.observe(answer))).status != "correct":
        verdict = _with_advice(verdict, exercise, answer, attempt, namespace)
        verdict = replace(verdict, footer=f'For a hint, run `hint("{exercise_id}")` in a new cell.')
        if os.environ.get("NBGRADER_EXECUTION") and exercise.points and not exercise.optional:
            raise CourseError(repr(verdict))
    if course.terms and exercise_id in course.terms.drop:
        verdict = replace(verdict, footer=f"{NOT_ASSIGNED} {verdict.footer}".strip())
    if answer is not namespace.get(exercise.name):  # so it did not come from the cell that failed
        attempt.failed = False
    attempt.verdict, attempt.answer, attempt.changed = verdict, answer, False
    if attempt.failed:
        return replace(verdict, message=f"{OLDER_VALUE}\n{verdict.message}".strip())
    return verdict


def _with_advice(
    verdict: Verdict,
    exercise: Checked,
    answer: object,
    attempt: Attempt,
    namespace: Mapping[str, object],
) -> Verdict:
    """A lost symbol makes any other diagnosis misleading, so that advice takes its place."""
    if attempt.failed and (quotes := about_quotes(attempt.source, exercise)):
        return replace(verdict, message=quotes, known_mistake=False)
    if verdict.status == "blank":
        return verdict
    if lost := about_lost_symbols(exercise, answer, namespace):
        return replace(verdict, message=lost, known_mistake=False)
    if "`^`" not in verdict.message and (caret := about_caret(attempt.source)):
        return replace(verdict, message=f"{caret}\n{verdict.message}")
    return verdict


def hint(exercise_id: str, number: int = 1) -> Note:
    """An exercise's first hint, or a later one. The last says where the worked solution is."""
    course, then = current.course, "That is the last."
    hints, chapter = course.exercise(exercise_id).hints, course.chapter(exercise_id.split(".")[0])
    if course.sheet and chapter.prefix == PREFIX:
        problem, letter = number_and_letter(exercise_id)
        if problem not in current.shown_for:
            raise CourseError(f"First run the cell that shows Problem {problem}.")
        hints = course.sheet.problem(problem, current.shown_for[problem]).by_letter[letter].hints
    elif chapter.folder not in course.own and not course.terms:
        where = f"`solutions/{chapter.notebook}.ipynb`"
        then = f"The worked solution is in {where}, in the course's repository."
    return hint_among(hints, number, f'hint("{exercise_id}"', then)


def progress(notebook: str) -> Note:
    """A notebook's exercises, with their latest verdicts and points, and its written answers."""
    course, prefixes = current.course, current.course.prefixes
    if notebook not in prefixes:
        raise CourseError(f"progress() takes one of {', '.join(prefixes)}; not {notebook!r}.")
    if course.sheet and notebook == PREFIX:
        bring_up_to_date(course.sheet, sys._getframe(1).f_globals)
    return progress_table(course.chapter(notebook), course)
