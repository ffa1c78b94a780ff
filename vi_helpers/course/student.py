"""What a student calls: `check`, `hint` and `progress`."""

import os
import sys
from collections.abc import Mapping
from dataclasses import replace

from vi_helpers.checking import Checked, CourseError, Verdict
from vi_helpers.course.advice import about_caret, about_lost_symbols
from vi_helpers.course.catalogue import installed
from vi_helpers.course.note import Note
from vi_helpers.course.session.attempts import Attempt, attempts
from vi_helpers.course.session.progress_table import progress_table
from vi_helpers.course.session.watching import watch

OLDER_VALUE = "This may be an older value: your answer's cell raised an error when it was last run."

watch()  # from here, because every notebook's set-up cell imports this module


def check(exercise_id: str, answer: object = ...) -> Verdict:
    """Judge an answer, and say why if it is wrong.

    No answer makes this raise, except under nbgrader, which counts a cell that raises as failed.
    """
    exercise = installed().exercise(exercise_id)
    if not isinstance(exercise, Checked):
        where = f"the Markdown cell that starts with Answer ({exercise_id})"
        return Verdict("blank", f"Your instructor marks this. Write in {where}.", title="✎ Written")
    verdict = exercise.judge(exercise.observe(answer))
    attempt, namespace = attempts[exercise_id], sys._getframe(1).f_globals
    if verdict.status != "correct":
        verdict = _with_advice(verdict, exercise, answer, attempt, namespace)
        verdict = replace(verdict, footer=f'For a hint, run `hint("{exercise_id}")` in a new cell.')
        if os.environ.get("NBGRADER_EXECUTION") and exercise.points and not exercise.optional:
            raise CourseError(repr(verdict))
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
    if verdict.status == "blank":
        return verdict
    if lost := about_lost_symbols(exercise, answer, namespace):
        return replace(verdict, message=lost, known_mistake=False)
    if "`^`" not in verdict.message and (caret := about_caret(attempt.source)):
        return replace(verdict, message=f"{caret}\n{verdict.message}")
    return verdict


def hint(exercise_id: str, number: int = 1) -> Note:
    """An exercise's first hint, or a later one. The last says where the worked solution is."""
    hints = installed().exercise(exercise_id).hints
    if not isinstance(number, int) or number < 1:
        raise CourseError(f'Hints count from 1: the second is hint("{exercise_id}", 2).')
    number = min(number, len(hints))
    if number < len(hints):
        then = f'For the next, run `hint("{exercise_id}", {number + 1})`.'
    else:
        notebook = installed().chapter(exercise_id.partition(".")[0]).notebook
        then = (
            f"The worked solution is in `solutions/{notebook}.ipynb`, in the course's repository."
        )
    return Note.boxed(f"Hint {number} of {len(hints)}", [hints[number - 1], then])


def progress(notebook: str) -> Note:
    """A notebook's exercises, with their latest verdicts and points, and its written answers."""
    prefixes = list(installed().folders)
    if notebook not in prefixes:
        raise CourseError(f"progress() takes one of {', '.join(prefixes)}; not {notebook!r}.")
    return progress_table(installed().chapter(notebook), installed())
