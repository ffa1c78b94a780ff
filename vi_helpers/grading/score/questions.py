"""Each exercise as it was set, and its marking guide, for the pages that show answers to it."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from vi_helpers.checking import Checked
from vi_helpers.course.assignments.assignment import Assignment
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.notebook.cells import WRITTEN, seems_to_define, without_notes
from vi_helpers.course.notebook.editions import CourseCell, read
from vi_helpers.course.notebook.written_answers import MARKER, label_cell
from vi_helpers.course.problems.sheet import number_and_letter
from vi_helpers.grading.store.records import Question

HEADING = re.compile(r"^#+ Exercise \d+\W*(.*)\n*", re.M)
SOLUTION = re.compile(r"BEGIN SOLUTION")


def questions_of(assignment: Assignment, course: Catalogue) -> Iterator[Question]:
    for notebook, chapter in assignment.chapters.items():
        if assignment.sheet_named(notebook):
            yield from _parts_of(notebook, assignment)
            continue
        copy = course.copies[notebook]
        solutions = _solution_cells(copy.parents[1] / "solutions" / copy.name)
        for key, exercise in assignment.exercises_in(notebook).items():
            heading, asked, _ = _around(key, exercise.name, course.editions[notebook].current)
            _, above, answer = _around(key, exercise.name, solutions)
            yield Question(
                key,
                notebook,
                ": ".join(filter(None, [f"Exercise {chapter.number(key)}", heading])),
                exercise.points,
                is_written=not isinstance(exercise, Checked),
                text=_as_markdown(asked),
                guide=_as_markdown(
                    [cell for cell in above + answer if SOLUTION.search(cell.source)]
                ),
            )


def _parts_of(sheet: str, assignment: Assignment) -> Iterator[Question]:
    """With no text, since each student has their own."""
    for key, exercise in assignment.exercises_in(sheet).items():
        number, letter = number_and_letter(key)
        yield Question(key, sheet, f"Problem {number} ({letter})", exercise.points)


def _solution_cells(path: Path) -> tuple[CourseCell, ...]:
    return read(path).current if path.exists() else ()


def _around(
    key: str, name: str, cells: tuple[CourseCell, ...]
) -> tuple[str, list[CourseCell], list[CourseCell]]:
    """An exercise's heading, the cells from there to its answer, and the answer's cell."""
    setting = [k for k, cell in enumerate(cells) if _sets(name, cell)]
    end = label_cell(key, cells) or max(setting, default=0)
    above = list(takewhile(lambda cell: not HEADING.search(cell.source), cells[:end][::-1]))
    if len(above) == end:
        return "", [], list(cells[end : end + bool(end)])
    first = cells[end - len(above) - 1]
    *_, heading = HEADING.finditer(first.source)
    question = CourseCell(first.id, first.cell_type, first.source[heading.end() :])
    return heading[1], [question, *above[::-1]], [cells[end]]


def _sets(name: str, cell: CourseCell) -> bool:
    is_for_an_answer = "..." in cell.source or "def " in cell.source or "SOLUTION" in cell.source
    return cell.cell_type == "code" and is_for_an_answer and seems_to_define(name, cell.source)


def _as_markdown(cells: list[CourseCell]) -> str:
    def text(cell: CourseCell) -> str:
        if cell.cell_type != "code":
            return WRITTEN.sub("", MARKER.sub("", without_notes(cell.source))).strip()
        code = re.sub(r"^(\w+ = \.\.\.| *### \w+ SOLUTION)\n?", "", cell.source, flags=re.M)
        return f"```\n{code.rstrip()}\n```"

    return "\n\n".join(map(text, cells))
