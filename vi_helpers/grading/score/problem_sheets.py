"""Marks for a sheet of problems, against the draw for the id that is typed in it."""

import ast
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from vi_helpers.checking import Formula
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.problems.reading_back import DECIMAL
from vi_helpers.course.problems.sheet import Sheet, as_id, number_and_letter
from vi_helpers.course.problems.statement import worked
from vi_helpers.grading.digests import digest, work_digest
from vi_helpers.grading.run.events import SEED, AnswerObserved
from vi_helpers.grading.run.notebook import NotebookRun, without_terms
from vi_helpers.grading.score import review_flags
from vi_helpers.grading.score.checked_answers import mark_checked
from vi_helpers.grading.store.records import DrawnProblems, Mark, NotebookMarks, ReviewFlag

TYPED_ID = re.compile(
    r"""^student_id *= *(r?"[^"\n]{0,100}"|r?'[^'\n]{0,100}'|\d{1,100}\b)""", re.M
)
LONGEST_ID = 100
ROUNDING = 0.02  # of an answer's size


@dataclass(frozen=True)
class TypedId:
    """`flag` is there if the student may have worked another draw than this id's."""

    student_id: str
    flag: ReviewFlag | None = None


def judge_sheet(sheet: Sheet, saved: tuple[Cell, ...], run: NotebookRun) -> NotebookMarks:
    typed_id, cells = typed_id_in(sheet, saved), without_terms(saved)
    formulas, marks = sheet.formulas(typed_id.student_id), {}
    for key, formula in formulas.items():
        mark = mark_checked(key, formula, cells, sheet.editions, run)
        marks[key] = _with_flags_and_value(mark, key, formula, typed_id, run)
    drawn = _drawn_for(typed_id.student_id, sheet, formulas) if typed_id.student_id else None
    return NotebookMarks(marks, run.skipped, run.finished, drawn=drawn)


def typed_id_in(sheet: Sheet, cells: tuple[Cell, ...]) -> TypedId:
    code = [cell.source for cell in cells if cell.is_code]
    typed = list(dict.fromkeys(_ids_in(code)))
    shown = [cell.drawn_for[:LONGEST_ID] for cell in cells if cell.drawn_for]
    student_id, terms = ["", *shown, *typed][-1], terms_in(code)
    todo = (
        "The statement and guide here may not be what the student saw. Open their file in "
        "JupyterLab, which shows that if they saved it, and mark the answer against it."
    )
    if terms and (terms.seed, terms.problems) != (sheet.terms.seed, sheet.terms.problems):
        cause = (
            f"the notebook's problems are not this assignment's (its title is {terms.title[:60]})"
        )
        return TypedId(
            student_id, ReviewFlag(cause, todo, "Use the file that was last handed out.")
        )
    remedy = "Type your id once, in its cell, and run all the cells."
    if not typed:
        return TypedId(student_id, ReviewFlag("no student id is typed in its cell", todo, remedy))
    if others := sorted({*typed, *shown} - {student_id}):
        cause = f"the id is {student_id}, but the problem may have been drawn for {others[0]}"
        return TypedId(student_id, ReviewFlag(cause, todo, remedy))
    return TypedId(student_id)


def _ids_in(code: list[str]) -> Iterator[str]:
    for literal in TYPED_ID.findall("\n".join(code)):
        with suppress(SyntaxError, ValueError):
            yield from filter(None, [as_id(ast.literal_eval(literal))])


def _with_flags_and_value(
    mark: Mark, key: str, formula: Formula, typed_id: TypedId, run: NotebookRun
) -> Mark:
    """The mark with any flag on its draw, and with what a wrong answer comes to."""
    mark = replace(
        mark, work=work_digest(f"{typed_id.student_id} {bool(typed_id.flag)} {mark.work}")
    )
    if mark.status == "blank":
        return mark
    if typed_id.flag:
        return replace(mark, status="unjudged", points=None, why="", flag=typed_id.flag)
    if mark.status != "wrong" or mark.known_mistake:
        return mark
    got, right = _values_of(mark, key, formula, run), formula.samples(SEED)
    is_near = len(got) == len(right) and math.dist(got, right) <= ROUNDING * math.hypot(*right)
    flag = review_flags.ROUNDED if is_near and DECIMAL.search(mark.answer) else None
    return replace(mark, value=_digest_of(got), flag=mark.flag or flag)


def _values_of(mark: Mark, key: str, formula: Formula, run: NotebookRun) -> list[float]:
    for answer in reversed(run.about(key, AnswerObserved)):
        with suppress(KeyError, TypeError, ValueError):  # it came from the student's process
            if answer.seen["text"] == mark.answer:
                return formula.samples(SEED, answer.seen)
    return []


def _digest_of(values: list[float]) -> str:
    return digest(" ".join(f"{value + 0:.7g}" for value in values), 12) if values else ""


def _drawn_for(student_id: str, sheet: Sheet, keys: Iterable[str]) -> DrawnProblems:
    texts, values = {}, {}
    for key in keys:
        number, letter = number_and_letter(key)
        problem = sheet.problem(number, student_id)
        text, guide = problem.question(letter), worked(problem, letter)
        texts[key] = {"setting": problem.introduction, "text": text, "guide": guide}
        values[key] = _digest_of(problem.by_letter[letter].formula.samples(SEED))
    return DrawnProblems(student_id, texts, values)
