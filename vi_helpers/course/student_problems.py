"""What a student calls for problems and assignments, beside `check`."""

import random
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path

from vi_helpers.checking import CourseError
from vi_helpers.course.assignments.terms import VERSION, Terms
from vi_helpers.course.catalogue import Catalogue, installed
from vi_helpers.course.formats import refuse_later_release
from vi_helpers.course.note import Note
from vi_helpers.course.problems.families import numbered_among
from vi_helpers.course.problems.sheet import PREFIX, as_id
from vi_helpers.course.problems.shown_problem import AssignedProblem, PracticeProblem
from vi_helpers.course.session.current_course import current

LONGEST_ID = 100


def practice(name: str, number: int | None = None) -> PracticeProblem:
    """Show an exam problem of a chapter, such as "mean_field", or of one of its families.

    The same number always gives the same problem. With none, one is picked at random.
    """
    families = current.course.families(name)
    if number is None:
        number = random.SystemRandom().randint(1, 9999)
    if not isinstance(number, Integral) or not 0 <= number < 10**18:
        raise CourseError(f'A problem has a whole number from 0 on, as in practice("{name}", 7).')
    number = int(number)
    return PracticeProblem(numbered_among(families, number), number)


def assigned(
    title: str,
    *,
    drop: Sequence[str] = (),
    points: Mapping[str, float] | None = None,
    chapters: Sequence[str] = (),
    problems: Sequence[str] = (),
    seed: str = "",
    verdicts: bool = True,
    working: bool = False,
    version: int = 1,
) -> Note:
    """`vi-course assign` writes this call into a set-up cell. The grader takes no notice of it."""
    refuse_later_release("This assignment", version, VERSION)
    terms = Terms(title, drop, points or {}, chapters, problems, seed, verdicts, working)
    course = current.assigned = installed().handed_out(terms, beside=Path.cwd())
    try:
        return Note.boxed(title, _changes(terms, course) or ["You are set up."])
    except CourseError as problem:
        raise CourseError(f"{problem} Your course may be older than {title}. Upgrade it.") from None


def _changes(terms: Terms, course: Catalogue) -> list[str]:
    lines = [f"Problems to be drawn for you: {len(course.sheet.numbers)}."] if course.sheet else []
    for key in [*terms.drop, *terms.points]:
        prefix = key.partition(".")[0]
        if prefix != PREFIX:  # a problem's statement has its marks
            course.exercise(key)
            name = f"Exercise {course.chapter(prefix).number(key)}"
            worth = "does not count" if key in terms.drop else f"is worth {terms.points[key]:g}"
            lines.append(f"{name} {worth} in this assignment.")
    return lines


def assigned_problem(number: int, student_id: object) -> AssignedProblem:
    """Show one of the assignment's problems, as it is drawn for this id."""
    sheet, own_id = current.course.sheet, as_id(student_id)
    if sheet is None:
        raise CourseError("Run the first cell of code, which says what is assigned.")
    if number not in sheet.numbers:
        raise CourseError(f"This assignment's problems go from 1 to {len(sheet.numbers)}.")
    if not isinstance(student_id, str | int) or not own_id.strip(".") or own_id[LONGEST_ID:]:
        raise CourseError('Type your id between the quotes of student_id = "", and run that cell.')
    current.shown_for[number] = own_id
    return AssignedProblem(sheet.problem(number, own_id), number, own_id, sheet.points(number))
