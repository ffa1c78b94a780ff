"""A chapter's exercise, checked on the grader's own inputs so that both give the same points."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from vi_helpers.book.in_browser.running import CellAbove, Run, run_answer
from vi_helpers.book.in_browser.shown import Reply, formula_as_read, shown, steps_as_read
from vi_helpers.checking import Checked, Derivation, Function, Verdict
from vi_helpers.course.catalogue import Catalogue, installed
from vi_helpers.course.session.advice import about_caret, about_lost_symbols
from vi_helpers.grading.run.events import SEED, error_summary

LONGEST_PRINT = 2000
LACKING = (
    "The Python in your browser does not have {}. It has NumPy, SymPy, autograd and the common "
    "functions of `scipy.special`. If you hand this in as it is, the grader will run it."
)
FOR_JUPYTER = "A line that starts with % or ! works only in Jupyter. Delete it, and check again."
AS_PYTHON = (
    "This was run as Python, because it has `sp.` in it or starts with `{} =`. Leave those out to "
    "type it as on paper. To Python, an earlier answer that was typed as on paper is only text."
)


@cache
def course() -> Catalogue:
    """An instructor's own chapters are in the working folder, as they are beside a notebook."""
    return installed().with_own(path.parent for path in sorted(Path().glob("*/exercises.py")))


@cache
def _exercise(key: str, worth: float) -> Checked:
    exercise = course().exercise(key)
    assert isinstance(exercise, Checked)
    return replace(exercise, points=worth)


def check(key: str, worth: float, source: str, above: Sequence[CellAbove]) -> Reply:
    """`source` is the answer's cell, as it will be in the notebook that is downloaded."""
    run = run_answer(source, above)
    verdict = _verdict(_exercise(key, worth), source, run)
    return shown(verdict) | {"printed": run.printed.getvalue()[:LONGEST_PRINT]}


def _verdict(exercise: Checked, source: str, run: Run) -> Verdict:
    answer = run.names.get(exercise.name)
    seen = exercise.observe(answer, SEED)
    verdict = exercise.judge(seen, SEED)
    if verdict.status == "correct":
        return verdict
    if seen.get("obstructed"):
        return Verdict("unchecked", f"{verdict.message}\n{LACKING.format('that')}")
    if run.lacking:
        return Verdict("unchecked", LACKING.format(f"`{run.lacking[0]}`"))
    if isinstance(run.error, SyntaxError) and re.search(r"^ *[%!]\w", source, re.M):
        return Verdict("unchecked", FOR_JUPYTER)
    if run.error and verdict.status == "blank":
        is_code = isinstance(exercise, Function)
        advice = about_caret(source) if is_code else AS_PYTHON.format(exercise.name)
        return Verdict("error", f"{error_summary(run.error)}\n{advice}".strip())
    if answer is None:
        return Verdict("blank", f"Your code does not define `{exercise.name}`. Keep that name.")
    if lost := about_lost_symbols(exercise, answer, run.names):
        return replace(verdict, message=lost)
    return verdict


def read(key: str, worth: float, text: str) -> Reply:
    exercise = _exercise(key, worth)
    if isinstance(exercise, Derivation):
        return steps_as_read(text, exercise.given, known=[exercise.start, exercise.end])
    return formula_as_read(exercise.observe(text))
