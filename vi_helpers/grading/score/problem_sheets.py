"""Marks for a sheet of problems, against the draw for the id that is typed in it."""

import ast
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from vi_helpers.checking import Formula, Verdict
from vi_helpers.checking.kinds.exercise import Observation
from vi_helpers.checking.problems.marking import Marking
from vi_helpers.course.assignments.terms import terms_in
from vi_helpers.course.notebook.editions import Editions
from vi_helpers.course.notebook.recognise import Cell
from vi_helpers.course.problems.reading_back import DECIMAL
from vi_helpers.course.problems.sheet import Sheet, as_id, number_and_letter
from vi_helpers.course.problems.statement import marking_steps, worked
from vi_helpers.grading.digests import digest, work_digest
from vi_helpers.grading.run.events import SEED, AnswerObserved
from vi_helpers.grading.run.notebook import NotebookRun, without_terms
from vi_helpers.grading.score import review_flags
from vi_helpers.grading.score.checked_answers import judge_checked
from vi_helpers.grading.score.working_beside import working_beside
from vi_helpers.grading.score.written_answers import shortened, with_pictures_named
from vi_helpers.grading.store.records import DrawnProblems, Mark, NotebookMarks, ReviewFlag

TYPED_ID = re.compile(
    r"""^student_id *= *(r?"[^"\n]{0,100}"|r?'[^'\n]{0,100}'|\d{1,100}\b)""", re.M
)
LONGEST_ID = 100
HAS_WORKING = "there is working beside it, in words or a photo, which may earn marks"
ROUNDING = 0.02  # of an answer's size


@dataclass(frozen=True)
class TypedId:
    """`flag` is there if the student may have worked another draw than this id's."""

    student_id: str
    flag: ReviewFlag | None = None


def judge_sheet(sheet: Sheet, saved: tuple[Cell, ...], run: NotebookRun) -> NotebookMarks:
    typed_id, cells = typed_id_in(sheet, saved), without_terms(saved)
    formulas = sheet.formulas(typed_id.student_id)
    marks: dict[str, Mark] = {}
    for number in sheet.numbers:
        marking = Marking(sheet.problem(number, typed_id.student_id), SEED, sheet.terms.working)
        own = {key: each for key, each in formulas.items() if number_and_letter(key)[0] == number}
        marks |= _judge_problem(marking, own, cells, sheet.editions, run)

    beside = working_beside(list(formulas), with_pictures_named(cells)[0], sheet.editions)
    terms = terms_in(cell.source for cell in saved if cell.is_code)
    counted = {}
    for key in (key for key in formulas if formulas[key].points):
        mark = _with_flags_and_value(marks[key], key, formulas[key], typed_id, run)
        if mark.status == "incomplete" and terms and not terms.working:
            mark = replace(mark, flag=review_flags.NOT_ASKED_FOR)
        counted[key] = _with_working(mark, shortened(beside.get(key, "")))
    drawn = _drawn_for(typed_id.student_id, sheet, counted) if typed_id.student_id else None
    return NotebookMarks(counted, run.skipped, run.finished, drawn=drawn)


def _judge_problem(
    marking: Marking,
    formulas: Mapping[str, Formula],
    cells: tuple[Cell, ...],
    ours: Editions,
    run: NotebookRun,
) -> dict[str, Mark]:
    def judge(key: str, seen: Observation) -> Verdict:
        marking.put(key[-1], seen)
        return marking.verdict(key[-1], formulas[key].points)

    marks = {}
    for key, formula in formulas.items():
        found = judge_checked(key, formula, cells, ours, run, partial(judge, key))
        marking.put(key[-1], found.seen or formula.observe(None))
        marks[key] = found.mark
    followed = [key for key, mark in marks.items() if mark.follows and not mark.flag]
    if followed and not marking.fits_the_problem():  # as another draw's answers would not
        marks |= {key: replace(marks[key], flag=review_flags.NOTHING_FITS) for key in followed}
    return marks


def _with_working(mark: Mark, working: str) -> Mark:
    """A marker reads it, unless the part has all its marks already."""
    if not working or (mark.status == "correct" and not mark.flag):
        return replace(mark, working=working)
    flag = mark.flag or review_flags.for_its_working(HAS_WORKING)
    return replace(mark, working=working, flag=flag, work=work_digest(f"{mark.work} {working}"))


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
        unjudged = replace(mark, status="unjudged", points=None, why="", credit="", follows="")
        return replace(unjudged, flag=typed_id.flag)
    if mark.known_mistake or not (mark.status == "wrong" or mark.follows):
        return mark
    got, right = _values_of(mark, key, formula, run), formula.samples(SEED)
    is_near = len(got) == len(right) and math.dist(got, right) <= ROUNDING * math.hypot(*right)
    is_rounded = is_near and mark.status == "wrong" and DECIMAL.search(mark.answer)
    flag = review_flags.ROUNDED if is_rounded else None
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
        steps = marking_steps(problem, letter, sheet.points(number)[letter])
        text, guide = problem.question(letter), f"{worked(problem, letter)}\n\n{steps}".strip()
        texts[key] = {"setting": problem.introduction, "text": text, "guide": guide}
        values[key] = _digest_of(problem.by_letter[letter].formula.samples(SEED))
    return DrawnProblems(student_id, texts, values)
