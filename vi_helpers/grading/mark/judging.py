"""From a run of one notebook to a mark for each exercise, with any doubt about it spelt out."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from vi_helpers.checking import Checked, Exercise
from vi_helpers.checking.verdict import Status
from vi_helpers.course.editions import Editions
from vi_helpers.course.recognising import Cell
from vi_helpers.course.written_answers import Found, find_written
from vi_helpers.grading.run.events import SEED, Answer, AnswerChecked, AnswerHeld, CellFailed
from vi_helpers.grading.run.notebook import Run

MOST_ANSWERS = 4  # of each kind, to one exercise: only the last few are judged
LONGEST_TEXT = 30_000  # a spreadsheet's cell holds 32,767 characters


@dataclass(frozen=True, slots=True)
class Mark:
    """`points` is None until a person decides. `doubt` says why one must look.

    `remedy` is what the student can do about that doubt, before handing in.
    """

    status: Status | Literal["written", "missing", "unjudged"]
    points: float | None
    answer: str = ""
    why: str = ""
    known_mistake: bool = False
    doubt: str = ""
    remedy: str = ""
    comment: str = ""
    undefined: str = ""  # a name that the answer needed, and Python could not find


def judge_notebook(
    exercises: Mapping[str, Exercise], cells: tuple[Cell, ...], ours: Editions, run: Run
) -> dict[str, Mark]:
    marks = {}
    for key, exercise in exercises.items():
        if isinstance(exercise, Checked):
            marks[key] = _checked(key, exercise, cells, run)
        else:
            marks[key] = _written(find_written(key, cells, ours))
    return {
        key: replace(mark, answer=_shortened(mark.answer), why=_shortened(mark.why))
        for key, mark in marks.items()
    }


def _written(found: Found) -> Mark:
    if found.place == "empty":
        return Mark("blank", 0)
    doubts = {
        "nowhere": "its written answer could not be found",
        "above": "the answer may be in the cell above",
    }
    return Mark("written", None, found.text, doubt=doubts.get(found.place, ""), remedy=found.remedy)


def _checked(key: str, exercise: Checked, cells: tuple[Cell, ...], run: Run) -> Mark:
    """The answer as it was when last checked or, failing that, last held under its usual name."""
    checked = [_judged(exercise, each) for each in run.about(key, AnswerChecked)[-MOST_ANSWERS:]]
    held = [_judged(exercise, each) for each in run.about(key, AnswerHeld)[-MOST_ANSWERS:]]
    failures = run.about(key, CellFailed)
    # A check of `...` is no attempt: the answer may have been typed in a cell below it.
    mark = min(checked[::-1] + held[::-1], key=lambda each: each.status == "blank", default=None)
    if failures and (mark is None or mark.status == "blank"):
        why = f"The cell with this answer failed. {failures[-1].error}"
        mark = Mark("error", 0, why=why, undefined=failures[-1].undefined)
    if mark is None and not run.finished:
        return Mark("unjudged", None, doubt="the run never reached it")
    if mark is None:
        missing = f"there is no check of it, and nothing named {exercise.name}"
        remedy = f'Name your answer `{exercise.name}`, and add `check("{key}", {exercise.name})`.'
        return Mark("unjudged", None, doubt=missing, remedy=remedy)
    if mark.status == "correct" or mark.doubt:
        return mark
    if any(other.status == "correct" for other in held):
        why = f"{exercise.name} is right at one point, but not where it was last checked or set"
        remedy = "Keep only the answer that you mean, in a cell above its check."
        return replace(mark, doubt=why, remedy=remedy)
    if mark.undefined and _was_probably_defined(mark.undefined, key, cells):
        why = f"{mark.undefined} is undefined when the cells run in order"
        remedy = f"Make `{mark.undefined}` above this answer, in a cell that runs without an error."
        return replace(mark, doubt=why, remedy=remedy)
    return mark


def _judged(exercise: Checked, answer: Answer) -> Mark:
    try:
        verdict = exercise.judge(answer.seen, SEED)
    except Exception:  # the observation came from the student's process, and may be anything
        return Mark("unjudged", None, doubt="its observation was garbled")
    text = answer.source or verdict.text
    if "borrowed" in answer.seen:
        doubt = f"it calls {str(answer.seen['borrowed'])[:80]}, the helper that it should rebuild"
        return Mark("unjudged", None, text, verdict.message, doubt=doubt)
    if verdict.status == "blank":
        return Mark("blank", 0)
    if verdict.status == "unchecked":
        doubt = "the checker could not tell whether it is right"
        remedy = "If you can, write it in a way that the checker can follow."
        return Mark("unjudged", None, text, verdict.message, doubt=doubt, remedy=remedy)
    if verdict.status == "correct":  # without its remark, which may give away another answer
        return Mark("correct", exercise.points, text)
    undefined = str(answer.seen.get("undefined", ""))
    if lost := answer.seen.get("lost_symbols"):
        return Mark(verdict.status, 0, text, str(lost))
    return Mark(
        verdict.status, 0, text, verdict.message, verdict.known_mistake, undefined=undefined
    )


def _was_probably_defined(name: str, key: str, cells: tuple[Cell, ...]) -> bool:
    """The student's session had this name if a cell binds it, or if the check once passed."""
    name = re.escape(name)
    binding = re.compile(rf"^(def +{name}\b|(\w+, *)*{name}(, *\w+)* *=)", re.M)
    bound = any(binding.search(cell.source) for cell in cells)
    return bound or any(cell.passed and key in cell.source for cell in cells)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} [cut short here]"
