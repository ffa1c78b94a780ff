"""From a run of one notebook to a mark for each exercise, with any doubt about it spelt out."""

import re
from dataclasses import dataclass, replace
from typing import Any

from vi_helpers.checking import Checked
from vi_helpers.exercises._catalogue import sheets
from vi_helpers.grading.child import SEED
from vi_helpers.grading.recognising import Cell, course_cells
from vi_helpers.grading.running import Run
from vi_helpers.grading.written_answers import typed_above, written_answers

LONGEST_TEXT = 30_000  # a spreadsheet's cell holds 32,767 characters


@dataclass(frozen=True, slots=True)
class Mark:
    """`points` is None until a person decides. `doubt` says why one must look."""

    status: str  # a verdict's, or "written", "missing" or "unjudged"
    points: float | None
    answer: str = ""
    why: str = ""
    known_mistake: bool = False
    doubt: str = ""
    comment: str = ""


def judge_notebook(notebook: str, cells: tuple[Cell, ...], run: Run) -> dict[str, Mark]:
    course = course_cells()[notebook]
    texts = written_answers(cells, course)
    marks = {}
    for key, exercise in sheets()[notebook].exercises.items():
        if isinstance(exercise, Checked):
            marks[key] = _checked(key, exercise, cells, run)
        elif key not in texts:
            marks[key] = Mark("written", None, doubt="its written answer could not be found")
        elif not texts[key] and (above := typed_above(key, cells, course)):
            marks[key] = Mark("written", None, above, doubt="the answer may be in the cell above")
        else:
            marks[key] = Mark("written", None, texts[key]) if texts[key] else Mark("blank", 0)
    return {
        key: replace(mark, answer=_shortened(mark.answer), why=_shortened(mark.why))
        for key, mark in marks.items()
    }


def _checked(key: str, exercise: Checked, cells: tuple[Cell, ...], run: Run) -> Mark:
    """The answer as it was when last checked or, failing that, last held under its usual name."""
    checked, held = (
        [_judged(exercise, event) for event in [e for e in run.events if e.get(kind) == key][-4:]]
        for kind in ("checked", "held")
    )
    errors = [str(event.get("error")) for event in run.events if event.get("failed") == key]
    # A check of `...` is no attempt: the answer may have been typed in a cell below it.
    mark = min(checked[::-1] + held[::-1], key=lambda each: each.status == "blank", default=None)
    if errors and (mark is None or mark.status == "blank"):
        mark = Mark("error", 0, why=f"The cell with this answer failed. {errors[-1]}")
    if mark is None:
        missing = f"there is no check of it, and nothing named {exercise.name}"
        return Mark("unjudged", None, doubt=missing if run.finished else "the run never reached it")
    if mark.status == "correct" or mark.doubt:
        return mark
    if any(other.status == "correct" for other in held):
        why = f"{exercise.name} is right at one point, but not where it was last checked or set"
        return replace(mark, doubt=why)
    if name := _lost_name(key, mark, cells):
        return replace(mark, doubt=f"{name} is undefined when the cells run in order")
    return mark


def _judged(exercise: Checked, event: dict[str, Any]) -> Mark:
    try:
        seen = event["seen"]
        verdict = exercise.judge(seen, SEED)
    except Exception:  # the observation came from the student's process, and may be anything
        return Mark("unjudged", None, doubt="its observation was garbled")
    answer = str(seen.get("source") or verdict.text)
    if "borrowed" in seen:
        doubt = f"it calls {str(seen['borrowed'])[:80]}, the helper that it should rebuild"
        return Mark("unjudged", None, answer, verdict.message, doubt=doubt)
    if verdict.status == "blank":
        return Mark("blank", 0)
    if verdict.status == "correct":  # without its remark, which may give away another answer
        return Mark("correct", exercise.points, answer)
    return Mark(verdict.status, 0, answer, verdict.message, verdict.known_mistake)


def _lost_name(key: str, mark: Mark, cells: tuple[Cell, ...]) -> str:
    """A name that the answer lacked here, but probably had in the student's own session."""
    if not (match := re.search(r"NameError: name '(\w+)'", mark.why)):
        return ""
    binding = re.compile(rf"^(def +{match[1]}\b|(\w+, *)*{match[1]}(, *\w+)* *=)", re.M)
    likely = (binding.search(cell.source) or cell.passed and key in cell.source for cell in cells)
    return match[1] if any(likely) else ""


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]} [cut short here]"
