"""What the scripts know of a notebook: the students' copy, and a *slot* for each answer."""

import re
from typing import Any

import nbformat
from nbformat import NotebookNode

from vi_helpers.book.boxes.browser_python import edition
from vi_helpers.checking import Choice, Derivation, Exercise, Formula, Written
from vi_helpers.course.assignments.assignment_file import AssignmentFile
from vi_helpers.course.assignments.handout import as_handed_out
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.chapter import Chapter
from vi_helpers.course.notebook.cells import WRITTEN, as_python, has_check, seems_to_define
from vi_helpers.course.problems.families import families_in
from vi_helpers.course.problems.sheet import FOR_WORKING, Sheet

Data = dict[str, Any]
TRIPLE_QUOTED = re.compile(r'"""(.*)"""', re.S)


def families(course: Catalogue) -> Data:
    """Those to practise on, by their chapter's notebook."""
    chapters = [
        {"notebook": name, "prefix": chapter.prefix, "families": names}
        for name, chapter in course.chapters.items()
        if (names := [family.name for family in families_in(chapter.folder)])
        and chapter.folder not in course.own
    ]
    return {"chapters": chapters, "edition": edition([])}


def chapter(name: str, course: Catalogue) -> Data:
    notebook = nbformat.read(course.copies[name], as_version=4)
    return _chapter(notebook, course.chapters[name], course)


def assignment(given: AssignmentFile) -> Data:
    sheet, chapters = given.assignment.sheet, given.assignment.chapters
    names = [name for name in chapters if not given.assignment.sheet_named(name)]
    return {
        "chapters": [_chapter(as_handed_out(n, given), chapters[n], given.course) for n in names],
        "sheet": sheet and _sheet(as_handed_out(sheet.name, given), sheet, given.course),
    }


def _chapter(notebook: NotebookNode, chapter: Chapter, course: Catalogue) -> Data:
    """Any copy of the notebook has its `signature` in it, and no other notebook has."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return {
        "name": chapter.notebook,
        "title": notebook.cells[0].source.partition("\n")[0].lstrip("# "),
        "edition": edition({chapter.folder} & set(course.own)),
        "notebook": notebook,
        "signature": f'check("{chapter.prefix}.',
        "code": [{"id": cell.id, "source": as_python(cell.source)} for cell in code],
        "slots": [_slot(key, chapter, notebook.cells) for key in chapter.exercises],
    }


def _slot(key: str, chapter: Chapter, cells: list[NotebookNode]) -> Data:
    exercise = chapter.exercises[key]
    cell = _answer_cell(key, exercise, cells)
    slot = {
        "key": key,
        "id": cell.id,
        "name": exercise.name,
        "label": f"Exercise {chapter.number(key)}",
        "worth": exercise.points,
        "optional": exercise.optional,
        "hints": list(exercise.hints),
    }
    match exercise:
        case Written():
            return slot | {"kind": "written", "heading": f"**Answer ({key}):**"}
        case Choice():
            return slot | {"kind": "choice", "options": list(exercise.options)}
        case Formula():
            return slot | {"kind": "formula"}
        case Derivation():
            start = TRIPLE_QUOTED.search(cell.source)
            return slot | {"kind": "derivation", "stub": start[1].strip() if start else ""}
    return slot | {"kind": "code", "stub": f"{cell.source}\n    "}


def _answer_cell(key: str, exercise: Exercise, cells: list[NotebookNode]) -> NotebookNode:
    """The last above its check, since a notebook may use a name twice."""
    if isinstance(exercise, Written):
        return next(c for c in cells if (label := WRITTEN.match(c.source)) and label[1] == key)
    code = [cell for cell in cells if cell.cell_type == "code"]
    check = max(place for place, cell in enumerate(code) if has_check(key, cell.source))
    return [cell for cell in code[:check] if seems_to_define(exercise.name, cell.source)][-1]


def _sheet(notebook: NotebookNode, sheet: Sheet, course: Catalogue) -> Data:
    terms = sheet.terms
    problems = [
        {"family": family.name, "points": sheet.points(number)}
        for number, family in enumerate(sheet.families, start=1)
    ]
    return {
        "name": sheet.name,
        "edition": edition(course.own),
        "notebook": notebook,
        "signature": terms.seed,
        "advice": FOR_WORKING.partition("\n")[2].strip(),
        "terms": {"seed": terms.seed, "working": terms.working, "verdicts": terms.verdicts},
        "problems": problems,
    }
