"""From the events of a run to the mark for one checked exercise, with any flag for review."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from vi_helpers.checking import Checked, Verdict
from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.problems.marking import listed
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.grading.digests import work_digest
from vi_helpers.grading.run.events import (
    SEED,
    AnswerChecked,
    AnswerHeld,
    AnswerObserved,
    CellFailed,
)
from vi_helpers.grading.run.notebook import NotebookRun
from vi_helpers.grading.score import review_flags
from vi_helpers.grading.score.answer_cells import AnswerCells, own_text
from vi_helpers.grading.score.written_answers import shortened
from vi_helpers.grading.store.records import Mark

MOST_ANSWERS = 4  # of each kind, to one exercise: only the last few are judged
Judge = Callable[[Observation], Verdict]


class Judgement(NamedTuple):
    mark: Mark
    undefined: str = ""  # a name that the answer needed, and Python could not find
    seen: Observation | None = None  # of the answer, if it could be judged


def judge_checked(
    key: str,
    exercise: Checked,
    cells: tuple[Cell, ...],
    ours: Editions,
    run: NotebookRun,
    judge: Judge | None = None,
) -> Judgement:
    """A problem's part has a `judge` that knows the earlier answers."""
    answer_cells = AnswerCells(key, exercise.name, cells, ours)
    if key in run.unread:
        found = Judgement(Mark("unjudged", None, flag=review_flags.NOT_RUN))
    else:
        found = _checked(exercise, answer_cells, run, judge or partial(exercise.judge, seed=SEED))
    return found._replace(mark=_with_code(found.mark, answer_cells))


def _with_code(mark: Mark, answer_cells: AnswerCells) -> Mark:
    """With its place and its code. A decision holds while that code and its outcome stay."""
    code = answer_cells.own(answer_cells.needed_cells)
    if mark.flag and not code:
        code = own_text([cell for cell in answer_cells.cells if cell.is_code], answer_cells.ours)
    answer = shortened(mark.answer)
    return replace(
        mark,
        answer=answer,
        why=shortened(mark.why),
        code=shortened(code),
        cell=max(answer_cells.answering, default=0),
        work=work_digest(code if mark.flag else f"{mark.status} {code}"),
        first_work=work_digest(answer) if mark.flag else "",
    )


def _checked(
    exercise: Checked, answer_cells: AnswerCells, run: NotebookRun, judge: Judge
) -> Judgement:
    """The answer as it was when last checked or, failing that, last held under its usual name."""
    key, name, judged = answer_cells.key, exercise.name, partial(_judged, exercise, judge)
    checked = list(map(judged, run.about(key, AnswerChecked)[-MOST_ANSWERS:]))
    held = list(map(judged, run.about(key, AnswerHeld)[-MOST_ANSWERS:]))
    failures = run.about(key, CellFailed)
    # A check of `...` is no attempt: the answer may have been typed in a cell below it.
    last = min(
        checked[::-1] + held[::-1], key=lambda each: each.mark.status == "blank", default=None
    )
    if failures and (last is None or last.mark.status == "blank"):
        why = f"The cell with this answer failed. {failures[-1].error}"
        last = Judgement(Mark("error", 0, why=why), failures[-1].undefined)
    if last is None:
        flag = review_flags.for_a_failed_answer(answer_cells, run, "")
        flag = flag or review_flags.for_a_missing_answer(key, name)
        return Judgement(Mark("unjudged", None, flag=flag))
    if last.mark.status == "correct" or last.mark.flag:
        return last
    if any(other.mark.status == "correct" for other in checked + held):
        flag = review_flags.for_an_earlier_right_answer(name)
    elif last.mark.status == "incomplete":
        flag = review_flags.WAS_TICKED if answer_cells.was_ticked else None
    else:
        flag = review_flags.for_a_failed_answer(answer_cells, run, last.undefined)
    return last._replace(mark=replace(last.mark, flag=flag))


def _judged(exercise: Checked, judge: Judge, answer: AnswerObserved) -> Judgement:
    try:
        verdict = judge(answer.seen)
    except Exception:  # the observation came from the student's process, and may be anything
        return Judgement(Mark("unjudged", None, flag=review_flags.GARBLED))
    mark = _as_mark(verdict, exercise, answer.source)
    if "borrowed" in answer.seen:
        flag = review_flags.for_a_borrowed_helper(str(answer.seen["borrowed"]))
        mark = Mark("unjudged", None, mark.answer, verdict.message, flag=flag)
        return Judgement(mark, seen=answer.seen)
    if verdict.status in ("blank", "unchecked", "correct"):
        return Judgement(mark, seen=answer.seen)
    if lost := answer.seen.get("lost_symbols"):
        mark = replace(mark, why=str(lost), known_mistake=False, flag=review_flags.LOST_SYMBOL)
        return Judgement(mark, seen=answer.seen)
    if answer.seen.get("obstructed"):
        error = verdict.message.partition("\n")[0][:200]
        mark = replace(mark, flag=review_flags.for_a_missing_resource(error))
    return Judgement(mark, str(answer.seen.get("undefined", "")), answer.seen)


def _as_mark(verdict: Verdict, exercise: Checked, source: str) -> Mark:
    if verdict.status == "blank":
        return Mark("blank", 0)
    mark = Mark(
        verdict.status,
        verdict.points,
        source or verdict.text,
        verdict.message.removesuffix(exercise.remark).strip(),  # which may give away another answer
        shortened(verdict.latex),
        verdict.known_mistake,
        review_flags.for_its_working(verdict.for_marker) if verdict.for_marker else None,
        credit=verdict.credit,
        follows=listed(verdict.follows),
        steps=verdict.working.rows,
    )
    if verdict.status == "unchecked":
        flag = mark.flag or review_flags.UNCHECKED
        return replace(mark, status="unjudged", points=None, flag=flag)
    return mark
