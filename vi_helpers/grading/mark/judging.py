"""From a run of one notebook to a mark for each exercise, with any doubt about it spelt out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from vi_helpers.checking import Checked, Exercise
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.grading.collect.shelf import Shelf
from vi_helpers.grading.digests import work_of
from vi_helpers.grading.mark import doubts
from vi_helpers.grading.mark.essays import mark_written, shortened
from vi_helpers.grading.mark.marks import Doubt, Mark
from vi_helpers.grading.mark.sources import Sources, own_text
from vi_helpers.grading.run.events import SEED, Answer, AnswerChecked, AnswerHeld, CellFailed
from vi_helpers.grading.run.notebook import Run

MOST_ANSWERS = 4  # of each kind, to one exercise: only the last few are judged


class Judged(NamedTuple):
    mark: Mark
    undefined: str = ""  # a name that the answer needed, and Python could not find


def judge_notebook(
    exercises: Mapping[str, Exercise],
    cells: tuple[Cell, ...],
    ours: Editions,
    run: Run,
    shelf: Shelf,
) -> dict[str, Mark]:
    marks = {}
    for key, exercise in exercises.items():
        if isinstance(exercise, Checked):
            marks[key] = mark_checked(key, exercise, cells, ours, run)
        else:
            marks[key] = mark_written(key, cells, ours, shelf)
    return marks


def mark_checked(
    key: str, exercise: Checked, cells: tuple[Cell, ...], ours: Editions, run: Run
) -> Mark:
    sources = Sources(key, exercise.name, cells, ours)
    if key in run.unread:
        return _placed(Mark("unjudged", None, doubt=doubts.NOT_RUN), sources)
    return _placed(_checked(exercise, sources, run), sources)


def _placed(mark: Mark, sources: Sources) -> Mark:
    """With its place and its code. A decision holds while that code and its outcome stay."""
    code = sources.own(sources.behind)
    if mark.doubt and not code:
        code = own_text([cell for cell in sources.cells if cell.is_code], sources.ours)
    answer = shortened(mark.answer)
    return replace(
        mark,
        answer=answer,
        why=shortened(mark.why),
        code=shortened(code),
        cell=max(sources.answering, default=0),
        work=work_of(code if mark.doubt else f"{mark.status} {code}"),
        first_work=work_of(answer) if mark.doubt else "",
    )


def _checked(exercise: Checked, sources: Sources, run: Run) -> Mark:
    """The answer as it was when last checked or, failing that, last held under its usual name."""
    key, name = sources.key, exercise.name
    checked = [_judged(exercise, each) for each in run.about(key, AnswerChecked)[-MOST_ANSWERS:]]
    held = [_judged(exercise, each) for each in run.about(key, AnswerHeld)[-MOST_ANSWERS:]]
    failures = run.about(key, CellFailed)
    # A check of `...` is no attempt: the answer may have been typed in a cell below it.
    last = min(
        checked[::-1] + held[::-1], key=lambda each: each.mark.status == "blank", default=None
    )
    if failures and (last is None or last.mark.status == "blank"):
        why = f"The cell with this answer failed. {failures[-1].error}"
        last = Judged(Mark("error", 0, why=why), failures[-1].undefined)
    if last is None:
        todo = "Look for the answer in the student's cells, and give it its points."
        remedy = f'Name your answer `{name}`, and add `check("{key}", {name})`.'
        missing = Doubt(f"there is no check of it, and nothing named {name}", todo, remedy)
        return Mark("unjudged", None, doubt=doubts.lost_to_the_grader(sources, run, "") or missing)
    if last.mark.status == "correct" or last.mark.doubt:
        return last.mark
    if any(other.mark.status == "correct" for other in checked + held):
        cause = f"{name} is right at one point, but not where it was last checked or set"
        todo = "Give the points if the right answer is the one that the student meant."
        remedy = "Keep only the answer that you mean, in a cell above its check."
        return replace(last.mark, doubt=Doubt(cause, todo, remedy))
    return replace(last.mark, doubt=doubts.lost_to_the_grader(sources, run, last.undefined))


def _judged(exercise: Checked, answer: Answer) -> Judged:
    try:
        verdict = exercise.judge(answer.seen, SEED)
    except Exception:  # the observation came from the student's process, and may be anything
        garbled = Doubt("its observation was garbled", doubts.BY_EYE)
        return Judged(Mark("unjudged", None, doubt=garbled))
    text, latex = answer.source or verdict.text, shortened(verdict.latex)
    if "borrowed" in answer.seen:
        cause = f"it calls {str(answer.seen['borrowed'])[:80]}, the helper that it should rebuild"
        doubt = Doubt(cause, "Give the points only if the student's own code does the work.")
        return Judged(Mark("unjudged", None, text, verdict.message, doubt=doubt))
    if verdict.status == "blank":
        return Judged(Mark("blank", 0))
    if verdict.status == "unchecked":
        cause = "the checker could not tell whether it is right"
        remedy = "If you can, write it in a way that the checker can follow."
        doubt = Doubt(cause, "Compare it with the solution, and give it its points.", remedy)
        return Judged(Mark("unjudged", None, text, verdict.message, latex, doubt=doubt))
    if verdict.status == "correct":  # without its remark, which may give away another answer
        return Judged(Mark("correct", exercise.points, text, latex=latex))
    if lost := answer.seen.get("lost_symbols"):
        cause = "a name that it uses is no longer a symbol when the cells run in order"
        doubt = Doubt(cause, doubts.BY_EYE, "Give your own variables other names.")
        return Judged(Mark(verdict.status, 0, text, str(lost), latex, doubt=doubt))
    mark = Mark(verdict.status, 0, text, verdict.message, latex, verdict.known_mistake)
    if answer.seen.get("obstructed"):
        mark = replace(mark, doubt=doubts.needs_more(verdict.message.partition("\n")[0][:200]))
    return Judged(mark, str(answer.seen.get("undefined", "")))
