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
from vi_helpers.course.problems.sheet import Sheet, as_id, place_of
from vi_helpers.course.problems.statement import worked
from vi_helpers.grading.digests import digest, work_of
from vi_helpers.grading.mark.judging import mark_checked
from vi_helpers.grading.mark.marks import Doubt, Drawn, Graded, Mark
from vi_helpers.grading.run.events import SEED, Answer
from vi_helpers.grading.run.notebook import Run, without_terms

TYPED_ID = re.compile(
    r"""^student_id *= *(r?"[^"\n]{0,100}"|r?'[^'\n]{0,100}'|\d{1,100}\b)""", re.M
)
LONGEST_ID = 100
ROUNDING = 0.02  # of an answer's size
ROUNDED = Doubt(
    "it is a decimal near the answer, where an exact one was asked for",
    "Give the points if you accept it rounded.",
    "Give it exactly, as a fraction or a formula.",
)


@dataclass(frozen=True)
class Whose:
    """`doubt` is there if the student may have worked another draw than this id's."""

    student_id: str
    doubt: Doubt | None = None


def judge_sheet(sheet: Sheet, saved: tuple[Cell, ...], run: Run) -> Graded:
    owner, cells = whose(sheet, saved), without_terms(saved)
    formulas, marks = sheet.formulas(owner.student_id), {}
    for key, formula in formulas.items():
        mark = mark_checked(key, formula, cells, sheet.editions, run)
        marks[key] = _weighed(mark, key, formula, owner, run)
    drawn = _drawn_for(owner.student_id, sheet, formulas) if owner.student_id else None
    return Graded(marks, run.skipped, run.finished, drawn=drawn)


def whose(sheet: Sheet, cells: tuple[Cell, ...]) -> Whose:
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
        return Whose(student_id, Doubt(cause, todo, "Use the file that was last handed out."))
    remedy = "Type your id once, in its cell, and run all the cells."
    if not typed:
        return Whose(student_id, Doubt("no student id is typed in its cell", todo, remedy))
    if others := sorted({*typed, *shown} - {student_id}):
        cause = f"the id is {student_id}, but the problem may have been drawn for {others[0]}"
        return Whose(student_id, Doubt(cause, todo, remedy))
    return Whose(student_id)


def _ids_in(code: list[str]) -> Iterator[str]:
    for literal in TYPED_ID.findall("\n".join(code)):
        with suppress(SyntaxError, ValueError):
            yield from filter(None, [as_id(ast.literal_eval(literal))])


def _weighed(mark: Mark, key: str, formula: Formula, owner: Whose, run: Run) -> Mark:
    """The mark with any doubt about its draw, and with what a wrong answer comes to."""
    mark = replace(mark, work=work_of(f"{owner.student_id} {bool(owner.doubt)} {mark.work}"))
    if mark.status == "blank":
        return mark
    if owner.doubt:
        return replace(mark, status="unjudged", points=None, why="", doubt=owner.doubt)
    if mark.status != "wrong" or mark.known_mistake:
        return mark
    got, right = _samples(mark, key, formula, run), formula.samples(SEED)
    is_near = len(got) == len(right) and math.dist(got, right) <= ROUNDING * math.hypot(*right)
    doubt = ROUNDED if is_near and DECIMAL.search(mark.answer) else None
    return replace(mark, value=_name_of(got), doubt=mark.doubt or doubt)


def _samples(mark: Mark, key: str, formula: Formula, run: Run) -> list[float]:
    for answer in reversed(run.about(key, Answer)):
        with suppress(KeyError, TypeError, ValueError):  # it came from the student's process
            if answer.seen["text"] == mark.answer:
                return formula.samples(SEED, answer.seen)
    return []


def _name_of(samples: list[float]) -> str:
    return digest(" ".join(f"{value + 0:.7g}" for value in samples), 12) if samples else ""


def _drawn_for(student_id: str, sheet: Sheet, keys: Iterable[str]) -> Drawn:
    texts, values = {}, {}
    for key in keys:
        number, letter = place_of(key)
        problem = sheet.problem(number, student_id)
        text, guide = problem.question(letter), worked(problem, letter)
        texts[key] = {"setting": problem.introduction, "text": text, "guide": guide}
        values[key] = _name_of(problem.by_letter[letter].formula.samples(SEED))
    return Drawn(student_id, texts, values)
