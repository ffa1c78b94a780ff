"""The second half of `vi-course example`: an assignment file, and a synthetic class that did it."""

import copy
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
import sympy as sp
from nbformat import NotebookNode

from vi_helpers.checking import tex
from vi_helpers.checking.problems import follow_through
from vi_helpers.checking.problems.problem import letters_of
from vi_helpers.course.assignments import seeds
from vi_helpers.course.assignments.assignment_file import read_assignment_file
from vi_helpers.course.assignments.handout import assign
from vi_helpers.course.catalogue import Catalogue
from vi_helpers.course.problems.sheet import Sheet
from vi_helpers.grading.example import (
    FULL_EXPLANATION,
    HALF_EXPLANATION,
    NOTEBOOK,
    RIGHT,
    filled_in,
)
from vi_helpers.grading.spreadsheet import Table

ASSIGNMENT = """title = "Week 3"
notebooks = ["03"]
drop = ["mean_field.gap"]
points = { "mean_field.sweep" = 3, "mean_field.derive_update" = 5 }
problems = ["mean_field.noisy_sum"]  # drawn for each student
verdicts = false                     # until they are graded
"""
SEED = "0123456789abcdef"  # so that everyone who tries the example sees the same marks
FIRST_LINES = """log q_1(y_1) = E_{q_2}[log p(y_1, y_2, x)] + const
= E_{q_2}[-y_1^2/2 - y_2^2/2 - (x - y_1 - y_2)^2/2] + const
= E_{q_2}[-y_1^2 - y_1 y_2 + x y_1] + const
= -y_1^2 + y_1 (x - m_2) + const"""
RESULT = "log N(y_1; (x - m_2)/2, 1/2) + const"
DERIVED = f"{FIRST_LINES}\n= {RESULT}"
LAST_LINE_WRONG = f"{FIRST_LINES}\n= log N(y_1; x - m_2, 1/2) + const"
PADDED = f"1 + 1 = 2\nlog q_1(y_1) = {RESULT} + x - x\n= {RESULT}"
IN_WORDS = r"""(d) I take the blocks of my matrix in (a). Given $x$, the covariance is
$\Sigma_{yy} - \Sigma_{yx} \Sigma_{xy} / \operatorname{Var}[x]$."""


@dataclass(frozen=True)
class Student:
    """`answers` are those on the sheet that differ from the right ones for `typed_id`."""

    typed_id: str
    answers: Mapping[str, str]
    derivation: str = DERIVED
    explanation: str = RIGHT["explain"]
    working: str = ""


def right_answers(sheet: Sheet, student_id: str) -> dict[str, str]:
    """As a student might type them, by the name of each part's answer."""
    return {each.name: tex(each.answer) for each in sheet.formulas(student_id).values()}


def known_mistakes(sheet: Sheet, student_id: str) -> dict[str, str]:
    return {each.name: tex(each.mistakes[0].answer) for each in sheet.formulas(student_id).values()}


def carried_on(sheet: Sheet, student_id: str, letter: str, wrong: Any) -> dict[str, str]:
    """A wrong answer to one part of the first problem, and the later ones that follow from it."""
    problem, own = sheet.problem(1, student_id), {letter: sp.flatten([wrong])}
    answers = {f"part_1{letter}": tex(wrong)}
    for later, part in problem.by_letter.items():
        if part.follows and own.keys() & letters_of(part.follows[0]):
            found = follow_through.carried_on(problem, part.follows[0], own)
            own[later], answers[f"part_1{later}"] = sp.flatten([found]), tex(found)
    return answers


def the_class(sheet: Sheet) -> dict[str, Student]:
    def slip(student_id: str, letter: str, number: int) -> Any:
        return sheet.problem(1, student_id).by_letter[letter].mistakes[number].answer

    no_noise, wrong_sign, precision = slip("202", "a", 0), slip("205", "b", 2), slip("206", "b", 0)
    last_line = {"part_1b": tex(precision), "part_1d": tex(slip("206", "d", 0))}
    guesses = carried_on(sheet, "207", "a", sp.eye(3)) | {"part_1b": "(0, 1)", "part_1c": "(0, 0)"}
    return {
        "all-right": Student("201", {}, explanation=FULL_EXPLANATION),
        "carried-one-entry": Student(
            "202", carried_on(sheet, "202", "a", no_noise), LAST_LINE_WRONG, HALF_EXPLANATION
        ),
        "classmates-answers": Student("203", right_answers(sheet, "201")),
        "mistyped-id": Student("240", {}),
        "carried-a-sign": Student("205", carried_on(sheet, "205", "b", wrong_sign), PADDED),
        "working-in-words": Student("206", last_line, FIRST_LINES, working=IN_WORDS),
        "zeros-and-ones": Student("207", guesses | {"part_1e": "0"}, RESULT),
    }


def worked_sheet(blank: NotebookNode, student_id: str, answers: Mapping[str, str]) -> NotebookNode:
    work = copy.deepcopy(blank)
    for cell in work.cells:
        name = cell.source.partition(" = ")[0]
        if name == "student_id":
            cell.source = f'student_id = "{student_id}"'
        elif name in answers:
            cell.source = f'{name} = r"{answers[name]}"'
    return work


def write_week(folder: Path, course: Catalogue) -> tuple[Path, Path, Path]:
    """The assignment file, the zip of submissions and the gradebook export."""
    file, handout = folder / "week3.toml", folder / "handout"
    folder.mkdir(parents=True)
    file.write_text(ASSIGNMENT, encoding="utf-8")
    seeds.keep(file, "assign", seeds.SeedRecord(SEED, problems=[], families=[]))
    assign(file, handout, course)
    sheet = read_assignment_file(file, course, "assign").course.sheet
    assert sheet

    submissions, gradebook = folder / "submissions.zip", folder / "gradebook.csv"
    rows = [["Student", "ID", "Section", "Week 3 (2)"], ["Points Possible", "", "", "31"]]
    with zipfile.ZipFile(submissions, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, (kind, student) in enumerate(the_class(sheet).items(), start=201):
            for name, notebook in _notebooks_of(student, sheet, handout).items():
                path = f"synthetic-{kind}_{number}_9{number}_{name}.ipynb"
                archive.writestr(path, nbformat.writes(notebook))
            rows.append([f"Synthetic, {kind}", str(number), "Synthetic class", ""])
    gradebook.write_bytes(Table(rows).to_bytes())
    return file, submissions, gradebook


def _notebooks_of(student: Student, sheet: Sheet, handout: Path) -> dict[str, NotebookNode]:
    lab, blank = (nbformat.read(handout / f"{name}.ipynb", 4) for name in (NOTEBOOK, sheet.name))
    derivation = f'derive_update = r"""\n{student.derivation}\n"""'
    lab = filled_in(lab, RIGHT | {"explain": student.explanation, "derive_update": derivation})
    answers = {**right_answers(sheet, student.typed_id), **student.answers}
    problems = worked_sheet(blank, student.typed_id, answers)
    if student.working:
        place = [cell.id for cell in problems.cells].index("part_1d")
        problems.cells.insert(place, nbformat.v4.new_markdown_cell(student.working))
    return {NOTEBOOK: lab, sheet.name: problems}
