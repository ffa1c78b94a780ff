"""From the events of a run to the mark for one checked exercise, with any flag for review."""

from dataclasses import replace
from typing import NamedTuple

from vi_helpers.checking import Checked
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


class Judgement(NamedTuple):
    mark: Mark
    undefined: str = ""  # a name that the answer needed, and Python could not find


def mark_checked(
    key: str, exercise: Checked, cells: tuple[Cell, ...], ours: Editions, run: NotebookRun
) -> Mark:
    answer_cells = AnswerCells(key, exercise.name, cells, ours)
    if key in run.unread:
        return _with_code(Mark("unjudged", None, flag=review_flags.NOT_RUN), answer_cells)
    return _with_code(_checked(exercise, answer_cells, run), answer_cells)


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


def _checked(exercise: Checked, answer_cells: AnswerCells, run: NotebookRun) -> Mark:
    """The answer as it was when last checked or, failing that, last held under its usual name."""
    key, name = answer_cells.key, exercise.name
    checked = [_judged(exercise, each) for each in run.about(key, AnswerChecked)[-MOST_ANSWERS:]]
    held = [_judged(exercise, each) for each in run.about(key, AnswerHeld)[-MOST_ANSWERS:]]
    failures = run.about(key, CellFailed)
    # A check of `...` is no attempt: the answer may have been typed in a cell below it.
    last = min(
        checked[::-1] + held[::-1], key=lambda each: each.mark.status == "blank", default=None
    )
    if failures and (last is None or last.mark.status == "blank"):
        why = f"The cell with this answer failed. {failures[-1].error}"
        last = Judgement(Mark("error", 0, why=why), failures[-1].undefined)
    if last is None:
        missing = review_flags.for_a_missing_answer(key, name)
        return Mark(
            "unjudged",
            None,
            flag=review_flags.for_a_failed_answer(answer_cells, run, "") or missing,
        )
    if last.mark.status == "correct" or last.mark.flag:
        return last.mark
    if any(other.mark.status == "correct" for other in checked + held):
        return replace(last.mark, flag=review_flags.for_an_earlier_right_answer(name))
    return replace(
        last.mark, flag=review_flags.for_a_failed_answer(answer_cells, run, last.undefined)
    )


def _judged(exercise: Checked, answer: AnswerObserved) -> Judgement:
    try:
        verdict = exercise.judge(answer.seen, SEED)
    except Exception:  # the observation came from the student's process, and may be anything
        return Judgement(Mark("unjudged", None, flag=review_flags.GARBLED))
    text, latex = answer.source or verdict.text, shortened(verdict.latex)
    if "borrowed" in answer.seen:
        flag = review_flags.for_a_borrowed_helper(str(answer.seen["borrowed"]))
        return Judgement(Mark("unjudged", None, text, verdict.message, flag=flag))
    if verdict.status == "blank":
        return Judgement(Mark("blank", 0))
    if verdict.status == "unchecked":
        flag = review_flags.UNCHECKED
        return Judgement(Mark("unjudged", None, text, verdict.message, latex, flag=flag))
    if verdict.status == "correct":  # without its remark, which may give away another answer
        return Judgement(Mark("correct", exercise.points, text, latex=latex))
    if lost := answer.seen.get("lost_symbols"):
        flag = review_flags.LOST_SYMBOL
        return Judgement(Mark(verdict.status, 0, text, str(lost), latex, flag=flag))
    mark = Mark(verdict.status, 0, text, verdict.message, latex, verdict.known_mistake)
    if answer.seen.get("obstructed"):
        mark = replace(
            mark, flag=review_flags.for_a_missing_resource(verdict.message.partition("\n")[0][:200])
        )
    return Judgement(mark, str(answer.seen.get("undefined", "")))
